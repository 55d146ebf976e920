"""Cut a branch into stretches that are local optima of one problem, of both or of neither."""

from __future__ import annotations

from itertools import groupby, pairwise

import numpy as np

from contsym.analysis.spans import Mark, Span, solved_mark, station_mark
from contsym.arrays import Array
from contsym.continuation.chart import Counts, Point
from contsym.diagram.branch import Branch
from contsym.diagram.diagram import Diagram
from contsym.problems.base import ProblemChart
from contsym.problems.differences import first_difference

_STEP = 1e-4


class Stretch(Span):
    """Whether its solutions are local maxima of F (`annealing`) and of G under D ≥ I₀.

    `constrained_index` counts the unstable directions that also keep D. It and `constrained` are
    None where F is not linear in β, since there is then no constrained problem.
    """

    def __init__(
        self,
        on: Branch,
        first: Mark,
        last: Mark,
        counts: Counts,
        falls: bool | None,
        exact: bool = True,
    ) -> None:
        super().__init__(on, first, last, exact)
        chart, self.counts, self.falls = on.curve.chart, counts, falls
        # Where D falls as β rises, one unstable direction changes D.
        held = (counts[0] - bool(falls), *counts[1:])
        self.index, self.annealing = chart.index(counts), chart.is_stable(counts)
        self.constrained_index = None if falls is None else chart.index(held)
        self.constrained = None if falls is None else chart.is_stable(held)

    @property
    def solves(self) -> str:
        if self.constrained:
            return "both" if self.annealing else "constrained"
        return "annealing" if self.annealing else "neither"

    def __repr__(self) -> str:
        return (
            f"Stretch(branch {self.branch}, {self.isotropy}, "
            f"β {self.first['beta']:.8g} → {self.last['beta']:.8g}, solves {self.solves})"
        )


def is_linear_in_beta(diagram: Diagram) -> bool:
    """Whether a clustering keeps its D when β changes."""
    for curve in diagram.atlas.curves[-3:] if diagram.is_live else ():
        chart, y = curve.chart, curve.stations[-1].y
        moved = np.append(y[:-1], y[-1] + 0.1 * chart.beta_unit(y))
        with np.errstate(all="ignore"):
            here, there = chart.energies(y), chart.energies(moved)
            if not np.isclose(here.D, there.D, 1e-7, 1e-10 * abs(here.G) / chart.beta_unit(y)):
                states = zip(chart.state(y), chart.state(moved))
                if all(np.array_equal(*pair) for pair in states):
                    return False
    return True


def stretches_of(
    branch: Branch, linear: bool = True, exact: bool = True, precision: float = 1e-10
) -> list[Stretch]:
    """In the branch's order, cut at every node and, to `precision` of a step, where D turns."""
    curve = branch.curve
    exact = exact and branch.diagram.is_live
    found = []
    for first, last in curve.edges():
        for counts, segments in groupby(range(first, last), lambda k: curve.stations[k].counts):
            ks = list(segments)
            start, stop = ks[0], ks[-1] + 1
            # Without an unstable direction that keeps the symmetry, D cannot fall.
            turns, falls = (
                _turns(branch, start, stop, exact, precision)
                if linear and counts[0]
                else ([], False)
            )
            for ends in pairwise([station_mark(branch, start), *turns, station_mark(branch, stop)]):
                found.append(Stretch(branch, *ends, counts, falls if linear else None, exact))
                falls = not falls
    return found


def _turns(
    branch: Branch, start: int, stop: int, exact: bool, precision: float
) -> tuple[list[Mark], bool]:
    """Where dD/dβ changes sign between two stations, and whether it is negative at first."""
    curve = branch.curve
    F, _, D = np.array([curve.energies(k) for k in range(start, stop + 1)]).T
    rise = curve.betas[stop] - curve.betas[start]
    if abs(rise) <= 1e-13 * abs(curve.betas[stop]):
        return [], False
    rates = np.diff(D)
    if exact:
        # The tangents at the two ends of a branch are chords, and D may be level there.
        ks = range(max(start, 1), min(stop + 1, len(curve.stations) - 1))
        rates = np.zeros(len(D))
        for k in ks:
            rates[k - start] = _rate(curve.chart, curve.stations[k].y, curve.stations[k].tangent)
        if not len(ks):
            rates[0] = D[1] - D[0]
    noise = 1e-10 * (abs(D).max() + abs(F).max() / abs(curve.betas).max())
    clear = np.flatnonzero(abs(rates) > noise).tolist()
    turns = [
        _turn(branch, start + j - 1, precision)
        if exact and j == i + 1
        else station_mark(branch, start + i + 1)
        for i, j in pairwise(clear)
        if rates[i] * rates[j] < 0
    ]
    return turns, bool(clear and rates[clear[0]] * rise < 0)


def _rate(chart: ProblemChart, y: Array, tangent: Array) -> float:
    with np.errstate(all="ignore"):
        ahead, behind = (chart.energies(y + step * tangent).D for step in (_STEP, -_STEP))
    return (ahead - behind) / (2 * _STEP)


def _turn(branch: Branch, k: int, precision: float) -> Mark:
    from scipy.optimize import brentq

    segment = branch.curve.segment(k)
    points = {0.0: segment.start, 1.0: segment.end}

    def rate(s: float) -> float:
        if s not in points:
            guess = Point(segment.at(s), segment.slope(s) / segment.length)
            points[s] = segment.solve(s, spectrum=False) or guess
        chart, y, tangent = branch.curve.chart, points[s].y, points[s].tangent
        if s in (0.0, 1.0):
            return _rate(chart, y, tangent)
        return float(
            first_difference(lambda h: np.array(chart.energies(y + h * tangent).D), 0, 1e-3)
        )

    with np.errstate(all="ignore"):
        s = brentq(rate, 0.0, 1.0, xtol=precision, disp=False)
    return solved_mark(branch, k + s, points[s])
