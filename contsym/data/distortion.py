"""A source with a distortion matrix, and reading them."""

import os
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from contsym.arrays import Array
from contsym.data.matrix_form import question_numeric_labels
from contsym.data.messages import counted, with_notes
from contsym.data.sheet import Sheet
from contsym.data.weights import load_records, split_weights, without_weightless
from contsym.errors import InputError

_UNIFORM = "no probabilities were given, so the source is uniform"


@attrs.frozen(eq=False, repr=False)
class Distortion:
    """K positive probabilities, and the K × N cost of reproducing each letter by each other."""

    source: Array
    matrix: Array
    source_labels: tuple[str, ...]
    letter_labels: tuple[str, ...]
    notes: tuple[str, ...]

    def summary(self) -> str:
        height, width = self.matrix.shape
        return with_notes(
            f"{counted(height, 'source letter')} and {counted(width, 'reproduction letter')}; "
            f"distortion from {self.matrix.min():g} to {self.matrix.max():g}",
            self.notes,
        )

    def __repr__(self) -> str:
        return f"<{self.summary()}>"


def read_distortion(
    source: Any,
    *,
    weights: Any = None,
    columns: str | Sequence[str] | None = None,
    header: bool | None = None,
    row_labels: bool | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Distortion:
    """Read a pair (p, d), or a matrix d with a row per source letter and p given as `weights`.

    The options are those of `read_points`.
    """
    if _is_pair(source):
        if weights is not None:
            raise InputError("the source probabilities are given twice: in the pair and as weights")
        weights, source = source
    if isinstance(source, Distortion):
        if weights is None and columns is None:
            return source
        notes = tuple(note for note in source.notes if weights is None or note != _UNIFORM)
        cells = Sheet.labelled(source.matrix, source.source_labels, source.letter_labels, notes)
        weights = source.source if weights is None else weights
    else:
        cells = load_records(source, sheet, decimal, header)
    cells, probabilities = split_weights(cells, weights, row_labels, columns)
    cells = question_numeric_labels(cells, header, row_labels if columns is None else False)
    cells, probabilities = without_weightless(cells, probabilities, "source letter")
    matrix = np.ascontiguousarray(cells.numbers())
    if not matrix.any():
        raise InputError("the distortion matrix is all zero")
    return Distortion(
        source=probabilities,
        matrix=matrix,
        source_labels=tuple(cells.row_labels),
        letter_labels=tuple(cells.column_labels),
        notes=cells.notes + ((_UNIFORM,) if weights is None else ()),
    )


def _is_pair(source: Any) -> bool:
    """Whether the second of two items is a matrix or a file, rather than a matrix's second row."""
    if not isinstance(source, tuple | list) or len(source) != 2:
        return False
    matrix = source[1]
    if isinstance(matrix, tuple | list):
        return any(isinstance(row, tuple | list | np.ndarray) for row in matrix)
    return isinstance(matrix, str | os.PathLike) or getattr(matrix, "ndim", 0) == 2
