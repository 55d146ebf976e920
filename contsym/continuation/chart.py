"""The chart protocol: all that the stepper, the locator and the explorer know of a problem.

A chart is a problem with its isotropy, support and number of clusters fixed, so that its
equations are regular. A vector `y` is the chart's unknowns followed by β.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Any

import numpy as np
from attrs import define, evolve, field

from contsym.arrays import Array
from contsym.continuation.linearization import NO_LIMITS, Linearization

# Eigenvalues and slopes below this are round-off and carry no sign.
NOISE = 1e-11
# Eigenvalues above this have a sign that can be trusted next to a singular point.
RESOLVED = 1e-8
# Crossings this close along a branch form one node ...
CLUSTER_GAP = 1e-4
# ... whose half-branches are those that cross a sphere of this radius.
DEGENERATE_RADIUS = 2e-2

Counts = tuple[int, ...]


class StepTooLong(Exception):
    """What happened within the step cannot be told apart at this length."""

    def __init__(self, fraction: float = 0.4) -> None:
        self.fraction = fraction


@define(eq=False)
class Point:
    """A solution on a chart. `counts` are the unstable directions per part just after it."""

    y: Array
    tangent: Array
    tests: tuple[Array, ...] = ()
    counts: Counts = ()
    limits: Array = NO_LIMITS
    event: Event | None = None
    # Set by a chart that knows of a better solution next to this one.
    dominated: bool = False
    # Below 1 on a branch whose equations proved worse conditioned than their eigenvalues say.
    caution: float = 1.0
    memo: dict[str, Any] = field(factory=dict)

    @property
    def beta(self) -> float:
        return float(self.y[-1])

    @property
    def weakest(self) -> float:
        """The distance from zero of the nearest test value."""
        return min([min(map(abs, part.tolist()), default=1.0) for part in self.tests], default=1.0)

    @property
    def stiffness(self) -> float:
        """The distance from zero of the Jacobian's own eigenvalues, within useful bounds."""
        return max(self.caution * min(map(abs, self.tests[0][:8].tolist()), default=1.0), 1e-9)

    def fresh(self) -> Point:
        """A copy to trace from, which leaves this one as it is."""
        return evolve(self, memo=dict(self.memo))

    def reversed(self) -> Point:
        return evolve(self, tangent=-self.tangent)


@define(eq=False)
class Event:
    """A special point or a branch end, given on the most symmetric chart that holds it.

    `crossings` counts the eigenvalues that vanish there in each part. Events within `radius` of
    each other are the same. `joined` says that the branch arrived from another chart and that a
    branch of `chart` runs through the event. `detail` is plain data for the chart's own use.
    """

    kind: str
    chart: Chart
    y: Array
    crossings: Counts = ()
    radius: float = 1e-6
    joined: bool = False
    note: str = ""
    detail: dict[str, Any] = field(factory=dict)

    @property
    def beta(self) -> float:
        return float(self.y[-1])


@define(eq=False)
class Departure:
    """The first regular point of a branch, with its tangent pointing away from `origin`.

    Without an origin the point lies inside the branch, which is then traced both ways.
    """

    chart: Chart
    point: Point
    origin: Array | None = None

    def tangent_at_origin(self) -> Array:
        """That of the parabola through both points, unless the branch bends too much for one."""
        assert self.origin is not None
        chord = self.point.y - self.origin
        chord = chord / self.chart.length(self.origin, chord)
        bend = chord - self.point.tangent
        return chord + bend if self.chart.length(self.origin, bend) < 0.3 else chord


class Chart(ABC):
    """The first six methods are required; the rest say what can happen on this chart."""

    # How far from a singular point the first regular point of a half-branch lies.
    resolution = 3e-5
    # The work of one step, in units of a step on a small chart.
    work = 1.0

    @abstractmethod
    def linearize(self, y: Array) -> Linearization: ...

    @abstractmethod
    def scale(self, y: Array) -> Array:
        """The metric: the change in each entry of y that counts as length one."""

    @abstractmethod
    def successors(self, event: Event) -> list[Departure]:
        """The half-branches that leave an event of this chart, one per conjugacy class."""

    @property
    @abstractmethod
    def signature(self) -> Hashable:
        """Equal for charts that the group maps onto each other."""

    @abstractmethod
    def align(self, y: Array, chart: Any, reference: Array) -> Array:
        """The conjugate of y nearest to `reference` on `chart`, a chart of equal signature."""

    @abstractmethod
    def distance(self, y: Array, chart: Any, other: Array) -> float:
        """The distance up to the group from y to a point of any chart of the same problem."""

    @property
    def budgeted_work(self) -> float:
        """That of a step together with all that `accept` does."""
        return self.work

    def index(self, counts: Counts) -> int:
        return sum(counts)

    def is_stable(self, counts: Counts) -> bool:
        return not any(counts)

    def classify(self, y: Array, crossings: Counts, turned: bool) -> str:
        if any(crossings[1:]):
            return "symmetry-breaking"
        return "fold" if turned and crossings[0] == 1 else "branch-point"

    def gaps(self, vector: Array) -> Array:
        """One row, linear in `vector`, per way to gain symmetry; it vanishes where that happens."""
        return np.empty((0, 0))

    def merged(self, y: Array, closed: Array) -> tuple[Chart, Array]:
        """The more symmetric chart on which the gaps numbered `closed` vanish, and y on it."""
        raise NotImplementedError

    def lifted(self, y: Array, host: Any, host_y: Array) -> Array:
        """A point of the chart that `merged` gave, on this one and next to y."""
        return np.append(y[:-1], host_y[-1])

    def across_corner(self, y: Array) -> Array:
        """A direction to which the branch through the corner y is not orthogonal."""
        return np.random.default_rng(0).standard_normal(len(y)) * self.scale(y)

    def transversal(self, y: Array, direction: Array) -> Array:
        """Like a `direction` that breaks symmetry, but orthogonal to every one that keeps it."""
        return direction

    def accept(self, points: list[Point]) -> list[Point]:
        """See a step's start, events and end; return further events that lie within it."""
        return []

    def at_limit(self, point: Point) -> Event:
        """The event where one of the limits has reached zero."""
        raise NotImplementedError

    def at_infinity(self, point: Point) -> Event | None:
        """The event that the branch is about to reach, if its unknowns diverge there."""
        return None

    def length(self, y: Array, vector: Array) -> float:
        return norm(vector / self.scale(y))


def norm(vector: Array) -> float:
    return float(vector.dot(vector)) ** 0.5


def count_unstable(tests: tuple[Array, ...]) -> Counts:
    return tuple(int(part.searchsorted(-NOISE)) for part in tests)
