"""Entropy plus a function of a few linear statistics: f = −Σ w q ln q + φ(Aq, β).

Stationary points are q = softmax(θᵀS) with S = A/w and θ = ∇φ(Aq), so θ is the only unknown.
Everything here is in nats, and takes the rows of several classes at once.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from attrs import define, field, frozen
from scipy import sparse

from contsym.arrays import Array
from contsym.problems.derivatives import Cost

ALL = slice(None)
_CACHED_ENTRIES = 40_000
_LARGEST_SVD = 2e10
_UNDERFLOW = 1e-250
_FEW_ROWS, _CACHED_SIZES = 8, range(10_000, 1_500_000)


@frozen(eq=False)
class LogTerms:
    """φ(a, β) = Σ_k (g_k + β d_k) · a_k log(a_k / total_k), where total = A·1 and A ≥ 0.

    Mutual informations have this form. Declaring it lets the engine work with log a, and so
    follow a branch onto the face of the simplex where some a_k is zero.
    """

    g: Any = 0.0
    d: Any = 0.0


@define(eq=False)
class Response:
    """θ = ∇φ at some q, with its derivatives in β and in ln q.

    `curvature` is `basis.T @ d²φ`, or the diagonal of d²φ. `deep` lists (class, statistic,
    derivative in ln q) for the statistics that underflow.
    """

    form: FastForm
    q: Array
    moments: Array
    theta: Array
    theta_beta: Array
    curvature: Array
    deep: list[tuple[int, int, Array]] = field(factory=list)

    def matrix(self, columns: slice) -> Array:
        """∂θ/∂ln q for some of the objects: classes × r × objects."""
        form = self.form
        statistics, basis = form.statistics[:, columns], form.basis
        if basis is None and self.curvature.ndim == 2:
            matrix = self.curvature[:, :, None] * statistics
        else:
            curvature = self.curvature
            if basis is not None and curvature.ndim == 2:
                curvature = form.basis_rows * curvature[:, None]
            matrix = _times(curvature, statistics)
        matrix *= self.q[:, None, columns]
        for i, k, row in self.deep:
            matrix[i] += np.outer(form.reduce(np.arange(form.count) == k), row[columns])
        return matrix

    def apply(self, log_changes: Array, classes: slice) -> Array:
        """The change in θ for each of a stack of changes in the ln q of `classes`."""
        changes = self.form.moments(log_changes * self.q[classes])
        if self.curvature.ndim == 3:
            return np.einsum("ijk,nik->nij", self.curvature[classes], changes)
        changes *= self.curvature[classes]
        chosen = range(len(self.q))[classes]
        for i, k, row in self.deep:
            if i in chosen:
                changes[:, chosen.index(i), k] += log_changes[:, chosen.index(i)] @ row
        return self.form.reduce(changes)


class FastForm(ABC):
    """`basis` takes ∇φ to the coordinates of θ, in which a length of one moves ln q by one."""

    has_faces = False
    # For a homogeneous cost, a·θ − φ at unit mass. It depends on the term that θ leaves out.
    euler_excess: float

    def __init__(self, weights: Array, statistics: Any) -> None:
        self.weights, self.statistics = weights, statistics
        self.count, self.size = statistics.shape
        self.is_sparse = sparse.issparse(statistics)
        self.totals = np.asarray(statistics.sum(axis=1))
        self.basis: Array | None = None
        self.diagonal: Array | None = None
        self.slopes = (
            statistics @ sparse.diags_array(1 / weights) if self.is_sparse else statistics / weights
        )
        self.unit = np.full(self.count, self.count**0.5)
        cheap = self.count * self.size * min(self.count, self.size) < _LARGEST_SVD
        if cheap and not self.is_sparse and not self.has_faces:
            self._cut_rank()
        if self.is_sparse:
            # Both products then run through the objects in order, which the cache favours.
            self._by_object = self.slopes.T.tocsr(), statistics.tocsc()
            for matrix in self._by_object:
                matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix)
        entries = statistics.nnz * 8 if self.is_sparse else statistics.size
        self.work = float(entries + 30 * self.size)

    def _cut_rank(self) -> None:
        # Half of the weight is spread evenly, so that no object is too rare to count.
        root = np.sqrt(0.5 * (self.weights / self.weights.sum() + 1 / self.size))
        weighted = self.slopes * root
        spread = np.linalg.norm(weighted, axis=1) + 1e-300
        left, singular, right = np.linalg.svd(weighted / spread[:, None], full_matrices=False)
        rank = max(int(np.sum(singular > 1e-14 * singular[0])), 1)
        if self.size > 100 and rank > 0.7 * self.size:
            # Little is cut, so the logits themselves are better coordinates: they save a product.
            self.use_basis(weighted, np.diag(1 / root))
        else:
            self.use_basis(spread[:, None] * left[:, :rank] * singular[:rank], right[:rank] / root)

    def use_basis(self, basis: Array, slopes: Array) -> None:
        self.basis, self.slopes, self.unit = basis, slopes, np.ones(len(slopes))
        self.basis_rows = np.ascontiguousarray(basis.T)
        is_diagonal = len(slopes) == self.size == np.count_nonzero(slopes)
        self.diagonal = slopes.diagonal() if is_diagonal and slopes.diagonal().all() else None

    @cached_property
    def roots(self) -> Array:
        """A/√w, whose products with itself are the statistics times their slopes; then √w."""
        return np.vstack([self.statistics, self.weights]) / np.sqrt(self.weights)

    def thinned(self, count: int) -> Self:
        """The same form, in the same θ, on `count` objects drawn by weight. For dense forms."""
        total, thin = self.weights.sum(), copy(self)
        chosen = np.random.default_rng(0).choice(self.size, count, p=self.weights / total)
        thin.size, thin.weights = count, np.full(count, total / count)
        thin.statistics = self.statistics.take(chosen, 1) * (thin.weights / self.weights[chosen])
        thin.slopes, thin.work = self.slopes.take(chosen, 1), self.work * count / self.size
        return thin

    def chunks(self, rows: int) -> list[slice]:
        """The objects in parts of which `rows` rows stay in the cache. For use as `columns`."""
        width = max(_CACHED_ENTRIES // rows, 2000)
        if self.is_sparse or self.diagonal is not None or self.size <= 2 * width:
            return [ALL]
        return [slice(first, first + width) for first in range(0, self.size, width)]

    def logits(self, theta: Array, columns: slice = ALL) -> Array:
        if self.diagonal is not None:
            return theta * self.diagonal
        if self.is_sparse:
            return _stacked(lambda rows: (self._by_object[0] @ rows.T).T.copy(), theta)
        return _times(theta, self.slopes[:, columns])

    def moments(self, q: Array, columns: slice = ALL) -> Array:
        if self.is_sparse:
            return _stacked(lambda rows: (self._by_object[1] @ rows.T).T, q)
        return _times(q, self.statistics[:, columns].T)

    def reduce(self, gradient: Array) -> Array:
        if self.diagonal is not None:  # by the statistics again, which are still in the cache
            return _times(gradient, self.statistics) / (self.diagonal * self.weights)
        return gradient if self.basis is None else _times(gradient, self.basis)

    def entropy(self, q: Array, log_q: Array, columns: slice = ALL) -> Array:
        return -((q * np.maximum(log_q, -1e300)) @ self.weights[columns])

    def lost_statistics(self, vanished: Array) -> Array:
        """The statistics that are zero for classes without the `vanished` objects."""
        return np.zeros((*vanished.shape[:-1], len(self.unit)), dtype=bool)

    @abstractmethod
    def theta(self, moments: Array, beta: float) -> Array:
        """∇φ, up to a term that is the same for every class."""

    @abstractmethod
    def potential(self, moments: Array, beta: float) -> tuple[Array, Array]:
        """φ and ∂φ/∂β."""

    @abstractmethod
    def first_order(self, moments: Array, beta: float) -> tuple[Array, Array]:
        """φ and θ."""

    @abstractmethod
    def lone_potentials(self, beta: float) -> Array:
        """φ of each object as a class by itself, at unit mass; −inf where it is not known."""

    @abstractmethod
    def respond(
        self, q: Array, log_q: Callable[[], Array], beta: float, lost: Array | None
    ) -> Response: ...

    @abstractmethod
    def higher(self, moments: Array, change: Array, beta: float) -> tuple[Array, float]:
        """d³φ[v, v, ·] and d⁴φ[v, v, v, v] for one class, along v = `change`."""


class SmoothForm(FastForm):
    """φ is any smooth function, in units of `nats_per_unit`."""

    euler_excess = 1.0

    def __init__(self, weights: Array, statistics: Any, phi: Cost, nats_per_unit: float) -> None:
        super().__init__(weights, statistics)
        self.phi, self.factor = phi, nats_per_unit

    def theta(self, moments: Array, beta: float) -> Array:
        return self.factor * self.reduce(_stacked(lambda a: self.phi.gradient(a, beta), moments))

    def potential(self, moments: Array, beta: float) -> tuple[Array, Array]:
        slope = self.phi.slope(moments.reshape(-1, self.count), beta)
        return self._value(moments, beta), self.factor * slope.reshape(moments.shape[:-1])

    def first_order(self, moments: Array, beta: float) -> tuple[Array, Array]:
        return self._value(moments, beta), self.theta(moments, beta)

    def lone_potentials(self, beta: float) -> Array:
        if self.is_sparse:  # φ takes dense rows
            return np.full(self.size, -np.inf)
        values = self._value((self.statistics / self.weights).T, beta)
        return np.where(np.isfinite(values), values, -np.inf)

    def _value(self, moments: Array, beta: float) -> Array:
        value = self.phi.value(moments.reshape(-1, self.count), beta)
        return self.factor * value.reshape(moments.shape[:-1])

    def respond(
        self, q: Array, log_q: Callable[[], Array], beta: float, lost: Array | None
    ) -> Response:
        along = None if self.basis is None else self.basis.T
        moments = self.moments(q)
        gradient, curvature, mixed = self.phi.second_order(moments, beta, along=along)
        theta, theta_beta = self.factor * self.reduce(gradient), self.factor * self.reduce(mixed)
        return Response(self, q, moments, theta, theta_beta, self.factor * curvature)

    def higher(self, moments: Array, change: Array, beta: float) -> tuple[Array, float]:
        third, fourth = (
            self.phi.third(moments, change, beta),
            self.phi.fourth(moments, change, beta),
        )
        return self.factor * third, self.factor * fourth


class LogForm(FastForm):
    """φ is `LogTerms`."""

    euler_excess = 0.0

    def __init__(self, weights: Array, statistics: Any, terms: LogTerms) -> None:
        self.has_faces = bool(sparse.issparse(statistics) or (statistics == 0).any())
        super().__init__(weights, statistics)
        self.g, self.d = (np.broadcast_to(c, self.count).astype(float) for c in (terms.g, terms.d))
        self._log_totals = np.log(self.totals)

    def _log_ratio(self, moments: Array) -> Array:
        return np.log(np.maximum(moments, 1e-300)) - self._log_totals

    def theta(self, moments: Array, beta: float) -> Array:
        return self.reduce((self.g + beta * self.d) * self._log_ratio(moments))

    def potential(self, moments: Array, beta: float) -> tuple[Array, Array]:
        terms = moments * self._log_ratio(moments)
        slope = terms @ self.d
        return terms @ self.g + beta * slope, slope

    def first_order(self, moments: Array, beta: float) -> tuple[Array, Array]:
        gradient = (self.g + beta * self.d) * self._log_ratio(moments)
        return np.vecdot(moments, gradient), self.reduce(gradient)

    def lone_potentials(self, beta: float) -> Array:
        return np.array([1.0, beta]) @ self._lone_terms

    @cached_property
    def _lone_terms(self) -> Array:
        terms = sparse.coo_array(self.statistics / self.weights)
        terms.data = terms.data * (np.log(terms.data) - self._log_totals[terms.row])
        return np.array([self.g, self.d]) @ terms

    def respond(
        self, q: Array, log_q: Callable[[], Array], beta: float, lost: Array | None
    ) -> Response:
        moments, coefficients = self.moments(q), self.g + beta * self.d
        log_ratio = np.log(moments) - self._log_totals
        curvature = coefficients / moments
        deep = []
        if np.minimum.reduce(moments, None) < _UNDERFLOW:
            tiny, logs = moments < _UNDERFLOW, log_q()
            curvature[tiny] = 0.0
            if lost is not None:
                log_ratio[lost] = 0.0
                tiny &= ~lost
            for i, k in np.argwhere(tiny):
                row = self.statistics[[k]].toarray()[0] if self.is_sparse else self.statistics[k]
                terms = np.log(row) + logs[i]
                shares = np.exp(terms - terms.max())
                log_ratio[i, k] = terms.max() + np.log(shares.sum()) - self._log_totals[k]
                deep.append((i, k, coefficients[k] * shares / shares.sum()))
        theta, theta_beta = self.reduce(coefficients * log_ratio), self.reduce(self.d * log_ratio)
        return Response(self, q, moments, theta, theta_beta, curvature, deep)

    def higher(self, moments: Array, change: Array, beta: float) -> tuple[Array, float]:
        coefficients = self.g + beta * self.d
        ratio = np.divide(change, moments, out=np.zeros(self.count), where=moments > 0)
        return -coefficients * ratio**2, float(2 * coefficients @ (change * ratio**3))

    def lost_statistics(self, vanished: Array) -> Array:
        if not self.has_faces:
            return super().lost_statistics(vanished)
        return self.moments((~vanished).astype(float)) == 0

    def margins(self, lost: Array, beta: float) -> Array:
        """Giving ε of an object back changes f by margin · w ε ln ε."""
        return self.logits(lost * (self.g + beta * self.d)) - 1


def _times(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`, also for a stack of rows."""
    if rows.ndim > 2:
        return _stacked(lambda flat: _times(flat, matrix), rows)
    # A matrix product first repacks the matrix, which a few rows do not repay.
    if rows.ndim == 2 and 1 < len(rows) <= _FEW_ROWS and matrix.size in _CACHED_SIZES:
        return (rows[:, None] @ matrix)[:, 0]
    return rows @ matrix


def _stacked(function: Callable[[Array], Array], rows: Array) -> Array:
    if rows.ndim == 2:
        return function(rows)
    return function(rows.reshape(-1, rows.shape[-1])).reshape(*rows.shape[:-1], -1)
