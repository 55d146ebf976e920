"""One traced branch, as the points that the stepper left along it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from attrs import define, evolve, field

from contsym.arrays import Array
from contsym.continuation.chart import Counts, Point
from contsym.continuation.corrector import correct
from contsym.continuation.segment import Segment
from contsym.problems.base import Energies, ProblemChart

_UNBOUNDED = -np.inf, np.inf


@define(eq=False)
class Station:
    """`counts` hold from here to the next station. `node` is set at special points and ends."""

    y: Array
    tangent: Array
    counts: Counts
    dominated: bool = False
    node: int | None = None
    energies: Energies | None = None

    @property
    def beta(self) -> float:
        return float(self.y[-1])


@define(eq=False)
class Curve:
    """`source` is "start", "switching", "search" or "user".

    A curve that is not `wanted` was left out by a filter, and serves only to find the optimum.
    """

    chart: ProblemChart
    stations: list[Station]
    source: str = "switching"
    depth: int = 0
    wanted: bool = True
    _cache: dict[str, Array] = field(factory=dict, init=False)
    _energies: dict[tuple[int, float], Energies] = field(factory=dict, init=False)
    _brackets: dict[tuple[int, float], tuple[float, float]] = field(factory=dict, init=False)

    def replace_stations(self, stations: list[Station]) -> None:
        self.stations = stations
        self._cache.clear()
        self._energies.clear()
        self._brackets.clear()

    @property
    def betas(self) -> Array:
        if "betas" not in self._cache:
            self._cache["betas"] = np.array([station.y[-1] for station in self.stations])
        return self._cache["betas"]

    def energies(self, k: int) -> Energies:
        station = self.stations[k]
        if station.energies is None:
            with np.errstate(all="ignore"):
                station.energies = self.chart.energies(station.y)
        return station.energies

    def energies_within(self, k: int, beta: float) -> Energies:
        """At a β within segment k. Kept, since each new envelope asks for the same ones again."""
        if (k, beta) not in self._energies:
            with np.errstate(all="ignore"):
                self._energies[k, beta] = self.chart.energies(self.solve(k, beta))
        return self._energies[k, beta]

    def bracket(self, k: int, beta: float) -> tuple[float, float]:
        """Bounds on F at a β within segment k, without solving.

        F is stationary on the branch, so the interpolant's error enters only squared.
        """
        if (k, beta) not in self._brackets:
            segment = self.segment(k)
            s = segment.position_at_beta(beta)
            ys = segment.at(s) + np.outer([0, 1, -1], segment.doubt(s))
            ys[:, -1] = beta
            with np.errstate(all="ignore"):
                value, *others = (self.chart.energies(y).F for y in ys)
            error = 2 * sum(abs(other - value) for other in others) + 1e-9 * (1 + abs(value))
            is_finite = np.isfinite(error)
            self._brackets[k, beta] = (value - error, value + error) if is_finite else _UNBOUNDED
        return self._brackets[k, beta]

    def index(self, k: int) -> int:
        return self.chart.index(self.stations[k].counts)

    def node_beside(self, k: int) -> int | None:
        """The node at station k, or at a neighbour so near that round-off decides their order."""
        here = self.stations[k]
        beside = self.stations[max(k - 1, 0) : k + 2]
        for station in (here, *sorted(beside, key=lambda other: abs(other.y - here.y).max())):
            if station.node is not None and np.allclose(station.y, here.y, 1e-5, 1e-5):
                return station.node
        return None

    def segment(self, k: int) -> Segment:
        start, end = (Point(s.y, s.tangent) for s in self.stations[k : k + 2])
        return Segment(self.chart, start, end)

    def edges(self) -> Iterator[tuple[int, int]]:
        """The first and last station of each piece between two nodes."""
        return pairwise(k for k, station in enumerate(self.stations) if station.node is not None)

    def solve(self, k: int, beta: float) -> Array:
        """The converged y at a β within segment k."""
        for station in self.stations[k : k + 2]:
            if station.beta == beta:
                return station.y
        with np.errstate(all="ignore"):
            segment = self.segment(k)
            s = segment.position_at_beta(beta)
            # Right beside a fold β does not fix the solution, but arclength does.
            point = segment.solve_at_beta(beta, position_only=True) or segment.solve(
                s, spectrum=False
            )
        if point is not None and abs(point.beta - beta) < 1e-9 * segment.scale[-1]:
            return point.y
        is_regular = segment.length > 0.05 and abs(segment.chord[-1]) > 1e-5
        if is_regular and all(station.node is None for station in self.stations[k : k + 2]):
            raise ArithmeticError(f"no convergence on a traced branch at β = {beta!r}")
        # Right beside a singular point nothing does, but there the interpolant is accurate.
        return np.append(segment.at(s)[:-1], beta)

    def find(
        self, chart: ProblemChart, y: Array, singular: bool = False
    ) -> tuple[int, Array] | None:
        """The segment that passes through a conjugate of y, and that conjugate.

        At a `singular` point the interpolant decides, since Newton's method cannot.
        """
        if "reach" not in self._cache:
            ys = np.array([station.y for station in self.stations])
            # Both are the same at conjugate points, and change no faster than y itself.
            marks = np.c_[ys[:, -1], np.linalg.norm(ys[:, :-1], axis=1)]
            slack = np.c_[np.zeros(len(ys) - 1), 0.25 * np.linalg.norm(np.diff(ys, axis=0), axis=1)]
            slack += 1e-9 * (1 + abs(marks[1:]))
            ends = np.array([marks[:-1], marks[1:]])
            self._cache["reach"] = np.array([ends.min(axis=0) - slack, ends.max(axis=0) + slack])
        low, high = self._cache["reach"]
        mark = y[-1], float(y[:-1] @ y[:-1]) ** 0.5
        for k in np.flatnonzero(((low <= mark) & (mark <= high)).all(axis=1)).tolist():
            segment = self.segment(k)
            reference = segment.at(segment.position_at_beta(y[-1]) if k else 0.5)
            aligned = chart.align(y, self.chart, reference)
            s = segment.position_of(aligned)
            guess = segment.at(s)
            miss = self.chart.length(guess, aligned - guess)
            if not (-1e-3 <= s <= 1 + 1e-3 and miss < 0.05 * segment.length + 1e-7):
                continue
            if miss > 1e-7 and not singular:
                point = correct(self.chart, guess, segment.slope(s), spectrum=False)
                if (
                    point is None
                    or self.chart.length(guess, aligned - point.y) > 1e-6 + 0.02 * miss
                ):
                    continue
            return k, aligned
        return None


def reversed_stations(stations: list[Station]) -> list[Station]:
    counts = [station.counts for station in stations[-2::-1]] + [stations[0].counts]
    return [evolve(s, tangent=-s.tangent, counts=c) for s, c in zip(stations[::-1], counts)]
