"""Any smooth cost on the simplex: one class's term, or a cost that couples the classes."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.problems.base import Declaration
from contsym.problems.clustering import ClusteringProblem
from contsym.problems.derivatives import Cost
from contsym.problems.groups import Group
from contsym.problems.simplex_charts import FLOOR, CoupledChart, SimplexChart


class SimplexProblem(ClusteringProblem):
    def __init__(
        self, declaration: Declaration, sides: Sequence[tuple[int, int]], cost: Cost
    ) -> None:
        super().__init__(declaration, sides)
        self.cost = cost
        self.padding = np.arange(self.size) >= np.array([size for _, size in sides])[:, None]
        self.work = 100.0 * self.size + (3e6 if cost.is_slow else 3e5)

    @abstractmethod
    def second_order(
        self, groups: Sequence[Group], q: Array, beta: float
    ) -> tuple[Array, Array, Array]:
        """One class's gradient per group, its derivative as each group moves, and the blocks."""

    @abstractmethod
    def mixed(self, groups: Sequence[Group], q: Array, beta: float) -> Array: ...

    @abstractmethod
    def totals(self, groups: Sequence[Group], q: Array, beta: float) -> tuple[float, float]:
        """F and D."""

    def _curvature(self, tiny: float | None = None) -> Array:
        """−q ∂²F/∂q² at the start, for a class of each side; with its first q made `tiny`."""
        groups = [Group(classes, side) for side, (classes, _) in enumerate(self.sides)]
        q = np.array([np.full(self.size, 1 / group.size) for group in groups])
        q[0, 0] = tiny or q[0, 0]
        return -q * np.einsum("iyy->iy", self.second_order(groups, q, self.beta_start)[2])

    @cached_property
    def exponent(self) -> float:
        """γ such that the gradient behaves as q^γ near the boundary, between 0 and 1."""
        near, nearer = (self._curvature(tiny)[0, 0] for tiny in (1e-80, 1e-100))
        gamma = np.log(near / nearer) / np.log(1e20) if near * nearer > 0 else 1.0
        return float(np.clip(round(gamma, 10), 0, 1)) if np.isfinite(gamma) else 1.0

    @cached_property
    def weights(self) -> Array:
        """Per side and object, the stiffness of z at the start: p(y) for an entropy H(T|Y)."""
        uniform = np.array([[1 / classes] for classes, _ in self.sides])
        stiffness = abs(self._curvature()) / uniform**self.exponent
        return np.where(stiffness > 0, stiffness, stiffness.max() or 1.0)

    def coordinate(self, log_q: Array) -> Array:
        return np.expm1(self.exponent * log_q) / self.exponent if self.exponent else log_q

    def grouped_chart(self, groups: Sequence[Group]) -> SimplexChart:
        return SimplexChart(self, groups)

    def guess(self, log_q: Array, groups: Sequence[Group], beta: float) -> tuple[Any, Array]:
        chart = self.grouped_chart(groups)
        return chart, np.append(
            np.where(chart.padding, chart.pinned_value, self.coordinate(log_q)), beta
        )

    def evaluate(self, log_q: Array, beta: float) -> tuple[Array, Array, Array]:
        log_q = log_q.clip(FLOOR)
        flat = np.exp(log_q).reshape(-1, self.cost.sample.size)
        *terms, gradient = self.cost.first_order(flat, beta)
        value, slope = (term.reshape(len(log_q), -1).sum(axis=1) for term in terms)
        sides = np.repeat(np.arange(len(self.sides)), [classes for classes, _ in self.sides])
        gradient = gradient.reshape(log_q.shape) / self.weights[sides]
        return value, slope, log_q + gradient

    def memory_estimate(self) -> float:
        return 8.0 * 12 * (self.classes * self.size) ** 2


class SeparableProblem(SimplexProblem):
    """The cost is one class's term."""

    def second_order(
        self, groups: Sequence[Group], q: Array, beta: float
    ) -> tuple[Array, Array, Array]:
        blocks = self.cost.hessian(q, beta)
        hessian = np.einsum("iyk,ij->iyjk", blocks, np.eye(len(q)))
        return self.cost.gradient(q, beta), hessian, blocks

    def mixed(self, groups: Sequence[Group], q: Array, beta: float) -> Array:
        return self.cost.mixed(q, beta)

    def totals(self, groups: Sequence[Group], q: Array, beta: float) -> tuple[float, float]:
        value, slope, _ = self.cost.first_order(q, beta)
        sizes = [group.size for group in groups]
        return float(value @ sizes), float(slope @ sizes)


class CoupledProblem(SimplexProblem):
    """The cost takes all the classes at once."""

    def grouped_chart(self, groups: Sequence[Group]) -> SimplexChart:
        return CoupledChart(self, groups)

    def _spread(self, groups: Sequence[Group], q: Array) -> tuple[Array, Array, Array]:
        """The whole q as one flat row, the group of each class, and the first class of each."""
        order = np.argsort([group.side for group in groups], kind="stable")
        owners = np.repeat(order, [groups[i].size for i in order])
        return q[owners].reshape(1, -1), owners, np.unique(owners, return_index=True)[1]

    def second_order(
        self, groups: Sequence[Group], q: Array, beta: float
    ) -> tuple[Array, Array, Array]:
        whole, owners, first = self._spread(groups, q)
        shape = self.classes, self.size
        if self.cost.is_slow:
            # autograd pays for each row, whereas jax would compile for each number of them.
            along = np.eye(whole.size).reshape(*shape, -1)[first].reshape(-1, whole.size)
            rows = self.cost.hessian(whole, beta, along=along).reshape(q.shape + shape)
        else:
            rows = self.cost.hessian(whole, beta).reshape(shape + shape)[first]
        hessian = np.stack([rows[:, :, owners == j].sum(axis=2) for j in range(len(q))], axis=2)
        own = np.arange(len(q))
        twin = np.minimum(first + 1, self.classes - 1)
        has_twin = np.bincount(owners)[:, None, None] > 1
        blocks = rows[own, :, first] - rows[own, :, twin] * has_twin
        return self.cost.gradient(whole, beta).reshape(shape)[first], hessian, blocks

    def mixed(self, groups: Sequence[Group], q: Array, beta: float) -> Array:
        whole, _, first = self._spread(groups, q)
        return self.cost.mixed(whole, beta).reshape(self.classes, -1)[first]

    def totals(self, groups: Sequence[Group], q: Array, beta: float) -> tuple[float, float]:
        whole = self._spread(groups, q)[0]
        return float(self.cost.value(whole, beta)[0]), float(self.cost.slope(whole, beta)[0])
