"""A node of the diagram, in the user's terms."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from attrs import field, frozen

from contsym.arrays import Array
from contsym.continuation.chart import Event
from contsym.data import Table
from contsym.diagram.solution import Solution

# The plain attributes of a special point, which graph nodes and tables repeat.
POINT_FIELDS = (
    "kind", "beta", "isotropy", "orbit_size", "index", "F", "G", "D", "connected", "unresolved",
    "note",
)  # fmt: skip


@frozen(eq=False)
class SpecialPoint:
    """A node of the graph. `unresolved` marks several events too close to tell apart."""

    id: int
    kind: str
    beta: float
    isotropy: Any
    F: float
    G: float
    D: float
    connected: bool | None
    unresolved: bool
    note: str
    solution: Solution = field(repr=False)
    event: Event = field(repr=False)

    @property
    def orbit_size(self) -> int:
        return self.solution.orbit_size

    @property
    def index(self) -> int:
        """The least index next to the point."""
        return self.solution.index

    @cached_property
    def kernel(self) -> Array | None:
        """The simple critical direction where symmetry breaks, laid out as one row of q (or x).

        It has length one, and its entry of largest magnitude is positive.
        """
        chart = self.solution.chart
        if self.kind != "symmetry-breaking":
            return None
        with np.errstate(all="ignore"):
            vector = chart.kernel_vector(self.event)
        table = chart.problem.data
        sizes = [size for _, size in getattr(chart.problem, "sides", ())]
        if vector is None or not isinstance(table, Table) or sizes != [len(table.kept_columns)]:
            return vector
        padded = np.zeros(table.original_columns)
        padded[table.kept_columns] = vector
        return padded
