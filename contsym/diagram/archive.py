"""A document (JSON data that may hold numeric arrays) as one versioned .npz file."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.errors import InputError
from contsym.memory import require_memory
from contsym.output import FilePath, as_path, atomic_output

# Raise it when an earlier release would misread a file, and keep reading every earlier format.
FORMAT = 1
_HEADER = "contsym"
_REFERENCE = "$array"

Document = dict[str, Any]


def split(document: Any) -> tuple[bytes, dict[str, Array]]:
    """The JSON text, and the arrays that it refers to. TypeError if anything else is in it."""
    arrays: dict[str, Array] = {}

    def lift(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not is_numeric(value):
            raise TypeError(f"a {type(value).__name__} cannot be stored")
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {_REFERENCE: name}

    return json.dumps(document, default=lift, separators=(",", ":")).encode(), arrays


def is_numeric(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biufc"


def write(path: FilePath, document: Document) -> None:
    text, arrays = split({"format": FORMAT} | document)
    members: dict[str, Any] = {_HEADER: np.frombuffer(text, dtype=np.uint8)} | arrays
    with atomic_output(path) as file:
        np.savez(file, **members)


def read(path: FilePath) -> Document:
    try:
        file = as_path(path).open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    with file, damage_reported(path):
        is_archive = file.read(2) == b"PK"
        file.seek(0)
        members: Any = np.load(file, allow_pickle=False) if is_archive else ()
        if _HEADER not in members:
            raise InputError(f"{path} is not a diagram saved by contsym, or is damaged")
        require_memory(sum(member.file_size for member in members.zip.infolist()), f"{path}")
        text = members[_HEADER].tobytes()
        _require_known_format(path, json.loads(text))
        document: Document = json.loads(
            text, object_hook=lambda item: members[item[_REFERENCE]] if _REFERENCE in item else item
        )
    return document


def _require_known_format(path: FilePath, header: Document) -> None:
    if header["format"] > FORMAT:
        raise InputError(
            f"{path} has format {header['format']}, from a newer contsym "
            f"({header.get('release')}); this one reads formats up to {FORMAT}: upgrade it"
        )


@contextmanager
def damage_reported(path: FilePath) -> Iterator[None]:
    """What goes wrong while a file's contents are taken apart is the file's fault."""
    try:
        yield
    except InputError:
        raise
    except (
        zipfile.BadZipFile, zlib.error, EOFError, OSError, MemoryError, RuntimeError,
        ArithmeticError, AttributeError, LookupError, TypeError, ValueError,
    ) as error:  # fmt: skip
        raise InputError(f"{path} is damaged: {type(error).__name__}: {error}") from error
