"""Charts of a vector field on the fixed-point space of a subgroup of any finite group."""

from __future__ import annotations

from collections.abc import Hashable
from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import Counts, Departure, Event, norm
from contsym.continuation.switching import leave_branch_point
from contsym.problems.field_charts import FieldChart
from contsym.problems.splitting import Splitting, Tilt
from contsym.symmetry.finite import Subgroup
from contsym.symmetry.isotypic import IsotypicPart, isotypic_parts


class SubgroupChart(FieldChart):
    """y is the coordinates in an orthonormal basis of the fixed-point space, then β.

    `cells` are arrays with a row per cell, in the coordinates in which the group is orthogonal.
    """

    tilts: tuple[Tilt, ...] = ()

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
    def key(self) -> Any:
        return [self.subgroup.generators, [list(tilt) for tilt in self.tilts]]

    def tilted(self, tilts: tuple[Tilt, ...]) -> SubgroupChart:
        chart = copy(self)
        chart.tilts = tilts
        return chart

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
        blocks = [rows[span] @ embedding[:, span] for span in spans]
        for part, shift, low, high in self.tilts:
            if low <= beta <= high:
                blocks[part - 1] -= shift * self.problem.rate * np.eye(len(blocks[part - 1]))
        return blocks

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
        chart = self.problem.fixed_by([*self.subgroup.generators, *self._cosets[1:][closed]])
        return chart, chart.holding(self.cells(y), y[-1])

    def simplified(self, y: Array, tolerance: float = 1e-6) -> tuple[SubgroupChart, Array]:
        """This solution on the chart of all the elements that fix it."""
        return self.merged(y, np.flatnonzero(np.linalg.norm(self.gaps(y), axis=1) < tolerance))

    def steady_successors(self, event: Event) -> list[Departure]:
        if not any(event.crossings[1:]):
            return leave_branch_point(event) if event.kind == "branch-point" else []
        return Splitting(event).half_branches()

    def kernel_vector(self, event: Event) -> Array | None:
        """The most symmetric direction in the kernel, of length one, its largest entry positive."""
        if not self.is_generic(event):
            return None
        strata = (stratum for stratum in Splitting(event).strata() if len(stratum[1]))
        directions = max(strata, key=lambda stratum: stratum[0].order)[1]
        vector = (self.group.action.outward @ directions[0]).ravel()
        largest = np.flatnonzero(abs(vector) > (1 - 1e-9) * abs(vector).max())[0]
        vector *= np.sign(vector[largest]) / norm(vector)
        return vector.reshape(self.problem.initial.shape)
