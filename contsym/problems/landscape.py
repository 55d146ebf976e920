"""The growth rate h of a new cluster at one solution, and the search for its local maxima."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from contsym.arrays import Array
from contsym.continuation.chart import Point
from contsym.continuation.corrector import add_spectrum
from contsym.continuation.spectrum import Part, kernel
from contsym.problems.ascent import climb

# A growth rate above this is not round-off.
GROWING = 1e-11
# Squared Hellinger distances within which an ascent is bound for a cluster: one that is about to
# split, and any other.
NARROW_BASIN, _BASIN = 2e-7, 3e-3
_MOST_OBJECT_STARTS = 64
_MORE_CLIMBS = 4
# Where there are too many objects to start from each: starts from those that would grow fastest
# alone, and along the weakest directions of the living clusters.
_LONE_STARTS, _WEAK_DIRECTIONS = 4, 2
# Distances from a cluster that is about to split at which to look for the one to be born.
_LADDER = np.outer([1, -1], [0.01, 0.05, 0.25, 1.0]).ravel()


@frozen(eq=False)
class Candidates:
    """Distinct local maxima of h other than the living clusters, highest first."""

    thetas: Array
    growth: Array


class Landscape:
    """The growth rate of a cluster of zero mass, as a function of its θ, at one solution."""

    def __init__(self, chart: Any, y: Array) -> None:
        self.chart, self.form, self.y, self.beta = chart, chart.form, y, float(y[-1])
        q, self.log_total = chart.softmax(y)
        self.living = np.sqrt(q * self.form.weights)
        self.basins = np.full(len(q), _BASIN)
        # At an exact solution no living cluster grows, so their rates measure the error.
        self.error = 2 * float(abs(np.log(q @ self.form.weights)).max())

    def log_q(self, thetas: Array) -> Array:
        """ln q per unit of mass, with the growth taken out."""
        logits = self.form.logits(thetas) - self.log_total
        return logits - self._scaled(thetas)[1][:, None]

    def _scaled(self, thetas: Array) -> tuple[Array, Array, Array]:
        """q at unit mass, the logarithm of the mass it had, and its mean logit."""
        logits, weights = self.form.logits(thetas), self.form.weights
        q = logits - self.log_total
        top = q.max(axis=1, keepdims=True)
        q -= top
        np.exp(q, out=q)
        total = q @ weights
        q /= total[:, None]
        logits *= q
        return q, np.log(total) + top[:, 0], logits @ weights

    def moments(self, thetas: Array) -> Array:
        return self.form.moments(self._scaled(thetas)[0])

    def _roots(self, thetas: Array) -> Array:
        return np.sqrt(self._scaled(thetas)[0] * self.form.weights)

    def _improved(self, thetas: Array) -> Array:
        return self.form.theta(self.moments(thetas), self.beta)

    def growth(self, thetas: Array) -> Array:
        """Only a θ that is a gradient has a growth rate, so this judges θ by its image."""
        return self._scaled(self._improved(thetas))[1]

    def ascend(self, thetas: Array, prune: bool = False) -> tuple[Array, Array, Array]:
        """As `climb`, with the growth that exceeds the solution's own error."""

        def evaluate(thetas: Array) -> tuple[Array, Array]:
            q, log_mass, mean_logit = self._scaled(thetas)
            potential, improved = self.form.first_order(self.form.moments(q), self.beta)
            growth = potential + self.form.euler_excess - mean_logit + log_mass
            return growth - self.error, improved - thetas

        if self.form.has_faces:
            # A zero of the decoder never fills, also where its face has ceased to attract.
            thetas = self.form.theta(self.moments(thetas) + 1e-20 * self.form.totals, self.beta)
        ends, growth, stopped = climb(
            evaluate, thetas, 25, _enough, self._redundant if prune else None
        )
        return self._improved(ends), growth, stopped

    def _redundant(self, thetas: Array, growth: Array) -> Array:
        """Which are all but equal to a higher one, or to a living cluster without growing."""
        roots = self._roots(thetas)
        order = np.argsort(-growth, kind="stable").argsort()
        apart = 1 - roots @ self.living.T
        near = np.clip(0.03 * apart.min(axis=1, keepdims=True), 0.0, _BASIN)
        copies = (1 - roots @ roots.T < near) & (order < order[:, None])
        absorbed = (apart < self.basins).any(axis=1) & (growth < GROWING)
        absorbed |= apart.min(axis=1) < 1e-10
        return copies.any(axis=1) | absorbed | ~np.isfinite(growth)

    def is_near_living(self, thetas: Array, likeness: float) -> Array:
        return (self._roots(thetas) @ self.living.T).max(axis=1) > 1 - likeness

    def is_even(self, i: int, vector: Array) -> bool:
        """Whether h has next to no cubic term at cluster i, along a flat direction."""
        step = 0.02
        growth = self.growth(self._beside(i, np.array([step, -step]), vector))
        return bool(abs(growth[0] - growth[1]) < 0.02 * step**3)

    def _beside(self, i: int, distances: Array, vector: Array) -> Array:
        thetas = self.chart.rows(self.y)[i, :-1] + np.outer(distances, vector)
        return np.where(self.chart.lost[i], -1e4, thetas)

    def candidates(
        self, warm: Array | None = None, point: Point | None = None, earlier: Point | None = None
    ) -> Candidates:
        """Climb from `warm` candidates, from single objects, and from beside living clusters.

        On a branch, `point` is this solution with its spectrum and `earlier` the one before.
        """
        objects = self._objects(is_first=warm is None)
        is_sample = len(objects) < self.form.size
        starts = [self.chart.problem.object_thetas(objects, self.beta, 0.01)]
        starts += [] if warm is None else [warm]
        starts += (
            self._ladders(point, earlier, 0.8 if is_sample else 1.0) if point and earlier else []
        )
        starts += self._halves(point) if is_sample else []
        thetas, growth, stopped = self.ascend(np.concatenate(starts), prune=True)
        for _ in range(_MORE_CLIMBS if is_sample else 0):
            # On a flat ridge, copies of one growing candidate take long to meet.
            rising = (growth > GROWING) & ~self._redundant(thetas, growth)
            if rising.sum() < 2 or stopped[rising].all():
                break
            thetas[rising], growth[rising], stopped[rising] = self.ascend(thetas[rising], True)
        # One that is still creeping along a ridge, far below the best, is on its way to another.
        creeping = ~stopped & (growth > 0) & (growth < 0.5 * np.nanmax(growth))
        idle = self._redundant(thetas, growth) | creeping
        if is_sample:
            # Lone objects and those beside a cluster are found again when they are about to grow.
            roots = self._roots(thetas)
            is_lone, nearest = roots.max(axis=1) > 0.99, (roots @ self.living.T).max(axis=1)
            idle |= (is_lone | (nearest > 1 - _BASIN)) & (growth < GROWING)
        kept = np.flatnonzero(~idle)
        kept = kept[np.argsort(-growth[kept], kind="stable")][:_MOST_OBJECT_STARTS]
        return Candidates(thetas[kept], growth[kept])

    def _objects(self, is_first: bool) -> Array:
        """Those to start from. Later points inherit what the first finds, so it takes more."""
        form = self.form
        count = int(np.clip(1e6 / form.work, 8, _MOST_OBJECT_STARTS))
        if is_first:
            affordable = max(5e6 / form.work, min(48, 8e5 / form.size))
            count = int(np.clip(affordable, count, 4 * _MOST_OBJECT_STARTS))
        if form.size <= count:
            return np.arange(form.size)
        alone = form.lone_potentials(self.beta) + np.log(form.weights) - self.log_total
        random = np.random.default_rng(np.float32(self.beta).view(np.uint32))
        chances = np.sqrt(form.weights)
        drawn = random.choice(form.size, count - _LONE_STARTS, False, chances / chances.sum())
        return np.union1d(np.argpartition(-alone, _LONE_STARTS)[:_LONE_STARTS], drawn)

    def _ladders(self, point: Point, earlier: Point, fall: float) -> Iterator[Array]:
        """Starts close beside each cluster whose stability has fallen by the factor `fall`."""
        for part, i in enumerate(self.chart.watched, 1):
            weakest = point.tests[part][0]
            if abs(weakest) < 0.05 and (weakest < 1e-4 or weakest <= fall * earlier.tests[part][0]):
                self.basins[i] = NARROW_BASIN
                vector = self._direction(point, part, 0)
                yield self._beside(i, _LADDER / np.linalg.norm(vector / self.form.unit), vector)

    def _halves(self, point: Point | None) -> Iterator[Array]:
        """Starts on either side of the living clusters, along their weakest directions."""
        if not self.chart.watched:
            return
        if point is None:
            point = Point(self.y, np.zeros_like(self.y))
            add_spectrum(point, self.chart.linearize(self.y), None)
        blocks = enumerate(point.tests[1:], 1)
        lowest = sorted((value, part, k) for part, row in blocks for k, value in enumerate(row[:2]))
        for _, part, k in lowest[:_WEAK_DIRECTIONS]:
            i, vector = self.chart.watched[part - 1], self._direction(point, part, k)
            logits, shares = self.form.logits(vector[None])[0], self.living[i] ** 2
            spread = (shares @ np.square(logits - shares @ logits)) ** 0.5
            if spread > 1e-6:
                yield self._beside(i, np.array([1.5, -1.5]) / spread, vector)

    def _direction(self, point: Point, part: int, k: int) -> Array:
        known = point.memo.get("eigenvectors", [None] * (part + 1))[part]
        return (kernel(self._parts[part], k + 1) if known is None else known)[k]

    @cached_property
    def _parts(self) -> Sequence[Part]:
        return self.chart.linearize(self.y).parts()


def _enough(growth: Array) -> Array:
    """A candidate that is far from growing needs few digits."""
    return np.maximum(-2e-3 * growth, 1e-7 * growth) + 1e-14
