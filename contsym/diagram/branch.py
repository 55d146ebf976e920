"""A branch: the chain of edges from where it starts to where it ends, with one isotropy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from contsym.arrays import Array
from contsym.diagram.curve import Curve
from contsym.diagram.settings import finite_number
from contsym.diagram.solution import Solution

if TYPE_CHECKING:
    from contsym.diagram.diagram import Diagram


class Branch:
    """`beta`, `F`, `G`, `D` and `index` are arrays over the points traced, in order.

    `parent` is the id of the branch that this one leaves. If a group of classes split there,
    `split` gives the sizes, as `m` ≤ `n` when there are two, and `side` is +1 if the m classes
    moved along the node's kernel vector and −1 if against it. `source` says how it was found.
    """

    def __init__(self, diagram: Diagram, number: int) -> None:
        self.diagram, self.id = diagram, number
        self.curve: Curve = diagram.atlas.curves[number]
        self.isotropy = self.curve.chart.isotropy
        self.orbit_size: int = self.isotropy.orbit_size
        self.source, self.depth = self.curve.source, self.curve.depth
        self.nodes = [station.node for station in self.curve.stations if station.node is not None]
        self._shown = np.flatnonzero(self.curve.betas >= diagram.settings.floor).tolist()
        self._columns: dict[str, Array] = {}

    @property
    def connected(self) -> bool | None:
        return self.diagram.connection[self.nodes[0]]

    @cached_property
    def parent(self) -> int | None:
        meeting = [pair for pair in self.diagram.curves_at[self.nodes[0]] if pair[0] != self.id]
        curves = self.diagram.atlas.curves
        through = [number for number, k in meeting if 0 < k < len(curves[number].stations) - 1]
        return min(through or [number for number, _ in meeting if number < self.id], default=None)

    @cached_property
    def _origin(self) -> tuple[tuple[int, ...], int]:
        event = self.diagram.atlas.nodes[self.nodes[0]].event
        if event.kind != "symmetry-breaking":
            return (), 0
        with np.errstate(all="ignore"):
            return self.curve.chart.split_from(event, self.curve.stations[1].y)

    @property
    def split(self) -> tuple[int, ...]:
        return self._origin[0]

    @property
    def side(self) -> int:
        return self._origin[1]

    @property
    def m(self) -> int | None:
        return self.split[0] if len(self.split) == 2 else None

    @property
    def n(self) -> int | None:
        return self.split[1] if len(self.split) == 2 else None

    @property
    def beta(self) -> Array:
        return self.curve.betas[self._shown]

    @cached_property
    def _energies(self) -> Array:
        return np.array([self.curve.energies(k) for k in self._shown]).reshape(-1, 3).T

    @property
    def F(self) -> Array:
        return self._energies[0]

    @property
    def G(self) -> Array:
        return self._energies[1]

    @property
    def D(self) -> Array:
        return self._energies[2]

    @property
    def index(self) -> Array:
        """The index from each point to the next."""
        return np.array([self.curve.index(k) for k in self._shown])

    @property
    def node_ids(self) -> list[int | None]:
        """For each point, the id of the node that lies there, if any."""
        return [self.curve.stations[k].node for k in self._shown]

    def __getitem__(self, name: str) -> Array:
        """One of the arrays, or an observable or attribute of the solutions, along the branch."""
        if name in ("beta", "F", "G", "D", "index"):
            return getattr(self, name)
        if name in self._columns:
            return self._columns[name]
        values = np.array([solution[name] for solution in self._each_solution()])
        if values.ndim == 1:
            self._columns[name] = values
        return values

    def solutions(self) -> list[Solution]:
        """The points traced."""
        return list(self._each_solution())

    def _each_solution(self) -> Iterator[Solution]:
        """One at a time, since each keeps its q once asked for it."""
        return (self.solution(k, self.curve.stations[k].y) for k in self._shown)

    def solution(self, k: int, y: Array) -> Solution:
        """The solution y, which lies on segment k."""
        curve, station = self.curve, self.curve.stations[k]
        energies = curve.energies(k) if y is station.y else None
        stable = curve.chart.is_stable(station.counts)
        return Solution(curve.chart, y, curve.index(k), self.connected, self.id, stable, energies)

    def at(self, beta: float) -> list[Solution]:
        """The converged solutions of this branch at β: several, if it folds."""
        beta = finite_number(beta, "β")
        shown = beta >= self.diagram.settings.floor
        return [solution for _, solution in self.crossings(beta)] if shown else []

    def crossings(self, beta: float) -> list[tuple[Any, Solution]]:
        """As `at`, each with the id of its node if it is one."""
        offsets = self.curve.betas - beta
        offsets[abs(offsets) <= 1e-13 * self.curve.chart.beta_unit(np.array([beta]))] = 0.0
        stations = self.curve.stations
        on = np.flatnonzero(offsets == 0).tolist()
        # Along a stretch of constant β, its ends stand for it.
        on = [k for k in on if stations[k].node is not None or not (k - 1 in on or k + 1 in on)]
        found = [(stations[k].node, self.solution(k, stations[k].y)) for k in on]
        within = np.flatnonzero(offsets[:-1] * offsets[1:] < 0).tolist()
        return found + [(None, self.solution(k, self.curve.solve(k, beta))) for k in within]

    def __repr__(self) -> str:
        betas = self.curve.betas
        return f"Branch({self.id}, {self.isotropy}, β {betas[0]:.6g} → {betas[-1]:.6g})"
