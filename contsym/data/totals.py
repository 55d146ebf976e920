"""Finding the totals in a table's margins."""

import numpy as np

from contsym.arrays import Array
from contsym.data.labels import Labels
from contsym.data.messages import either_way, quoted
from contsym.data.patterns import is_total_name, is_whole
from contsym.data.sheet import Sheet
from contsym.errors import InputError

_CHOICE = either_way("totals", "to drop the totals", "to keep all as data")
_ROUNDING = 5e-3
# Sums that small counts match by luck more often than this get a note, not an error.
_TOO_UNLIKELY = 1e-3


def without_totals(sheet: Sheet, totals: bool | None) -> Sheet:
    if totals is False or (totals is None and sheet.literal):
        return sheet
    dropped: dict[str, int] = {}
    suspects: dict[str, Array] = {}
    for axis, values, labels in (
        ("row", sheet.values, sheet.row_labels),
        ("column", sheet.values.T, sheet.column_labels),
    ):
        end = _margin(values, labels)
        if end is not None and (totals or is_total_name(labels[end])):
            dropped[axis] = end
        elif end is not None:
            suspects[f"the {'last' if end else 'first'} {axis}"] = values[end]
        elif len(labels) > 1 and "total" in labels[-1].casefold() and is_total_name(labels[-1]):
            if not totals:
                raise InputError(
                    f"the last {axis} is named {quoted(labels[-1])} but is not the sum of the "
                    f"others: {_CHOICE}"
                )
            dropped[axis] = -1
    if totals and not dropped:
        raise InputError("totals were to be dropped, but no outer row or column sums the others")
    if suspects:
        sheet = _question(sheet, suspects)
    for axis, end in dropped.items():
        kept = slice(None, -1) if end else slice(1, None)
        sheet = sheet.rows(kept) if axis == "row" else sheet.columns(kept)
        sheet = sheet.noting(f"dropped the {'last' if end else 'first'} {axis}, which holds totals")
    return sheet


def without_total_row(sheet: Sheet) -> Sheet:
    """For lists of records: drop a last row that is named as a total and sums a column."""
    if sheet.height < 3 or not any(map(is_total_name, Labels(sheet.cells[-1]))):
        return sheet
    if not _matches(sheet.values[-1], sheet.values[:-1].sum(axis=0)).any():
        return sheet
    return sheet.rows(slice(None, -1)).noting(f"dropped {sheet.line(-1)}, which holds totals")


def _margin(values: Array, labels: Labels) -> int | None:
    """The outer line, -1 or 0, that is the sum of the others."""
    for end, others in ((-1, values[:-1]), (0, values[1:])):
        if len(others) < (1 if is_total_name(labels[end]) else 2):
            continue
        given = ~np.isnan(values[end])  # The grand total is often left blank.
        with np.errstate(over="ignore"):
            sums = np.nansum(others, axis=0)[given]
        if sums.any() and _matches(values[end][given], sums).all():
            return end
    return None


def _matches(claimed: Array, sums: Array) -> Array:
    is_exact = is_whole(np.nan_to_num(sums))
    return np.isclose(claimed, sums, rtol=1e-12 if is_exact else _ROUNDING, atol=0)


def _question(sheet: Sheet, suspects: dict[str, Array]) -> Sheet:
    sums = np.nan_to_num(np.concatenate(list(suspects.values())))
    chance = np.prod(1 / (np.abs(sums) + 1)) if is_whole(sums) else 0.0
    verb = "is the sum" if len(suspects) == 1 else "are the sums"
    finding = f"{' and '.join(suspects)} {verb} of the others"
    if chance < _TOO_UNLIKELY and not _is_independent(np.nan_to_num(sheet.values)):
        raise InputError(f"{finding}: {_CHOICE}")
    return sheet.noting(f"{finding}, and all was kept as data; {_CHOICE}")


def _is_independent(values: Array) -> bool:
    # Such a table has no information with or without its margins.
    scaled = values / np.abs(values).max()
    product = np.outer(scaled.sum(axis=1), scaled.sum(axis=0))
    return bool(np.allclose(scaled * scaled.sum(), product, atol=0))
