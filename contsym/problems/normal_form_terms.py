"""The derivatives that a normal form needs, for each way to state a problem."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg

from contsym.arrays import Array
from contsym.problems.differences import first_difference, second_difference
from contsym.problems.fast_form import Response
from contsym.problems.interior import ThetaChart
from contsym.problems.normal_form import STEP, Expansion, solve_with_rank_one
from contsym.problems.simplex import CoupledProblem, SimplexChart

# A smaller q is held fixed: it adds nothing, and its fourth derivative would overflow.
_NEGLIGIBLE = 1e-30


def expansion(chart: Any, y: Array, direction: Array) -> Expansion:
    """At y, along a kernel `direction` that is given in the chart's unknowns."""
    if isinstance(chart, ThetaChart):
        return _FastExpansion(chart, y, direction)
    if isinstance(chart, SimplexChart):
        return _SimplexExpansion(chart, y, direction)
    return _FieldExpansion(chart, y, direction)


class _ClusteringExpansion(Expansion):
    """x is a change in ln q, with a row per group, and g is the gradient over `weights`.

    Both stay of order one however small q gets.
    """

    q: Array
    weights: Any

    @abstractmethod
    def fourth(self, x: Array) -> float:
        """d⁴F[x, x, x, x]."""

    @abstractmethod
    def particular(self, g: Array) -> Array:
        """Any x with dg[x] = g, for a g without a critical part."""

    @cached_property
    def _whole_u(self) -> Array:
        return self.chart.sizes[:, None] * self.q * self.u

    @cached_property
    def norm_squared(self) -> float:
        return float(np.sum(self._whole_u * self.q * self.u))

    def critical(self, g: Array) -> float:
        return float(np.sum(self._whole_u * self.weights * g))

    def third(self, x: Array) -> float:
        if x is self.u:
            return self.fourth(x)
        return (
            float(first_difference(lambda s: np.array(self.fourth(x + s * self.u)), 0.0, 1.0)) / 4
        )

    def solve(self, g: Array) -> Array:
        along = self.q * self.u / (self.weights * self.norm_squared)
        x = self.particular(g - self.critical(g) * along)
        return x - self.u * np.sum(self._whole_u * self.q * x) / self.norm_squared

    def size(self, x: Array) -> float:
        moving = self.q * self.weights * self.u.any(axis=1, keepdims=True)
        shares = self.q * self.weights / moving.sum()
        return float(np.sum(shares * x * x)) ** 0.5


class _FastExpansion(_ClusteringExpansion):
    """Everything goes through the r statistics, so no array is K × K."""

    def __init__(self, chart: ThetaChart, y: Array, direction: Array) -> None:
        super().__init__(chart, y)
        self.form, self.kernel = chart.form, direction[:-1] / np.linalg.norm(direction)
        self.q, self.log_q = chart.softmax(y)[0], chart.log_q(y)
        # The form works in nats, and these weights bring its products to the declared units.
        self.weights = self.form.weights / chart.problem.nats_per_unit
        self.u = self.form.logits(chart.rows(direction))
        self.moments = self.form.moments(self.q)
        self.jacobian = chart.linearize(y).jacobian
        self._responses: dict[float, Response] = {}

    def _response(self, beta: float) -> Response:
        if beta not in self._responses:
            lost = self.chart.lost if self.chart.on_face else None
            self._responses[beta] = self.form.respond(self.q, lambda: self.log_q, beta, lost)
        return self._responses[beta]

    def _higher(self, x: Array, beta: float) -> list[tuple[Array, float]]:
        changes = self.form.moments(self.q * x)
        return [self.form.higher(*pair, beta) for pair in zip(self.moments, changes)]

    def mixed(self, beta: float) -> Array:
        return self.form.logits(self._response(beta).theta_beta)

    def first(self, x: Array, beta: float) -> Array:
        return self.form.logits(self._response(beta).apply(x[None], slice(None))[0])

    def second(self, x: Array, beta: float) -> Array:
        thirds = np.array([third for third, _ in self._higher(x, beta)])
        return x * x + self.form.logits(self.form.reduce(thirds))

    def fourth(self, x: Array) -> float:
        fourths = np.array([fourth for _, fourth in self._higher(x, self.beta)])
        fourths -= 2 * (self.q * x**4) @ self.form.weights
        return float(self.chart.sizes @ fourths) / self.chart.problem.nats_per_unit

    def particular(self, g: Array) -> Array:
        def centred(logits: Array) -> Array:
            return logits - self.chart.sizes @ (self.q * logits)

        right = self._response(self.beta).apply(centred(-g)[None], slice(None)).ravel()
        theta = solve_with_rank_one(self.jacobian, self.kernel, self.kernel, right)
        return centred(self.form.logits(theta.reshape(self.chart.shape)) - g)


