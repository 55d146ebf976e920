"""The ways to state a clustering problem."""

from typing import Any

import numpy as np
from scipy import sparse

from contsym.arrays import Array
from contsym.errors import InputError
from contsym.problems.base import NATS_PER_UNIT, Declaration, Problem, whole_number
from contsym.problems.clustering import MOST_CLASSES
from contsym.problems.derivatives import make_cost
from contsym.problems.fast_form import FastForm, LogForm, LogTerms, SmoothForm
from contsym.problems.homogeneous import ClusterProblem
from contsym.problems.interior import FastProblem
from contsym.problems.letters import AlphabetProblem
from contsym.problems.simplex import CoupledProblem, SeparableProblem

_DERIVATIVES = ("gradient", "hessian", "third", "fourth", "slope", "mixed")
_CLASSES = "the number of classes N"
_MOST_DENSE_OBJECTS = 5000
_LARGEST_DENSIFIED = 250_000


def separable(
    f: Any = None, *, size: int, classes: int, g: Any = None, d: Any = None, **options: Any
) -> Problem:
    """F(q, β) = Σ_ν f(q[ν], β) for `classes` rows of `size` objects; or f = g + β·d.

    Derivatives by hand are keywords named as in `Function`; the other options are those of
    `Declaration`.
    """
    by_hand, declaration = _split(options)
    size = whole_number(size, "size", _MOST_DENSE_OBJECTS)
    classes = whole_number(classes, _CLASSES, MOST_CLASSES)
    cost = make_cost(f, g, d, np.full(size, 1 / classes), declaration.beta_start, **by_hand)
    return SeparableProblem(declaration, [(classes, size)], cost)


def invariant(
    f: Any = None, *, size: Any, classes: Any, g: Any = None, d: Any = None, **options: Any
) -> Problem:
    """F(q, β) for the whole N × K clustering, unchanged when its rows are permuted.

    To cluster several variables at once, give `size` and `classes` as tuples. q then holds the
    rows of one variable below those of another, padded on the right with columns to ignore.
    """
    by_hand, declaration = _split(options)
    counts, sizes = (list(given) if np.iterable(given) else [given] for given in (classes, size))
    if len(counts) != len(sizes):
        raise InputError("`classes` and `size` must have one entry for each clustered variable")
    sides = [
        (whole_number(n, _CLASSES, MOST_CLASSES), whole_number(k, "size", _MOST_DENSE_OBJECTS))
        for n, k in zip(counts, sizes)
    ]
    sample = np.concatenate([np.full((n, max(sizes)), 1 / n) for n, _ in sides])
    cost = make_cost(f, g, d, sample, declaration.beta_start, **by_hand)
    return CoupledProblem(declaration, sides, cost)


def entropic(
    weights: Any,
    statistics: Any,
    phi: Any = None,
    *,
    classes: int | None = None,
    homogeneous: bool = False,
    g: Any = None,
    d: Any = None,
    **options: Any,
) -> Problem:
    """The fast form: f(q, β) = −Σ_y weights_y q_y log q_y + phi(statistics @ q, β).

    `phi` is a function, a `Function` or `LogTerms`, or is given as the pair g and d. The
    logarithm is in the declared `units`. A `homogeneous` cost has f(cq) = c·f(q); its solutions
    are clusters with masses, and `classes` only caps their number.
    """
    by_hand, declaration = _split(options)
    if declaration.units not in NATS_PER_UNIT:
        raise InputError(f"units must be 'bits' or 'nats', not {declaration.units!r}")
    if classes is not None or not homogeneous:
        classes = whole_number(classes, _CLASSES, MOST_CLASSES)
    weights = _weights(weights)
    statistics = _statistics(statistics, len(weights))
    form: FastForm
    if isinstance(phi, LogTerms):
        if statistics.min() < 0 or statistics.sum(axis=1).min() == 0:
            raise InputError("LogTerms need statistics that are not negative, with no empty row")
        form = LogForm(weights, statistics, phi)
    else:
        sample = statistics.sum(axis=1) / (classes or 1)
        cost = make_cost(phi, g, d, sample, declaration.beta_start, **by_hand)
        form = SmoothForm(weights, statistics, cost, NATS_PER_UNIT[declaration.units])
    if homogeneous:
        if abs(weights.sum() - 1) > 1e-9:
            raise InputError("the weights of a homogeneous cost must sum to 1")
        return ClusterProblem(declaration, form, classes)
    assert classes is not None
    return FastProblem(declaration, form, classes)


def alphabet(
    weights: Any, distortion: Any, *, classes: int | None = None, **options: Any
) -> Problem:
    """F = −I(Y;T) − β·E distortion[y, t] over a fixed alphabet: homogeneous, with no symmetry."""
    weights = _weights(weights)
    distortion = _statistics(np.transpose(distortion), len(weights))
    if classes is not None and whole_number(classes, _CLASSES, 10**6) < len(distortion):
        raise InputError(
            f"the alphabet has {len(distortion)} letters and cannot be capped at N = {classes}: "
            "leave N out, or remove columns from the distortion matrix"
        )
    return AlphabetProblem(Declaration(**options), weights / weights.sum(), distortion)


def _split(options: dict[str, Any]) -> tuple[dict[str, Any], Declaration]:
    by_hand = {name: options.pop(name) for name in _DERIVATIVES if name in options}
    return by_hand, Declaration(**options)


def _weights(given: Any) -> Array:
    weights = np.asarray(given, dtype=float)
    if weights.ndim != 1 or not len(weights) or not np.all(np.isfinite(weights) & (weights > 0)):
        raise InputError("the weights must be a vector of positive numbers, one per object")
    return weights


def _statistics(given: Any, size: int) -> Any:
    if sparse.issparse(given) and given.shape[0] * given.shape[1] > _LARGEST_DENSIFIED:
        statistics = sparse.csr_array(given, dtype=float)
        values = statistics.data
    else:
        dense = given.toarray() if sparse.issparse(given) else given
        values = statistics = np.ascontiguousarray(np.atleast_2d(dense), dtype=float)
    if statistics.ndim != 2 or statistics.shape[1] != size:
        raise InputError(
            f"the statistics must have a column per object ({size}), not {statistics.shape}"
        )
    if not np.all(np.isfinite(values)):
        raise InputError("the statistics hold a NaN or an infinity")
    return statistics
