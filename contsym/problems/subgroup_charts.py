"""Charts of a vector field on the fixed-point space of a subgroup of any finite group."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import DEGENERATE_RADIUS, NOISE, Counts, Departure, Event, norm
from contsym.continuation.spectrum import kernel
from contsym.continuation.switching import (
    crossing_directions,
    leave_along,
    leave_branch_point,
    leave_within,
)
from contsym.problems.field_charts import FieldChart
from contsym.symmetry.finite import Subgroup
from contsym.symmetry.isotypic import IsotypicPart, isotypic_parts

_MOST_TYPES = 200


class SubgroupChart(FieldChart):
    """y is the coordinates in an orthonormal basis of the fixed-point space, then β.

    `cells` are arrays with a row per cell, in the coordinates in which the group is orthogonal.
    """

    def __init__(self, problem: Any, subgroup: Subgroup) -> None:
        self.problem, self.subgroup, self.group = problem, subgroup, subgroup.group
        self.basis = subgroup.fixed_basis
        self.reading, self.embedding = self._frames(self.basis)
        self._length = problem.unit * problem.initial.size**0.5
        self.work = problem.step_work(problem.initial.size) + self._gap_count / 2e4

    def _frames(self, basis: Array) -> tuple[Array, Array]:
        """The maps from a flat x to coordinates in `basis`, and back."""
        action, variables = self.group.action, np.eye(self.problem.width)
        return np.kron(basis.T @ action.inward, variables), np.kron(
            action.outward @ basis, variables
        )

    def cells(self, y: Array) -> Array:
        return self.basis @ y[:-1].reshape(-1, self.problem.width)

    def holding(self, cells: Array, beta: float) -> Array:
        """The y nearest to `cells`."""
        return np.append(self.basis.T @ cells, beta)

    @property
    def key(self) -> list[int]:
        return self.subgroup.generators

    @property
    def signature(self) -> Hashable:
        return self.subgroup.signature

    @property
    def isotropy(self) -> Subgroup:
        return self.subgroup

    @cached_property
    def parts(self) -> list[IsotypicPart]:
        return isotypic_parts(self.subgroup)

    @cached_property
    def _part_frames(self) -> tuple[Array, Array, list[slice]]:
        ends = np.cumsum([0] + [part.basis.shape[1] * self.problem.width for part in self.parts])
        bases = np.hstack([part.basis for part in self.parts])
        return *self._frames(bases), [slice(*pair) for pair in pairwise(ends)]

    def blocks(self, x: Array, beta: float) -> list[Array]:
        if not self.parts:
            return []
        reading, embedding, spans = self._part_frames
        rows = self.problem.field.jacobian(x, beta, reading)
        return [rows[span] @ embedding[:, span] for span in spans]

    def index(self, counts: Counts) -> int:
        return counts[0] + sum(count * part.copies for count, part in zip(counts[1:], self.parts))

    def commutant(self, part: int) -> int:
        return self.parts[part - 1].commutant if part else 1

    def scale(self, y: Array) -> Array:
        scale = np.full(len(y), self._length + 0.4 * norm(y[:-1]))
        scale[-1] = self.beta_unit(y)
        return scale

    @cached_property
    def _cosets(self) -> Array:
        """An element for each point of an orbit."""
        return self.group.table.cosets(self.subgroup.elements, self.group.table.elements)

    @property
    def _gap_count(self) -> int:
        return self.subgroup.orbit_size * self.problem.initial.size

    def _orbit(self, y: Array) -> Array:
        return self.group.action.images(self.cells(y), self._cosets).reshape(len(self._cosets), -1)

    def align(self, y: Array, chart: SubgroupChart, reference: Array) -> Array:
        table = self.group.table
        generators = np.array(self.subgroup.generators, dtype=int)
        moved = table.conjugate(self._cosets[:, None], generators)
        orbit = self._orbit(y)[np.isin(moved, chart.subgroup.elements).all(axis=1)]
        nearest = orbit[(orbit @ chart.cells(reference).ravel()).argmax()]
        return chart.holding(nearest.reshape(self.group.degree, -1), y[-1])

    def distance(self, y: Array, chart: SubgroupChart, other: Array) -> float:
        scale = self.scale(y)
        nearest = np.linalg.norm(self._orbit(y) - chart.cells(other).ravel(), axis=1).min()
        length = self._length + 0.2 * (norm(y[:-1]) + norm(other[:-1]))
        return float(np.hypot(nearest / length, (y[-1] - other[-1]) / scale[-1]))

    def gaps(self, vector: Array) -> Array:
        orbit = self._orbit(vector)
        return (orbit[1:] - orbit[0]) / self._length

    def merged(self, y: Array, closed: Array) -> tuple[SubgroupChart, Array]:
        chart = self.problem.chart([*self.subgroup.generators, *self._cosets[1:][closed].tolist()])
        return chart, chart.holding(self.cells(y), y[-1])

    def simplified(self, y: Array, tolerance: float = 1e-6) -> tuple[SubgroupChart, Array]:
        """This solution on the chart of all the elements that fix it."""
        return self.merged(y, np.flatnonzero(np.linalg.norm(self.gaps(y), axis=1) < tolerance))

    def _kernel(self, event: Event) -> Array:
        """The critical directions that break symmetry, as orthonormal cells."""
        blocks, spans = self.linearize(event.y).parts()[1:], []
        for part, block, count in zip(self.parts, blocks, event.crossings[1:]):
            if count:
                vectors = part.basis @ kernel(block, count).reshape(count, -1, self.problem.width)
                images = np.concatenate([self.subgroup.images(vector) for vector in vectors])
                rows = np.linalg.svd(images.reshape(len(images), -1), full_matrices=False)[2]
                spans.append(rows[: count * part.copies])
        return np.concatenate(spans).reshape(-1, self.group.degree, self.problem.width)

    def _strata(self, event: Event) -> Iterator[tuple[Subgroup, Array]]:
        """Each type of isotropy in the kernel, with orthonormal cells for what it fixes there."""
        critical = self._kernel(event)
        typical = np.tensordot(np.random.default_rng(0).standard_normal(len(critical)), critical, 1)
        flat = critical.reshape(len(critical), -1)
        for subgroup in self.subgroup.isotropy_types(typical):
            overlaps = (subgroup.fixed_basis.T @ critical).reshape(len(critical), -1)
            squares, mixes = np.linalg.eigh(overlaps @ overlaps.T)
            yield subgroup, (mixes[:, squares > 0.5].T @ flat).reshape(-1, *critical.shape[1:])

    def steady_successors(self, event: Event) -> list[Departure]:
        if not any(event.crossings[1:]):
            return leave_branch_point(event) if event.kind == "branch-point" else []
        if not self.is_generic(event):
            event.radius = DEGENERATE_RADIUS
        strata = list(islice(self._strata(event), _MOST_TYPES + 1))
        if len(strata) > _MOST_TYPES:
            event.note = f"only {_MOST_TYPES} isotropy types were tried at a multiple point"
        own = crossing_directions(event) if event.crossings[0] else np.empty(0)
        found = []
        for subgroup, directions in strata:
            chart = self.problem.chart(subgroup.generators)
            origin = chart.holding(self.cells(event.y), event.beta)
            basis = [chart.holding(self.cells(vector), vector[-1]) for vector in own]
            basis += [chart.holding(direction, 0.0) for direction in directions]
            if len(basis) == 1 and self.is_generic(event):
                found += self._leave_along_axis(chart, origin, basis[0])
            elif basis:
                halves = leave_within(chart, origin, np.array(basis))
                found += [half for half in halves if half.point.weakest > 100 * NOISE]
        return found

    def _leave_along_axis(
        self, chart: SubgroupChart, origin: Array, axis: Array
    ) -> list[Departure]:
        """The two half-branches of the equivariant branching lemma, or one if they are conjugate."""
        cells = chart.cells(axis)
        opposite = abs(self.subgroup.images(cells) + cells).max(axis=(1, 2)).min() < 1e-7
        halves = (
            leave_along(chart, origin, side * axis) for side in ([1] if opposite else [1, -1])
        )
        return [half for half in halves if half is not None]

    def kernel_vector(self, event: Event) -> Array | None:
        """The most symmetric direction in the kernel, of length one, its largest entry positive."""
        if not self.is_generic(event):
            return None
        strata = (stratum for stratum in self._strata(event) if len(stratum[1]))
        directions = max(strata, key=lambda stratum: stratum[0].order)[1]
        vector = (self.group.action.outward @ directions[0]).ravel()
        largest = np.flatnonzero(abs(vector) > (1 - 1e-9) * abs(vector).max())[0]
        return (vector * np.sign(vector[largest]) / norm(vector)).reshape(
            self.problem.initial.shape
        )
