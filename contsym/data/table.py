"""A joint distribution with labels."""

import attrs
import numpy as np
from scipy import sparse

from contsym.arrays import Array
from contsym.data.labels import Labels
from contsym.data.messages import counted, listed, with_notes
from contsym.data.weights import normalised


@attrs.frozen(eq=False, repr=False)
class Table:
    """p(x, y), with X in rows and the clustered Y in columns. No row or column is empty."""

    joint: Array | sparse.csr_array
    row_labels: tuple[str, ...]
    column_labels: tuple[str, ...]
    row_name: str
    column_name: str
    notes: tuple[str, ...]
    kept_columns: Array  # 0-based, among the columns before empty ones were dropped
    original_columns: int

    @property
    def mutual_information(self) -> float:
        """I(X;Y) in bits."""
        joint = self.joint
        entries = joint[joint > 0] if isinstance(joint, np.ndarray) else joint.data
        shared = _entropy(joint.sum(axis=0)) + _entropy(joint.sum(axis=1)) - _entropy(entries)
        return max(shared, 0.0)

    def summary(self) -> str:
        height, width = self.joint.shape
        return with_notes(
            f"{height} × {width} {'sparse ' if sparse.issparse(self.joint) else ''}table: "
            f"clustering the {counted(width, 'value')} of {self.column_name} "
            f"({listed(self.column_labels)}) by what they tell about {self.row_name}; "
            f"I(X;Y) = {self.mutual_information:.6f} bits",
            self.notes,
        )

    def __repr__(self) -> str:
        return f"<{self.summary()}>"


def _entropy(probabilities: Array) -> float:
    return float(-np.sum(probabilities * np.log2(probabilities)))


@attrs.frozen
class Variable:
    """One side of a table as the user gave it."""

    side: str
    name: str
    labels: Labels


def build_table(
    counts: Array | sparse.csr_array, x: Variable, y: Variable, notes: tuple[str, ...]
) -> Table:
    """Normalise counts that are finite and not negative, and drop empty rows and columns."""
    if isinstance(counts, np.ndarray):
        joint = normalised(counts, "the table")
    else:
        joint = sparse.csr_array(counts, copy=True)
        joint.data = normalised(joint.data, "the table")
        joint.eliminate_zeros()
    rows, columns = joint.sum(axis=1) > 0, joint.sum(axis=0) > 0
    for variable, kept in ((x, rows), (y, columns)):
        if not kept.all():
            empty = variable.labels.take(~kept)
            notes += (f"dropped {counted(len(empty), f'empty {variable.side}')}: {listed(empty)}",)
    if not (rows.all() and columns.all()):
        joint = joint[rows][:, columns]
    return Table(
        joint=np.ascontiguousarray(joint) if isinstance(joint, np.ndarray) else joint,
        row_labels=tuple(x.labels.take(rows)),
        column_labels=tuple(y.labels.take(columns)),
        row_name=x.name or "X",
        column_name=y.name or "Y",
        notes=notes,
        kept_columns=np.flatnonzero(columns),
        original_columns=len(columns),
    )
