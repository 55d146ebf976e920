"""Any smooth cost on the simplex, with every entry of q an unknown."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from contsym.arrays import Array
from contsym.continuation.corrector import correct
from contsym.continuation.linearization import NO_LIMITS, Linearization
from contsym.continuation.spectrum import Part, SelfAdjoint
from contsym.problems.base import Declaration, Energies
from contsym.problems.clustering import ClusteringProblem
from contsym.problems.derivatives import Cost
from contsym.problems.faces import TOUCHING, FaceChart
from contsym.problems.groups import Group

# The cost is never asked for a q below e^_FLOOR, where powers of 1/q would overflow.
_FLOOR = -250.0
_SHALLOW = -50.0


class SimplexChart(FaceChart):
    """The unknowns are z = (q^γ − 1)/γ, in which the gradient is smooth down to the boundary.

    γ = 0, that is z = ln q, for an entropy of infinite slope. Where q is too small to hand to the
    cost, the gradient is extended linearly in z.
    """

    def __init__(self, problem: SimplexProblem, groups: Sequence[Group]) -> None:
        super().__init__(problem, groups, np.full(problem.size, problem.size**0.5))
        self.gamma = problem.exponent
        self.has_near_faces, self.has_far_faces = self.gamma > 0, self.gamma == 0
        self.pinned_value = -1 / self.gamma if self.gamma else 0.0
        self.side = np.array([group.side for group in groups])
        # [i, j] is how many classes of group j share their objects with one of group i.
        self.sharing = (self.side[:, None] == self.side) * self.sizes
        self.padding = problem.padding[self.side]
        self.work = 2 + (len(groups) * problem.size / 70) ** 3 + len(groups) * problem.work / 1e5

    @cached_property
    def pinned(self) -> Array:
        return self.vanished | self.padding

    def _raw_log_q(self, y: Array, vanished: Array) -> Array:
        z = self.rows(y)
        with np.errstate(divide="ignore"):
            log_q = np.log1p(np.maximum(self.gamma * z, -1)) / self.gamma if self.gamma else z
        return np.where(vanished, -np.inf, np.where(self.padding, -1.0, log_q))

    def log_q(self, y: Array) -> Array:
        return self._raw_log_q(y, self.vanished)

    def _lifted(self, log_q: Array) -> Array:
        return _raised(log_q)

    def _equations(self, y: Array, vanished: Array) -> tuple[Array, ...]:
        """q, dq/dz, the gradient and its derivative in z, and the blocks; all per unit weight."""
        log_q = self._lifted(self._raw_log_q(y, vanished))
        q, stretch = np.exp(log_q), np.exp((1 - self.gamma) * log_q)
        gradient, hessian, blocks = self.problem.second_order(self.groups, q, y[-1])
        z = np.where(vanished, self.pinned_value, self.rows(y))
        beyond = np.where(self.padding, 0.0, z - self.problem.coordinate(log_q))
        if not self.gamma:
            beyond[vanished] = 0.0
        weights = self.problem.weights[self.side]
        hessian = hessian * stretch / weights[:, :, None, None]
        blocks = blocks * stretch[:, None] / weights[:, :, None]
        gradient = gradient / weights + np.tensordot(hessian, beyond)
        depth = abs(beyond).max()
        if depth > 5 and not self.gamma and self.problem.couples_classes:
            # The slope of the extension depends on the other q, so the Hessian grows with depth.
            deeper = np.exp(log_q + 5 / depth * beyond)
            further = self.problem.second_order(self.groups, deeper, y[-1])[1] * deeper
            hessian += (
                (further / weights[:, :, None, None] - hessian) * (log_q > _SHALLOW) * depth / 5
            )
        return q + stretch * beyond, stretch, gradient, hessian, blocks

    def _shares(self, stretch: Array, free: Array) -> Array:
        """[i, j, y]: the weight of group j in the multiplier of object y that group i sees."""
        shares = self.sharing[:, :, None] * (stretch * free)
        return shares / (shares.sum(axis=1, keepdims=True) + 1e-300)

    def _margins(self, gradient: Array, hessian: Array, shares: Array, vanished: Array) -> Array:
        if self.gamma:
            return np.einsum("ijy,jy->iy", shares, gradient) - gradient
        return np.tensordot(hessian, vanished)

    def margins(self, y: Array, i: int, vanished: Array) -> Array:
        masks = self.vanished.copy()
        masks[i] = vanished
        # Objects just taken back still hold the pinned value; put them far above the lost ones.
        y = np.append(np.where(self.vanished & ~masks, self._released, self.rows(y)), y[-1])
        _, stretch, gradient, hessian, _ = self._equations(y, masks)
        return self._margins(gradient, hessian, self._shares(stretch, ~masks), masks)[i]

    @property
    def _released(self) -> float:
        return self.pinned_value if self.gamma else _SHALLOW

    def touching(self, y: Array) -> Array:
        return (self.rows(y) < self.pinned_value + TOUCHING) & self.has_near_faces & ~self.padding

    def linearize(self, y: Array) -> Linearization:
        q, stretch, gradient, hessian, blocks = self._equations(y, self.vanished)
        count, size = self.shape
        free = ~self.pinned
        shares = self._shares(stretch, free)
        if self.log_q(y)[free].min() > 2 * _SHALLOW:
            mixed = self.problem.mixed(self.groups, np.maximum(q, np.exp(_FLOOR)), y[-1])
            mixed = mixed / self.problem.weights[self.side]
        else:  # the linear extension depends on β too, in proportion to the depth
            shift = 1e-4 * self.beta_unit(y)
            later = self._equations(np.append(y[:-1], y[-1] + shift), self.vanished)[2]
            mixed = (later - gradient) / shift

        def excess(values: Array) -> Array:
            return np.einsum("ijy,jy...->iy...", shares, values) - values

        # Each equation is the multiplier less the gradient, plus the error in Σ q = 1.
        capacity = self.sharing @ (stretch * free) + 1e-300
        residual = excess(gradient) + (self.sharing @ (q * free) - 1) / capacity
        jacobian = excess(hessian)
        objects = np.arange(size)
        jacobian[:, objects, :, objects] += shares.transpose(2, 0, 1)
        jacobian = _pin(jacobian.reshape(count * size, -1), free.ravel())
        limits = NO_LIMITS
        if self.on_face or self.gamma:
            margins = self._margins(gradient, hessian, shares, self.vanished)
            room = self.rows(y) - self.pinned_value
            limits = np.r_[margins[self.vanished], room[free & self.has_near_faces]]

        def parts() -> list[Part]:
            roots = np.sqrt(self.sizes[:, None] * stretch * self.problem.weights[self.side])
            own = [SelfAdjoint(_pin(-blocks[i], free[i]), roots[i]) for i in self.watched]
            # The Jacobian also maps a change in Σ q onto the constraint space; project that out.
            spread = jacobian.reshape(-1, count, size)
            along = (
                np.einsum("aiy,ij->ajy", spread * free, self.sharing > 0)
                * shares[range(count), range(count)]
            )
            fixed = (spread - along).reshape(count, size, count, size)
            fixed[:, objects, :, objects] += (shares * free[:, None]).transpose(2, 0, 1)
            return [SelfAdjoint(fixed.reshape(jacobian.shape), roots.ravel()), *own]

        return Linearization(
            np.where(free, residual, self.rows(y) - self.pinned_value).ravel(),
            jacobian,
            (excess(mixed) * free).ravel(),
            parts,
            limits,
            self.sizes[:, None] * q,
        )

    def energies(self, y: Array) -> Energies:
        value, slope = self.problem.totals(self.groups, np.exp(self.log_q(y).clip(_FLOOR)), y[-1])
        return Energies(value, value - float(y[-1]) * slope, slope)

    def state(self, y: Array) -> Any:
        q = self.expanded(np.exp(self.log_q(y)))
        spans = zip(self.problem.spans(len(q)), self.problem.sides)
        parts = tuple(q[span, :size] for span, (_, size) in spans)
        return parts if len(parts) > 1 else parts[0]

    def row_change(self, y: Array, i: int, change: Array) -> Array:
        stretch = np.exp((1 - self.gamma) * self.log_q(y)[i].clip(_FLOOR))
        return (stretch * change * ~self.pinned[i])[~self.padding[i]]


class CoupledChart(SimplexChart):
    """Here the objects that one class has lost can be what keeps others lost to another."""

    def _lifted(self, log_q: Array) -> Array:
        return _raised(log_q.reshape(1, -1)).reshape(log_q.shape)

    def attracting_faces(
        self, y: Array, vanished: Array, rows: Sequence[int], floor: float = 0.0
    ) -> Array:
        vanished = vanished & ~self.padding
        while vanished.any():
            shallow = np.append(np.where(self.vanished & ~vanished, _SHALLOW, self.rows(y)), y[-1])
            kept = vanished & (
                np.tensordot(self._equations(shallow, vanished)[3], vanished) > floor
            )
            if kept.sum() == vanished.sum():
                break
            vanished = kept
        return vanished

    def before_release(self, y: Array, released: Array) -> Array:
        # The depth magnifies any error in the other entries, so those settle first.
        settled = correct(*self.on_faces(y, self.vanished | released), position_only=True)
        return y if settled is None else settled.y

    def after_release(self, y: Array, released: Array) -> tuple[Self, Array]:
        if self.gamma or not released.any():
            return self, y
        shallow = np.append(np.where(released, _SHALLOW, self.rows(y)), y[-1])
        return self.on_faces(y, self.attracting_faces(shallow, self.vanished, (), -TOUCHING))


class SimplexProblem(ClusteringProblem):
    couples_classes = False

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
        log_q = log_q.clip(_FLOOR)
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

    couples_classes = True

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


def _pin(matrix: Array, free: Array) -> Array:
    """`matrix` with the identity in the rows and columns that are not free."""
    return matrix if free.all() else np.where(free[:, None] & free, matrix, np.eye(len(free)))


def _raised(log_q: Array) -> Array:
    """ln q lifted above the floor by narrowing wide gaps between the deep values of each class.

    Their order and narrow gaps survive, so sums of tiny terms keep their leading ones, and the
    linear extension of the gradient is exact for logarithms of such sums.
    """
    raised = log_q.copy()
    for row in raised if log_q.min() < 2 * _SHALLOW else ():
        deep = np.flatnonzero(row < _SHALLOW)
        deep = deep[np.argsort(-row[deep])]
        gaps = -np.diff(np.r_[_SHALLOW, np.maximum(row[deep], -1e300)])
        widest = 40.0
        while np.minimum(gaps, widest).sum() > _SHALLOW - _FLOOR:
            widest *= 0.8
        row[deep] = _SHALLOW - np.cumsum(np.minimum(gaps, widest))
    return raised
