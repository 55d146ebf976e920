"""Homogeneous costs in the fast form: their start, and their search for more clusters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import Departure, Point
from contsym.continuation.corrector import correct
from contsym.problems.base import Declaration, Summit
from contsym.problems.clusters import ClusterChart
from contsym.problems.fast_form import FastForm
from contsym.problems.groups import Group
from contsym.problems.interior import FastProblem
from contsym.problems.landscape import GROWING, Landscape
from contsym.problems.moves import merge_down


class ClusterProblem(FastProblem):
    """`cap` is the most clusters allowed, or None."""

    auditable = False
    optimality = (
        "best known: no further clusters can raise F by more than the growth rate, "
        "but the largest growth rate is the result of a search, not a proof"
    )

    def __init__(self, declaration: Declaration, form: FastForm, cap: int | None) -> None:
        super().__init__(declaration, form, cap or min(form.size, 12))
        self.cap = cap

    def grouped_chart(self, groups: Sequence[Group]) -> ClusterChart:
        return ClusterChart(self, groups)

    def start(self) -> Departure:
        everything = np.zeros((1, self.size))
        return self._departure_at_start(*self.guess(everything, [Group(1)], self.beta_start))

    def guess(self, log_q: Array, groups: Sequence[Group], beta: float) -> tuple[Any, Array]:
        q = np.exp(log_q)
        masses = q @ self.form.weights + 1e-300
        theta = self.form.theta(self.form.moments(q / masses[:, None]), beta)
        chart = self.grouped_chart([group._replace(size=1) for group in groups])
        return chart, np.append(np.c_[theta, masses / masses.sum()], beta)

    def unseen_shares(self, q: Array) -> Array:
        return q @ self.form.weights

    def summits(
        self, beta: float, incumbent: Departure | None, random: np.random.Generator, widely: bool
    ) -> list[Summit]:
        """Below the cap, add clusters where they would grow; only the cap needs a wide search."""
        found = incumbent or self.start()
        chart: Any = found.chart
        y = np.append(found.point.y[:-1], beta)
        summits = [] if incumbent else [self.ascend(chart.log_q(y), beta)]
        for _ in range(self.cap or self.size):
            if summits:
                settled = self.settle(summits[0].state, beta)
                if settled is None:
                    break
                chart, y, incumbent = settled.chart, settled.point.y, settled
            landscape = Landscape(chart, y)
            candidates = landscape.candidates()
            if candidates.growth.max(initial=0.0) < GROWING:
                return summits
            if chart.spare <= 0:
                break
            newborn = landscape.log_q(candidates.thetas[:1]) + np.log(0.01)
            grown = np.r_[self._log_portions(chart, y), newborn].clip(-600)
            summits.insert(0, self.ascend(self.normalised(grown), beta))
        if chart.spare <= 0:
            summits += super().summits(beta, incumbent, random, widely)
        return sorted(summits, key=lambda summit: -summit.F)

    def brood(
        self, elite: list[Summit], count: int, beta: float, random: np.random.Generator
    ) -> list[Array]:
        """Some starts let twice the clusters compete, then merge those that matter least."""
        crowds = np.array([self._crowd(elite, beta, random) for _ in range(count // 4)])
        grown = self._climb(crowds, beta, 3, 1e-6)
        merged = [merge_down(summit.state, self.classes, self.form, beta) for summit in grown]
        return merged + super().brood(elite, count // 2, beta, random)

    def _crowd(self, elite: list[Summit], beta: float, random: np.random.Generator) -> Array:
        """The clusters of a good clustering, with those of another or with small new ones."""
        own, others = (elite[k].state.clip(-30) for k in random.integers(len(elite), size=2))
        if random.random() < 0.4:
            return np.r_[own, others]
        newcomers = self.object_thetas(random.integers(self.size, size=len(own)), beta, 0.3)
        chart, y = self.guess(own, [Group(1)] * len(own), beta)
        logits = self.form.logits(newcomers) - chart.softmax(y)[1]
        return np.r_[own, logits + np.log(0.1)]

    def _log_portions(self, chart: Any, y: Array) -> Array:
        return chart.log_q(y) + np.log(chart.multiplicities(y).clip(1e-12))[:, None]

    def rough_incumbent(self, incumbent: Departure) -> Array:
        return self._log_portions(incumbent.chart, incumbent.point.y).clip(-600)

    def settle(self, state: Array, beta: float) -> Departure | None:
        """An ascent leaves near copies and dying clusters; try ever coarser views of it."""
        chart, y = self.guess(state, [Group(1)] * len(state), beta)
        floor = chart.energies(y).F - 1e-9
        tried, fallback = set(), None
        for gap, mass in ((1e-3, 1e-9), (3e-2, 1e-6), (0.1, 1e-4), (0.3, 1e-3), (1.0, 1e-2)):
            coarse, guess = chart.simplified(y, gap)
            kept = np.flatnonzero(coarse.multiplicities(guess) > mass)
            if len(kept) in tried or len(kept) > (self.cap or np.inf):
                continue
            tried.add(len(kept))
            found = self.settle_on(*coarse.regrouped(guess, kept, [Group(1)] * len(kept)))
            if found and found.chart.energies(found.point.y).F >= floor:  # type: ignore[attr-defined]
                return found
            fallback = fallback or found
        return fallback

    def canonical(self, chart: Any, point: Point) -> Departure | None:
        living = np.flatnonzero(chart.multiplicities(point.y) > 1e-12)
        if len(living) == len(chart.groups):
            return super().canonical(chart, point)
        chart, y = chart.regrouped(point.y, living, [chart.groups[i] for i in living])
        fewer = correct(chart, y, trust=1.0, spectrum=False)
        return self.canonical(chart, fewer) if fewer else None
