"""Bring a branch in to the point where it gains symmetry.

The chart is singular there. So the branch closes in geometrically, which shows any event on the
way, and the point itself is located on the more symmetric chart, where it is regular.
"""

import numpy as np

from contsym.continuation.chart import DEGENERATE_RADIUS, RESOLVED, Chart, Departure, Point
from contsym.continuation.locator import locate_near


def approach(chart: Chart, point: Point, is_stuck: bool = False) -> tuple[float, Point | None]:
    """The longest step that stops short of a gain of symmetry, and that point once it is near.

    A branch that `is_stuck` in the round-off around such a point joins it from further away.
    """
    gaps = chart.gaps(point.y)
    if not len(gaps):
        return np.inf, None
    rates = chart.gaps(point.tangent)
    closing = -np.vecdot(gaps, rates)
    if max(closing.tolist()) <= 0:
        return np.inf, None
    speeds, sizes = np.vecdot(rates, rates), np.vecdot(gaps, gaps)
    # A gap that points along its own rate of change is about to close.
    touching = sizes < ((7 if is_stuck else 0.7) * chart.resolution) ** 2
    head_on = np.flatnonzero((closing > 0) & ((closing**2 > 0.8 * speeds * sizes) | touching))
    if not len(head_on):
        return np.inf, None
    distances = closing[head_on] / speeds[head_on]
    distances = np.where(touching[head_on], distances.clip(max=0.5 * chart.resolution), distances)
    distance, weakest = float(distances.min()), point.weakest
    unresolved = weakest < RESOLVED and distance < 10 * DEGENERATE_RADIUS
    if distance < 0.7 * chart.resolution or unresolved:
        y = point.y + distance * point.tangent
        host, guess = chart.merged(y, head_on[distances < 1.5 * distance])
        event = locate_near(host, guess, 3 * max(distance, 1e-4))
        if event is not None and any(event.crossings[1:]) and event.kind != "hopf":
            event.joined = True
            y = chart.lifted(y, host, event.y)
            tangent = -Departure(chart, point.reversed(), y).tangent_at_origin()
            return distance, Point(y, tangent, event=event)
    shrink = max(0.04, min(0.5, (0.1 * RESOLVED / (weakest + 1e-300)) ** (1 / 3)))
    left = max(shrink * distance, min(0.5 * chart.resolution, 0.5 * distance))
    # The estimate is first order, so keep a margin that grows with the distance.
    left = max(left, min(0.5 * distance, 0.5 * distance * distance))
    return max(distance - left, 0.02 * chart.resolution), None
