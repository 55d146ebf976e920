"""One solution, in the user's terms."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.problems.base import Energies, ProblemChart


class Solution:
    """A converged stationary point, standing for all `orbit_size` relabellings of itself.

    `q` is the N × K clustering (`x` for a vector field). `index` counts unstable directions.
    `connected` says whether branches join it to the starting solution within the traced range,
    and is None where too little was traced to tell. The problem's features, such as `centroids`,
    are attributes too, as are `clusters`, `masses` and `growth` for a homogeneous cost.
    """

    def __init__(
        self,
        chart: ProblemChart,
        y: Array,
        index: int,
        connected: bool | None,
        branch: int | None = None,
        locally_optimal: bool | None = None,
        energies: Energies | None = None,
    ) -> None:
        self.chart, self.y = chart, y
        self.beta = float(y[-1])
        self.isotropy = chart.isotropy
        self.orbit_size: int = self.isotropy.orbit_size
        self.index, self.connected, self.branch = index, connected, branch
        self.locally_optimal = index == 0 if locally_optimal is None else locally_optimal
        with np.errstate(all="ignore"):
            self.F, self.G, self.D = energies or chart.energies(y)

    @cached_property
    def state(self) -> Any:
        """q or x as the problem's own functions take it: without a table's empty columns."""
        with np.errstate(all="ignore"):
            return self.chart.state(self.y)

    @cached_property
    def observables(self) -> dict[str, float]:
        declared = self.chart.problem.declaration.observables
        with np.errstate(all="ignore"):
            return {name: float(f(self.state, self.beta)) for name, f in declared.items()}

    @cached_property
    def details(self) -> dict[str, Any]:
        with np.errstate(all="ignore"):
            return self.chart.details(self.y)

    def __getitem__(self, name: str) -> Any:
        """An observable or an attribute, by name."""
        if name in self.chart.problem.declaration.observables:
            return self.observables[name]
        return getattr(self, name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or "chart" not in vars(self) or hasattr(Solution, name):
            raise AttributeError(name)
        problem = self.chart.problem
        if name == problem.state_name or (name == "encoder" and problem.state_name == "q"):
            return problem.as_given(self.state)
        if name in problem.declaration.features:
            with np.errstate(all="ignore"):
                return problem.declaration.features[name](self.state, self.beta)
        if name in problem.declaration.observables:
            return self.observables[name]
        if name in self.details:
            return self.details[name]
        raise AttributeError(f"a solution of {problem.name} has no {name!r}")

    def __repr__(self) -> str:
        return (
            f"Solution(beta={self.beta:.8g}, isotropy={self.isotropy}, index={self.index}, "
            f"F={self.F:.8g}, D={self.D:.8g}, connected={self.connected})"
        )
