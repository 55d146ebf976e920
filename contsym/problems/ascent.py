"""Climb from many starts at once."""

from collections.abc import Callable

import numpy as np

from contsym.arrays import Array


def climb(
    evaluate: Callable[[Array], tuple[Array, Array]],
    starts: Array,
    iterations: int,
    tolerance: float,
    prune: Callable[[Array, Array], Array] | None = None,
) -> tuple[Array, Array]:
    """The ends of an accelerated ascent from each of the stacked `starts`, and their values.

    `evaluate` gives each point's value and its fixed-point update. Momentum is dropped whenever
    it loses height, and the update is shortened if that is not enough. A start stops once it gains
    less than `tolerance`, or when `prune(points, values)` marks it as not worth going on.
    """
    points = starts.copy()
    values, updates = evaluate(points)
    ends, heights = points, values
    active = np.arange(len(points))
    moves = np.zeros_like(points)
    runs, lengths = np.zeros(len(points)), np.ones(len(points))
    spread = (slice(None),) + (None,) * (points.ndim - 1)
    for iteration in range(iterations):
        moves = lengths[spread] * updates + (runs / (runs + 3))[spread] * moves
        trials = points + moves
        trial_values, trial_updates = evaluate(trials)
        gains = trial_values - values
        lost = ~(gains >= -1e-15)
        if lost.any():
            trials[lost], trial_values[lost] = points[lost], values[lost]
            trial_updates[lost] = updates[lost]
            lengths = np.where(lost & (runs == 0), 0.3 * lengths, lengths)
        points, values, updates = trials, trial_values, trial_updates
        done = (~lost & (gains < tolerance) & (runs > 1)) | (lengths < 1e-6)
        runs = np.where(lost, 0, runs + 1)
        if prune is not None and iteration % 5 == 2:
            done |= prune(points, values)
        if done.any():
            ends[active], heights[active] = points, values
            kept = ~done
            active, points, values, updates = (
                active[kept],
                points[kept],
                values[kept],
                updates[kept],
            )
            moves, runs, lengths = moves[kept], runs[kept], lengths[kept]
            if not len(active):
                break
    ends[active], heights[active] = points, values
    return ends, heights
