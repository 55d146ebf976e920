"""What the charts of a vector field share, and those for S_N acting on cells."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve

from contsym.arrays import Array
from contsym.continuation.chart import Counts, Departure, Event, Point, StepTooLong, norm
from contsym.continuation.linearization import Linearization
from contsym.problems.base import Energies, ProblemChart
from contsym.problems.groups import Group, GroupChart

# Relative to the problem's rate, a smaller imaginary part is round-off.
_SLOWEST_OSCILLATION = 1e-6
# A branch has escaped once x is this many units large and β has come to rest.
_ESCAPED = 1e6


class FieldChart(ProblemChart):
    """x is `embedding @ y[:-1]`, and the equations are `reading @ field`."""

    embedding: Array
    reading: Array

    @abstractmethod
    def blocks(self, x: Array, beta: float) -> list[Array]:
        """The field's Jacobian on each isotypic part but the fixed-point space."""

    @abstractmethod
    def steady_successors(self, event: Event) -> list[Departure]:
        """As `successors`, for an event all of whose crossings are real."""

    def linearize(self, y: Array) -> Linearization:
        field, factor = self.problem.field, -1 / self.problem.rate
        x, beta = self.embedding @ y[:-1], float(y[-1])
        jacobian = factor * field.jacobian(x, beta, self.reading) @ self.embedding
        # This column only steers the steps, so a difference quotient costs no accuracy.
        shift = 1e-4 * self.beta_unit(y)
        change = field.value(x, beta + shift) - field.value(x, beta - shift)
        return Linearization(
            factor * (self.reading @ field.value(x, beta)),
            jacobian,
            factor / (2 * shift) * (self.reading @ change),
            lambda: [jacobian, *(factor * block for block in self.blocks(x, beta))],
            profile=lambda: np.arcsinh(x / self.problem.unit),
        )

    def _critical(self, y: Array, crossings: Counts) -> list[Array]:
        """For each part, the eigenvalues that cross at y."""
        parts: Any = self.linearize(y).parts()
        spectra = (np.linalg.eigvals(p) if n else np.empty(0) for p, n in zip(parts, crossings))
        return [values[np.argsort(abs(values.real))[:n]] for values, n in zip(spectra, crossings)]

    def _steady(self, y: Array, crossings: Counts) -> Counts:
        if self.problem.has_objective:
            return crossings
        critical = self._critical(y, crossings)
        return tuple(int(np.sum(abs(values.imag) < _SLOWEST_OSCILLATION)) for values in critical)

    def classify(self, y: Array, crossings: Counts, turned: bool) -> str:
        steady = self._steady(y, crossings)
        if any((count - real) % 2 for count, real in zip(crossings, steady)):
            raise StepTooLong  # half of the pair was cancelled by a real eigenvalue
        return super().classify(y, steady, turned) if any(steady) else "hopf"

    def successors(self, event: Event) -> list[Departure]:
        if event.kind == "hopf":
            return []
        steady = evolve(event, crossings=self._steady(event.y, event.crossings))
        found = self.steady_successors(steady)
        event.radius, event.note = steady.radius, steady.note
        return found

    def is_generic(self, event: Event) -> bool:
        critical = [(part, count) for part, count in enumerate(event.crossings) if count]
        least = 2 if event.kind == "hopf" else 1
        return len(critical) <= 1 and all(n <= max(least, self.commutant(p)) for p, n in critical)

    def commutant(self, part: int) -> int:
        """How many eigenvalues of a part the group forces to cross together."""
        return 1

    def at_infinity(self, point: Point) -> Event | None:
        y, tangent = point.y, point.tangent
        resting = abs(tangent[-1]) < self.beta_unit(y) / _ESCAPED
        if resting and norm(y[:-1]) > _ESCAPED * self.problem.unit and y[:-1] @ tangent[:-1] > 0:
            return Event("end", self, y)
        return None

    def energies(self, y: Array) -> Energies:
        cost, beta = self.problem.cost, float(y[-1])
        if cost is None:
            return Energies(np.nan, np.nan, np.nan)
        x = (self.embedding @ y[:-1])[None]
        value, slope = float(cost.value(x, beta)[0]), float(cost.slope(x, beta)[0])
        return Energies(value, value - beta * slope, slope)

    def state(self, y: Array) -> Array:
        return (self.embedding @ y[:-1]).reshape(self.problem.initial.shape)

    def details(self, y: Array) -> dict[str, Any]:
        """`frequency` is that of the eigenvalue nearest the imaginary axis."""
        values = np.linalg.eigvals(self.problem.field.jacobian(self.state(y).ravel(), y[-1]))
        frequency = float(abs(values[abs(values.real).argmin()].imag))
        return {"eigenvalues": np.sort_complex(values)[::-1], "frequency": frequency}


class CellChart(FieldChart, GroupChart):
    """One row of unknowns for each group of equal cells."""

    def __init__(self, problem: Any, groups: Sequence[Group]) -> None:
        width = problem.width
        GroupChart.__init__(self, problem, groups, np.full(width, problem.unit * width**0.5))
        members = self.expanded(np.eye(len(groups)))
        first = members.argmax(axis=0)
        self.embedding = np.kron(members, np.eye(width))
        self.reading = np.kron(np.arange(len(members)) == first[:, None], np.eye(width))
        self._columns = first[self.watched, None] * width + np.arange(width)
        self.work = problem.step_work(2 * len(self.reading))

    def blocks(self, x: Array, beta: float) -> list[Array]:
        """How a cell answers to itself, less how it answers to its twin."""
        count, width = self._columns.shape
        along = self.reading.reshape(-1, width, len(x))[self.watched].reshape(-1, len(x))
        rows = self.problem.field.jacobian(x, beta, along).reshape(count, width, len(x))
        return [row[:, own] - row[:, own + width] for row, own in zip(rows, self._columns)]

    def steady_successors(self, event: Event) -> list[Departure]:
        return GroupChart.successors(self, event)
