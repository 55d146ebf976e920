"""Whatever the user passes, as a sheet or a sparse matrix."""

import numbers
import os
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from scipy import sparse

from contsym.arrays import Array
from contsym.data.binary import ARRAY_READERS
from contsym.data.delimited import read_delimited
from contsym.data.labels import Labels, cell_text
from contsym.data.limits import (
    MAX_BINARY_BYTES,
    require_dense_fits,
    require_sparse_fits,
    require_within,
)
from contsym.data.messages import counted, require_choice
from contsym.data.sheet import Sheet
from contsym.data.trimming import trim
from contsym.data.workbook import WORKBOOK_SUFFIXES, read_worksheet
from contsym.errors import InputError

_REAL_KINDS = "biuf"
_UNREAD_SUFFIXES = {".xls", ".xlsb", ".ods", ".pkl", ".pickle", ".parquet", ".h5", ".gz", ".zip"}


def load(
    source: Any, key: str | None, decimal: str | None, key_option: str = "sheet"
) -> Sheet | sparse.csr_array:
    """`key` names a worksheet or a stored array; errors call it by `key_option`."""
    require_choice("decimal", decimal, (".", ","))
    if isinstance(source, str | os.PathLike):
        return _load_file(Path(source).expanduser(), key, decimal, key_option)
    if sparse.issparse(source):
        return _load_sparse(source)
    if hasattr(source, "iloc"):
        return _load_frame(source, decimal)
    return _load_array(source, decimal)


def as_sheet(loaded: Sheet | sparse.csr_array) -> Sheet:
    if isinstance(loaded, Sheet):
        return loaded
    require_dense_fits(loaded.shape)
    return Sheet.of_numbers(loaded.toarray())


def _load_file(
    path: Path, key: str | None, decimal: str | None, key_option: str
) -> Sheet | sparse.csr_array:
    suffix = path.suffix.lower()
    if suffix in _UNREAD_SUFFIXES:
        raise InputError(f"{suffix} files are not read: save {path} as CSV, .xlsx or .npy")
    try:
        require_within(path.stat().st_size, MAX_BINARY_BYTES, "bytes")
        if suffix in ARRAY_READERS:
            return load(ARRAY_READERS[suffix](path, key, key_option), None, decimal)
        if suffix in WORKBOOK_SUFFIXES:
            rows, notes = read_worksheet(path, key, key_option)
            return trim(_of_objects(np.array(rows, dtype=object, ndmin=2), decimal)).noting(*notes)
        return read_delimited(path, decimal)
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"there is no file {path}") from error
    except Exception as error:  # Each format's library has its own errors for a damaged file.
        raise InputError(f"cannot read {path}: {str(error) or type(error).__name__}") from error


def _load_sparse(matrix: Any) -> sparse.csr_array:
    if matrix.ndim != 2 or matrix.dtype.kind not in _REAL_KINDS:
        raise InputError("a sparse matrix must have two dimensions and hold real numbers")
    require_sparse_fits(matrix.shape, matrix.nnz)
    matrix = matrix.copy()
    if hasattr(matrix, "check_format"):
        # Compiled code trusts the indices, which a damaged file may have out of range.
        matrix.check_format(full_check=True)
    result = sparse.csr_array(matrix.astype(float))
    result.sum_duplicates()
    return result


def _load_frame(frame: Any, decimal: str | None) -> Sheet:
    if frame.ndim == 1:
        frame = frame.to_frame()
    if frame.index.nlevels > 1:
        frame = frame.reset_index()
    _require_matrix(frame.shape)
    if all(dtype.kind in _REAL_KINDS for dtype in frame.dtypes):
        sheet = Sheet.of_numbers(frame.to_numpy(dtype=float, na_value=np.nan))
    else:
        sheet = _of_objects(frame.astype(object).where(frame.notna(), "").to_numpy(), decimal)
    if not _is_default(frame.columns):
        sheet = attrs.evolve(sheet, names=Labels.of(map(cell_text, frame.columns)), literal=False)
        sheet = attrs.evolve(sheet, columns_name=str(frame.columns.name or ""))
    if not _is_default(frame.index):
        name = str(frame.index.name or "")
        sheet = attrs.evolve(sheet, index=Labels(np.array(frame.index)), index_name=name)
    return sheet


def _is_default(axis: Any) -> bool:
    return axis.name is None and axis.dtype.kind == "i" and np.array_equal(axis, range(len(axis)))


def _load_array(source: Any, decimal: str | None) -> Sheet:
    try:
        array = np.asarray(source)
    except ValueError as error:
        raise InputError(_raggedness(source)) from error
    if array.ndim == 0:
        raise InputError(f"expected an array or the path of a file, not {type(source).__name__}")
    if np.ma.is_masked(source):
        raise InputError("the array has masked entries: fill them first")
    if array.ndim == 1:
        array = array[:, None]
    _require_matrix(array.shape)
    if array.dtype.kind in _REAL_KINDS:
        return Sheet.of_numbers(array)
    if array.dtype.kind not in "OUT":
        raise InputError(f"the array must hold real numbers, not {array.dtype}")
    return _of_objects(array.astype(object), decimal)


def _raggedness(rows: Any) -> str:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
    for number, length in enumerate(lengths, start=1):
        if length != lengths[0]:
            cells = counted(length, "cell")
            return f"the table is ragged: row {number} has {cells}, but row 1 has {lengths[0]}"
    return "the table is ragged: its rows are not all lists of numbers"


def _require_matrix(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise InputError(f"the array has {len(shape)} dimensions; at most 2 are read")
    if 0 in shape:
        raise InputError("the data is empty")
    require_dense_fits(shape)


def _of_objects(cells: Array, decimal: str | None) -> Sheet:
    def as_cell(value: Any) -> Any:
        if isinstance(value, numbers.Real) and not isinstance(value, bool):
            return value
        return "" if value is None else str(value).strip()

    return Sheet.of_cells(np.frompyfunc(as_cell, 1, 1)(cells), decimal, doubt_points=True)
