"""The stretches of a curve that are local maxima, with F along them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.continuation.corrector import DEAR
from contsym.diagram.curve import Curve
from contsym.problems.base import Energies

# Values of F that differ by less than this (relatively) are equal.
_TIE = 2e-14


class Run:
    """A stretch of curve of index 0, along which β rises. `order` lists its stations that way."""

    nodes: Sequence[Any] = ()

    def __init__(self, curve: Curve, first: int, last: int) -> None:
        self.curve = curve
        rising = curve.betas[last] > curve.betas[first]
        self.order = list(range(first, last + 1))[:: 1 if rising else -1]
        self.betas = curve.betas[self.order]
        self.F, _, self.D = np.array([curve.energies(k) for k in self.order]).T
        self.low, self.high = float(self.betas[0]), float(self.betas[-1])
        self.nodes = [curve.stations[k].node for k in self.order]
        for end in (0, -1):
            self.nodes[end] = curve.node_beside(self.order[end])

    def size(self, beta: float) -> float:
        """What differences in β are relative to, also at β = 0."""
        return self.curve.chart.beta_unit(np.array([beta]))

    def leaves(self, other: Run, beta: float) -> bool:
        starts_here = abs(self.low - beta) < 1e-11 * self.size(beta)
        return starts_here and bool(self.nodes) and self.nodes[0] in {*other.nodes} - {None}

    def estimate(self, betas: Array) -> tuple[Array, Array]:
        """F by cubic interpolation (−inf outside the run), and a bound on its error."""
        k = (np.searchsorted(self.betas, betas) - 1).clip(0, len(self.betas) - 2)
        width = self.betas[k + 1] - self.betas[k]
        s = (betas - self.betas[k]) / width
        rise = self.F[k + 1] - self.F[k]
        bend = (1 - s) * (self.D[k] * width - rise) - s * (self.D[k + 1] * width - rise)
        value = self.F[k] + s * rise + s * (1 - s) * bend
        # The cubic term stands in for the next one, and a part of the quadratic in case it is 0.
        cubic = abs(width * (self.D[k] + self.D[k + 1]) - 2 * rise)
        error = abs(s * (1 - s)) * (cubic + 0.01 * width * abs(self.D[k + 1] - self.D[k]))
        return np.where((self.low <= betas) & (betas <= self.high), value, -np.inf), error

    def segment_at(self, beta: float) -> int:
        k = min(max(int(np.searchsorted(self.betas, beta)) - 1, 0), len(self.betas) - 2)
        return min(self.order[k : k + 2])

    def solve(self, beta: float) -> Array:
        return self.curve.solve(self.segment_at(beta), beta)

    def energies(self, beta: float) -> Energies:
        known = np.flatnonzero(self.betas == beta)
        if len(known):
            return self.curve.energies(self.order[known[0]])
        return self.curve.energies_within(self.segment_at(beta), beta)

    def bracket(self, beta: float) -> tuple[float, float]:
        """Bounds on F, which spare the solve where it is dear."""
        if self.curve.chart.work > DEAR and beta not in self.betas:
            return self.curve.bracket(self.segment_at(beta), beta)
        return self.tie_range(beta)

    def tie_range(self, beta: float) -> tuple[float, float]:
        """The least value that equals F to round-off, and F."""
        value, _, slope = self.energies(beta)
        return value - _TIE * (1 + abs(value) + abs(beta * slope)), value


def stable_runs(curve: Curve) -> list[Run]:
    steps = np.diff(curve.betas)
    moving = abs(steps) > 1e-13 * (abs(curve.betas[1:]) + curve.chart.problem.beta_scale)

    def heading(k: int) -> float:
        return float(np.sign(steps[k]) * moving[k]) if curve.index(k) == 0 else 0.0

    groups = (list(ks) for direction, ks in groupby(range(len(steps)), heading) if direction)
    return [Run(curve, ks[0], ks[-1] + 1) for ks in groups]
