"""D over hard clusterings, and what moving single objects would gain."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import sparse

from contsym.arrays import Array
from contsym.problems.fast_form import LogForm
from contsym.problems.groups import Group
from contsym.problems.interior import FastProblem
from contsym.problems.simplex import SimplexProblem

# Stands for q = 0, where a user's logarithm would fail.
_ZERO = 1e-100
_CHUNK = 200_000
_MOST_PIECE_MOVES = 10


def hard_q(labels: Array, classes: int) -> Array:
    return (labels == np.arange(classes)[:, None]) * 1.0


class HardCost(ABC):
    """`labels` gives the class of each object. `work` is roughly the arithmetic of one `value`."""

    weights: Array
    work: float
    # How many single moves to weigh at a time, and how many classes the cost can hold.
    most_moves: int
    most_classes: int

    @abstractmethod
    def value(self, labels: Array) -> float:
        """D, in the problem's units."""

    @abstractmethod
    def gradient(self, q: Array) -> Array:
        """∇D per unit of weight, up to a common factor."""

    def gains(self, labels: Array, objects: Array, targets: Array) -> Array:
        """The exact change in D if each of the objects alone moved to its target class."""
        everyone = np.arange(len(labels))
        moved = (np.where(everyone == y, target, labels) for y, target in zip(objects, targets))
        return np.array([self.value(trial) for trial in moved]) - self.value(labels)

    def merged(self, labels: Array, dropped: int) -> Array:
        """Without one class, whose objects all join the class that loses least by it."""
        rest = labels - (labels > dropped)
        return np.where(labels == dropped, self._partner(labels, rest, dropped), rest)

    def _partner(self, labels: Array, rest: Array, dropped: int) -> int:
        partners = range(max(labels.max(), 1))
        return max(partners, key=lambda k: self.value(np.where(labels == dropped, k, rest)))

    def appeal(self, labels: Array, classes: int, blur: float) -> Array:
        """How well each class suits each object."""
        return self.blurred_gradient(hard_q(labels, classes), blur)

    def blurred_gradient(self, q: Array, blur: float) -> Array:
        """The `blur` lets a class want what it has none of."""
        return self.gradient(q + (blur * (q @ self.weights) + _ZERO)[:, None])


class FastHardCost(HardCost):
    def __init__(self, problem: FastProblem) -> None:
        self.form, self.beta, self.unit = problem.form, problem.beta_max, problem.nats_per_unit
        self.weights = self.form.weights / self.form.weights.sum()
        self.work = problem.work + 3e4
        self.most_moves, self.most_classes = min(self.form.size + 20, 500), self.form.size
        by_object = self.form.statistics.T
        self.columns: Any = (
            by_object.tocsr() if self.form.is_sparse else np.ascontiguousarray(by_object)
        )

    def _moments(self, labels: Array, classes: int) -> Array:
        size = len(labels)
        members = sparse.csc_array((np.ones(size), labels, np.arange(size + 1)), (classes, size))
        sums = members @ self.columns
        return (sums.toarray() if self.form.is_sparse else sums) + _ZERO * self.form.totals

    def _terms(self, moments: Array) -> Array:
        return self.form.potential(moments, self.beta)[1] / self.unit

    def value(self, labels: Array) -> float:
        return float(self._terms(self._moments(labels, labels.max() + 1)).sum())

    def gradient(self, q: Array) -> Array:
        moments = self.form.moments(q)
        higher, lower = (self.form.theta(moments, share * self.beta) for share in (1.5, 0.5))
        return self.form.logits(higher - lower) * np.sign(self.beta)

    def gains(self, labels: Array, objects: Array, targets: Array) -> Array:
        moments = self._moments(labels, max(labels.max(), targets.max()) + 1)
        leaving = self._changes(moments, objects, labels[objects], -1)
        return np.nan_to_num(leaving + self._changes(moments, objects, targets, 1), nan=-np.inf)

    def _partner(self, labels: Array, rest: Array, dropped: int) -> int:
        moments = self._moments(labels, max(labels.max(), dropped, 1) + 1)
        others = np.delete(moments, dropped, axis=0)
        return int((self._terms(others + moments[dropped]) - self._terms(others)).argmax())

    def with_pieces_moved(self, labels: Array, pieces: Array) -> Array:
        """Improved by moving whole `pieces`, each a part of one class."""
        parts = self._moments(pieces, pieces.max() + 1)
        moments = self._moments(labels, labels.max() + 1)
        owners = labels[np.unique(pieces, return_index=True)[1]]
        joined = np.array([self._terms(row + parts) for row in moments])
        for _ in range(_MOST_PIECE_MOVES):
            terms = self._terms(moments)
            gains = joined - terms[:, None] + self._terms(moments[owners] - parts) - terms[owners]
            gains[owners, np.arange(len(parts))] = 0.0
            # What is left of a class that gave up its only piece is round-off.
            gains[:, np.bincount(owners)[owners] == 1] = 0.0
            target, piece = np.unravel_index(np.nan_to_num(gains).argmax(), gains.shape)
            if not gains[target, piece] > 0:
                break
            for row, sign in ((owners[piece], -1), (target, 1)):
                moments[row] += sign * parts[piece]
                joined[row] = self._terms(moments[row] + parts)
            owners[piece] = target
        return owners[pieces]

    def _changes(self, moments: Array, objects: Array, classes: Array, sign: int) -> Array:
        form = self.form
        if form.is_sparse and isinstance(form, LogForm):
            # Only the terms of the statistics that an object holds can change.
            entries = self.columns[objects].tocoo()
            before, totals = moments[classes[entries.row], entries.col], form.totals[entries.col]
            after = np.maximum(before + sign * entries.data, _ZERO)
            change = after * np.log(after / totals) - before * np.log(before / totals)
            return np.bincount(entries.row, form.d[entries.col] * change, len(objects)) / self.unit
        changes = -self._terms(moments)[classes]
        step = _CHUNK // form.count + 1
        for part in (slice(k, k + step) for k in range(0, len(objects), step)):
            columns = self.columns[objects[part]]
            columns = columns.toarray() if form.is_sparse else columns
            changes[part] += self._terms(moments[classes[part]] + sign * columns)
        return changes


class SimplexHardCost(HardCost):
    """Classes beyond those in use are empty."""

    def __init__(self, problem: SimplexProblem) -> None:
        self.problem, self.groups = problem, [Group(1)] * problem.classes
        self.weights = problem.weights[0] / problem.weights[0].sum()
        self.work = problem.work * problem.size
        self.most_moves, self.most_classes = 8, problem.classes

    def value(self, labels: Array) -> float:
        q = hard_q(labels, len(self.groups)).clip(_ZERO)
        return self.problem.totals(self.groups, q, self.problem.beta_max)[1]

    def gradient(self, q: Array) -> Array:
        whole = np.pad(q, [(0, len(self.groups) - len(q)), (0, 0)], constant_values=_ZERO)
        return (
            self.problem.mixed(self.groups, whole, self.problem.beta_max)[: len(q)] / self.weights
        )
