"""Pseudo-arclength continuation: the one stepper."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from contsym.continuation.arrival import approach
from contsym.continuation.chart import (
    DEGENERATE_RADIUS,
    NOISE,
    Chart,
    Event,
    Point,
    StepTooLong,
    norm,
)
from contsym.continuation.corrector import LOOSE, correct
from contsym.continuation.dips import dip, hides_crossings
from contsym.continuation.locator import find_root, locate_events
from contsym.continuation.segment import Segment

FIRST_STEP = 0.04
_LONGEST_STEP = 1.5
_CRAWL, _SHORTEST_STEP = 1e-6, 1e-10
_MOST_STEPS = 5000
_SINGULAR = 1e-5
_LEAST_COSINE = 0.85
# How far the corrector may move a prediction, relative to the step and outright.
_RELATIVE_DRIFT, _ABSOLUTE_DRIFT = 0.08, 0.025
_PROFILE_CHANGE = 0.35


class _Step(NamedTuple):
    """`found` are the events and the last point of `segment`, which follows on `behind`."""

    behind: Segment | None
    segment: Segment
    found: list[Point]
    length: float


def follow(
    chart: Chart, start: Point, bounds: tuple[float, float], hindsight: bool = True
) -> Iterator[Point]:
    """The points of a branch after `start`, events among them. The last always has an event.

    Failure is a value: a branch that cannot go on ends in an event of kind "stall". With
    `hindsight`, each step is held back until the next one shows that it hid no pair of events.
    """
    if (start.beta >= bounds[1] and start.tangent[-1] > 0) or (
        start.beta <= bounds[0] and start.tangent[-1] < 0
    ):
        yield _ended(start, Event("end", chart, start.y))
        return
    behind: Segment | None = None
    held: _Step | None = None
    # Beside a singular point the branch changes on the scale of the distance from it.
    point, length = start, FIRST_STEP * (3 if start.tests and start.weakest > 0.02 else 1)
    for _ in range(_MOST_STEPS):
        outcome = _step(chart, point, behind, length, bounds)
        if isinstance(outcome, Point):
            yield from [*(held.found if held else ()), outcome]
            return
        step, strain, finished = outcome
        if held and hides_crossings(chart, [held.segment.start, *held.found, step.segment.end]):
            behind, point, length, held = held.behind, held.segment.start, 0.4 * held.length, None
            continue
        yield from held.found if held else ()
        held = step if hindsight and not finished else None
        yield from () if held else step.found
        if finished:
            return
        behind, point = step.segment, step.segment.end
        length = step.length * min(3.0, 0.8 * (strain + 1e-9) ** (-1 / 3))
    yield from held.found if held else ()
    yield _ended(point, Event("stall", chart, point.y, note=f"no end after {_MOST_STEPS} steps"))


def _step(
    chart: Chart, point: Point, behind: Segment | None, length: float, bounds: tuple[float, float]
) -> tuple[_Step, float, bool] | Point:
    """The next step, its strain and whether it is the last; or the point where the branch ends."""
    reach, arrival = approach(chart, point, is_stuck=length < _CRAWL)
    if arrival is not None:
        return arrival
    if corner := chart.at_infinity(point):
        return Point(np.append(point.y[:-1], corner.beta), point.tangent, event=corner)
    if point.tangent[-1]:
        to_bound = (bounds[int(point.tangent[-1] > 0)] - point.beta) / point.tangent[-1]
        reach = min(reach, 1.1 * to_bound + 1e-3)
    length, failures = min(length, reach, _LONGEST_STEP), 0
    while length >= _SHORTEST_STEP:
        try:
            segment, strain = _advance(chart, point, behind, length)
            found, finished = _resolve(segment, bounds)
            return _Step(behind, segment, found, length), strain, finished
        except StepTooLong as refusal:
            length, failures = refusal.fraction * length, failures + 1
            if failures == 3:
                _solve_with_care(chart, point)
    stall = Event("stall", chart, point.y, note="the step size fell to nothing")
    return approach(chart, point, True)[1] or _ended(point, _singular_event(chart, point) or stall)


def _ended(point: Point, event: Event) -> Point:
    return Point(point.y, point.tangent, point.tests, point.counts, point.limits, event)


def _solve_with_care(chart: Chart, point: Point) -> None:
    """When shorter steps do not help, an iterative solver may have left too rough a tangent."""
    point.caution = max(1e-2 * point.caution, 1e-6)
    if again := correct(chart, point.y, point.tangent, near=point, spectrum=False):
        point.tangent = again.tangent


def _singular_event(chart: Chart, point: Point) -> Event | None:
    """A point that no step gets past because branches cross there is left by a search round it."""
    crossings = tuple(int(np.sum(abs(part) < _SINGULAR)) for part in point.tests)
    if not crossings or not crossings[0]:
        return None
    kind = chart.classify(point.y, crossings, False)
    return Event(kind, chart, point.y, crossings, DEGENERATE_RADIUS)


def _advance(
    chart: Chart, point: Point, behind: Segment | None, step: float
) -> tuple[Segment, float]:
    """One step, and how near it came to being too long (at 1)."""
    guess, direction = point.y + step * point.tangent, point.tangent
    if behind is not None and step < 4 * behind.length:
        s = 1 + step / chart.length(point.y, behind.slope(1.0))
        curved = behind.at(s)
        if chart.length(point.y, curved - guess) < 0.5 * step:
            guess, direction = curved, behind.slope(s)
    end = correct(chart, guess, direction, tolerance=min(LOOSE, 1e-2 * step), near=point)
    if end is None:
        raise StepTooLong
    # A gap that reverses or collapses has closed on the way, which only `approach` can join.
    gaps = chart.gaps(point.y)
    if len(gaps) and min(np.vecdot(gaps, chart.gaps(end.y) - 0.005 * gaps).tolist()) < 0:
        raise StepTooLong
    segment = Segment(chart, point, end)
    before, after = point.tangent / segment.scale, end.tangent / segment.scale
    cosine = float(before.dot(after)) / (norm(before) * norm(after))
    drift = norm((end.y - guess) / segment.scale)
    strain = max(
        drift / min(_RELATIVE_DRIFT * step + 1e-9, _ABSOLUTE_DRIFT),
        max((1 - cosine) / (1 - _LEAST_COSINE), 0.0) ** 1.5,
    )
    if point.memo.get("profile") is not None:
        change = float(np.maximum.reduce(abs(end.memo["profile"] - point.memo["profile"]), None))
        strain = max(strain, (change / _PROFILE_CHANGE) ** 3)
    if behind is not None and step > _CRAWL:
        strain = max(strain, dip(behind, segment) ** 1.5)
    if not strain <= 1:
        raise StepTooLong
    return segment, float(strain)


def _resolve(segment: Segment, bounds: tuple[float, float]) -> tuple[list[Point], bool]:
    """The events and the last point of a step, cut where it leaves the chart or the bounds."""
    chart, start, end = segment.chart, segment.start, segment.end
    last: Event | None = None
    if len(end.limits) and end.limits.min() < -NOISE:
        crossed = end.limits < -NOISE
        end = find_root(segment, lambda point: float(point.limits[crossed].min()), 1e-11)
        if end.limits.min() < -1e-9:
            raise StepTooLong
        last = chart.at_limit(end)
        segment = Segment(chart, start, end)
    events = locate_events(segment) if segment.length else []
    path = [start, *events, end]
    for k, point in enumerate(path[1:], 1):
        if not bounds[0] <= point.beta <= bounds[1]:
            bound = min(max(point.beta, bounds[0]), bounds[1])
            if point.event is None and last is not None and abs(bound - point.beta) < 1e-12:
                break
            crossing = Segment(chart, path[k - 1], point).solve_at_beta(bound)
            if crossing is None:
                raise StepTooLong
            path, last = [*path[:k], crossing], Event("end", chart, crossing.y)
            break
    if extra := chart.accept(path):
        inner = sorted(path[1:-1] + extra, key=lambda point: segment.position_of(point.y))
        path = [start, *inner, path[-1]]
        for previous, point in zip(path, inner):
            point.counts = previous.counts if point in extra else point.counts
    path[-1].event = last
    return path[1:], last is not None
