"""A part of one branch, and the solutions on it at which some quantity has a given value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from contsym.arrays import Array
from contsym.continuation.chart import Point
from contsym.continuation.corrector import LOOSE, correct
from contsym.continuation.segment import Segment
from contsym.diagram.branch import Branch
from contsym.diagram.solution import Solution

_ENERGIES = ("F", "G", "D")
# An interpolant that is this close to the branch needs no correction.
_CONVERGED = 1e-10
# Beside a singular point Newton's method can fail; a cubic this short stands in for it.
_BESIDE_SINGULAR = 0.05


@frozen(eq=False)
class Blend:
    """Values between two solutions, where there is no solution to converge on."""

    first: Any
    last: Any
    share: float

    def __getitem__(self, name: str) -> Any:
        return self.first[name] + self.share * (self.last[name] - self.first[name])


@frozen(eq=False)
class Mark:
    """`position` is k + s within segment k of the branch. `point` heads the way positions rise."""

    position: float
    solution: Solution | Blend
    point: Point | None = None

    def __getitem__(self, name: str) -> Any:
        return self.position if name == "position" else self.solution[name]


def station_mark(branch: Branch, k: int) -> Mark:
    station = branch.curve.stations[k]
    return Mark(k, branch.solution(k, station.y), Point(station.y, station.tangent))


def solved_mark(branch: Branch, position: float, point: Point) -> Mark:
    k = min(int(position), len(branch.curve.stations) - 2)
    return Mark(position, branch.solution(k, point.y), point)


class Span:
    """The part of a branch from position `start` to `stop`, which may be the smaller.

    `beta`, `F`, `G`, `D` and `span[name]` are arrays over its ends and the points traced between.
    Solutions in between are converged if it is `exact`, and otherwise interpolated.
    """

    def __init__(self, on: Branch, first: Mark, last: Mark, exact: bool = True) -> None:
        self.on, self.first, self.last = on, first, last
        self.exact = exact and on.diagram.is_live
        self.branch, self.isotropy = on.id, on.isotropy
        self.start, self.stop = first.position, last.position
        low, high = sorted((self.start, self.stop))
        self._inner = range(math.floor(low) + 1, math.ceil(high))[:: 1 if low == self.start else -1]

    @cached_property
    def marks(self) -> list[Mark]:
        return [self.first, *(station_mark(self.on, k) for k in self._inner), self.last]

    def __getitem__(self, name: str) -> Array:
        curve = self.on.curve
        inner: Any
        if name == "beta":
            inner = curve.betas[self._inner]
        elif name in _ENERGIES:
            inner = [getattr(curve.energies(k), name) for k in self._inner]
        else:
            return np.array([mark[name] for mark in self.marks])
        return np.r_[self.first[name], inner, self.last[name]]

    beta = property(lambda self: self["beta"])
    F = property(lambda self: self["F"])
    G = property(lambda self: self["G"])
    D = property(lambda self: self["D"])

    def mark(self, name: str, value: float) -> Mark:
        """Where a quantity that is monotone on the span has this value, or the nearer end."""
        values = self[name]
        sign = 1 if values[-1] >= values[0] else -1
        slack = round_off(name, values)
        k = int(np.searchsorted(np.maximum.accumulate(sign * values) + slack, sign * value))
        if k in (0, len(values)) or abs(values[k] - value) <= slack:
            return self.marks[min(k, len(values) - 1)]
        return self.between(k - 1, name, [value])[0]

    def cut(self, name: str, low: float, high: float) -> Span:
        """The part on which a rising quantity goes from `low` to `high`."""
        return self.part(self.mark(name, low), self.mark(name, high))

    def part(self, first: Mark, last: Mark) -> Span:
        return Span(self.on, first, last, self.exact)

    def between(self, k: int, name: str, values: Sequence[float]) -> list[Mark]:
        """The solutions between marks k and k + 1 with these values, given in that order."""
        first, last = self.marks[k : k + 2]
        if not self.exact:
            return _blends(first, last, name, values)
        with np.errstate(all="ignore"):
            if first.position < last.position:
                return _bisect(self.on, first, last, name, values)
            return _bisect(self.on, last, first, name, values[::-1])[::-1]


def round_off(name: str, values: Array) -> float:
    """How far apart two values of a quantity may be and still count as one."""
    return 0.0 if name == "beta" else 1e-14 * float(abs(values).max() + np.ptp(values))


def _blends(first: Mark, last: Mark, name: str, values: Sequence[float]) -> list[Mark]:
    shares = (np.array(values) - first[name]) / (last[name] - first[name])
    return [
        Mark(
            first.position + share * (last.position - first.position),
            Blend(first.solution, last.solution, share),
        )
        for share in shares.tolist()
    ]


def _bisect(on: Branch, first: Mark, last: Mark, name: str, values: Sequence[float]) -> list[Mark]:
    """The middle value first: each level makes the guesses for the next sixteen times better."""
    if not len(values):
        return []
    middle = len(values) // 2
    bracket = _Bracket(on, first, last, name)
    if len(values) == 1 and name == "beta" and (alone := bracket.at_beta(values[0])):
        return [alone]
    mark, error = bracket.solve(values[middle])
    if error < _CONVERGED:
        return [mark if k == middle else bracket.guess(value) for k, value in enumerate(values)]
    before = _bisect(on, first, mark, name, values[:middle])
    return [*before, mark, *_bisect(on, mark, last, name, values[middle + 1 :])]


class _Bracket:
    """Two marks of one segment, between which the quantity `name` passes the values sought."""

    def __init__(self, on: Branch, first: Mark, last: Mark, name: str) -> None:
        assert first.point is not None and last.point is not None
        self.on, self.first, self.last, self.name = on, first, last, name
        self.chart = on.curve.chart
        self.segment = Segment(self.chart, first.point, last.point)

    def _measure(self, y: Array) -> float:
        if self.name == "beta":
            return float(y[-1])
        if self.name in _ENERGIES:
            return getattr(self.chart.energies(y), self.name)
        observable = self.chart.problem.declaration.observables[self.name]
        return float(observable(self.chart.state(y), y[-1]))

    def _share(self, value: float, precision: float = 1e-13) -> float:
        low, high = self.first[self.name] - value, self.last[self.name] - value
        if low * high >= 0:
            return float(abs(high) < abs(low))
        if self.name == "position":
            return low / (low - high)
        if self.name == "beta":
            return self.segment.position_at_beta(value)
        from scipy.optimize import brentq

        ends = {0.0: low, 1.0: high}
        return brentq(
            lambda s: ends.get(s) or self._measure(self.segment.at(s)) - value,
            0.0, 1.0, xtol=precision, disp=False,
        )  # fmt: skip

    def _mark(self, s: float, y: Array, tangent: Array, value: float | None = None) -> Mark:
        if self.name == "beta" and value is not None:
            y[-1] = value
        position = self.first.position + s * (self.last.position - self.first.position)
        return solved_mark(self.on, position, Point(y, tangent))

    def guess(self, value: float) -> Mark:
        s = self._share(value)
        return self._mark(s, self.segment.at(s), self.segment.slope(s), value)

    def _corrected(self, s: float) -> tuple[Point | None, float]:
        """None also where Newton's method has slid onto a branch that crosses this one."""
        guess, across, reach = self.segment.at(s), self.segment.slope(s), self.segment.length
        point = correct(self.chart, guess, across, tolerance=LOOSE, trust=reach, spectrum=False)
        miss = self.chart.length(guess, point.y - guess) if point else np.inf
        return point if miss < 0.5 * reach * min(s, 1 - s) + 1e-9 else None, miss

    def at_beta(self, beta: float) -> Mark | None:
        """The cheap way, away from folds. The tangent is only the cubic's."""
        segment, s = self.segment, self._share(beta)
        guess, slope = np.append(segment.at(s)[:-1], beta), segment.slope(s)
        if segment.length < 1e-2 or abs(slope[-1]) < 1e-2 * segment.length * segment.scale[-1]:
            return None
        point = correct(self.chart, guess, tolerance=0.1 * LOOSE, position_only=True)
        if point is None or self.chart.length(guess, point.y - guess) > 1e-2 * segment.length:
            return None
        return self._mark(s, point.y, slope, beta)

    def solve(self, value: float) -> tuple[Mark, float]:
        """The converged solution, and about how far the whole cubic lies from the branch."""
        segment = self.segment
        if segment.length < LOOSE:
            return self.guess(value), 0.0
        s = self._share(value, 1e-7)
        point, miss = self._corrected(s)
        if point is None:
            s, (point, miss) = 0.5, self._corrected(0.5)
        if point is None:
            if segment.length > _BESIDE_SINGULAR:
                raise ArithmeticError(f"no convergence on a traced branch at {self.name} = {value}")
            return self.guess(value), np.inf
        error = miss / ((4 * s * (1 - s)) ** 2 + 1e-300)
        if self.name == "position":
            return self._mark(s, point.y, point.tangent), error
        here = self._measure(point.y)
        rate = (self._measure(point.y + 1e-6 * point.tangent) - here) / 1e-6
        if abs(value - here) <= abs(rate) * min(LOOSE, 1e-2 * segment.length):
            shift = (value - here) / rate if rate else 0.0
            return self._mark(s, point.y + shift * point.tangent, point.tangent, value), error
        nearer = self._mark(s, point.y, point.tangent)
        if abs(value - here) < 1e-14 * abs(value) or not 0 < s < 1:
            return nearer, np.inf
        passed = (here - value) * (self.first[self.name] - value) < 0
        ends = (self.first, nearer) if passed else (nearer, self.last)
        return _Bracket(self.on, *ends, self.name).solve(value)[0], error
