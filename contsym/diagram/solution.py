"""One solution, in the user's terms."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.diagram.standin import StoredChart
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
        self._energies = energies

    @cached_property
    def energies(self) -> Energies:
        with np.errstate(all="ignore"):
            return self._energies or self.chart.energies(self.y)

    @property
    def F(self) -> float:
        return self.energies.F

    @property
    def G(self) -> float:
        return self.energies.G

    @property
    def D(self) -> float:
        return self.energies.D

    @cached_property
    def state(self) -> Any:
        """q or x as the problem's own functions take it: without a table's empty columns."""
        with np.errstate(all="ignore"):
            return self.chart.state(self.y)

    @cached_property
    def observables(self) -> dict[str, float]:
        return {name: self._observable(name) for name in self.chart.problem.declaration.observables}

    def _observable(self, name: str) -> float:
        if isinstance(self.chart, StoredChart):
            return float(self.chart.recorded(self.y, ("observable", name), name))
        with np.errstate(all="ignore"):
            return float(self.chart.problem.declaration.observables[name](self.state, self.beta))

    @cached_property
    def details(self) -> dict[str, Any]:
        with np.errstate(all="ignore"):
            return self.chart.details(self.y)

    def __getitem__(self, name: str) -> Any:
        """An observable or an attribute, by name."""
        if name in self.chart.problem.declaration.observables:
            return self._observable(name)
        return getattr(self, name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or "chart" not in vars(self) or hasattr(Solution, name):
            raise AttributeError(name)
        problem = self.chart.problem
        stored = self.chart if isinstance(self.chart, StoredChart) else None
        if name == problem.state_name or (name == "encoder" and problem.state_name == "q"):
            if stored:
                return stored.attributes(self.y).get(problem.state_name, self.state)
            return problem.as_given(self.state)
        if name in problem.declaration.features:
            if stored:
                return stored.attribute(self.y, name)
            with np.errstate(all="ignore"):
                return problem.declaration.features[name](self.state, self.beta)
        if name in problem.declaration.observables:
            return self._observable(name)
        if name in self.details:
            return self.details[name]
        if stored and name in problem.details_at_nodes:
            return stored.attribute(self.y, name)
        raise AttributeError(f"a solution of {problem.name} has no {name!r}")

    def __repr__(self) -> str:
        return (
            f"Solution(beta={self.beta:.8g}, isotropy={self.isotropy}, index={self.index}, "
            f"F={self.F:.8g}, D={self.D:.8g}, connected={self.connected})"
        )
