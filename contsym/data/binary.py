"""Arrays out of NumPy, MATLAB and Matrix Market files. Nothing is ever unpickled."""

import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from contsym.data.limits import (
    MAX_BINARY_BYTES,
    require_dense_fits,
    require_sparse_fits,
    require_within,
)
from contsym.data.messages import listed, option
from contsym.errors import InputError

_MATLAB_NUMBERS = ("double", "single", "int", "uint", "logical", "sparse")


def require_archive_fits(archive: zipfile.ZipFile) -> None:
    unpacked = sum(member.file_size for member in archive.infolist())
    require_within(unpacked, MAX_BINARY_BYTES, "bytes once unpacked")


def named_part(names: Sequence[str], wanted: str) -> str:
    """The array or worksheet with this name, in any letter case."""
    matches = [name for name in names if name.casefold() == wanted.casefold()]
    if not matches:
        raise InputError(f"the file has nothing named {wanted!r}; it holds {listed(names)}")
    return wanted if wanted in matches else matches[0]


def _chosen_array(shapes: Mapping[str, Sequence[int]], key: str | None, key_option: str) -> str:
    if key is not None:
        return named_part(list(shapes), key)
    names = [name for name in shapes if max(shapes[name], default=1) > 1] or list(shapes)
    if not names:
        raise InputError("the file holds no array of numbers")
    if len(names) > 1:
        raise InputError(
            f"the file holds several arrays ({listed(names)}): "
            f"choose one, as in {option(key_option, names[0])}"
        )
    return names[0]


def _read_npy(path: Path, key: str | None, key_option: str) -> Any:
    # A mapping takes no memory, and fails at once if the header claims more than the file holds.
    return np.lib.format.open_memmap(path, mode="r")


def _read_npz(path: Path, key: str | None, key_option: str) -> Any:
    with zipfile.ZipFile(path) as archive:
        require_archive_fits(archive)
        headers = {
            name.removesuffix(".npy"): _npy_header(archive, name)
            for name in archive.namelist()
            if name.endswith(".npy")
        }
    is_sparse = {"format", "shape", "data"} <= headers.keys()
    if is_sparse:
        for shape, _ in headers.values():
            require_dense_fits(shape)
        return sparse.load_npz(path)
    shapes = {name: shape for name, (shape, dtype) in headers.items() if dtype.kind in "biufc"}
    if not shapes and any(dtype.hasobject for _, dtype in headers.values()):
        raise InputError("the file holds pickled Python objects, which are never loaded")
    name = _chosen_array(shapes, key, key_option)
    require_dense_fits(shapes[name])
    with np.load(path, allow_pickle=False) as arrays:
        return arrays[name]


def _npy_header(archive: zipfile.ZipFile, name: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
    formats = np.lib.format
    with archive.open(name) as member:
        is_first_version = formats.read_magic(member) == (1, 0)
        read = formats.read_array_header_1_0 if is_first_version else formats.read_array_header_2_0
        shape, _, dtype = read(member)
    return shape, dtype


def _read_mat(path: Path, key: str | None, key_option: str) -> Any:
    from scipy.io import loadmat, matlab, whosmat

    if matlab.matfile_version(path)[0] == 2:
        raise InputError("MATLAB 7.3 files are not read: save it with save(…, '-v7')")
    variables = [entry for entry in whosmat(path) if entry[2].startswith(_MATLAB_NUMBERS)]
    name = _chosen_array({name: shape for name, shape, _ in variables}, key, key_option)
    shape, kind = next(entry[1:] for entry in variables if entry[0] == name)
    if kind == "sparse":
        require_sparse_fits(shape, 0)
    else:
        require_dense_fits(shape)
    return loadmat(path, variable_names=[name])[name]


def _read_mtx(path: Path, key: str | None, key_option: str) -> Any:
    from scipy.io import mminfo, mmread

    height, width, entries, storage, *_ = mminfo(path)
    if storage == "coordinate":
        require_sparse_fits((height, width), entries)
    else:
        require_dense_fits((height, width))
    return mmread(path)


ARRAY_READERS: dict[str, Callable[[Path, str | None, str], Any]] = {
    ".npy": _read_npy,
    ".npz": _read_npz,
    ".mat": _read_mat,
    ".mtx": _read_mtx,
}
