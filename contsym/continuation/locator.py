"""Find and locate the events between two points of a branch."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import (
    CLUSTER_GAP,
    DEGENERATE_RADIUS,
    NOISE,
    RESOLVED,
    Chart,
    Event,
    Point,
    StepTooLong,
)
from contsym.continuation.corrector import correct
from contsym.continuation.segment import Segment

Test = Callable[[Point], float]
_PRECISION = 1e-11
_SINGULAR_BRACKET = 1e-4


def locate_events(segment: Segment) -> list[Point]:
    """The points where an eigenvalue count changes or β turns, in order, with their events."""
    chart, start, end = segment.chart, segment.start, segment.end
    turned = _turns(segment)
    if start.counts == end.counts and not turned:
        return []
    fixed_change = abs(end.counts[0] - start.counts[0])
    roots: list[tuple[float, int, Point]] = []
    for part, pair in enumerate(zip(start.counts, end.counts)):
        # Where the fixed part is singular and β does not turn, another branch crosses.
        singular = fixed_change != turned
        for k in range(*sorted(pair)):
            test = _eigenvalue(part, k)
            root = _approach_root(segment, test) if singular else find_root(segment, test)
            roots.append((segment.position_of(root.y), part, root))
    if turned and not fixed_change:
        root = _approach_root(segment, lambda point: float(point.tangent[-1]))
        roots.append((segment.position_of(root.y), -1, root))
    roots.sort(key=lambda item: item[0])

    clusters = [[roots[0]]]
    for previous, item in pairwise(roots):
        if (item[0] - previous[0]) * segment.length < CLUSTER_GAP:
            clusters[-1].append(item)
        else:
            clusters.append([item])
    if sum(any(part <= 0 for _, part, _ in cluster) for cluster in clusters) > 1:
        raise StepTooLong  # β may have turned at either of them
    counts = list(start.counts)
    located = []
    for cluster in clusters:
        crossings, before = [0] * len(counts), tuple(counts)
        for _, part, _ in cluster:
            crossings[max(part, 0)] += 1
            if part >= 0:
                counts[part] += 1 if end.counts[part] > start.counts[part] else -1
        point = cluster[0][2]
        kind = chart.classify(point.y, tuple(crossings), turned and fixed_change == 1)
        radius = DEGENERATE_RADIUS if len(cluster) > 1 else 1e-6
        if kind == "branch-point":
            radius = max(radius, 10 * _SINGULAR_BRACKET)
        elif kind == "hopf":  # a complex pair is one event, at which the chart is regular
            part = cluster[0][1]
            k = min(before[part], counts[part])
            point, radius = find_root(segment, _eigenvalue(part, k)), 1e-6
        point.counts = tuple(counts)
        point.event = Event(kind, chart, point.y, tuple(crossings), radius)
        located.append(point)
    return located


def locate_near(chart: Chart, guess: Array, width: float) -> Event | None:
    """The event nearest to `guess` on the branch through it, within `width` either way."""
    segment = segment_around(chart, guess, width)
    try:
        points = locate_events(segment) if segment else []
    except StepTooLong:
        return None
    nearest = min(points, key=lambda point: chart.length(guess, point.y - guess), default=None)
    return nearest.event if nearest else None


def points_beside(chart: Chart, guess: Array, *offsets: float) -> list[Point]:
    """The points of the branch at these distances along it from `guess`: all of them or none."""
    middle = correct(chart, guess, tolerance=1e-4, spectrum=False)
    if middle is None:
        return []
    points = [correct(chart, middle.y + s * middle.tangent, middle.tangent) for s in offsets]
    return [point for point in points if point] if all(points) else []


def segment_around(chart: Chart, guess: Array, width: float) -> Segment | None:
    ends = points_beside(chart, guess, -width, width)
    return Segment(chart, *ends) if ends else None


def find_root(segment: Segment, test: Test, tolerance: float = 1e-6) -> Point:
    """Where `test` changes sign, at a point where the chart is regular.

    Trials interpolate within the current bracket, so the later ones need one linearization.
    """
    low, high = segment.start, segment.end
    trials = [(0.0, test(low)), (1.0, test(high))]
    (s_low, value_low), (s_high, _) = trials
    bracket, gauge = segment, segment.chord / (segment.scale * segment.length**2)

    def progress(y: Array) -> float:
        return float((y - segment.start.y) @ gauge)

    for attempt in range(60):
        s = _inverse_interpolation(trials[-3:])
        if not s_low <= s <= s_high or attempt % 6 == 5:
            s = 0.5 * (s_low + s_high)
        position = (s - s_low) / (s_high - s_low)
        for _ in range(2):
            position += (s - progress(bracket.at(position))) / (bracket.slope(position) @ gauge)
        point = bracket.solve(min(max(position, 0), 1), tolerance)
        if point is None:
            raise StepTooLong
        value = test(point)
        s_last, value_last = trials[-1]
        s = progress(point.y)
        remaining = abs(value * (s - s_last)) * segment.length
        if abs(value) < 1e-14 or (attempt and remaining <= _PRECISION * abs(value - value_last)):
            return point
        trials.append((s, value))
        if (value < 0) == (value_low < 0):
            low, s_low = point, s
        else:
            high, s_high = point, s
        if (s_high - s_low) * segment.length < _PRECISION:
            if abs(value) > 1e-6:
                raise StepTooLong  # a jump, not a root: the ends lie on different branches
            return point
        bracket = Segment(segment.chart, low, high)
    raise StepTooLong


def _approach_root(segment: Segment, test: Test) -> Point:
    """Where `test` changes sign, at a point where Newton's method cannot be used.

    The bracket closes in from both sides; ends that turn out to lie on different branches
    make the step too long.
    """
    is_simple = abs(segment.end.counts[0] - segment.start.counts[0]) + _turns(segment) == 1
    for _ in range(40):
        before, after = test(segment.start), test(segment.end)
        s = before / (before - after) if before != after else 0.5
        if segment.length < _SINGULAR_BRACKET or min(abs(before), abs(after)) < NOISE:
            s = min(max(s, 0.0), 1.0)
            tangent = segment.slope(s) / segment.length
            return Point(segment.at(s), tangent, segment.start.tests, limits=segment.start.limits)
        points = [segment.start]
        for position in (s - 0.12, s + 0.12):
            if 0.02 < position < 0.98:
                point = segment.solve(position)
                drift = point and segment.chart.length(point.y, point.y - segment.at(position))
                if point is None or (drift or 0.0) > 0.02 * segment.length:
                    raise StepTooLong
                points.append(point)
        points.append(segment.end)
        changes = [(a, b) for a, b in pairwise(points) if (test(a) < 0) != (test(b) < 0)]
        if len(changes) != 1 or (is_simple and not _is_consistent(points)):
            raise StepTooLong
        segment = Segment(segment.chart, *changes[0])
    raise StepTooLong


def _is_consistent(points: list[Point]) -> bool:
    """Across a simple crossing either β turns or the count changes. Both mean a hidden fold."""
    resolved = [point for point in points if point.weakest > RESOLVED]
    headings = {point.tangent[-1] > 0 for point in resolved}
    return len(headings) < 2 or len({point.counts[0] for point in resolved}) < 2


def _turns(segment: Segment) -> bool:
    before, after = (p.tangent[-1] / segment.scale[-1] for p in (segment.start, segment.end))
    return bool(before * after < 0 and max(abs(before), abs(after)) > 100 * NOISE)


def _eigenvalue(part: int, k: int) -> Test:
    def test(point: Point) -> float:
        if k >= len(point.tests[part]):
            raise StepTooLong  # more crossed than the iterative solver keeps track of
        return float(point.tests[part][k])

    return test


def _inverse_interpolation(trials: list[tuple[float, float]]) -> float:
    values = [value for _, value in trials]
    if len(set(values)) < len(values):
        return np.nan
    estimate = 0.0
    for s, value in trials:
        for other in values:
            if other != value:
                s *= other / (other - value)
        estimate += s
    return estimate
