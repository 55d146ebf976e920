"""The start, the search and the charts of a vector field with a finite group."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import Departure, Point
from contsym.continuation.corrector import correct
from contsym.errors import InputError
from contsym.problems.ascent import climb
from contsym.problems.base import Declaration, Problem, Summit
from contsym.problems.derivatives import Cost
from contsym.problems.field_charts import CellChart
from contsym.problems.fields import Field
from contsym.problems.groups import Group, groups_from_key
from contsym.problems.splitting import Tilt
from contsym.problems.subgroup_charts import SubgroupChart

_CLIMBERS = 16
# An ascent that gets this many units from the start has found F unbounded.
_UNBOUNDED = 1e4


class FieldProblem(Problem):
    """A rough state is a flat x, with `width` variables per cell. `initial` is the start."""

    state_name = "x"

    def __init__(
        self,
        declaration: Declaration,
        field: Field,
        cost: Cost | None,
        group: Any,
        initial: Array,
        x_scale: float | None,
    ) -> None:
        super().__init__(declaration)
        self.field, self.cost, self.group, self.initial = field, cost, group, initial
        self.has_objective, self.x_scale = cost is not None, x_scale
        self.width = initial.size // group.degree

    @abstractmethod
    def without_symmetry(self, x: Array, beta: float) -> tuple[Any, Array]:
        """x on the chart that assumes nothing of it."""

    def symmetries(self) -> dict[str, Callable[[Array], Array]]:
        """How each generator moves a flat x."""
        return {name: partial(_moved, matrix) for name, matrix in self.group.generators.items()}

    def sample(self, random: np.random.Generator) -> Array:
        """An x of no symmetry, near the start."""
        return self.initial.ravel() + 0.1 * self.unit * random.standard_normal(self.initial.size)

    @cached_property
    def beta_scale(self) -> float:
        declared = self.declaration
        span = np.inf if declared.beta_max is None else declared.beta_max - declared.beta_start
        return declared.beta_scale or (min(1.0, span / 4) if span > 0 else 1.0)

    def _response(self, offset: Array | float, beta: float) -> Array:
        """A few random rows of the Jacobian, which is enough to tell its size."""
        size = self.initial.size
        along = np.random.default_rng(0).choice([-1.0, 1.0], (3, size)) / (3 * size) ** 0.5
        with np.errstate(all="ignore"):
            return self.field.jacobian(self.initial.ravel() + offset, beta, along)

    @cached_property
    def rate(self) -> float:
        """A typical change in an eigenvalue. Dividing by it makes the unit of time immaterial."""
        here, later = (self._response(0.0, self.beta_start + s * self.beta_scale) for s in (0, 1))
        size, change = np.linalg.norm(here), np.linalg.norm(later - here)
        rate = float(change if 1e-6 * size < change < np.inf else size)
        return rate if 0 < rate < np.inf else 1.0

    @cached_property
    def unit(self) -> float:
        """The change in each entry of x that moves the Jacobian as much as `beta_scale` does."""
        if self.x_scale is not None:
            return float(self.x_scale)
        direction = np.random.default_rng(0).standard_normal(self.initial.size)
        direction /= np.sqrt(np.mean(direction**2))
        beta = self.beta_start + self.beta_scale
        here = self._response(0.0, beta)
        lengths = 2.0 ** np.arange(-30, 31)
        changes = []
        for length in lengths:
            changes.append(np.linalg.norm(self._response(length * direction, beta) - here))
            if not changes[-1] < self.rate:
                return float(length)
        # A field that saturates never changes that much, and a linear one not at all.
        return (
            float(lengths[np.argmax(changes > 0.5 * max(changes))])
            if max(changes) > 1e-9 * self.rate
            else 1.0
        )

    def step_work(self, rows: int) -> float:
        return 2 + 0.8 * rows * self.field.is_slow + (self.initial.size / 70) ** 2

    def start(self) -> Departure:
        found = self.settle(self.initial.ravel(), self.beta_start)
        if found is None or found.point.weakest < 1e-9:
            trouble = (
                "no equilibrium was found near" if found is None else "the Jacobian is singular at"
            )
            raise InputError(
                f"{trouble} the start, where β = {self.beta_start:g}: "
                "give a start and a beta_start away from any bifurcation"
            )
        return found

    def rough_state(self, given: Any) -> Array:
        x = real_array(given, "a starting x")
        if x.size != self.initial.size:
            raise InputError(f"a starting x must have shape {self.initial.shape}, not {x.shape}")
        return x.ravel()

    def settle(self, state: Array, beta: float) -> Departure | None:
        chart, y = self.without_symmetry(state, beta)
        chart, y = chart.simplified(y, 1e-4)
        point = correct(chart, y, trust=1.0, spectrum=False, patience=100)
        return self.canonical(chart, point) if point else None

    def canonical(self, chart: Any, point: Point) -> Departure | None:
        chart, y = chart.simplified(point.y)
        solved = correct(chart, y)
        return Departure(chart, solved) if solved else None

    def _scattered(self, beta: float, random: np.random.Generator) -> Array:
        """A flat x as far from the start as solutions at β tend to lie."""
        reach = self.unit * (1 + (beta - self.beta_start) / self.beta_scale) ** 0.5
        spread = reach * np.exp(random.uniform(-2, 0.7))
        return self.initial.ravel() + spread * random.standard_normal(self.initial.size)

    def ascend(self, state: Array, beta: float) -> Summit | None:
        return next(iter(self._climb(state[None], beta, 130)), None) if self.cost else None

    def summits(
        self, beta: float, incumbent: Departure | None, random: np.random.Generator, widely: bool
    ) -> list[Summit]:
        starts = [
            self._scattered(beta, random) for _ in range(_CLIMBERS * (widely or not incumbent))
        ]
        if incumbent is not None:
            chart: Any = incumbent.chart
            nudge = 0.3 * (self.sample(random) - self.initial.ravel())
            starts.append(chart.state(incumbent.point.y).ravel() + nudge)
        return self._climb(np.array(starts), beta, 20)

    def _climb(self, starts: Array, beta: float, cycles: int) -> list[Summit]:
        cost, height = self.cost, self.rate * self.unit**2
        assert cost is not None

        def evaluate(xs: Array) -> tuple[Array, Array]:
            updates = 0.3 * cost.gradient(xs, beta) / self.rate
            longest = abs(updates).max(axis=1, keepdims=True) / self.unit
            return cost.value(xs, beta) / height, updates / np.maximum(2 * longest, 1)

        def has_escaped(xs: Array, values: Any = None) -> Array:
            return abs(xs - self.initial.ravel()).max(axis=1) > _UNBOUNDED * self.unit

        ends = climb(evaluate, starts, cycles, 1e-10, has_escaped)[0]
        ends = ends[~has_escaped(ends)]
        if not len(ends):
            return []
        summits = map(Summit, cost.value(ends, beta), cost.slope(ends, beta), ends)
        return sorted((s for s in summits if np.isfinite(s.F)), key=lambda summit: -summit.F)

    def memory_estimate(self) -> float:
        return 8.0 * 12 * self.initial.size**2


class CellProblem(FieldProblem):
    """The group is S_N, on N cells."""

    def grouped_chart(self, groups: Sequence[Group]) -> CellChart:
        return CellChart(self, groups)

    def chart(self, key: Any) -> CellChart:
        return CellChart(self, groups_from_key(key))

    def without_symmetry(self, x: Array, beta: float) -> tuple[Any, Array]:
        # Cells that are exactly equal go together at once, which spares comparing all the pairs.
        rows, sizes = np.unique(x.reshape(-1, self.width), axis=0, return_counts=True)
        return CellChart(self, [Group(int(size)) for size in sizes]), np.append(rows, beta)

    def random_guess(self, beta: float, random: np.random.Generator) -> tuple[CellChart, Array]:
        cells = self.group.degree
        shares = random.dirichlet(np.ones(int(np.exp(random.uniform(0, np.log(3 * cells))))))
        rows = self._scattered(beta, random).reshape(cells, -1)
        labels = np.unique(random.choice(len(shares), cells, p=shares), return_inverse=True)[1]
        return self.without_symmetry(rows[labels], beta)


class SubgroupProblem(FieldProblem):
    """The group's elements are listed."""

    @cached_property
    def _charts(self) -> dict[bytes, SubgroupChart]:
        return {}

    def chart(self, key: Any) -> SubgroupChart:
        generators, tilts = key
        return self.fixed_by(generators).tilted(tuple(Tilt(*tilt) for tilt in tilts))

    def fixed_by(self, elements: Sequence[int]) -> SubgroupChart:
        subgroup = self.group.isotropy(elements)
        members = subgroup.elements.tobytes()
        if members not in self._charts:
            self._charts[members] = SubgroupChart(self, subgroup)
        return self._charts[members]

    def without_symmetry(self, x: Array, beta: float) -> tuple[Any, Array]:
        chart = self.fixed_by([])
        return chart, np.append(chart.reading @ x, beta)

    def random_guess(self, beta: float, random: np.random.Generator) -> tuple[SubgroupChart, Array]:
        """An element that would leave nothing to solve for is passed over."""
        subgroup = self.group.subgroup([])
        for element in random.integers(self.group.order, size=random.integers(5)).tolist():
            wider = self.group.subgroup([*subgroup.generators, element])
            subgroup = wider if wider.fixed_basis.size else subgroup
        chart = self.fixed_by(subgroup.generators)
        offset = chart.reading @ (self._scattered(beta, random) - self.initial.ravel())
        # The projection shortens the offset, the more the smaller the fixed-point space.
        offset *= (self.initial.size / len(offset)) ** 0.5
        return chart, np.append(chart.reading @ self.initial.ravel() + offset, beta)

    def __getstate__(self) -> dict[str, Any]:
        return {name: item for name, item in vars(self).items() if name != "_charts"}


def _moved(matrix: Array, x: Array) -> Array:
    return (matrix @ x.reshape(len(matrix), -1)).ravel()


def real_array(given: Any, what: str) -> Array:
    try:
        array = np.atleast_1d(np.asarray(given).astype(float, casting="same_kind"))
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be an array of real numbers, such as np.zeros(5)") from error
    if not array.size or not np.isfinite(array).all():
        raise InputError(f"{what} must hold at least one number, and no NaN or infinity")
    return array
