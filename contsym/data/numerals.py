"""Cells into numbers, whichever decimal mark and digit grouping they use."""

import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.data.messages import option, quoted
from contsym.errors import InputError

# What a cell holds. MISSING is a stand-in for a number, such as NaN, inf, n/a or #DIV/0!.
EMPTY, NUMBER, MISSING, TEXT = range(4)

_STAND_IN = re.compile(r"(?i)[+-]?(nan|inf|infinity|[\d.]+e\+?\d{3,})|n/?a|null|[-.?]|#n/a|#.+[!?]")
_GROUPED_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_SPACES = " \u00a0\u202f\u2009'’"


def _numeral(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{grouping}{_SPACES}]\d{{3}})+|\d+"
    return re.compile(rf"[+−-]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+−-]?\d+)?")


_NUMERALS = {".": _numeral(".", ","), ",": _numeral(",", ".")}
_TO_PLAIN = {
    ".": str.maketrans("−", "-", "," + _SPACES),
    ",": str.maketrans("−,", "-.", "." + _SPACES),
}


def parse_cells(
    cells: Array, decimal: str | None, doubt_points: bool = False
) -> tuple[Array, Array]:
    """The value of each cell (NaN unless it is a number) and its kind.

    `doubt_points` is for files that may come from a country where 1.234 is a whole number.
    """
    flat = cells.ravel()
    values = np.fromiter(map(_plain_number, flat), float, flat.size)
    unread = ~np.isfinite(values)
    if decimal is None and _has_comma_numeral(flat[unread]):
        decimal = _decimal_mark(flat)
    elif decimal is None:
        decimal = "."
        if doubt_points:
            _refuse_thousands_points(flat[~unread])
    if decimal == ",":
        unread |= np.fromiter(map(_has_point, flat), bool, flat.size)

    kinds = np.full(flat.size, NUMBER, dtype=np.int8)
    others = flat[unread].tolist()
    readings = {cell: _read(str(cell), decimal) for cell in set(others)}
    values[unread] = [readings[cell][0] for cell in others]
    kinds[unread] = [readings[cell][1] for cell in others]
    return values.reshape(cells.shape), kinds.reshape(cells.shape)


def is_numeral(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _NUMERALS.values())


def _plain_number(cell: Any) -> float:
    try:
        # Python reads 1_2 as twelve; to anybody else it is a label.
        return math.nan if isinstance(cell, str) and "_" in cell else float(cell)
    except (ValueError, TypeError, OverflowError):
        return math.nan


def _read(text: str, decimal: str) -> tuple[float, int]:
    if not text:
        return math.nan, EMPTY
    if _NUMERALS[decimal].fullmatch(text):
        value = float(text.translate(_TO_PLAIN[decimal]))
        return (value, NUMBER) if math.isfinite(value) else (math.nan, MISSING)
    return math.nan, MISSING if _STAND_IN.fullmatch(text) else TEXT


def _has_comma_numeral(cells: Iterable[Any]) -> bool:
    return any(isinstance(cell, str) and "," in cell and is_numeral(cell) for cell in cells)


def _decimal_mark(cells: Array) -> str:
    """The mark under which some cell is a number that is none under the other mark.

    One such cell settles it: cells that disagree are then reported where they stand.
    """
    doubtful = ""
    for cell in cells:
        if isinstance(cell, str) and "," in cell:
            marks = [mark for mark, pattern in _NUMERALS.items() if pattern.fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
            if marks:
                doubtful = doubtful or cell
    if any(map(_has_certain_point, cells)):
        return "."
    raise _ambiguous(doubtful)


def _has_point(cell: Any) -> bool:
    return isinstance(cell, str) and "." in cell


def _has_certain_point(cell: Any) -> bool:
    return _has_point(cell) and is_numeral(cell) and not _GROUPED_OR_DECIMAL.fullmatch(cell)


def _refuse_thousands_points(numerals: Array) -> None:
    if any(map(_has_certain_point, numerals)):
        return
    pointed = list(filter(_has_point, numerals))
    if 0 < len(pointed) < len(numerals) and all(map(_GROUPED_OR_DECIMAL.fullmatch, pointed)):
        raise _ambiguous(pointed[0])


def _ambiguous(cell: str) -> InputError:
    return InputError(
        f"the number {quoted(cell)} may have three decimals or a thousands separator: "
        f"name the decimal mark with {option('decimal', '.')} or {option('decimal', ',')}"
    )
