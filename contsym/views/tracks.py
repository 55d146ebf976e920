"""Quantities along a branch as smooth curves, made more exact wherever a view needs it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import CubicHermiteSpline, CubicSpline

from contsym.arrays import Array
from contsym.diagram.branch import Branch
from contsym.diagram.diagram import Diagram
from contsym.views.quantities import Quantity
from contsym.views.selection import Span

# Maps rows of a track's values to the plane in which the visible part is the unit square.
View = Callable[[Array], Array]

# In widths of the view: the distance allowed from the true branch, and of a chord from the curve.
ACCURACY, SMOOTHNESS = 1e-4, 4e-5
# Knots closer than this, relative to their neighbours, differ by little more than round-off.
_CROWDED = 1e-5
_SHORTEST_GAP = 1e-7
_MOST_DIVISIONS = 16
_CHEAP = 50


def is_cheap(branch: Branch) -> bool:
    """Whether a few solutions more cost no noticeable time."""
    return branch.diagram.is_live and branch.curve.chart.work < _CHEAP


class Knot(NamedTuple):
    """A solved point. Position k + s lies at s on the segment after station k."""

    position: float
    y: Array
    tangent: Array
    values: list[float]


class Track:
    """β (column 0) and the quantities along one branch, as a spline in arclength."""

    def __init__(self, branch: Branch, quantities: Sequence[Quantity]) -> None:
        self.branch, self.curve, self.quantities = branch, branch.curve, quantities
        self.solvable = branch.diagram.is_live
        self.knots = [self._knot(k, s.y, s.tangent) for k, s in enumerate(self.curve.stations)]
        self.last = len(self.knots) - 1
        self._unsolved: set[float] = set()
        self._fit()

    def _knot(self, position: float, y: Array, tangent: Array) -> Knot:
        solution = self.branch.solution(int(position), y)
        values = [quantity.of(solution) for quantity in self.quantities]
        return Knot(position, y, tangent, [solution.beta, *values])

    def _fit(self) -> None:
        self.positions, ys, tangents, self.values = map(np.array, zip(*self.knots))
        unit = np.full(ys.shape[1], np.linalg.norm(np.ptp(ys[:, :-1], axis=0)) + 1e-9)
        unit[-1] = np.ptp(ys[:, -1]) + 1e-9 * abs(ys[:, -1]).max() + 1e-300
        gaps = np.linalg.norm(np.diff(ys, axis=0) / unit, axis=1) + 1e-14
        self.lengths = np.r_[0.0, gaps.cumsum()]
        self._rise = tangents[:, -1] / (np.linalg.norm(tangents / unit, axis=1) + 1e-300)
        vars(self).pop("slopes", None)
        vars(self).pop("spline", None)

    @cached_property
    def slopes(self) -> Array:
        gaps = np.diff(self.lengths)
        apart = np.r_[True, gaps > _CROWDED * np.maximum(np.r_[0, gaps[:-1]], np.r_[gaps[1:], 0])]
        slopes = np.zeros_like(self.values)
        finite = np.isfinite(self.values) & apart[:, None]
        for columns in [slice(None)] if finite[apart].all() else range(finite.shape[1]):
            rows = finite[:, columns].reshape(len(finite), -1).all(axis=1)
            if rows.sum() > 1:
                fit = CubicSpline(self.lengths[rows], self.values[rows][:, columns])
                slopes[:, columns] = fit(self.lengths, 1)
        slopes[:, 0] = self._rise
        slopes[:, 1:][:, [quantity.name == "beta" for quantity in self.quantities]] = slopes[:, :1]
        return slopes

    @cached_property
    def spline(self) -> Callable[[Any], Array]:
        """Values by arclength. NaN next to a knot where a quantity is not finite."""
        finite = np.isfinite(self.values)
        spline = CubicHermiteSpline(self.lengths, np.where(finite, self.values, 0), self.slopes)
        spline.c[:, ~(finite[1:] & finite[:-1])] = np.nan
        return spline

    def length_at(self, position: Any) -> Any:
        return np.interp(position, self.positions, self.lengths)

    def at(self, position: Any) -> Array:
        return self.spline(self.length_at(position))

    def solve(self, position: float) -> None:
        """Add the converged point at a position."""
        k, s = divmod(position, 1)
        place = bisect_right(self.knots, position, key=lambda knot: knot.position)
        if not self.solvable or self.knots[place - 1].position == position:
            return
        with np.errstate(all="ignore"):
            point = self.curve.segment(int(k)).solve(s, spectrum=False)
        if point is None:
            self._unsolved.add(position)
        else:
            self.knots.insert(place, self._knot(position, point.y, point.tangent))

    def position_of(self, value: float, start: float, stop: float) -> float:
        """Where β, monotone between two positions, takes a value or comes nearest to it."""
        position = self._root(value, start, stop)
        if is_cheap(self.branch) and position not in self.positions:
            self.solve(position)
            self._fit()
            position = self._root(value, start, stop)
        return position

    def _root(self, value: float, start: float, stop: float) -> float:
        grid = self._between(self.positions, start, stop)
        for _ in range(7):
            miss = self.at(grid)[:, 0] - value
            crossed = np.flatnonzero(miss[:-1] * miss[1:] < 0)
            if not len(crossed) or abs(miss).min() <= 1e-13 * abs(value):
                break
            grid = np.linspace(grid[crossed[0]], grid[crossed[0] + 1], 33)
        else:
            return float(grid[16])
        return float(grid[abs(miss).argmin()])

    @staticmethod
    def _between(marks: Array, start: float, stop: float) -> Array:
        return np.r_[start, marks[(start < marks) & (marks < stop)], stop]

    def doubts(self, view: View, accuracy: float) -> list[tuple[float, float]]:
        """(likely error, middle position) of the visible gaps where the spline may be off.

        The error is how far a cruder cubic, with slopes from parabolas, lies to the side.
        """
        gaps = np.diff(self.lengths)
        middles = self.spline(self.lengths[:-1] + gaps / 2)
        order: Any = min(len(gaps), 2)
        change = np.gradient(self.values, self.lengths, axis=0, edge_order=order)
        ends, middle = view(self.values), view(middles)
        errors = np.full(len(gaps), float(len(gaps) < 3))
        # Each end by itself, since the two can cancel in the middle.
        for tilt in (change - self.slopes)[:-1], (change - self.slopes)[1:]:
            crude = view(middles + tilt * gaps[:, None] / 8)
            errors += _aside(ends[:-1], ends[1:], crude - middle)
        errors[~_in_view(ends[:-1], middle, ends[1:], errors)] = 0
        errors[np.diff(self.positions) < _SHORTEST_GAP] = 0
        halfway = 0.5 * (self.positions[1:] + self.positions[:-1])
        pairs = zip(errors[errors > accuracy].tolist(), halfway[errors > accuracy].tolist())
        return [pair for pair in pairs if pair[1] not in self._unsolved]

    def polyline(self, start: float, stop: float, view: View | None = None) -> Array:
        """Rows of values between two positions, so dense in the view that no corner shows."""
        lengths = self._between(self.lengths, *self.length_at([start, stop]))
        lengths = np.interp(np.arange(4 * len(lengths) - 3) / 4, range(len(lengths)), lengths)
        for _ in range(_MOST_DIVISIONS if view else 0):
            assert view is not None
            halfway = 0.5 * (lengths[1:] + lengths[:-1])
            ends, middle = np.split(view(self.spline(np.r_[lengths, halfway])), [len(lengths)])
            bulge = _aside(ends[:-1], ends[1:], middle - ends[:-1])
            coarse = (bulge > SMOOTHNESS) & _in_view(ends[:-1], middle, ends[1:], bulge)
            if not coarse.any():
                break
            # Dividing a gap in four leaves a sixteenth of its bulge.
            quarters = np.diff(lengths)[coarse] * np.array([[0.25], [0.5], [0.75]])
            lengths = np.sort(np.r_[lengths, (lengths[:-1][coarse] + quarters).ravel()])
        return self.spline(lengths)


class Tracks(dict[int, Track]):
    """The tracks of a diagram by branch id, each made when it is first needed."""

    def __init__(self, diagram: Diagram, quantities: Sequence[Quantity]) -> None:
        self.diagram, self.quantities = diagram, quantities

    def __missing__(self, number: int) -> Track:
        self[number] = Track(self.diagram.all_branches[number], self.quantities)
        return self[number]

    def cropped(self, span: Span) -> Span | None:
        """The part of a span within its window; None if there is none."""
        track, (low, high) = self[span.branch], span.window
        values = track.at([span.start, span.stop])[:, 0]
        if values.max() < low or high < values.min():
            return None
        start, stop = (
            position if value == bound else track.position_of(bound, span.start, span.stop)
            for position, value, bound in zip(span[1:3], values, values.clip(low, high))
        )
        return span._replace(start=start, stop=stop)


def refine(
    tracks: Sequence[Track], views: Sequence[View], budget: float, closeness: float = 1
) -> None:
    """Solve between the knots until the views are accurate, worst gap first.

    `budget` is in steps on a small chart, so that a large problem is not solved all over again.
    `closeness` asks for the accuracy of a view that many times closer.
    """
    waiting = [t for t in tracks if t.solvable and t.curve.chart.work <= budget]
    while waiting:
        doubts: dict[tuple[int, float], float] = {}
        with np.errstate(all="ignore"):
            for number, track in enumerate(waiting):
                found = (track.doubts(view, ACCURACY / closeness) for view in views)
                for error, position in chain.from_iterable(found):
                    doubts[number, position] = max(error, doubts.get((number, position), 0.0))
        changed = set()
        for number, position in sorted(doubts, key=lambda gap: -doubts[gap]):
            if (work := waiting[number].curve.chart.work) <= budget:
                budget -= work
                waiting[number].solve(position)
                changed.add(number)
        waiting = [waiting[number] for number in sorted(changed)]
        for track in waiting:
            track._fit()


def _aside(start: Array, stop: Array, offset: Array) -> Array:
    """The part of each offset that lies across its chord."""
    chord = stop - start
    cross = abs(chord[:, 0] * offset[:, 1] - chord[:, 1] * offset[:, 0])
    return np.nan_to_num(cross / (np.hypot(*chord.T) + 1e-12), posinf=0.0)


def _in_view(start: Array, middle: Array, stop: Array, slack: Array) -> Array:
    low = np.minimum(np.minimum(start, stop), middle) - 2 * slack[:, None]
    high = np.maximum(np.maximum(start, stop), middle) + 2 * slack[:, None]
    return ((low <= 1) & (high >= 0)).all(axis=1)
