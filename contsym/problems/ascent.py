"""Climb from many starts at once."""

from collections.abc import Callable

import numpy as np

from contsym.arrays import Array


def climb(
    evaluate: Callable[[Array], tuple[Array, Array]],
    starts: Array,
    cycles: int,
    tolerance: float | Callable[[Array], Array],
    prune: Callable[[Array, Array], Array] | None = None,
) -> tuple[Array, Array, Array]:
    """The ends of an ascent from each of the stacked `starts`, their values, and which stopped.

    `evaluate` gives each point's value and its fixed-point update. A cycle is one of SQUAREM
    (Varadhan and Roland 2008), kept only if it gains; a plain update that loses is shortened. A
    start stops once it gains less than `tolerance`, which may depend on the values, or when
    `prune(points, values)` marks it.
    """
    points = starts
    values, updates = evaluate(points)
    ends, heights, stopped = points.copy(), values.copy(), np.zeros(len(points), dtype=bool)
    active = np.arange(len(points))
    lengths, reach = np.ones(len(points)), np.full(len(points), 4.0)
    each = (slice(None),) + (None,) * (points.ndim - 1)
    for _ in range(cycles):
        move = lengths[each] * updates
        plain = points + move
        plain_values, plain_updates = evaluate(plain)
        bend = lengths[each] * plain_updates - move
        ratio = np.fmin(np.fmax(_sizes(move) / _sizes(bend), 1.0), reach)
        leap = points + ratio[each] * (2 * move + ratio[each] * bend)
        leap += lengths[each] * evaluate(leap)[1]
        new_values, new_updates = evaluate(leap)
        failed, lost = ~(new_values >= plain_values - 1e-15), ~(plain_values >= values - 1e-14)
        for back, (point, value, update) in (
            (failed, (plain, plain_values, plain_updates)),
            (lost & ~(new_values >= values), (points, values, updates)),
        ):
            leap[back], new_values[back], new_updates[back] = point[back], value[back], update[back]
        creeping = (ratio >= reach) & ~failed
        least = tolerance(values) if callable(tolerance) else tolerance
        done = (new_values - values < least) & ~(lost | creeping) | (lengths < 1e-5)
        reach = np.where(failed, np.maximum(0.3 * ratio, 1.5), reach * (1 + 4 * creeping))
        lengths = np.where(lost, 0.3 * lengths, lengths)
        points, values, updates = leap, new_values, new_updates
        if prune is not None:
            done |= prune(points, values)
        ends[active], heights[active] = points, values
        stopped[active] = done
        if done.all():
            break
        if done.any():
            active, points, values, updates, lengths, reach = (
                part[~done] for part in (active, points, values, updates, lengths, reach)
            )
    return ends, heights, stopped


def _sizes(stack: Array) -> Array:
    flat = stack.reshape(len(stack), -1)
    return np.sqrt(np.einsum("ij,ij->i", flat, flat))
