"""What the explorer and the diagram need from any problem."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from attrs import field, frozen

from contsym.arrays import Array
from contsym.continuation.chart import Chart, Departure, Event, Point
from contsym.continuation.corrector import correct
from contsym.data import Data
from contsym.errors import InputError

NATS_PER_UNIT = {"nats": 1.0, "bits": math.log(2)}


class Energies(NamedTuple):
    """F = G + βD. NaN for a vector field that has no potential."""

    F: float
    G: float
    D: float


@frozen(eq=False)
class Summit:
    """Where an ascent ended: near a local maximum, but not yet converged."""

    F: float
    D: float
    state: Array


@frozen
class Recipe:
    """How `contsym.problem` built a problem, so that a saved diagram can build it again."""

    name: str
    options: Mapping[str, Any]


@frozen(eq=False, kw_only=True)
class Declaration:
    """What a problem says of itself. Every constructor takes these as keywords.

    `observables` map a name to a function of (q, β) that gives a number, and `features` to one
    that gives an array, such as centroids. Tracing starts at `beta_start`; `beta_scale` is the
    order of magnitude of the first transition; `beta_max` is the default end of the range.
    """

    name: str = "problem"
    units: str = "nats"
    beta_start: float = 0.0
    beta_scale: float | None = None
    beta_max: float | None = None
    data: Data | None = None
    observables: Mapping[str, Callable[..., float]] = field(factory=dict)
    features: Mapping[str, Callable[..., Array]] = field(factory=dict)


class ProblemChart(Chart):
    """A chart that can also describe its solutions."""

    problem: Any

    @property
    @abstractmethod
    def key(self) -> Any:
        """Plain data from which `problem.chart` builds this chart again."""

    @property
    @abstractmethod
    def isotropy(self) -> Any:
        """Hashable and printable, with `orbit_size`, `contains(subgroup)` and `like(text)`."""

    @abstractmethod
    def energies(self, y: Array) -> Energies: ...

    @abstractmethod
    def state(self, y: Array) -> Any:
        """The solution in the user's own variables."""

    def details(self, y: Array) -> dict[str, Any]:
        """Further attributes of a solution that this kind of problem defines."""
        return {}

    def is_generic(self, event: Event) -> bool:
        """Whether the group alone accounts for all the eigenvalues that vanish at `event`."""
        return sum(event.crossings) <= 1

    def kernel_vector(self, event: Event) -> Array | None:
        """The critical direction at a symmetry-breaking event, in the user's variables."""
        return None

    def split_from(self, event: Event, y: Array) -> tuple[tuple[int, ...], int]:
        """The sizes into which a group split at `event` to give y, and on which side (±1)."""
        return (), 0

    def beta_unit(self, y: Array) -> float:
        return 0.5 * (abs(float(y[-1])) + self.problem.beta_scale)


class Problem(ABC):
    """Build one with `separable`, `entropic`, `invariant`, `equivariant` or `contsym.problem`."""

    # The attribute under which a solution gives its state.
    state_name = "q"
    has_objective = True
    # Whether the sum of orbit size × (−1)^index is the same at every β.
    auditable = True
    # What can be said of the best solution found.
    optimality = "best known: the result of a search, not a proof"

    def __init__(self, declaration: Declaration) -> None:
        self.declaration = declaration
        self.recipe: Recipe | None = None

    @abstractmethod
    def start(self) -> Departure:
        """The solution at `beta_start`, heading up in β."""

    @abstractmethod
    def chart(self, key: Any) -> ProblemChart: ...

    @abstractmethod
    def settle(self, state: Array, beta: float) -> Departure | None:
        """The solution nearest to a rough `Summit.state`, on the chart of its isotropy."""

    @abstractmethod
    def rough_state(self, given: Any) -> Array:
        """A user's q or x, checked, in the form that `settle` and `ascend` take."""

    @abstractmethod
    def random_guess(self, beta: float, random: np.random.Generator) -> tuple[ProblemChart, Array]:
        """A start for Newton's method in the search for all stationary points."""

    def summits(
        self, beta: float, incumbent: Departure | None, random: np.random.Generator, widely: bool
    ) -> list[Summit]:
        """Local maxima at β, best first: near the incumbent, or `widely` from many starts."""
        return []

    def rivals(self, incumbent: Departure) -> Iterable[Departure]:
        """Solutions that may beat the incumbent where the optimum is about to jump."""
        return ()

    def ascend(self, state: Array, beta: float) -> Summit | None:
        return None

    def dislodged(self, state: Array, beta: float, random: np.random.Generator) -> Array:
        """A higher state, where `ascend` has come to rest on too flat a slope or saddle."""
        return state

    def canonical(self, chart: Any, point: Point) -> Departure | None:
        """A solution that Newton's method found on `chart`, on the chart of its true isotropy."""
        return Departure(chart, point)

    def memory_estimate(self) -> float:
        """Roughly the bytes that tracing needs."""
        return 0.0

    @property
    def frame(self) -> dict[str, Array]:
        """The computed choices of coordinates, which a saved y means nothing without."""
        return {}

    def use_frame(self, frame: Mapping[str, Array]) -> None:  # noqa: B027
        """Take over the coordinates of a saved diagram of this same problem."""

    def as_given(self, state: Any) -> Any:
        """A chart's state, aligned with the data as the user gave them."""
        return state

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def units(self) -> str:
        return self.declaration.units

    @property
    def data(self) -> Data | None:
        return self.declaration.data

    @property
    def beta_start(self) -> float:
        return self.declaration.beta_start

    @cached_property
    def beta_scale(self) -> float:
        return self.declaration.beta_scale or 1.0

    @property
    def beta_max(self) -> float:
        declared = self.declaration.beta_max
        return self.beta_start + 4 * self.beta_scale if declared is None else declared

    def __repr__(self) -> str:
        return f"Problem({self.name}, from β = {self.beta_start:g})"

    def _departure_at_start(self, chart: Chart, y: Array) -> Departure:
        point = correct(chart, y, trust=1.0)
        if point is None:
            raise InputError(
                f"no solution was found at beta_start = {self.beta_start:g}: "
                "the cost and its derivatives must be finite there"
            )
        return Departure(chart, point)


def whole_number(value: Any, what: str, most: int) -> int:
    """`value` as a count from 1 to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{what} must be a whole number of at least 1, not {value!r}")
    if int(value) > most:
        raise InputError(f"{what} is {value}, above the limit of {most:,}")
    return int(value)
