"""Records that have a row and a weight each."""

import os
import re
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from contsym.arrays import Array
from contsym.data.headings import data_columns, split_header
from contsym.data.messages import counted, listed, option
from contsym.data.plain import read_array
from contsym.data.sheet import Sheet
from contsym.data.sources import as_sheet, load
from contsym.data.totals import without_total_row
from contsym.errors import InputError

_WEIGHT_NAME = re.compile(r"(?i)p|prob|probability|prior|w|weights?|counts?|freq|frequency")


def normalised(weights: Array, what: str) -> Array:
    """Finite weights that are not negative, scaled to sum to 1."""
    if not weights.any():
        raise InputError(f"{what} is all zero")
    # Scaling by a power of two is exact, and keeps the sum from overflowing.
    scaled = np.ldexp(weights, -np.frexp(weights.max())[1])
    return scaled / scaled.sum()


def load_records(source: Any, key: str | None, decimal: str | None, header: bool | None) -> Sheet:
    return without_total_row(split_header(as_sheet(load(source, key, decimal)), header))


def split_weights(
    sheet: Sheet, weights: Any, row_labels: bool | None, columns: str | Sequence[str] | None
) -> tuple[Sheet, Array]:
    """The data columns and each row's probability. `weights` is a column, array, path or None."""
    given = None
    if isinstance(weights, str) and not _is_file(sheet, weights):
        column = sheet.find(weights)
        given = sheet.columns([column]).numbers()[:, 0]
        sheet = sheet.without_columns([column])
    elif weights is not None:
        given = _read_weights(weights, sheet.height)
    if sheet.width:
        sheet = data_columns(
            sheet, row_labels, None if columns is None else sheet.find_all(columns)
        )
    if given is not None:
        return sheet, normalised(given, "the list of weights")
    if columns is None and sheet.width > 1:
        for name in filter(_WEIGHT_NAME.fullmatch, sheet.names or ()):
            hint = option("weights", name)
            sheet = sheet.noting(f"took column {name!r} as data; if it holds weights, pass {hint}")
    return sheet, np.full(sheet.height, 1 / sheet.height)


def without_weightless(sheet: Sheet, weights: Array, noun: str) -> tuple[Sheet, Array]:
    kept = weights > 0
    if kept.all():
        return sheet, weights
    dropped = sheet.row_labels.take(~kept)
    note = f"dropped {counted(len(dropped), noun)} of weight zero: {listed(dropped)}"
    return attrs.evolve(sheet, index=sheet.row_labels).rows(kept).noting(note), weights[kept]


def _is_file(sheet: Sheet, weights: str) -> bool:
    return weights not in (sheet.names or ()) and os.path.isfile(weights)


def _read_weights(source: Any, count: int) -> Array:
    try:
        weights = read_array(source)
        if weights.shape not in ((count,), (count, 1), (1, count)):
            raise InputError(f"expected one for each of {count} rows, not shape {weights.shape}")
        return Sheet.of_numbers(weights.reshape(-1, 1)).numbers()[:, 0]
    except InputError as error:
        raise InputError(f"in the weights: {error}") from error
