"""Reading a joint distribution in any of its layouts."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from scipy import sparse

from contsym.arrays import Array
from contsym.data.blobs import four_blobs
from contsym.data.headings import data_columns, split_header
from contsym.data.labels import Labels
from contsym.data.long_form import is_long, tally
from contsym.data.matrix_form import question_numeric_labels
from contsym.data.messages import require_choice
from contsym.data.patterns import is_id_name, is_total_name
from contsym.data.sheet import Sheet, number_fault
from contsym.data.sources import load
from contsym.data.table import Table, Variable, build_table
from contsym.data.totals import without_totals
from contsym.errors import InputError

_MOST_DENSE_CELLS = 10**6

# Counts, their rows, their columns, and notes.
_Reading = tuple[Array | sparse.csr_array, Variable, Variable, tuple[str, ...]]


def read_table(
    source: Any,
    *,
    layout: str | None = None,
    header: bool | None = None,
    row_labels: bool | None = None,
    totals: bool | None = None,
    cluster: str = "columns",
    columns: str | Sequence[str] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Table:
    """Read counts or probabilities from a file, array, frame, sparse matrix or "four-blobs".

    An option left at None is worked out from the data; if that is in doubt, an `InputError`
    names the option.

    Args:
        layout: "matrix", "long" (x, y and an optional count) or "pairs" (raw observations).
        header: Whether the first row holds labels.
        row_labels: Whether the first column holds labels.
        totals: Whether the margins hold totals, which are then dropped.
        cluster: Which side of the source is clustered, "columns" or "rows".
        columns: The columns to use, by name or 1-based position, such as "Hair,Eye,Freq".
        sheet: The worksheet, or the array in a .mat or .npz file.
        decimal: The decimal mark, "." or ",".
    """
    require_choice("layout", layout, ("matrix", "long", "pairs"))
    require_choice("cluster", cluster, ("columns", "rows"))
    if isinstance(source, str) and source == "four-blobs":
        source = four_blobs()
    loaded = source if isinstance(source, Table) else load(source, sheet, decimal)

    if isinstance(loaded, Sheet):
        cells = split_header(loaded, header)
        chosen = None if columns is None else cells.find_all(columns)
        if layout in ("long", "pairs") or (layout is None and is_long(cells, chosen)):
            reading = _read_pairs(cells, chosen, totals, raw=layout == "pairs")
        else:
            cells = without_totals(_labelled(cells, header, row_labels, chosen), totals)
            reading = _read_matrix(cells)
    elif layout in ("long", "pairs") or header or row_labels or totals or columns:
        raise InputError("a Table or sparse matrix is read as it is: only cluster applies to it")
    elif isinstance(loaded, Table):
        if cluster == "columns":
            return loaded
        reading = _reread(loaded)
    else:
        reading = _read_sparse(loaded)

    counts, x, y, notes = reading
    if cluster == "rows":
        return build_table(counts.T, y, x, (*notes, "transposed, so that the rows are clustered"))
    return build_table(counts, x, y, notes)


def _labelled(
    sheet: Sheet, header: bool | None, row_labels: bool | None, chosen: list[int] | None
) -> Sheet:
    sheet = data_columns(sheet, row_labels, chosen)
    if not sheet.width:
        raise InputError("the table is empty: it has no column of numbers")
    return question_numeric_labels(sheet, header, row_labels if chosen is None else False)


def _read_matrix(sheet: Sheet, column_name: str = "") -> _Reading:
    name = "" if is_id_name(sheet.index_name) else sheet.index_name
    rows = Variable("row", name, sheet.row_labels)
    columns = Variable("column", column_name or sheet.columns_name, sheet.column_labels)
    return sheet.numbers(), rows, columns, sheet.notes


def _read_pairs(
    sheet: Sheet, chosen: list[int] | None, totals: bool | None, *, raw: bool
) -> _Reading:
    counts, x_labels, y_labels, used = tally(sheet, chosen, raw=raw)
    if not np.isfinite(counts.data).all():
        raise InputError("the counts of one pair add up to infinity")
    if len(x_labels) * len(y_labels) > _MOST_DENSE_CELLS:
        x, y = Variable("row", used.name(0), x_labels), Variable("column", used.name(1), y_labels)
        return counts, x, y, used.notes
    has_total = any(is_total_name(side[end]) for side in (x_labels, y_labels) for end in (0, -1))
    table = Sheet.labelled(counts.toarray(), x_labels, y_labels, used.notes)
    table = attrs.evolve(table, literal=False, index_name=used.name(0))
    return _read_matrix(without_totals(table, totals if has_total else False), used.name(1))


def _read_sparse(matrix: sparse.csr_array) -> _Reading:
    bad = ~np.isfinite(matrix.data) | (matrix.data < 0)
    if bad.any():
        entry = int(bad.argmax())
        row, value = np.searchsorted(matrix.indptr, entry, side="right"), matrix.data[entry]
        fault = number_fault(str(value), negative=value < 0)
        raise InputError(f"row {row}, column {matrix.indices[entry] + 1} {fault}")
    rows, columns = map(Labels.positions, matrix.shape)
    return matrix, Variable("row", "", rows), Variable("column", "", columns), ()


def _reread(table: Table) -> _Reading:
    def variable(side: str, name: str, labels: Sequence[str]) -> Variable:
        # The default names belong to the roles, which are about to be swapped.
        return Variable(side, "" if name in ("X", "Y") else name, Labels.of(labels))

    rows = variable("row", table.row_name, table.row_labels)
    columns = variable("column", table.column_name, table.column_labels)
    return table.joint, rows, columns, table.notes
