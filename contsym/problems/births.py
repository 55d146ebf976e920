"""Where new clusters are born: local maxima of the growth rate h that pass through zero."""

from __future__ import annotations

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
from contsym.problems.groups import Group, pack

# A growth rate above this is not round-off.
GROWING = 1e-11
_MOST_OBJECT_STARTS = 64
# Distances from a cluster that is about to split at which to look for the one to be born.
_LADDER = np.outer([1, -1], [0.03, 0.1, 0.3, 1.0]).ravel()
_SAME = 2e-5
_SUBDIVISIONS = 4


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

    def ascend(self, thetas: Array, prune: bool = False) -> tuple[Array, Array]:
        def evaluate(thetas: Array) -> tuple[Array, Array]:
            # Only a θ that is a gradient has a growth rate, so judge θ by its image.
            improved = self.form.theta(self.moments(thetas), self.beta)
            return self._scaled(improved)[1], improved - thetas

        def redundant(thetas: Array, growth: Array) -> Array:
            return self._redundant(thetas, growth, 30 * _SAME)

        ends, growth = climb(evaluate, thetas, 60, 1e-13, redundant if prune else None)
        return self.form.theta(self.moments(ends), self.beta), growth

    def _redundant(self, thetas: Array, growth: Array, likeness: float) -> Array:
        """Which are all but equal to a higher one, or to a living cluster without growing."""
        roots = self._roots(thetas)
        order = np.argsort(-growth, kind="stable").argsort()
        copies = (roots @ roots.T > 1 - likeness) & (order < order[:, None])
        at_living = (roots @ self.living.T).max(axis=1) > 1 - _SAME
        return copies.any(axis=1) | (at_living & (growth < GROWING)) | ~np.isfinite(growth)

    def is_near_living(self, thetas: Array, likeness: float) -> Array:
        return (self._roots(thetas) @ self.living.T).max(axis=1) > 1 - likeness

    def is_even(self, i: int, vector: Array) -> bool:
        """Whether h has next to no cubic term at cluster i along a direction in which it is flat."""
        step = 0.02
        thetas = self.chart.rows(self.y)[i, :-1] + np.outer([step, -step], vector)
        growth = self._scaled(self.form.theta(self.moments(self._unpinned(i, thetas)), self.beta))[
            1
        ]
        return bool(abs(growth[0] - growth[1]) < 0.02 * step**3)

    def _unpinned(self, i: int, thetas: Array) -> Array:
        return np.where(self.chart.lost[i], -1e4, thetas)

    def candidates(self, warm: Array | None = None, point: Point | None = None) -> Candidates:
        """Climb from earlier candidates, from single objects, and from clusters about to split."""
        form, chart = self.form, self.chart
        objects = np.arange(form.size)
        count = int(np.clip(3e6 / form.work, 8, _MOST_OBJECT_STARTS))
        if form.size > count:
            random = np.random.default_rng(np.float32(self.beta).view(np.uint32))
            chances = np.sqrt(form.weights)
            objects = random.choice(form.size, count, replace=False, p=chances / chances.sum())
        starts = [chart.problem.object_thetas(objects, self.beta, 0.01)]
        if warm is not None:
            starts.append(warm)
        for part, i in enumerate(chart.watched if point else (), 1):
            assert point is not None
            if abs(point.tests[part][0]) < 0.05:
                vectors = point.memo.get("eigenvectors", [None] * (part + 1))[part]
                if vectors is None:
                    vectors = kernel(chart.linearize(self.y).parts()[part], 1)
                vector = vectors[0] / np.linalg.norm(vectors[0] / form.unit)
                starts.append(
                    self._unpinned(i, chart.rows(self.y)[i, :-1] + np.outer(_LADDER, vector))
                )
        thetas, growth = self.ascend(np.concatenate(starts), prune=True)
        kept = np.flatnonzero(~self._redundant(thetas, growth, 30 * _SAME))
        kept = kept[np.argsort(-growth[kept], kind="stable")][:_MOST_OBJECT_STARTS]
        return Candidates(thetas[kept], growth[kept])


def find_births(chart: Any, points: list[Point]) -> list[Point]:
    """The births and deaths between successive points. Marks the points that a cluster beats."""
    warm = None
    for point in points:
        if "candidates" not in point.memo:
            point.memo["candidates"] = Landscape(chart, point.y).candidates(warm, point)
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
            thetas, growth = landscape.ascend(growing)
            new = growth <= GROWING
            if outside.event is not None and outside.event.kind == "stability-limit":
                new &= ~landscape.is_near_living(thetas, 1e-2)  # these grew out of the cluster
            for theta in growing[new][:16]:
                _record(born, _locate(segment, theta, float(inside is end)))
    return born


def _locate(segment: Segment, theta: Array, inside: float) -> Point | None:
    """Follow a candidate that grows at position `inside` to where it has h = 0."""
    chart, outside = segment.chart, 1 - inside
    for _ in range(_SUBDIVISIONS):
        if point := _pin(segment, segment.at(inside), theta):
            return point
        middle = 0.5 * (inside + outside)
        solved = segment.solve(middle, 1e-7, spectrum=False)
        if solved is None:
            break
        thetas, growth = Landscape(chart, solved.y).ascend(theta[None])
        if growth[0] > GROWING:
            inside, theta = middle, thetas[0]
        else:
            outside = middle
    return None


def _pin(segment: Segment, y: Array, theta: Array) -> Point | None:
    """Newton's method with the candidate as a cluster whose mass is held at zero."""
    parent: Any = segment.chart
    chart, guess = parent.with_newborn(y, [Group(1)], theta[None])
    if chart.has_far_faces:
        face = chart.attracting_face(guess, -1, chart.log_q(guess)[-1] < -20)
        groups = [*parent.groups, Group(1, 0, pack(face))]
        chart, guess = chart.regrouped(guess, range(len(groups)), groups)
    gain = np.zeros(len(guess))
    gain[-2] = 1.0
    solved = correct(chart, guess, gain, trust=1.0, spectrum=False, tolerance=1e-8, patience=14)
    if solved is None or solved.limits.min() < -1e-9:
        return None
    event = chart.birth(
        solved.y, solved.tangent, np.arange(len(chart.groups)) == len(parent.groups)
    )
    s = segment.position_of(event.y)
    on_step = (
        0 <= s <= 1 and parent.length(y, event.y - segment.at(s)) < 0.1 * segment.length + 1e-7
    )
    if not on_step or np.linalg.norm(chart.gaps(solved.y), axis=1).min(initial=1.0) < 2e-3:
        return None
    event.chart = parent
    tangent = segment.slope(s) / segment.length
    return Point(event.y, tangent, segment.start.tests, event=event)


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
