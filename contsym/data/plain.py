"""Reading a plain array of numbers."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.data.binary import ARRAY_READERS
from contsym.data.headings import data_columns, split_header
from contsym.data.sources import as_sheet, load
from contsym.data.workbook import WORKBOOK_SUFFIXES


def read_array(
    source: Any,
    *,
    key: str | None = None,
    header: bool | None = None,
    row_labels: bool | None = None,
    decimal: str | None = None,
) -> Array:
    """Finite numbers without their labels. A file with one row or column gives a 1-D array.

    `key` names the array in a .mat or .npz file, the worksheet of a workbook, or the columns of
    a text file or frame. The other options are those of `read_table`.
    """
    is_file = isinstance(source, str | os.PathLike)
    has_parts = is_file and Path(source).suffix.lower() in (*ARRAY_READERS, *WORKBOOK_SUFFIXES)
    sheet = split_header(as_sheet(load(source, key, decimal, key_option="key")), header)
    chosen = None if key is None or has_parts else sheet.find_all(key)
    values = data_columns(sheet, row_labels, chosen).numbers(signed=True)
    is_vector = 1 in values.shape and (is_file or chosen is not None or np.ndim(source) == 1)
    return values.ravel() if is_vector else values
