"""Where new clusters are born: local maxima of the growth rate h that pass through zero."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import Point, StepTooLong
from contsym.continuation.corrector import correct
from contsym.continuation.segment import Segment
from contsym.problems.groups import Group
from contsym.problems.landscape import GROWING, NARROW_BASIN, Landscape

_MOST_TRIALS, _MOST_PINS = 14, 4
# The work of a step below which every doubt about a side birth is followed up.
_CHEAP = 10
# The fraction of a step within which a birth counts as close.
_CLOSE = 1e-2


def find_births(chart: Any, points: list[Point]) -> list[Point]:
    """The births and deaths between successive points. Marks the points that a cluster beats."""
    warm = None
    for point in points:
        if "candidates" not in point.memo:
            point.memo["candidates"] = Landscape(chart, point.y).candidates(warm, point, points[0])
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
            if chart.work >= _CHEAP and inside is end and not start.dominated:
                _stop_before_a_crowd(growth[new], candidates.growth[: len(growing)][new])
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


def _stop_before_a_crowd(before: Array, after: Array) -> None:
    """Shorten a step in which three or more growth rates turn positive, to find the first."""
    positions = np.sort(before / (before - after))
    if len(positions) > 2 and positions[2] - positions[0] > _CLOSE:
        raise StepTooLong(float(np.clip(0.5 * (positions[0] + positions[2]), 0.05, 0.9)))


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
    pins = 0
    for _ in range(trials):
        landscape = Landscape(chart, y)
        thetas = landscape.ascend(theta[None])[0]
        growth, following = float(landscape.growth(thetas)[0]), np.nan
        if growth > GROWING + landscape.error:
            inside, theta = s, thetas[0]
        else:
            outside = s
        if s == inside or not landscape.is_near_living(thetas, NARROW_BASIN + 1e-5)[0]:
            following = s + float(_to_zero(chart, y, slope, thetas)[0])
            if abs(following - s) < _CLOSE:
                if point := _pin(segment, y, thetas[0]):
                    return point
                pins += 1
        if abs(inside - outside) < _CLOSE**2 or pins == _MOST_PINS:
            break
        within = min(inside, outside) < following < max(inside, outside)
        s = following if within else 0.5 * (inside + outside)
        solved = correct(
            chart,
            segment.at(s),
            segment.slope(s),
            tolerance=1e-6,
            near=segment.end,
            position_only=True,
        )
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
