"""Newton's method within a hyperplane."""

from collections.abc import Callable, Iterator
from copy import copy
from itertools import islice

import numpy as np

from contsym.arrays import Array
from contsym.continuation.bordered import Aid
from contsym.continuation.chart import Chart, Point, count_unstable, norm
from contsym.continuation.linearization import Linearization
from contsym.continuation.spectrum import eigenvalues

# The size of the last update, which is applied: the error left is about its square.
LOOSE = 1e-5
TIGHT = 1e-9
# The work of a step above which a Jacobian costs many residuals.
DEAR = 5
_MOST_DOUBT = 1e-2
# What stands in for the least eigenvalue where none is known: at first, and once that has failed.
_USUAL_STIFFNESS, _LEAST_STIFFNESS = 3e-3, 1e-8


def correct(
    chart: Chart,
    guess: Array,
    direction: Array | None = None,
    *,
    tolerance: float = TIGHT,
    near: Point | None = None,
    trust: float | None = None,
    patience: int = 40,
    spectrum: bool = True,
    position_only: bool = False,
    damping: Callable[[Array, Array], float] | None = None,
) -> Point | None:
    """The solution on the hyperplane through `guess` across `direction` (by default, fixed β).

    Gives None unless the iteration contracts from the start, which keeps it on the nearest
    branch. With `trust` it may wander instead, for `patience` updates no longer than that, each
    multiplied by `damping(y, update)`. `near` lends its warm starts. `position_only` spares the
    tangent as well as the spectrum.
    """
    scale = chart.scale(guess)
    if direction is None:
        normal = np.zeros(len(guess))
        normal[-1] = 1.0
    else:
        normal = direction / (scale * scale)
    y, previous = guess, np.inf
    stiffness = near.stiffness if near and near.tests else _USUAL_STIFFNESS
    aid = copy(near.memo["aid"]) if near and "aid" in near.memo else Aid()
    is_guess = not (near and near.tests)
    # Within this distance of the solution the Jacobian need not be made again.
    chord_range = min(1e-3, 1e-2 * near.weakest) if near and tolerance > TIGHT else 0.0
    chord_range = 3e-2 if position_only and damping is None else chord_range

    def finish(linear: Linearization, y: Array, tangent: Callable[..., Array] | None) -> Point:
        point = Point(y, normal * scale * scale, limits=linear.limits)
        point.caution = near.caution if near else 1.0
        if aid != Aid():
            point.memo["aid"] = aid
        if spectrum and not position_only:
            add_spectrum(point, linear, near)
            point.memo["profile"] = linear.profile and linear.profile()
        if tangent is not None and not position_only:
            point.tangent = tangent(direction, point.stiffness if spectrum else stiffness)
        point.tangent = point.tangent / norm(point.tangent / scale)
        return point

    if near is not None and direction is not None and chart.work > DEAR and "again" in near.memo:
        y = _approach(chart, y, near, normal, scale)
    for iteration in range(10 if trust is None else patience):
        linear = chart.linearize(y)
        update, tangent, again, doubt = linear.solve(normal, scale, tolerance, stiffness, aid)
        if direction is None:
            update[-1] = 0.0
        size = norm(update / scale)
        stuck = not size < 0.5 * previous
        if stuck or size > tolerance:
            # Next to a singular point the update is round-off divided by a tiny eigenvalue.
            at_root = norm(linear.residual / scale[:-1]) < (2e-13 if stuck else 1e-15)
            if at_root and linear.is_finite:
                return finish(linear, y, tangent if np.isfinite(size) else None)
            if not np.isfinite(size):
                return None
            if stuck and doubt and is_guess and trust is None:
                # An iterative solver was spared digits that a weaker direction may need.
                stiffness, is_guess, previous = _LEAST_STIFFNESS, False, np.inf
                continue
            if stuck and iteration and trust is None:
                return None
        if trust is not None:
            factor = damping(y, update) if damping and size > tolerance else 1.0
            update = update * (factor * min(1.0, trust / (abs(factor) * size + 1e-300)))
        # What an inexact solve leaves for the next update is no failure to contract.
        y, previous = y + update, size + min(2 * doubt, _MOST_DOUBT)
        is_done = size <= tolerance
        if not is_done and again is not None and size < chord_range:
            for polished, limits, error in _chord_steps(chart, y, again, scale, size, 0.05):
                # As accurate as Newton's method would have left it.
                if is_done := error < max(3 * tolerance * tolerance, 1e-13):
                    y, linear.limits = polished, limits
                    y[-1] = guess[-1] if direction is None else y[-1]
                    break
        if is_done:
            point = finish(linear, y, tangent)
            if again is not None and chart.work > DEAR:
                point.memo["again"] = again
            # The test values belong to the iterate before the last update.
            if size <= TIGHT or not point.tests or size < 1e-2 * point.weakest:
                return point
            tolerance, stiffness = max(TIGHT, min(tolerance, 1e-3 * point.weakest)), point.stiffness
            previous, chord_range = np.inf, 0.0
        elif trust is not None:
            scale = chart.scale(y)
    return None


def _approach(chart: Chart, y: Array, near: Point, normal: Array, scale: Array) -> Array:
    """A better guess on the same hyperplane, from the factors that were made at `near`."""

    def step(residual: Array) -> Array:
        update = near.memo["again"](residual)
        return update - near.tangent * (normal.dot(update) / normal.dot(near.tangent))

    for better, _, error in islice(_chord_steps(chart, y, step, scale, 0.3, 0.6), 8):
        y = better
        if error < 2e-6:
            break
    return y


def _chord_steps(
    chart: Chart,
    y: Array,
    step: Callable[[Array], Array],
    scale: Array,
    size: float,
    contraction: float,
) -> Iterator[tuple[Array, Array, float]]:
    """Each iterate with its limits and likely error, for as long as the updates contract."""
    while True:
        linear = chart.linearize(y)
        update = step(linear.residual)
        previous, size = size, norm(update / scale)
        if not size < contraction * previous:
            return
        y = y + update
        yield y, linear.limits, size * size / previous


def add_spectrum(point: Point, linear: Linearization, near: Point | None) -> None:
    parts = linear.parts()
    warm = (near and near.memo.get("eigenvectors")) or [None] * len(parts)
    pairs = [eigenvalues(part, vectors) for part, vectors in zip(parts, warm)]
    point.tests = tuple(values for values, _ in pairs)
    point.counts = count_unstable(point.tests)
    point.memo["eigenvectors"] = [vectors for _, vectors in pairs]
