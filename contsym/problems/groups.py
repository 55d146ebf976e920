"""Charts whose unknowns are one row for each group of equal classes."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, islice, product
from typing import Any, NamedTuple, Self

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import DEGENERATE_RADIUS, Counts, Departure, Event, norm
from contsym.continuation.spectrum import kernel
from contsym.continuation.switching import (
    crossing_directions,
    leave_along,
    leave_branch_point,
    leave_within,
)
from contsym.problems.base import ProblemChart
from contsym.symmetry.partitions import Partition, PartitionProduct, partitions

_MOST_REFINEMENTS = 200
_UNMATCHED = 1e30


class Group(NamedTuple):
    """`size` equal classes. Only groups of one `side` can be exchanged.

    `vanished` packs the mask of objects that the classes have lost, and is empty in the interior.
    """

    size: int
    side: int = 0
    vanished: bytes = b""


def pack(mask: Array) -> bytes:
    return np.packbits(mask).tobytes() if mask.any() else b""


def groups_from_key(key: Sequence[Sequence[Any]]) -> tuple[Group, ...]:
    return tuple(Group(size, side, bytes.fromhex(vanished)) for size, side, vanished in key)


class GroupChart(ProblemChart):
    """y is the rows, one after another, then β.

    The parts of a linearization are the fixed-point space, then the block of each `watched`
    group. `unit` is the change in each entry of a row that counts as length one near zero.
    """

    def __init__(self, problem: Any, groups: Sequence[Group], unit: Array) -> None:
        self.problem, self.groups, self.unit = problem, tuple(groups), unit
        self.sizes = np.array([group.size for group in groups], dtype=float)
        self.watched = [i for i, group in enumerate(groups) if group.size > 1]
        self.shape = len(self.groups), len(unit)
        self._units = np.append(np.tile(unit, len(self.groups)), 0.0)

    def rows(self, y: Array) -> Array:
        return y[:-1].reshape(self.shape)

    def with_groups(self, groups: Sequence[Group]) -> Self:
        return self.problem.grouped_chart(groups)

    def regrouped(
        self, y: Array, sources: Sequence[int], groups: Sequence[Group]
    ) -> tuple[Self, Array]:
        """The chart of `groups`, and y on it with each row copied from that of its source."""
        return self.with_groups(groups), np.append(self.rows(y)[list(sources)], y[-1])

    @property
    def key(self) -> Any:
        return [[size, side, vanished.hex()] for size, side, vanished in self.groups]

    @cached_property
    def signature(self) -> Hashable:
        return tuple(sorted(self.groups))

    @cached_property
    def isotropy(self) -> Any:
        sides = sorted({group.side for group in self.groups})
        factors = [Partition(g.size for g in self.groups if g.side == side) for side in sides]
        return factors[0] if len(factors) == 1 else PartitionProduct(factors)

    def index(self, counts: Counts) -> int:
        repeats = (self.groups[i].size - 1 for i in self.watched)
        return counts[0] + sum(count * repeat for count, repeat in zip(counts[1:], repeats))

    def scale(self, y: Array) -> Array:
        scale = 0.4 * self.magnitudes(y) + self._units
        scale[-1] = self.beta_unit(y)
        return scale

    def magnitudes(self, y: Array) -> Array:
        """What changes in each entry are relative to, far from zero."""
        return abs(y)

    def transversal(self, y: Array, direction: Array) -> Array:
        return np.append(self.rows(direction) * self.sizes[:, None], direction[-1])

    def expanded(self, rows: Array) -> Array:
        """One row per class, larger groups first within each side."""
        order = sorted(range(len(rows)), key=lambda i: (self.groups[i].side, -self.sizes[i]))
        return np.repeat(rows[order], self.sizes[order].astype(int), axis=0)

    def align(self, y: Array, chart: GroupChart, reference: Array) -> Array:
        costs = self._costs(y, chart, reference)
        costs[self.sizes[:, None] != chart.sizes] = _UNMATCHED
        aligned = np.empty(chart.shape)
        aligned[_assignment(costs)] = self.rows(y)
        return np.append(aligned, y[-1])

    def distance(self, y: Array, chart: GroupChart, other: Array) -> float:
        if self.sizes.sum() != chart.sizes.sum():
            return np.inf
        costs = self._costs(y, chart, other)
        costs = costs.repeat(self.sizes.astype(int), 0).repeat(chart.sizes.astype(int), 1)
        worst = costs[np.arange(len(costs)), _assignment(costs)].max()
        return float(worst + ((y[-1] - other[-1]) / self.beta_unit(y)) ** 2) ** 0.5

    def _costs(self, y: Array, chart: GroupChart, other: Array) -> Array:
        sizes = self.rows(self.magnitudes(y))[:, None] + chart.rows(chart.magnitudes(other))
        differences = self.rows(y)[:, None] - chart.rows(other)
        costs = np.square(differences / (self.unit + 0.2 * sizes)).sum(axis=2)
        return np.where([[a[1:] == b[1:] for b in chart.groups] for a in self.groups], costs, 1e6)

    @cached_property
    def _pairs(self) -> Array:
        numbered = combinations(enumerate(self.groups), 2)
        pairs = [(i, j) for (i, a), (j, b) in numbered if a[1:] == b[1:]]
        return np.array(pairs, dtype=int).reshape(-1, 2).T

    @cached_property
    def _differences(self) -> Array:
        return np.subtract(*np.eye(len(self.groups))[self._pairs])

    def gaps(self, vector: Array) -> Array:
        return self._differences.dot(self.rows(vector)) / self.unit

    def merged(self, y: Array, closed: Array) -> tuple[Self, Array]:
        owner = np.arange(len(self.groups))
        for i, j in self._pairs.T[closed]:
            owner[owner == owner[j]] = owner[i]
        members = [np.flatnonzero(owner == first) for first in np.unique(owner)]
        groups, rows = zip(*(self.pooled(y, group) for group in members))
        return self.with_groups(groups), np.append(rows, y[-1])

    def lifted(self, y: Array, host: GroupChart, host_y: Array) -> Array:
        return np.append(host.rows(host_y)[self.nearest_rows(y, host, host_y)], host_y[-1])

    def nearest_rows(self, y: Array, host: GroupChart, host_y: Array) -> Array:
        return self._costs(y, host, host_y).argmin(axis=1)

    def pooled(self, y: Array, members: Array) -> tuple[Group, Array]:
        """The group and row that several groups form together."""
        sizes = self.sizes[members]
        group = self.groups[members[0]]._replace(size=int(sizes.sum()))
        return group, sizes @ self.rows(y)[members] / sizes.sum()

    def simplified(self, y: Array, tolerance: float = 1e-6) -> tuple[Self, Array]:
        """This solution with equal rows made one group."""
        closed = np.flatnonzero(np.linalg.norm(self.gaps(y), axis=1) < tolerance)
        return self.merged(y, closed) if len(closed) else (self, y)

    def block_kernel(self, event: Event, part: int, dimension: int) -> Array:
        return kernel(self.linearize(event.y).parts()[part], dimension)

    def successors(self, event: Event) -> list[Departure]:
        if not any(event.crossings[1:]):
            return leave_branch_point(event) if event.kind == "branch-point" else []
        kernels = {
            self.watched[part - 1]: self.block_kernel(event, part, dimension)
            for part, dimension in enumerate(event.crossings)
            if part and dimension
        }
        if sum(event.crossings) == 1 and (found := self._two_way_splits(event, kernels)):
            return found
        event.radius = DEGENERATE_RADIUS
        return self._all_splits(event, kernels)

    def _two_way_splits(self, event: Event, kernels: dict[int, Array]) -> list[Departure]:
        """The S_m×S_n half-branches of a generic point; nothing if the point is not generic."""
        (i,) = kernels
        size = self.groups[i].size
        found = []
        for m in range(1, size // 2 + 1):
            chart, origin, basis = self._refined(event.y, {i: (m, size - m)}, kernels)
            sides = (1, -1) if 2 * m < size else (1,)
            halves = [leave_along(chart, origin, side * basis[0]) for side in sides]
            found += [half for half in halves if half is not None]
            if None in halves or (m == 1 and size > 2 and not _is_transcritical(*found)):
                return []
        return found

    def _all_splits(self, event: Event, kernels: dict[int, Array]) -> list[Departure]:
        def splits(i: int) -> Iterator[tuple[int, ...]]:
            # The reduced equations are cubic at most, which bounds the number of distinct rows.
            every = islice(partitions(self.groups[i].size), 50 * _MOST_REFINEMENTS)
            return (pieces for pieces in every if len(pieces) <= 3 ** len(kernels[i]))

        fixed = crossing_directions(event) if event.crossings[0] else np.empty((0, len(event.y)))
        choices = list(islice(product(*map(splits, kernels)), _MOST_REFINEMENTS + 1))
        if len(choices) > _MOST_REFINEMENTS:
            event.note = f"only {_MOST_REFINEMENTS} isotropy types were tried at a multiple point"
        found = []
        for choice in choices:
            chart, origin, basis = self._refined(
                event.y, dict(zip(kernels, choice)), kernels, fixed
            )
            if len(basis):
                found += leave_within(chart, origin, basis)
        return found

    def _refined(
        self,
        y: Array,
        pieces: dict[int, tuple[int, ...]],
        kernels: dict[int, Array],
        fixed: Array | Sequence[Array] = (),
    ) -> tuple[Self, Array, Array]:
        """The chart with groups cut into pieces, y on it, and a basis of the kernel there."""
        cuts = [(i, n) for i, group in enumerate(self.groups) for n in pieces.get(i, (group.size,))]
        sources = [i for i, _ in cuts]
        chart, origin = self.regrouped(
            y, sources, [self.groups[i]._replace(size=n) for i, n in cuts]
        )
        basis = [np.append(self.rows(vector)[sources], vector[-1]) for vector in fixed]
        for i, vectors in kernels.items():
            first = sources.index(i)
            for other in range(first + 1, first + len(pieces[i])):
                contrast = np.zeros(len(cuts))
                contrast[[first, other]] = cuts[other][1], -cuts[first][1]
                basis += [np.append(np.outer(contrast, vector), 0.0) for vector in vectors]
        return chart, origin, np.array(basis)

    def row_change(self, y: Array, i: int, change: Array) -> Array:
        """The change in one class's own variables when its row alone moves by `change`."""
        return change

    def kernel_vector(self, event: Event) -> Array | None:
        """Of length one, with its entry of largest magnitude positive."""
        critical = [part for part, count in enumerate(event.crossings) if part and count]
        if sum(event.crossings) != 1 or not critical:
            return None
        change = self.block_kernel(event, critical[0], 1)[0]
        vector = self.row_change(event.y, self.watched[critical[0] - 1], change)
        largest = np.flatnonzero(abs(vector) > (1 - 1e-9) * abs(vector).max())[0]
        return vector * (np.sign(vector[largest]) / norm(vector))

    def split_from(self, event: Event, y: Array) -> tuple[tuple[int, ...], int]:
        host = event.chart
        assert isinstance(host, GroupChart)
        source = self.nearest_rows(y, host, event.y)
        families = [np.flatnonzero(source == i) for i in range(len(host.groups))]
        pieces = max(families, key=len)
        if len(pieces) < 2 or event.kind != "symmetry-breaking":
            return (), 0
        pieces = pieces[np.argsort(self.sizes[pieces], kind="stable")]
        sizes = tuple(self.groups[i].size for i in pieces)
        vector = host.kernel_vector(event) if len(sizes) == 2 and sizes[0] < sizes[1] else None
        if vector is None:
            return sizes, 1 if len(sizes) == 2 else 0
        small, large = self.rows(y)[pieces]
        moved = host.row_change(event.y, int(source[pieces[0]]), small - large)
        return sizes, 1 if moved @ vector > 0 else -1


def _is_transcritical(plus: Departure, minus: Departure) -> bool:
    """Whether the quadratic term rules at the probes, so that they are the only half-branches."""
    ratio = -plus.point.tangent[-1] / (minus.point.tangent[-1] or np.inf)
    return bool(0.2 < ratio < 5)


def _assignment(costs: Array) -> Array:
    nearest = costs.argmin(axis=1)
    if len(set(nearest.tolist())) == len(nearest):
        return nearest
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(np.minimum(costs, 1e7))[1]