class _SimplexExpansion(_ClusteringExpansion):
    weights = 1.0

    def __init__(self, chart: SimplexChart, y: Array, direction: Array) -> None:
        super().__init__(chart, y)
        self.problem, q = chart.problem, np.exp(chart.log_q(y))
        self.free = ~chart.pinned & (q > _NEGLIGIBLE)
        self.point, self.q = q.clip(_NEGLIGIBLE), q * self.free
        self.u = chart.rows(direction) / self.point**chart.gamma * self.free
        # A separable cost takes each group's row alone, a coupled one all the classes at once.
        self.rows, self.first_rows, self.counts = np.arange(len(q)), np.arange(len(q)), chart.sizes
        if isinstance(self.problem, CoupledProblem):
            _, self.rows, self.first_rows = self.problem._spread(chart.groups, q)
            self.counts = np.ones(1)
        self._hessians: dict[float, Array] = {}

    def _arguments(self, x: Array) -> Any:
        return zip(*(a[self.rows].reshape(len(self.counts), -1) for a in (self.point, self.q * x)))

    def _hessian(self, beta: float) -> Array:
        if beta not in self._hessians:
            hessian = self.problem.second_order(self.chart.groups, self.point, beta)[1]
            self._hessians[beta] = hessian * self.q
        return self._hessians[beta]

    def mixed(self, beta: float) -> Array:
        return self.problem.mixed(self.chart.groups, self.point, beta)

    def first(self, x: Array, beta: float) -> Array:
        return np.tensordot(self._hessian(beta), x)

    def second(self, x: Array, beta: float) -> Array:
        thirds = [self.problem.cost.third(*pair, beta) for pair in self._arguments(x)]
        return np.reshape(thirds, (len(self.rows), -1))[self.first_rows] * self.free

    def fourth(self, x: Array) -> float:
        fourths = [self.problem.cost.fourth(*pair, self.beta) for pair in self._arguments(x)]
        return float(self.counts @ fourths)

    @cached_property
    def _factors(self) -> Any:
        """The Hessian on the free entries, bordered by the constraints and by u."""
        groups, objects = np.nonzero(self.free)
        columns = np.unique(
            self.chart.side[groups] * self.problem.size + objects, return_inverse=True
        )[1]
        sums = columns == np.arange(columns.max() + 1)[:, None]
        border = np.r_[sums, [(self.q * self.u)[self.free]]]
        masses = (self.chart.sizes[:, None] * self.q)[self.free]
        hessian = self._hessian(self.beta)[self.free][:, self.free]
        corner = np.zeros((len(border),) * 2)
        return linalg.lu_factor(np.block([[hessian, border.T], [border * masses, corner]]))

    def particular(self, g: Array) -> Array:
        x, right = np.zeros(g.shape), g[self.free]
        padded = np.pad(right, (0, len(self._factors[1]) - len(right)))
        x[self.free] = linalg.lu_solve(self._factors, padded)[: len(right)]
        return x


class _FieldExpansion(Expansion):
    """x is in the chart's own unknowns. Higher derivatives are differences of the Jacobian."""

    def __init__(self, chart: Any, y: Array, direction: Array) -> None:
        super().__init__(chart, y)
        self.u, self.field = direction[:-1], chart.problem.field
        self.metric = chart.embedding.T @ (chart.embedding @ self.u)
        self.jacobian = self._jacobian(np.zeros_like(self.u), self.beta)
        left = np.linalg.svd(self.jacobian)[0][:, -1]
        self.left = left * self.norm_squared / (left @ self.u)

    def _jacobian(self, x: Array, beta: float) -> Array:
        state = self.chart.embedding @ (self.y[:-1] + x)
        return self.field.jacobian(state, beta, self.chart.reading) @ self.chart.embedding

    @property
    def norm_squared(self) -> float:
        return float(self.metric @ self.u)

    def critical(self, g: Array) -> float:
        return float(self.left @ g)

    def size(self, x: Array) -> float:
        return self.chart.length(self.y, np.append(x, 0.0))

    def mixed(self, beta: float) -> Array:
        state = self.chart.embedding @ self.y[:-1]
        change = first_difference(lambda b: self.field.value(state, b), beta, STEP * self.beta_unit)
        return self.chart.reading @ change

    def first(self, x: Array, beta: float) -> Array:
        return self._jacobian(np.zeros_like(x), beta) @ x

    def second(self, x: Array, beta: float) -> Array:
        return first_difference(lambda s: self._jacobian(s * x, beta) @ x, 0.0, STEP / self.size(x))

    def third(self, x: Array) -> float:
        step = STEP / self.size(x)
        return self.critical(
            second_difference(lambda s: self._jacobian(s * x, self.beta) @ x, 0.0, step)
        )

    def solve(self, g: Array) -> Array:
        g = g - self.u * self.critical(g) / self.norm_squared
        column = self.u * self.chart.problem.rate / self.norm_squared
        return solve_with_rank_one(self.jacobian, column, self.metric, g)
