"""Guard against a watched value that crosses zero twice within a step, which no count shows."""

import math

import numpy as np

from contsym.continuation.chart import NOISE, RESOLVED, Chart, Point
from contsym.continuation.segment import Segment

_DIP_SAFETY = 3.5
_HINDSIGHT_SAFETY = 1.5
_MOST_NESTED_PROBES = 3


def dip(behind: Segment, segment: Segment) -> float:
    """How near (at 1) a watched value comes to crossing zero twice within the step.

    A parabola through its last three values decides, with a safety factor.
    """
    points = behind.start, segment.start, segment.end
    watched = []
    for part, count in enumerate(segment.start.counts):
        rows = [point.tests[part][: count + 1].tolist() for point in points]
        known = min(map(len, rows))
        series = ([row[k] for row in rows] for k in (count - 1, count) if 0 <= k < known)
        watched += [values for values in series if part or not _is_side_on(segment, *values[1:])]
    if len(segment.start.limits):
        nearest = np.argsort(segment.start.limits)[:4]
        watched += np.array([point.limits[nearest] for point in points]).T.tolist()
    ratio = segment.length / behind.length
    worst = 0.0
    for old, now, new in watched:
        if now * new > 0 and NOISE < min(abs(now), abs(new)) < np.inf:
            bend = (new - now - ratio * (now - old)) * ratio / (1 + ratio)
            if bend * now > 0:
                worst = max(
                    worst, _DIP_SAFETY * abs(bend) / (abs(now) ** 0.5 + abs(new) ** 0.5) ** 2
                )
    return worst


def _is_side_on(segment: Segment, now: float, new: float) -> bool:
    """Whether an eigenvalue goes as (dβ/ds)², as it does through a pitchfork met from the side.

    It then only touches zero, and steps that shrank with it would never get past.
    """
    before, after = float(segment.start.tangent[-1]), float(segment.end.tangent[-1])
    if not (now * new > 0 and before * after and abs(now) < 1e-2):
        return False
    expected = 2 * math.log(abs(after / before))
    return abs(math.log(new / now) - expected) < 0.2 * abs(expected) + 0.3 * (before * after < 0)


def hides_crossings(chart: Chart, points: list[Point]) -> bool:
    """Whether counts change between two of `points`, judged with hindsight from the one after."""
    own = [points[0], *(point for point in points[1:] if point.tests is not points[0].tests)]
    triples = zip(own, own[1:], own[2:])
    return any(_hides(chart, *triple, _MOST_NESTED_PROBES) for triple in triples)


def _hides(chart: Chart, start: Point, end: Point, later: Point, probes: int) -> bool:
    s = _suspect_position(chart, start, end, later)
    probe = None if s is None else Segment(chart, start, end).solve(s, 1e-5)
    if probe is None or probe.weakest < RESOLVED:
        return False
    if probe.counts != start.counts:
        return True
    halves = (probe, end, later), (start, probe, end)
    return probes > 1 and any(_hides(chart, *half, probes - 1) for half in halves)


def _suspect_position(chart: Chart, start: Point, end: Point, later: Point) -> float | None:
    """Where between `start` and `end` a parabola through all three all but reaches zero."""
    ratio = None
    for part, count in enumerate(start.counts):
        rows = [point.tests[part][: count + 1].tolist() for point in (start, end, later)]
        for k, side in ((count - 1, -1), (count, 1)):
            if not 0 <= k < min(map(len, rows)):
                continue
            now, new, last = (side * row[k] for row in rows)
            if min(now, new) > 0.1 or last <= new:
                continue
            ratio = ratio or chart.length(end.y, end.y - start.y) / (
                chart.length(end.y, later.y - end.y) + 1e-300
            )
            bend = (ratio * (last - new) - (new - now)) * ratio / (1 + ratio)
            if _HINDSIGHT_SAFETY * bend > (abs(now) ** 0.5 + abs(new) ** 0.5) ** 2 > RESOLVED:
                s = 0.5 * (1 - (new - now) / bend)
                if 0.1 < s < 0.95:
                    return float(s)
    return None
