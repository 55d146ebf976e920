"""The papers' method: pseudo-arclength steps, with Newton and eigenvalues on all NK + K unknowns.

It is told where each branch starts and ends, so branch switching costs it nothing. It chooses its
own steps, and locates each change of index that it sees.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.optimize import brentq
from scipy.special import softmax

import contsym
from benchmarks.harness import Line, Options, timed
from benchmarks.tracing import is_reference, trace_blobs
from contsym.arrays import Array
from tests import dense

_COST = dense.TableCost(contsym.four_blobs())
_FIRST_STEP, _LONGEST_STEP, _LEAST_COSINE = 0.02, 0.2, 0.95


class State(NamedTuple):
    """`tangent` has length one in the scaled variables of `dense`, and ends in β."""

    q: Array
    beta: float
    tangent: Array


def _moved(q: Array, scaled: Array) -> Array:
    """Steps are taken in ln q, which keeps q positive."""
    return softmax(np.log(q) + scaled.reshape(q.shape) / np.sqrt(q * _COST.weights), axis=0)


def _step(start: State, length: float) -> tuple[State, int] | None:
    """The next point, and the number of Newton iterations it took."""
    size, objects = start.q.size, start.q.shape[1]
    q, beta = _moved(start.q, length * start.tangent[:-1]), start.beta + length * start.tangent[-1]
    border = np.r_[start.tangent[:-1], np.zeros(objects), start.tangent[-1]]
    kept = np.r_[:size, -1]
    for iteration in range(1, 7):
        gradient = _COST.gradient(q, beta)
        by_beta = _COST.weights * np.array([_COST.scores(row) for row in q]) / _COST.unit
        residual, column = (
            np.r_[((g - (q * g).sum(axis=0)) * _COST.scale(q)).ravel(), np.zeros(objects)]
            for g in (gradient, by_beta)
        )
        factors = lu_factor(
            np.block([[dense.lagrangian_hessian(_COST, q, beta), column[:, None]], [border]]),
            check_finite=False,
        )
        update = lu_solve(factors, np.append(-residual, 0))[kept]
        if np.linalg.norm(update) > 0.5 * abs(length) + 1e-6:
            return None
        q, beta = _moved(q, update[:-1]), beta + update[-1]
        if np.linalg.norm(update) < 1e-5:
            tangent = lu_solve(factors, np.append(np.zeros_like(residual), 1))[kept]
            return State(q, beta, tangent / np.linalg.norm(tangent)), iteration
    return None


def _eigenvalues(state: State) -> Array:
    return np.linalg.eigvalsh(dense.lagrangian_hessian(_COST, state.q, state.beta))


def _locate(start: State, length: float, number: int, ends: tuple[float, float]) -> float:
    """The β within a step at which an eigenvalue is zero."""
    values, betas = dict(zip((0.0, length), ends)), {0.0: start.beta}

    def eigenvalue(distance: float) -> float:
        if distance not in values:
            stepped = _step(start, distance)
            assert stepped is not None
            values[distance], betas[distance] = _eigenvalues(stepped[0])[number], stepped[0].beta
        return values[distance]

    return betas[brentq(eigenvalue, 0.0, length, xtol=1e-8)]


def _chord(start: State | contsym.Solution, end: contsym.Solution) -> Array:
    scaled = 2 * (np.sqrt(end.q) - np.sqrt(start.q)) * np.sqrt(_COST.weights)
    return np.append(scaled, end.beta - start.beta)


def _follow(
    first: contsym.Solution, second: contsym.Solution, last: contsym.Solution
) -> list[float]:
    """The β of each special point from `second` on. It raises unless it arrives at `last`."""
    chord = _chord(first, second)
    begun = _step(State(second.q, second.beta, chord / np.linalg.norm(chord)), 0.0)
    assert begun is not None
    state, length, located = begun[0], _FIRST_STEP, []
    values = _eigenvalues(state)
    while (distance := float(np.linalg.norm(_chord(state, last)))) > 0.01:
        if length < 1e-6 or state.beta > last.beta + 1:
            raise ArithmeticError(f"the dense method lost its branch at β = {state.beta}")
        length = min(length, distance - 0.005)
        stepped = _step(state, length)
        if stepped is None or stepped[0].tangent @ state.tangent < _LEAST_COSINE:
            length /= 2
            continue
        following, iterations = stepped
        later = _eigenvalues(following)
        crossing = np.flatnonzero(values * later < 0)
        # An eigenvalue that the symmetry repeats is located once.
        for k in crossing[np.diff(values[crossing], prepend=-np.inf) > 1e-9]:
            located.append(_locate(state, length, k, (values[k], later[k])))
        state, values = following, later
        length = min(
            length * (2 if iterations <= 2 else 1.3 if iterations == 3 else 0.8), _LONGEST_STEP
        )
    return located


def against_dense(options: Options) -> Iterator[Line]:
    seconds, diagram = timed(lambda: trace_blobs(search=False))
    guides = [(*path[:2], path[-1]) for path in (b.solutions() for b in diagram.branches)]
    theirs, located = timed(lambda: [beta for guide in guides for beta in _follow(*guide)])
    ours = [point.beta for point in diagram.points]
    gap = abs(np.subtract.outer(located, ours)).min(axis=1).max()
    yield Line(
        f"`id`, blobs, N = 4, β ≤ 2: all {len(guides)} branches",
        seconds,
        "dense Newton and eigenvalues over the same branches",
        theirs,
        faster=10,
        right=is_reference(diagram) and gap < 1e-7,
        check=f"the known diagram; the baseline locates {len(located)} of its {len(ours)} "
        f"special points, within {gap:.0e} in β",
    )
