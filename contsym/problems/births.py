"""Where new clusters are born: local maxima of the growth rate h that pass through zero."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from attrs import frozen

from contsym.arrays import Array
from contsym.continuation.chart import Point
from contsym.continuation.corrector import correct
from contsym.continuation.segment import Segment
from contsym.continuation.spectrum import kernel
from contsym.problems.ascent import climb
from contsym.problems.groups import Group

# A growth rate above this is not round-off.
GROWING = 1e-11
_MOST_OBJECT_STARTS = 64
# Distances from a cluster that is about to split at which to look for the one to be born.
_LADDER = np.outer([1, -1], [0.01, 0.05, 0.25, 1.0]).ravel()
# Squared Hellinger distances within which an ascent is bound for a cluster: one that is about to
# split, and any other.
_NARROW_BASIN, _BASIN = 2e-7, 3e-3
_MOST_TRIALS = 14
# The work of a step below which every doubt about a side birth is followed up.
_CHEAP = 10
# The fraction of a step within which a birth counts as close.
_CLOSE = 1e-2

# Clusters near their limit of stability, each with its weakest direction.
Splitting = Iterable[tuple[int, Array]]


@frozen(eq=False)
class Candidates:
    """Distinct local maxima of h other than the living clusters, highest first."""

    thetas: Array
    growth: Array


class Landscape:
    """The growth rate of a cluster of zero mass, as a function of its θ, at one solution."""

    def __init__(self, chart: Any, y: Array) -> None:
        self.chart, self.form, self.y, self.beta = chart, chart.form, y, float(y[-1])
        q, _, self.log_total = chart.softmax(y)
        self.living = np.sqrt(q * self.form.weights)
        self.basins = np.full(len(q), _BASIN)
        # At an exact solution no living cluster grows, so their rates measure the error.
        self.error = 2 * float(abs(np.log(q @ self.form.weights)).max())

    def log_q(self, thetas: Array) -> Array:
        """ln q per unit of mass, with the growth taken out."""
        logits = self.form.logits(thetas) - self.log_total
        return logits - self._scaled(thetas)[1][:, None]

    def _scaled(self, thetas: Array) -> tuple[Array, Array]:
        logits = self.form.logits(thetas)
        logits -= self.log_total
        top = logits.max(axis=1, keepdims=True)
        q = np.exp(logits - top)
        total = q @ self.form.weights
        return q / total[:, None], np.log(total) + top[:, 0]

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
            improved = self._improved(thetas)
            return self._scaled(improved)[1] - self.error, improved - thetas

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
        thetas = self.chart.rows(self.y)[i, :-1] + np.outer([step, -step], vector)
        growth = self.growth(self._unpinned(i, thetas))
        return bool(abs(growth[0] - growth[1]) < 0.02 * step**3)

    def _unpinned(self, i: int, thetas: Array) -> Array:
        return np.where(self.chart.lost[i], -1e4, thetas)

    def candidates(self, warm: Array | None = None, splitting: Splitting = ()) -> Candidates:
        """Climb from earlier candidates, from single objects, and from clusters about to split."""
        form, chart = self.form, self.chart
        objects = np.arange(form.size)
        count = int(np.clip(1.5e6 / form.work, 8, _MOST_OBJECT_STARTS))
        if warm is None:  # later points inherit what is found here
            affordable = max(1e7 / form.work, min(48, 4e6 / form.size))
            count = int(np.clip(affordable, count, 4 * _MOST_OBJECT_STARTS))
        if form.size > count:
            random = np.random.default_rng(np.float32(self.beta).view(np.uint32))
            chances = np.sqrt(form.weights)
            objects = random.choice(form.size, count, replace=False, p=chances / chances.sum())
        starts = [chart.problem.object_thetas(objects, self.beta, 0.01)]
        if warm is not None:
            starts.append(warm)
        for i, vector in splitting:
            self.basins[i] = _NARROW_BASIN
            rungs = np.outer(_LADDER, vector / np.linalg.norm(vector / form.unit))
            starts.append(self._unpinned(i, chart.rows(self.y)[i, :-1] + rungs))
        thetas, growth, stopped = self.ascend(np.concatenate(starts), prune=True)
        # One that is still creeping along a ridge, far below the best, is on its way to another.
        creeping = ~stopped & (growth > 0) & (growth < 0.5 * np.nanmax(growth))
        kept = np.flatnonzero(~(self._redundant(thetas, growth) | creeping))
        kept = kept[np.argsort(-growth[kept], kind="stable")][:_MOST_OBJECT_STARTS]
        return Candidates(thetas[kept], growth[kept])


def _enough(growth: Array) -> Array:
    """A candidate that is far from growing needs few digits."""
    return np.maximum(-2e-3 * growth, 1e-7 * growth) + 1e-14


def find_births(chart: Any, points: list[Point]) -> list[Point]:
    """The births and deaths between successive points. Marks the points that a cluster beats."""
    warm = None
    for point in points:
        if "candidates" not in point.memo:
            splitting = _splitting(chart, point, points[0])
            point.memo["candidates"] = Landscape(chart, point.y).candidates(warm, splitting)
        warm = point.memo["candidates"].thetas
        point.dominated = bool(point.memo["candidates"].growth.max(initial=0.0) > GROWING)
    born: list[Point] = []
    for start, end in pairwise(points):
        segment = Segment(chart, start, end)
        for inside, outside in ((end, start), (start, end)) if segment.length else ():
            candidates = inside.memo["candidates"]
            growing = candidates.thetas[candidates.growth > GROWING]
            if not len(growing):
                continue
            landscape = Landscape(chart, outside.y)
            thetas, growth, _ = landscape.ascend(growing)
            new = growth <= GROWING
            if outside.event is not None and outside.event.kind == "stability-limit":
                new &= ~landscape.is_near_living(thetas, 1e-2)  # these grew out of the cluster
            s = float(inside is end)
            for theta in growing[new][:16]:
                _record(born, _locate(segment, theta, s, _MOST_TRIALS))
            if chart.work < _CHEAP:
                # One that did not exist at the other end shows itself only by its slope.
                ahead = _to_zero(chart, inside.y, segment.slope(s), growing)
                for theta in growing[~new & (abs(s + ahead - 0.5) < 0.5)][:16]:
                    _record(born, _locate(segment, theta, s, 4))
    rivals = np.concatenate([p.memo["candidates"].thetas for p in (points[0], points[-1])])
    for point in born if len(rivals) and (len(born) > 1 or points[0].dominated) else ():
        point.dominated = bool(Landscape(chart, point.y).ascend(rivals)[1].max() > 100 * GROWING)
    return born


def _splitting(chart: Any, point: Point, earlier: Point) -> Splitting:
    for part, i in enumerate(chart.watched, 1):
        weakest = point.tests[part][0]
        if abs(weakest) < 0.05 and (weakest < 1e-4 or weakest <= earlier.tests[part][0]):
            vectors = point.memo.get("eigenvectors", [None] * (part + 1))[part]
            if vectors is None:
                vectors = kernel(chart.linearize(point.y).parts()[part], 1)
            yield i, vectors[0]


def _to_zero(chart: Any, y: Array, slope: Array, thetas: Array) -> Array:
    """The multiples of `slope` after which the growth of each candidate would reach zero."""
    ahead, behind = (Landscape(chart, y + h * slope).growth(thetas) for h in (1e-5, -1e-5))
    return -1e-5 * (ahead + behind) / (ahead - behind)


def _locate(segment: Segment, theta: Array, inside: float, trials: int) -> Point | None:
    """Follow a candidate that grows at position `inside` to where it has h = 0.

    Near a birth h is so flat that Newton's method on all unknowns needs a close start. It comes
    from Newton's method on the position alone, with θ kept at the top by ascent.
    """
    chart, outside, s = segment.chart, 1 - inside, inside
    y, slope = segment.at(s), segment.slope(s)
    for _ in range(trials):
        landscape = Landscape(chart, y)
        thetas = landscape.ascend(theta[None])[0]
        growth, following = float(landscape.growth(thetas)[0]), np.nan
        if growth > GROWING + landscape.error:
            inside, theta = s, thetas[0]
        else:
            outside = s
        if s == inside or not landscape.is_near_living(thetas, _NARROW_BASIN + 1e-5)[0]:
            following = s + float(_to_zero(chart, y, slope, thetas)[0])
            if abs(following - s) < _CLOSE and (point := _pin(segment, y, thetas[0])):
                return point
        if abs(inside - outside) < _CLOSE**2:
            break
        within = min(inside, outside) < following < max(inside, outside)
        s = following if within else 0.5 * (inside + outside)
        solved = correct(chart, segment.at(s), segment.slope(s), tolerance=1e-6, position_only=True)
        if solved is None:
            break
        y, slope = solved.y, segment.slope(s)
    return None


def _pin(segment: Segment, y: Array, theta: Array) -> Point | None:
    """Newton's method with the candidate as a cluster whose mass is held at zero."""
    parent: Any = segment.chart
    grown, start = parent.with_newborn(y, [Group(1)], theta[None])
    gain = np.zeros(len(start))
    gain[-2] = 1.0
    for chart, guess in grown.likely_faces(start, [len(parent.groups)]):
        solved = correct(chart, guess, gain, trust=1.0, spectrum=False, tolerance=1e-8, patience=12)
        if solved is not None and solved.limits.min() > -1e-9:
            break
    else:
        return None
    is_newborn = np.arange(len(chart.groups)) == len(parent.groups)
    event = chart.birth(solved.y, solved.tangent, is_newborn)
    s = segment.position_of(event.y)
    miss = parent.length(y, event.y - segment.at(s))
    if not (0 <= s <= 1 and miss < 0.1 * segment.length + 1e-7):
        return None
    if np.linalg.norm(chart.gaps(solved.y), axis=1).min(initial=1.0) < 0.7 * chart.resolution:
        return None  # too near its parent to be told from a split
    event.chart = parent
    return Point(event.y, segment.slope(s) / segment.length, segment.start.tests, event=event)


def _record(born: list[Point], point: Point | None) -> None:
    """Add a birth; clusters that are born at one point share its event."""
    if point is None or point.event is None:
        return
    event = point.event
    for other in born:
        assert other.event is not None
        if event.chart.length(event.y, event.y - other.y) < event.radius:
            detail, theta = other.event.detail, np.array(event.detail["thetas"])
            if not any(
                group == event.detail["groups"][0] and np.allclose(known, theta, 1e-4, 1e-4)
                for group, known in zip(detail["groups"], detail["thetas"])
            ):
                detail["groups"] += event.detail["groups"]
                detail["thetas"] += event.detail["thetas"]
            return
    born.append(point)
