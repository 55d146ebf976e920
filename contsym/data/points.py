"""Weighted points, and reading them."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from contsym.arrays import Array
from contsym.data.headings import ROW_LABELS_CHOICE
from contsym.data.messages import counted, listed, option, with_notes
from contsym.data.patterns import is_identifier, is_rising, is_running_number, is_whole
from contsym.data.sheet import Sheet
from contsym.data.weights import load_records, split_weights, without_weightless
from contsym.errors import InputError

_FEWEST_SERIAL_NUMBERS = 8


@attrs.frozen(eq=False, repr=False)
class Points:
    """K points in d dimensions, with positive weights that sum to 1."""

    coordinates: Array
    weights: Array
    labels: Sequence[str]
    coordinate_names: tuple[str, ...]
    notes: tuple[str, ...]

    def summary(self) -> str:
        count, dimensions = self.coordinates.shape
        return with_notes(
            f"{counted(count, 'point')} in {counted(dimensions, 'dimension')} "
            f"({listed(self.coordinate_names)}), "
            f"{'unequal' if np.ptp(self.weights) else 'equal'} weights",
            self.notes,
        )

    def __repr__(self) -> str:
        return f"<{self.summary()}>"


def read_points(
    source: Any,
    *,
    weights: Any = None,
    columns: str | Sequence[str] | None = None,
    header: bool | None = None,
    row_labels: bool | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Points:
    """Read a row per point. A 1-D array is points on a line.

    `weights` is an array, a column's name or position, or a file; `columns` chooses the
    coordinates. The other options are those of `read_table`.
    """
    if isinstance(source, Points):
        if weights is None and columns is None:
            return source
        cells = Sheet.labelled(
            source.coordinates, source.labels, source.coordinate_names, source.notes
        )
        weights = source.weights if weights is None else weights
    else:
        cells = load_records(source, sheet, decimal, header)
    cells, probabilities = split_weights(cells, weights, row_labels, columns)
    if columns is None and row_labels is not False:
        cells = _without_row_numbers(cells)
    cells, probabilities = without_weightless(cells, probabilities, "point")
    return Points(
        coordinates=np.ascontiguousarray(cells.numbers(signed=True)),
        weights=probabilities,
        labels=cells.row_labels,
        coordinate_names=tuple(cells.column_labels),
        notes=cells.notes,
    )


def _without_row_numbers(sheet: Sheet) -> Sheet:
    for column in reversed(range(sheet.width)):
        if sheet.width == 1:
            break
        values, title = sheet.values[:, column], sheet.title(column)
        if sheet.names and is_identifier(sheet.name(column), values):
            sheet = sheet.without_columns([column]).noting(f"skipped {title}, which holds ids")
        elif is_running_number(values) or (column == 0 and _is_serial(values)):
            advice = f"choose the coordinates with {option('columns', 'A,B')}"
            if sheet.literal:
                sheet = sheet.noting(f"took {title} as a coordinate, though it may number the rows")
            elif column == 0 and sheet.index is None:
                raise InputError(f"{title} looks like row numbers: {ROW_LABELS_CHOICE}")
            else:
                raise InputError(f"{title} looks like row numbers: {advice}")
    return sheet


def _is_serial(values: Array) -> bool:
    return len(values) >= _FEWEST_SERIAL_NUMBERS and is_rising(values) and is_whole(values)
