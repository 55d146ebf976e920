"""What any clustering of a table's columns can report."""

from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.data import Table


def table_declaration(table: Table) -> dict[str, Any]:
    """Keywords for a constructor: the data, I(X;T) and I(Y;T) in bits, and the decoders p(x|t)."""
    p_x, p_y = table.joint.sum(axis=1), table.joint.sum(axis=0)

    def with_x(q: Array) -> Array:
        return (table.joint @ q.T).T

    def decoders(q: Array, beta: float) -> Array:
        """A row per class, without the spare classes that end the q of a homogeneous cost."""
        masses = np.trim_zeros(q @ p_y, "b")
        return with_x(q[: len(masses)]) / np.where(masses > 0, masses, 1.0)[:, None]

    return {
        "data": table,
        "observables": {
            "I(X;T)": lambda q, beta: _information(with_x(q), p_x),
            "I(Y;T)": lambda q, beta: _information(q * p_y, p_y),
        },
        "features": {"decoders": decoders},
    }


def _information(joint: Array, marginal: Array) -> float:
    """In bits, between the classes (rows) and a variable with this marginal."""
    rows, columns = np.nonzero(joint > 0)
    entries = joint[rows, columns]
    ratios = entries / marginal[columns] / joint.sum(axis=1)[rows]
    return max(float(entries @ np.log2(ratios)), 0.0)
