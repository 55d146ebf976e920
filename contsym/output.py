"""Write a file whole or not at all. Imports nothing heavy, so commands may use it freely."""

import io
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from contsym.errors import InputError

FilePath = str | os.PathLike[str]


def as_path(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in os.fspath(path):
        raise InputError(f"expected the name of a file, not {path!r}")
    return Path(os.path.expanduser(path))


def require_writable(path: FilePath, inputs: Iterable[FilePath | None] = ()) -> Path:
    """Raise InputError now if `atomic_output(path)` would fail, or replace one of `inputs`."""
    with _explained(path):
        target = _target(path)
        if not _is_stream(target):
            for given in map(os.path.expanduser, filter(None, inputs)):
                if target.exists() and os.path.exists(given) and target.samefile(given):
                    raise InputError(f"the output would replace the input {given}")
            draft = _draft_beside(target)
            draft.touch(exist_ok=False)
            draft.unlink()
    return as_path(path)


@contextmanager
def atomic_output(path: FilePath) -> Iterator[IO[bytes]]:
    """A binary file that replaces `path` once the block has ended without an error."""
    with _explained(path):
        target = _target(path)
        if _is_stream(target):
            buffer = io.BytesIO()
            yield buffer
            target.write_bytes(buffer.getvalue())
            return
        draft = _draft_beside(target)
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: FilePath, text: str, encoding: str = "utf-8") -> None:
    with atomic_output(path) as file:
        file.write(text.encode(encoding))


def _target(path: FilePath) -> Path:
    """The file to replace: a link is followed, so that it stays a link."""
    given = as_path(path)
    if given.is_dir() or os.fspath(path).endswith(os.sep):
        raise InputError(f"cannot write {path}: it is a directory")
    if given.exists() and not os.access(given, os.W_OK):
        raise InputError(f"cannot write {path}: the file is read-only")
    target = given if _is_stream(given) else Path(os.path.realpath(given))
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no directory {target.parent}")
    return target


def _is_stream(path: Path) -> bool:
    """A pipe or a device, such as standard output, is written to and never replaced."""
    return path.exists() and not path.is_file()


def _draft_beside(target: Path) -> Path:
    return target.with_name(f".contsym-{secrets.token_hex(6)}.tmp")


@contextmanager
def _explained(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
