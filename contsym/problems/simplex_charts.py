"""Charts on the simplex in which every entry of q is an unknown."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import Departure, Event, Point, StepTooLong
from contsym.continuation.corrector import correct
from contsym.continuation.linearization import NO_LIMITS, Linearization
from contsym.continuation.locator import find_root, segment_around
from contsym.continuation.spectrum import Part, SelfAdjoint
from contsym.problems.base import Energies
from contsym.problems.faces import TOUCHING, FaceChart
from contsym.problems.groups import Group

if TYPE_CHECKING:
    from contsym.problems.simplex import SimplexProblem

# The cost is never asked for a q below e^FLOOR, where powers of 1/q would overflow.
FLOOR = -250.0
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

    def _at_depth(self, hessian: Array, log_q: Array, beyond: Array, beta: float) -> Array:
        """The derivative of the extended gradient, from that at the lifted q."""
        return hessian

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
        hessian = self._at_depth(hessian, log_q, beyond, y[-1])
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
            mixed = self.problem.mixed(self.groups, np.maximum(q, np.exp(FLOOR)), y[-1])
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
            lambda: self.sizes[:, None] * q,
        )

    def energies(self, y: Array) -> Energies:
        value, slope = self.problem.totals(self.groups, np.exp(self.log_q(y).clip(FLOOR)), y[-1])
        return Energies(value, value - float(y[-1]) * slope, slope)

    def state(self, y: Array) -> Any:
        q = self.expanded(np.exp(self.log_q(y)))
        spans = zip(self.problem.spans(len(q)), self.problem.sides)
        parts = tuple(q[span, :size] for span, (_, size) in spans)
        return parts if len(parts) > 1 else parts[0]

    def row_change(self, y: Array, i: int, change: Array) -> Array:
        stretch = np.exp((1 - self.gamma) * self.log_q(y)[i].clip(FLOOR))
        return (stretch * change * ~self.pinned[i])[~self.padding[i]]


class CoupledChart(SimplexChart):
    """Here the objects that one class has lost can be what keeps others lost to another."""

    def _lifted(self, log_q: Array) -> Array:
        return _raised(log_q.reshape(1, -1)).reshape(log_q.shape)

    def _at_depth(self, hessian: Array, log_q: Array, beyond: Array, beta: float) -> Array:
        # The slope of the extension depends on the other q, so their columns grow with depth.
        reach = abs(beyond).max() / 5
        if reach < 1 or self.gamma:
            return hessian
        deeper = np.exp(log_q + beyond / reach)
        further = self.problem.second_order(self.groups, deeper, beta)[1] * deeper
        further /= self.problem.weights[self.side][:, :, None, None]
        return hessian + (further - hessian) * (log_q > _SHALLOW) * reach

    def attracting_faces(
        self, y: Array, vanished: Array, rows: Sequence[int], floor: float = 0.0
    ) -> Array:
        vanished = vanished & ~self.padding
        while vanished.any():
            shallow = np.append(np.where(self.vanished & ~vanished, _SHALLOW, self.rows(y)), y[-1])
            margins = np.tensordot(self._equations(shallow, vanished)[3], vanished)
            kept = vanished & (margins > floor)
            if kept.sum() == vanished.sum():
                break
            vanished = kept
        return vanished

    def at_infinity(self, point: Point) -> Event | None:
        """The margins depend on the state as well as on β, so the corner is located on the face."""
        event = super().at_infinity(point)
        face = event and segment_around(event.chart, event.y, 1e-3)
        if event and face and face.start.limits.min() * face.end.limits.min() < 0:
            with suppress(StepTooLong):
                event.y = find_root(face, lambda on_face: float(on_face.limits.min())).y
        return event

    def _leave_far_corner(self, corner: Array, released: Array, side: int) -> Departure | None:
        # Classes that take back different objects can end up equal, as on a coarser chart.
        found = super()._leave_far_corner(corner, released, side)
        if found and released.any():
            y = found.point.y
            if np.any(abs(self.gaps(y / self.scale(y))).max(axis=1) < 1e-7):
                return None
        return found

    def before_release(self, y: Array, released: Array) -> Array:
        # The depth magnifies any error in the other entries, so those settle first.
        settled = correct(*self.on_faces(y, self.vanished | released), position_only=True)
        return y if settled is None else settled.y

    def after_release(self, y: Array, released: Array) -> tuple[Self, Array]:
        if self.gamma or not released.any():
            return self, y
        shallow = np.append(np.where(released, _SHALLOW, self.rows(y)), y[-1])
        return self.on_faces(y, self.attracting_faces(shallow, self.vanished, (), -TOUCHING))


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
        while np.minimum(gaps, widest).sum() > _SHALLOW - FLOOR:
            widest *= 0.8
        row[deep] = _SHALLOW - np.cumsum(np.minimum(gaps, widest))
    return raised
