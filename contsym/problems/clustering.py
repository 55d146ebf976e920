"""What all soft-clustering problems share: their layout, and the search for local maxima."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, pairwise, permutations
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import Departure, Point
from contsym.continuation.corrector import correct
from contsym.data import Table
from contsym.errors import InputError
from contsym.problems.ascent import climb
from contsym.problems.base import Declaration, Problem, Summit
from contsym.problems.faces import FaceChart
from contsym.problems.groups import Group, groups_from_key
from contsym.problems.moves import crossover, merge_and_split
from contsym.symmetry.partitions import set_partitions

MOST_CLASSES = 1000
# The ln q of an object that a start leaves out of a class: zero, yet able to come back.
_LEFT_OUT = -600.0
_MOST_HARD_STARTS = 1200
_BATCH_ENTRIES = 200_000
_MOST_RIVAL_WORK = 100


class ClusteringProblem(Problem):
    """A rough state is ln q: a row per class, and for several sides one side below another.

    `sides` lists the (classes, objects) of each variable that is clustered. `work` is roughly
    the arithmetic of one gradient for one class.
    """

    work: float

    def __init__(self, declaration: Declaration, sides: Sequence[tuple[int, int]]) -> None:
        super().__init__(declaration)
        self.sides = tuple(sides)
        self.classes: Any = sum(classes for classes, _ in sides)
        self.size = max(size for _, size in sides)

    @abstractmethod
    def grouped_chart(self, groups: Sequence[Group]) -> FaceChart: ...

    @abstractmethod
    def evaluate(self, log_q: Array, beta: float) -> tuple[Array, Array, Array]:
        """For stacked clusterings: F, D, and the logits that one step of ascent leads to."""

    @abstractmethod
    def guess(self, log_q: Array, groups: Sequence[Group], beta: float) -> tuple[FaceChart, Array]:
        """A clustering with one row per group, on its chart in the interior."""

    def chart(self, key: Any) -> FaceChart:
        return self.grouped_chart(groups_from_key(key))

    def start(self) -> Departure:
        # Symmetry alone makes the uniform clustering stationary.
        groups = [Group(classes, side) for side, (classes, _) in enumerate(self.sides)]
        log_q = np.array([np.full(self.size, -np.log(classes)) for classes, _ in self.sides])
        return self._departure_at_start(*self.guess(log_q, groups, self.beta_start))

    def spans(self, rows: int) -> list[slice]:
        """The rows of each side in a rough state."""
        ends = [0, *accumulate(classes for classes, _ in self.sides[:-1]), rows]
        return [slice(*pair) for pair in pairwise(ends)]

    def normalised(self, logits: Array) -> Array:
        log_q = logits.astype(float)
        for span in self.spans(logits.shape[-2]):
            side = log_q[..., span, :]
            side -= side.max(axis=-2, keepdims=True)
            side -= np.log(np.exp(side).sum(axis=-2, keepdims=True))
        return log_q

    def rough_state(self, given: Any) -> Array:
        parts = [given] if len(self.sides) == 1 else list(given)
        rows = []
        for part, (classes, size) in zip(parts, self.sides):
            q = np.asarray(part, dtype=float)
            if isinstance(self.data, Table) and q.shape[-1:] == (self.data.original_columns,):
                q = q[..., self.data.kept_columns] if len(self.sides) == 1 else q
            if q.ndim != 2 or q.shape[1] != size or (self.auditable and len(q) != classes):
                raise InputError(f"a starting q must be {classes} × {size}, not {q.shape}")
            if not (np.all(q >= 0) and np.allclose(q.sum(axis=0), 1, atol=1e-3)):
                raise InputError("a starting q must have columns of probabilities that sum to 1")
            rows.append(np.pad(q, [(0, 0), (0, self.size - size)], constant_values=1.0))
        return self.normalised(np.log(np.maximum(np.concatenate(rows), np.exp(_LEFT_OUT))))

    def as_given(self, state: Any) -> Any:
        """Empty columns of a table come back, shared among the classes by their mean q."""
        table = self.data
        if (
            not isinstance(table, Table)
            or len(self.sides) > 1
            or table.original_columns == self.size
        ):
            return state
        q = np.repeat(self.unseen_shares(state)[:, None], table.original_columns, axis=1)
        q[:, table.kept_columns] = state
        return q

    def unseen_shares(self, q: Array) -> Array:
        return np.full(len(q), 1 / len(q))

    def ascend(self, state: Array, beta: float) -> Summit:
        return self._climb(state[None], beta, 130, 1e-13 if self.work < 1e6 else 1e-9)[0]

    def climbed(self, starts: Array, beta: float, cycles: int, tolerance: float) -> Array:
        """The logits at which `climb` ends from each of the stacked logits `starts`."""

        def evaluate(logits: Array) -> tuple[Array, Array]:
            log_q = self.normalised(logits)
            value, _, improved = self.evaluate(log_q, beta)
            return value, self.normalised(improved) - log_q

        return climb(evaluate, starts, cycles, tolerance)[0]

    def _climb(self, starts: Array, beta: float, cycles: int, tolerance: float) -> list[Summit]:
        summits: list[Summit] = []
        for batch in np.array_split(starts, min(len(starts), 1 + starts.size // _BATCH_ENTRIES)):
            ends = self.normalised(self.climbed(batch, beta, cycles, tolerance))
            summits += map(Summit, *self.evaluate(ends, beta)[:2], ends)
        return sorted((s for s in summits if np.isfinite(s.F)), key=lambda summit: -summit.F)

    def _race(self, starts: list[Array], beta: float) -> list[Summit]:
        """Where climbing is dear, only the starts that lead after a few cycles go on."""
        starts = starts + self._matched(starts, beta)
        if len(starts) < 4 or len(starts) * self.classes * self.work < 2e6:
            return self._climb(np.array(starts), beta, 20, 1e-8)
        leading = self._climb(np.array(starts), beta, 4, 1e-6)[: 1 + len(starts) // 5]
        return self._climb(np.array([summit.state for summit in leading]), beta, 16, 1e-7)

    def summits(
        self, beta: float, incumbent: Departure | None, random: np.random.Generator, widely: bool
    ) -> list[Summit]:
        """Many starts, then generations of starts made from the best, for as long as they gain."""
        effort = int(np.clip(4e7 / (self.classes * self.work), 4, 2 * self.classes + 4))
        starts = []
        if incumbent is not None:
            known = self.rough_incumbent(incumbent)
            starts.append(known + 0.05 * self.noise(len(known), random))
        if widely or incumbent is None:
            starts += [self.noise(self.classes, random) * 3 for _ in range(effort)]
            starts += self._hard_starts(random, effort)
        found = _distinct(self._race(starts, beta))
        fruitless = 0
        # The more distinct maxima there are, the longer it pays to go on.
        while widely and fruitless < min(self.classes, (len(found) + 1) // 2, effort // 2):
            tried = self._race(self.brood(found[:effort], effort, beta, random), beta)
            fruitless = 0 if tried and tried[0].F > found[0].F + 1e-6 else fruitless + 1
            found = _distinct(found + tried)[: 2 * effort]
        return found

    def _matched(self, starts: list[Array], beta: float) -> list[Array]:
        """For several sides, what the starts become as the sides answer each other in turn.

        A split on one side gains nothing until another side follows it, so plain ascent undoes
        it. At a far higher β it survives.
        """
        if len(self.sides) == 1:
            return []
        matched = self.normalised(np.array(starts))
        for span in self.spans(self.classes) * 4:
            logits = self.evaluate(matched, 1000 * beta)[2][:, span]
            logits -= logits.max(axis=1, keepdims=True)
            # Softened, so that classes which are alike still differ and empty ones can refill.
            matched[:, span] = 8 * logits / (1e-9 - logits.min(axis=1, keepdims=True))
            matched = self.normalised(matched)
        return list(matched)

    def rough_incumbent(self, incumbent: Departure) -> Array:
        chart: Any = incumbent.chart
        return np.maximum(chart.expanded(chart.log_q(incumbent.point.y)), _LEFT_OUT)

    def noise(self, rows: int, random: np.random.Generator) -> Array:
        """Random logits of order one."""
        return random.standard_normal((rows, self.size))

    def _hard_starts(self, random: np.random.Generator, effort: int) -> Iterator[Array]:
        """Every hard clustering of a small problem, or some random ones."""
        affordable = int(min(_MOST_HARD_STARTS, 3e6 / (self.classes * self.work)))
        small = len(self.sides) == 1 and self.size < 12
        every = (
            list(islice(set_partitions(self.size, self.classes), affordable + 1)) if small else []
        )
        if 0 < len(every) <= affordable:
            yield from _LEFT_OUT * (np.array(every)[:, None] != np.arange(self.classes)[:, None])
        else:
            for _ in range(effort // 2):
                yield self.normalised(100 * self.noise(self.classes, random)).clip(_LEFT_OUT)

    def brood(
        self, elite: list[Summit], count: int, beta: float, random: np.random.Generator
    ) -> list[Array]:
        """New starts made from the best so far, for the price of `count` plain ones."""
        return [self._offspring(elite, random) for _ in range(count)]

    def _offspring(self, elite: list[Summit], random: np.random.Generator) -> Array:
        first, second = (elite[k].state for k in random.integers(len(elite), size=2))
        if len(self.sides) == 1 and first is not second and random.random() < 0.6:
            return crossover(first, second, random)
        moved, span = first.copy(), self.spans(len(first))[random.integers(len(self.sides))]
        if len(moved[span]) > 1:
            moved[span] = merge_and_split(first[span], self.noise, random)
        return moved

    def rivals(self, incumbent: Departure) -> Iterator[Departure]:
        """The solutions with one class moved from one group to another."""
        chart: Any = incumbent.chart
        for (i, giver), (j, taker) in permutations(enumerate(chart.groups), 2):
            if giver.size > 1 and giver.side == taker.side and chart.work < _MOST_RIVAL_WORK:
                groups = list(chart.groups)
                groups[i] = giver._replace(size=giver.size - 1)
                groups[j] = taker._replace(size=taker.size + 1)
                moved, y = chart.regrouped(incumbent.point.y, range(len(groups)), groups)
                point = correct(moved, y, trust=1.0, patience=12, position_only=True)
                if point is not None and (found := self.canonical(moved, point)):
                    yield found

    def settle(self, state: Array, beta: float) -> Departure | None:
        groups = [
            Group(1, side) for side, span in enumerate(self.spans(len(state))) for _ in state[span]
        ]
        chart, y = self.guess(state, groups, beta)
        return self.settle_on(*chart.simplified(y, 1e-4))

    def settle_on(self, chart: FaceChart, y: Array) -> Departure | None:
        """Newton's method from y, on each face that its small entries suggest."""
        for face, guess in chart.likely_faces(y, range(len(chart.groups))):
            point = correct(face, guess, trust=3.0, position_only=True)
            if point is not None and (found := self.canonical(face, point)):
                return found
        return None

    def canonical(self, chart: Any, point: Point) -> Departure | None:
        if point.limits.min(initial=1.0) < 0:
            return None
        chart, y = chart.simplified(point.y)
        solved = correct(chart, y)
        return Departure(chart, solved) if solved else None

    def random_guess(self, beta: float, random: np.random.Generator) -> tuple[FaceChart, Array]:
        groups = []
        for side, (classes, _) in enumerate(self.sides):
            labels = random.integers(random.integers(1, 3 * classes), size=classes)
            groups += [Group(int(n), side) for n in np.unique(labels, return_counts=True)[1]]
        logits = self.noise(len(groups), random) * np.exp(random.uniform(-1.5, 2))
        sizes = np.array([[g.size * (g.side == h.side) for g in groups] for h in groups])
        logits -= logits.max(axis=0)
        return self.guess(logits - np.log(sizes @ np.exp(logits) + 1e-300), groups, beta)


def _distinct(summits: list[Summit]) -> list[Summit]:
    """Best first, and one of each."""
    ranked = sorted(summits, key=lambda summit: -summit.F)
    return ranked[:1] + [low for high, low in pairwise(ranked) if high.F - low.F > 1e-6]
