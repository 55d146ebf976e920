"""A fixed reproduction alphabet: a concave problem in the letters' masses alone."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import islice, product
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import Departure, Event, Point
from contsym.continuation.linearization import Linearization
from contsym.continuation.switching import leave_corner
from contsym.errors import InputError
from contsym.problems.base import NATS_PER_UNIT, Declaration, Energies, Problem, ProblemChart
from contsym.problems.faces import TOUCHING
from contsym.symmetry.partitions import Partition

_MOST_CHOICES = 256


class Letters(Partition):
    """A 1 for each living letter and the unused ones as a group. Letters cannot be relabelled."""

    @property
    def orbit_size(self) -> int:
        return 1


class LetterChart(ProblemChart):
    """y is the masses of the `living` letters, then β.

    The limits are those masses and the other letters' rates of decay, so that every solution
    meets the Kuhn–Tucker conditions and is the optimum.
    """

    def __init__(self, problem: AlphabetProblem, living: Array) -> None:
        self.problem, self.living = problem, living
        self.work = 1 + problem.costs.size * living.sum() / 2e6

    @property
    def key(self) -> Any:
        return np.flatnonzero(self.living).tolist()

    @cached_property
    def signature(self) -> Hashable:
        return tuple(self.key)

    @cached_property
    def isotropy(self) -> Partition:
        unused = self.problem.classes - int(self.living.sum())
        return Letters([1] * int(self.living.sum()) + [unused] * (unused > 0))

    def masses(self, y: Array) -> Array:
        masses = np.zeros(len(self.living))
        masses[self.living] = y[:-1]
        return masses

    def _ratios(self, y: Array) -> Array:
        """q per unit of mass, for every letter."""
        costs = self.problem.costs
        ratios = np.exp((-y[-1] * (costs - costs[self.living].min(axis=0))).clip(max=600))
        return ratios / (y[:-1] @ ratios[self.living])

    def linearize(self, y: Array) -> Linearization:
        weights, costs = self.problem.weights, self.problem.costs[self.living]
        ratios = self._ratios(y)
        decay = 1 - ratios @ weights
        own = ratios[self.living]
        q = y[:-1, None] * own
        excess = costs - (q * costs).sum(axis=0)
        # Near β = 0 all letters look alike, and the rates shrink with β.
        gain = 1 + self.problem.beta_scale / y[-1]
        return Linearization(
            decay[self.living],
            (own * weights) @ own.T,
            (own * excess) @ weights,
            lambda: [np.empty((0, 0))],
            np.r_[y[:-1], gain * decay[~self.living].clip(-1e3)],
            lambda: q,
        )

    def scale(self, y: Array) -> Array:
        return np.append(0.2 + 0.4 * abs(y[:-1]), self.beta_unit(y))

    def align(self, y: Array, chart: Any, reference: Array) -> Array:
        return y

    def distance(self, y: Array, chart: Any, other: Array) -> float:
        apart = abs(self.masses(y) - chart.masses(other)).max()
        return float(apart + abs(y[-1] - other[-1]) / self.beta_unit(y))

    def energies(self, y: Array) -> Energies:
        problem = self.problem
        ratios = self._ratios(y)[self.living]
        joint = y[:-1, None] * ratios * problem.weights
        rate = float(np.sum(joint * np.log(ratios + 1e-300))) / NATS_PER_UNIT[problem.units]
        cost = float(np.sum(joint * problem.costs[self.living])) / NATS_PER_UNIT[problem.units]
        return Energies(-rate - float(y[-1]) * cost, -rate, -cost)

    def state(self, y: Array) -> Array:
        q = np.zeros((self.problem.classes, self.problem.size))
        q[self.problem.letters] = self.masses(y).clip(0)[:, None] * self._ratios(y)
        return q

    def details(self, y: Array) -> dict[str, Any]:
        growth = np.log(self._ratios(y) @ self.problem.weights).max()
        return {
            "clusters": int(self.living.sum()),
            "masses": self.state(y) @ self.problem.weights,
            "growth": max(float(growth), 0.0) / NATS_PER_UNIT[self.problem.units],
        }

    def at_limit(self, point: Point) -> Event:
        limits = np.empty(len(self.living))
        limits[np.argsort(~self.living, kind="stable")] = point.limits
        critical = limits < TOUCHING
        gains = bool(np.any(critical & ~self.living))
        kind = (
            "birth" if gains == (point.tangent[-1] > -1e-9 * self.beta_unit(point.y)) else "death"
        )
        detail = {"critical": np.flatnonzero(critical).tolist()}
        return Event(kind, self, point.y, radius=3e-8, detail=detail)

    def successors(self, event: Event) -> list[Departure]:
        return leave_corner(self._alphabets(event))

    def _alphabets(self, event: Event) -> Iterator[tuple[LetterChart, Array]]:
        """The sets of letters that may go on: those alive just beyond, then any."""
        critical, masses = event.detail["critical"], self.masses(event.y)
        beyond = self.problem.optimal_masses(event.beta * (1 + 1e-4))[critical] > 0
        few = 2 ** len(critical) <= _MOST_CHOICES
        choices = product((True, False), repeat=len(critical)) if few else [tuple(beyond)]
        for choice in islice(choices, _MOST_CHOICES):
            living = self.living.copy()
            living[critical] = choice
            if living.any() and np.any(living != self.living):
                yield LetterChart(self.problem, living), np.append(masses[living], event.beta)


class AlphabetProblem(Problem):
    """`costs` has a row per distinct letter, in nats per unit of β."""

    auditable = False
    optimality = "proven global: the problem is concave, and no letter has a positive growth rate"

    def __init__(self, declaration: Declaration, weights: Array, distortion: Array) -> None:
        super().__init__(declaration)
        self.classes, self.size = distortion.shape
        self.weights = weights
        self.letters = np.sort(np.unique(distortion, axis=0, return_index=True)[1])
        self.costs = distortion[self.letters] * NATS_PER_UNIT[declaration.units]

    @cached_property
    def beta_scale(self) -> float:
        spread = self.weights @ np.ptp(self.costs, axis=0)
        return self.declaration.beta_scale or float(1 / spread if spread else 1.0)

    @cached_property
    def beta_start(self) -> float:  # type: ignore[override]
        """Just above zero, where every letter is as good as any other; below the first birth."""
        means = self.costs @ self.weights
        lead = means - means.min()
        variances = np.square(self.costs - self.costs[means.argmin()]) @ self.weights
        trailing = lead > 1e-9 / self.beta_scale
        first_birth = (lead[trailing] / variances[trailing]).min(initial=np.inf)
        return float(min(1e-2 * self.beta_scale, 0.5 * first_birth))

    @property
    def beta_max(self) -> float:
        """By default, where the second-best letter has lost nearly every source letter."""
        leads = np.diff(np.sort(self.costs, axis=0)[:2], axis=0)
        typical = np.median(leads[leads > 0]) if np.any(leads > 0) else 1.0
        return self.declaration.beta_max or float(8 / typical)

    def chart(self, key: Any) -> LetterChart:
        return LetterChart(self, np.isin(np.arange(len(self.costs)), key))

    def optimal_masses(self, beta: float) -> Array:
        """Sequential quadratic programming, whose steps are non-negative least squares."""
        from scipy.optimize import nnls

        kernels = np.exp(-beta * (self.costs - self.costs.min(axis=0)))
        masses, root = np.full(len(kernels), 1 / len(kernels)), np.sqrt(self.weights)
        for _ in range(60):
            design = np.r_[(kernels * root / (masses @ kernels)).T, np.full((1, len(masses)), 1e4)]
            target = nnls(design, np.append(2 * root, 1e4), maxiter=100 * len(masses))[0]
            target /= target.sum()
            if abs(target - masses).max() < 1e-7:
                break
            masses = 0.3 * masses + 0.7 * target
        return target

    def start(self) -> Departure:
        masses = self.optimal_masses(self.beta_start)
        living = masses > 1e-7
        y = np.append(masses[living], self.beta_start)
        return self._departure_at_start(LetterChart(self, living), y)

    def rough_state(self, given: Any) -> Array:
        raise InputError("a fixed alphabet has one optimum, which is traced: it takes no starts")

    def settle(self, state: Array, beta: float) -> Departure | None:
        return None

    def random_guess(self, beta: float, random: np.random.Generator) -> tuple[LetterChart, Array]:
        masses = self.optimal_masses(beta)
        return LetterChart(self, masses > 0), np.append(masses[masses > 0], beta)

    def canonical(self, chart: Any, point: Point) -> Departure | None:
        return Departure(chart, point) if point.limits.min() >= 0 else None
