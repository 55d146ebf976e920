"""One step of annealing, made of the engine's corrector and ascent."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from attrs import evolve, frozen

from contsym.arrays import Array
from contsym.continuation.chart import Departure, Point
from contsym.continuation.corrector import correct
from contsym.continuation.spectrum import eigenvalues, kernel
from contsym.continuation.switching import departures
from contsym.exploration.tracing import trace_from
from contsym.problems.clustering import ClusteringProblem
from contsym.problems.clusters import ClusterChart

CONTINUATIONS = ("parameter", "tangent", "arclength")
# The least share of a full step, so that the steps pass a fold or a face and do not close in on it.
_SHORTEST = 0.1
_LONGEST_PREDICTION = 1.0
_CLIMBS = 4
_KICKS = (0.1, 0.5, 2.0)
_DEEPEST = -600.0


@frozen(eq=False)
class Annealer:
    """`perturbation` is None for the improved method."""

    problem: ClusteringProblem
    continuation: str
    step: float
    perturbation: float | None
    random: np.random.Generator

    def advance(self, last: Departure, end: float) -> Departure:
        chart: Any = last.chart
        guess = self._predicted(chart, last.point, end)
        beta = float(guess[-1])
        if self.perturbation is not None:
            state = self._state(chart, guess, shaken=True)
            noise = self.problem.noise(len(state), self.random)
            found = self._maximised(state + self.perturbation * noise, beta)
        else:
            found = self._same_branch(chart, guess) or self._maximised(
                self._state(chart, guess), beta
            )
            for _ in range(self.problem.classes):
                if found is None or _is_stable(found) or not (better := self._switched(found)):
                    break
                found = better
        # Right at a bifurcation the ascent is too slow to settle, and the old branch still serves.
        found = found or self._same_branch(chart, guess)
        for blur in (0.1, 1.0, 3.0):
            state = self._state(chart, guess).clip(-10 / blur)
            found = found or self._maximised(
                state + blur * self.problem.noise(len(state), self.random), beta
            )
        if found is None:
            raise ArithmeticError(f"annealing found no solution at β = {beta!r}")
        return found

    def _predicted(self, chart: Any, point: Point, end: float) -> Array:
        y, tangent = point.y, point.tangent * (np.sign(point.tangent[-1]) or 1.0)
        share = 1.0
        if self.continuation != "parameter":
            # A step of fixed length in (q, β), with q by its root mean square over the objects.
            here, ahead = (np.exp(self._state(chart, y + s * tangent)) for s in (0, 1e-6))
            speed = np.linalg.norm(ahead - here) / (1e-6 * self.problem.size**0.5)
            rise = tangent[-1] / chart.beta_unit(y)
            share = max(rise / (np.hypot(rise, speed) + 1e-300), _SHORTEST)
        beta = y[-1] + self.step * share
        beta = end if beta > end - 1e-6 * self.step else beta
        if self.continuation == "parameter":
            return np.append(y[:-1], beta)
        reach = min((beta - y[-1]) / (tangent[-1] + 1e-300), _LONGEST_PREDICTION)
        guess = np.append((y + reach * tangent)[:-1], beta)
        if self.continuation == "arclength" and beta < end:
            solved = correct(chart, y + reach * tangent, tangent, spectrum=False)
            if solved and y[-1] + 0.5 * _SHORTEST * self.step < solved.beta < end:
                return solved.y
        return guess

    def _state(self, chart: Any, y: Array, shaken: bool = False) -> Array:
        """ln q. To be shaken apart, the least stable clusters come as two equal halves."""
        state = self.problem.rough_incumbent(Departure(chart, Point(y, y)))
        if shaken and isinstance(chart, ClusterChart) and chart.watched:
            blocks = chart.linearize(y).parts()[1:]
            ranked = np.argsort([eigenvalues(block)[0][0] for block in blocks])
            halved = ranked[: int(min(chart.spare, len(ranked)))]
            state[halved] -= np.log(2)
            state = np.r_[state, state[halved]]
        return state

    def _same_branch(self, chart: Any, guess: Array) -> Departure | None:
        point = correct(chart, guess, trust=0.5, patience=10, position_only=True)
        found = point and self.problem.canonical(chart, point)
        return found if found and not found.point.counts[0] else None

    def _maximised(self, state: Array, beta: float) -> Departure | None:
        """A local maximum, or the saddle that the ascent fails to leave."""
        found = None
        for _ in range(_CLIMBS):
            summit = self.problem.ascend(state, beta)
            if summit is None or (np.allclose(summit.state, state, 0, 1e-9) and found):
                break
            state = summit.state
            settled = self.problem.settle(state, beta)
            if settled and _value(settled) > summit.F - 1e-8 * (1 + abs(summit.F)):
                found = settled
                if _is_stable(found):
                    break
        return found

    def _switched(self, saddle: Departure) -> Departure | None:
        """The best maximum reached along an unstable direction that singles out one class."""
        floor = _value(saddle) - 1e-13 * (1 + abs(_value(saddle)))
        for kick in _KICKS:
            climbs = (self._maximised(s, saddle.point.beta) for s in self._kicked(saddle, kick))
            found = [
                top for top in climbs
                if top and _value(top) > floor and top.chart.signature != saddle.chart.signature
            ]  # fmt: skip
            if found:
                return max(found, key=_value)
        return None

    def _kicked(self, saddle: Departure, kick: float) -> Iterator[Array]:
        chart: Any = saddle.chart
        y, tests = saddle.point.y, saddle.point.tests
        if not any(saddle.point.counts[1:]):
            return
        part = min(range(1, len(tests)), key=lambda k: tests[k][0])
        i, block = chart.watched[part - 1], chart.linearize(y).parts()[part]
        vectors = eigenvalues(block)[1]
        if vectors is None:
            matrix = getattr(block, "matrix", block)
            vectors = kernel(matrix - tests[part][0] * np.eye(len(matrix)), 1)
        q = np.exp(chart.log_q(y)[i])
        change = chart.row_change(y, i, vectors[0])
        change = np.pad(change, (0, len(q) - len(change))) / np.maximum(q, 1e-200)
        change /= np.average(change**2, weights=q) ** 0.5
        state = self._state(chart, y)
        rows = np.flatnonzero(chart.expanded(np.arange(len(chart.groups))) == i)
        if len(rows) == 1:
            state[rows] -= np.log(2)
            state, rows = np.r_[state, state[rows]], np.append(rows, len(state))
        contrast = np.zeros(len(state))
        contrast[rows] = -1 / (len(rows) - 1)
        contrast[rows[0]] = 1
        for side in (1, -1)[: len(rows) - 1]:
            yield (state + side * kick * np.outer(contrast, change)).clip(_DEEPEST)


def _is_stable(found: Departure) -> bool:
    return found.chart.is_stable(found.point.counts)


def _value(found: Any) -> float:
    return found.chart.energies(found.point.y).F


def continues(before: Departure, after: Departure) -> bool:
    """Whether branches lead from one solution to the other, with β rising and no fold."""
    bounds = before.point.beta, after.point.beta
    start = before.point if before.point.tangent[-1] >= 0 else before.point.reversed()
    pending = [Departure(before.chart, start)]
    # A path that stayed on a branch past its loss of stability jumps when it leaves that branch.
    while pending:
        leg = pending.pop()
        points = trace_from(leg.chart, leg.point.fresh(), bounds, lambda p: p.tangent[-1] < 0)
        stable = _is_stable(leg)
        for point in points[1:]:
            event = point.event
            if event is not None and event.kind == "end":
                if leg.chart.distance(point.y, after.chart, after.point.y) < 1e-5:
                    return True
            elif event is not None and stable:
                onward = (d for d in departures(evolve(event)) if d.point.beta > leg.point.beta)
                pending += [
                    d for d in onward
                    if _is_stable(d) and d.point.tangent[-1] >= 0 and d.point.beta < bounds[1]
                ]  # fmt: skip
                stable = leg.chart.is_stable(point.counts)
            if event is not None and event.kind == "fold":
                break
    return False
