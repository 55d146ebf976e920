"""The chart of a homogeneous cost, whose solutions are distinct clusters with masses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, islice, product
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import Counts, Departure, Event, Point
from contsym.continuation.corrector import correct
from contsym.continuation.linearization import Linearization
from contsym.continuation.spectrum import eigenvalues
from contsym.continuation.switching import leave_branch_point, leave_corner
from contsym.problems import blocks
from contsym.problems.births import find_births
from contsym.problems.coupling import Coupling
from contsym.problems.faces import TOUCHING, FaceChart
from contsym.problems.groups import Group, groups_from_key, pack
from contsym.problems.interior import ThetaChart
from contsym.problems.landscape import Landscape
from contsym.symmetry.partitions import Partition, set_partitions

_MASS_UNIT = 0.1
_SPLIT_RADII = (0.03, 0.1)
_MOST_CHOICES = 64


class ClusterChart(ThetaChart):
    """Each row holds a cluster's θ at unit mass, then its mass, which stays regular at zero.

    A block's eigenvalues say whether its cluster would split. They are watched only while the
    cap leaves room, and do not count in the index.
    """

    resolution = 1e-2

    def __init__(self, problem: Any, groups: Sequence[Group]) -> None:
        super().__init__(problem, groups, np.append(problem.form.unit, _MASS_UNIT))
        self.spare = (problem.cap or np.inf) - len(groups)
        self.watched = list(range(len(groups))) if self.spare > 0 else []

    def multiplicities(self, y: Array) -> Array:
        return self.rows(y)[:, -1]

    @cached_property
    def isotropy(self) -> Partition:
        spare = [int(self.spare)] if 0 < self.spare < np.inf else []
        return Partition([1] * len(self.groups) + spare)

    def linearize(self, y: Array) -> Linearization:
        q, log_total = self.softmax(y)
        masses = self.multiplicities(y)
        rates = q @ self.form.weights
        growth = np.log(rates)[:, None]
        scaled = q / rates[:, None]
        lost = self.lost if self.on_face else None
        response = self.form.respond(
            scaled, lambda: self._logits(y) - log_total - growth, y[-1], lost
        )
        coupling = Coupling(response, q, masses, scaled * self.form.weights)
        return Linearization(
            np.concatenate([self.rows(y)[:, :-1] - response.theta, -growth], axis=1).ravel(),
            lambda: coupling.jacobian,
            np.concatenate([-response.theta_beta, np.zeros_like(growth)], axis=1).ravel(),
            lambda: [coupling.fixed_part(), *map(coupling.block, self.watched)],
            np.concatenate([masses, self.face_limits(y[-1])]),
            lambda: coupling.portions,
        )

    def state(self, y: Array) -> Array:
        """The heaviest cluster first, and a row of zeros for each spare class."""
        masses = self.multiplicities(y).clip(1e-150)  # a newborn keeps its decoder
        q = (masses[:, None] * self.softmax(y)[0])[np.argsort(-masses.round(12), kind="stable")]
        return np.pad(q, [(0, int(self.spare) if self.spare < np.inf else 0), (0, 0)])

    def details(self, y: Array) -> dict[str, Any]:
        growth = Landscape(self, y).candidates().growth.max(initial=0.0)
        return {
            "clusters": len(self.groups),
            "masses": np.sort(self.multiplicities(y))[::-1],
            "growth": float(growth) / self.problem.nats_per_unit,
        }

    def classify(self, y: Array, crossings: Counts, turned: bool) -> str:
        # With as many clusters as objects, the blocks turn singular along with the fixed part.
        return super().classify(y, crossings[:1], turned) if crossings[0] else "stability-limit"

    def gaps(self, vector: Array) -> Array:
        return super().gaps(vector)[:, :-1]

    def pooled(self, y: Array, members: Array) -> tuple[Group, Array]:
        rows = self.rows(y)[members]
        masses = rows[:, -1]
        theta = np.average(rows[:, :-1], axis=0, weights=abs(masses) + 1e-300)
        return self.groups[members[0]], np.append(theta, masses.sum())

    def nearest_rows(self, y: Array, host: Any, host_y: Array) -> Array:
        thetas, targets = self.rows(y)[:, None, :-1], host.rows(host_y)[:, :-1]
        return np.square(thetas - targets).sum(axis=2).argmin(axis=1)

    def lifted(self, y: Array, host: Any, host_y: Array) -> Array:
        lifted, owners = super().lifted(y, host, host_y), self.nearest_rows(y, host, host_y)
        masses = self.multiplicities(y)
        self.rows(lifted)[:, -1] *= masses / np.bincount(owners, masses)[owners]
        return lifted

    def row_change(self, y: Array, i: int, change: Array) -> Array:
        q = self.softmax(y)[0][i]
        moved = super().row_change(y, i, change)
        return moved - q * (moved @ self.form.weights)

    @property
    def budgeted_work(self) -> float:
        return 10 * (self.work + 1) if self.spare > 0 else self.work

    def accept(self, points: list[Point]) -> list[Point]:
        return find_births(self, points) if self.spare > 0 else []

    def across_corner(self, y: Array) -> Array:
        newborn = self.multiplicities(y) == 0
        if not newborn.any():
            return super().across_corner(y)
        direction = np.zeros_like(y)
        self.rows(direction)[newborn, -1] = np.arange(1, newborn.sum() + 1) ** 0.5
        return direction

    def with_newborn(self, y: Array, groups: Sequence[Group], thetas: Any) -> tuple[Any, Array]:
        rows = np.r_[self.rows(y), np.pad(thetas, [(0, 0), (0, 1)])]
        return self.with_groups([*self.groups, *groups]), np.append(rows, y[-1])

    def birth(self, y: Array, tangent: Array, newborn: Array) -> Event:
        """The event where the `newborn` clusters have zero mass, and gain it along `tangent`."""
        living = np.flatnonzero(~newborn).tolist()
        chart, host = self.regrouped(y, living, [self.groups[i] for i in living])
        detail = {
            "groups": [self.key[i] for i in np.flatnonzero(newborn)],
            "thetas": self.rows(y)[newborn, :-1].tolist(),
        }
        kind = "birth" if tangent[-1] > -1e-9 * self.beta_unit(y) else "death"
        return Event(kind, chart, host, radius=1e-7, detail=detail)

    def at_limit(self, point: Point) -> Event:
        dead = self.multiplicities(point.y) < TOUCHING
        if not dead.any():
            return super().at_limit(point)
        event = self.birth(point.y, -point.tangent, dead)
        event.joined = True
        return event

    def successors(self, event: Event) -> list[Departure]:
        if blocks.is_continuum(self, event):
            return self._block_clusterings(event)
        if event.kind in ("birth", "death"):
            return leave_corner(self._litters(event))
        if event.kind == "stability-limit":
            return self._true_splits(event)
        if event.kind == "branch-point":
            return leave_branch_point(event)
        return FaceChart.successors(self, event)

    def _litters(self, event: Event) -> Iterator[tuple[Any, Array]]:
        """Each set of the event's candidates that the cap lets be born together."""
        groups, thetas = groups_from_key(event.detail["groups"]), np.array(event.detail["thetas"])
        counts = range(int(min(len(groups), self.spare)), 0, -1)
        litters = (litter for n in counts for litter in combinations(range(len(groups)), n))
        for litter in _limited(litters, event):
            yield self.with_newborn(event.y, [groups[k] for k in litter], thetas[list(litter)])

    def _true_splits(self, event: Event) -> list[Departure]:
        """Branches on which clusters part with positive masses, which needs a flat cubic term."""
        parts = self.linearize(event.y).parts()
        kernels = {}
        for i in np.flatnonzero(event.crossings[1:]).tolist():
            values = eigenvalues(parts[i + 1])[0]
            if values[0] > -1e-3:
                vectors = self.block_kernel(event, i + 1, event.crossings[i + 1])
                vectors /= np.linalg.norm(vectors / self.form.unit, axis=1, keepdims=True)
                if len(vectors) > 1 or Landscape(self, event.y).is_even(i, vectors[0]):
                    kernels[i] = vectors
        random = np.random.default_rng(0)
        choices = product(*(range(2 * len(vectors), 0, -1) for vectors in kernels.values()))
        allowed = (c for c in choices if 0 < sum(c) - len(c) <= self.spare)
        found = []
        for choice in _limited(allowed, event):
            attempts = 1 if all(len(vectors) == 1 for vectors in kernels.values()) else 12
            pieces = dict(zip(kernels, choice))
            found += [self._split(event.y, pieces, kernels, random) for _ in range(attempts)]
        return [departure for departure in found if departure is not None]

    def _split(
        self,
        y: Array,
        pieces: dict[int, int],
        kernels: dict[int, Array],
        random: np.random.Generator,
    ) -> Departure | None:
        counts = np.array([pieces.get(i, 1) for i in range(len(self.groups))])
        sources = np.repeat(np.arange(len(counts)), counts)
        chart, origin = self.regrouped(y, sources.tolist(), [self.groups[i] for i in sources])
        chart.rows(origin)[:, -1] /= counts[sources]
        direction = np.zeros_like(origin)
        for i, vectors in kernels.items():
            # Evenly round a circle, or at the two ends of a line.
            frame = np.linalg.qr(random.standard_normal((len(vectors),) * 2))[0] @ vectors
            turns = 2 * np.pi * np.arange(counts[i]) / counts[i] + random.uniform(0, 2 * np.pi) * (
                len(frame) > 1
            )
            circle = np.c_[np.cos(turns), np.sin(turns), np.cos(2 * turns)][:, : len(frame)]
            offsets = circle @ frame[: circle.shape[1]]
            chart.rows(direction)[sources == i, :-1] = offsets - offsets.mean(axis=0)
        is_simple = all(len(vectors) == 1 for vectors in kernels.values())
        for radius in _SPLIT_RADII if is_simple else _SPLIT_RADII[:1]:
            point = correct(
                chart, origin + radius * direction, direction, trust=0.3, tolerance=1e-6
            )
            if point is None or point.limits.min() <= 0:
                continue
            masses, start = chart.multiplicities(point.y), origin.copy()
            chart.rows(start)[:, -1] = masses
            apart = np.linalg.norm(chart.gaps(point.y), axis=1).min() > 0.1 * radius
            if apart and chart.length(start, point.y - start) < 10 * radius:
                # Unequal halves come from a birth just before this point: trace back to it.
                halves = (masses[sources == i] for i in kernels)
                lopsided = is_simple and any(np.ptp(half) > 1e-6 for half in halves)
                return Departure(chart, point, None if lopsided else start)
        return None

    def _block_clusterings(self, event: Event) -> list[Departure]:
        """One branch for each way to share whole blocks among the clusters."""
        labels = blocks.block_labels(self.form)
        count = labels.max() + 1
        found = []
        for owners in _limited(set_partitions(count, int(min(count, self.spare + 1))), event):
            support = np.array(owners)[labels] == np.arange(max(owners) + 1)[:, None]
            if len(support) > 1:
                groups = [Group(1, 0, pack(~row)) for row in support]
                found.append(blocks.depart(self.problem, np.log(support * 1.0), groups, event.beta))
        return [departure for departure in found if departure is not None]


def _limited(choices: Iterator[Any], event: Event) -> list[Any]:
    first = list(islice(choices, _MOST_CHOICES + 1))
    if len(first) > _MOST_CHOICES:
        event.note = f"only {_MOST_CHOICES} of the ways to leave a multiple point were tried"
    return first
