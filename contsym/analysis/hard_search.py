"""Iterated local search for the hard clustering of highest D."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

import numpy as np

from contsym.analysis.hard_moves import FastHardCost, HardCost, hard_q
from contsym.arrays import Array
from contsym.symmetry.partitions import set_partitions

# The arithmetic to spend on trying every clustering for one N, and on all the swaps together.
_EXHAUSTIVE_WORK, _SEARCH_WORK = 1.5e8, 1.5e9
_MOST_SWAPS, _MOST_PIECES = 20, 100
# The share of D that a swap may lose and still be taken, so that the search can leave a basin.
_LEEWAY = 1e-3


class HardSearch:
    """Each N grows from N − 1, and then swaps one class at a time for a new one.

    Up to N = `proven`, every clustering was tried.
    """

    def __init__(self, cost: HardCost, cap: int, random: np.random.Generator) -> None:
        self.cost, self.cap, self.random = cost, cap, random
        self.size, self.proven = len(cost.weights), 1
        self._chances = np.sqrt(cost.weights) / np.sqrt(cost.weights).sum()
        self._floor = cost.value(np.zeros(self.size, dtype=int))

    def run(self) -> list[Array]:
        found = [np.zeros(self.size, dtype=int)]
        for classes in range(2, self.cap + 1):
            best = self._exhaustive(classes) if self.proven == classes - 1 else None
            self.proven += best is not None
            found.append(self._swapped(found[-1], classes) if best is None else best)
        # A good clustering, less one class, may beat what was grown from below.
        for classes in range(min(self.cap, self.size) - 1, self.proven, -1):
            drops = self.random.permutation(classes + 1)[: self._swaps(classes)]
            smaller = (
                self._refined(self.cost.merged(found[classes], k), classes, 2) for k in drops
            )
            found[classes - 1] = self._best([found[classes - 1], *smaller])
        for k in range(1, self.cap):
            found[k] = self._best([found[k], found[k - 1]])
        return found

    def _best(self, clusterings: Iterable[Array]) -> Array:
        return max(clusterings, key=self.cost.value)

    def _swaps(self, classes: int) -> int:
        affordable = _SEARCH_WORK / (self.cost.work * self.cap**2)
        # The largest N has no larger one to learn from on the way down.
        return int(np.clip(affordable, 1, _MOST_SWAPS)) * (6 if classes == self.cap else 1)

    def _exhaustive(self, classes: int) -> Array | None:
        if classes >= self.size:
            return np.arange(self.size)
        affordable = int(_EXHAUSTIVE_WORK / self.cost.work)
        if self.size > np.log2(affordable + 1) + 1:
            return None
        every = list(islice(set_partitions(self.size, classes), affordable + 1))
        if len(every) > affordable:
            return None
        return self._best(np.array(row) for row in every if max(row) == classes - 1)

    def _swapped(self, fewer: Array, classes: int) -> Array:
        if classes >= self.size:
            return np.arange(self.size)
        best = current = self._descend(self._melted(self._grown(fewer, classes), classes), classes)
        record = height = self.cost.value(best)
        for attempt in range(self._swaps(classes)):
            dropped = int(self.random.integers(classes))
            if attempt % 2 and classes < self.cost.most_classes:
                trial = self.cost.merged(self._grown(current, classes + 1), dropped)
            else:
                trial = self._grown(self._dissolved(current, classes, dropped), classes)
            if attempt % 3 == 0:
                trial = self._melted(trial, classes)
            trial = self._refined(trial, classes, 1)
            value = self.cost.value(trial)
            if value > height - _LEEWAY * abs(value - self._floor) * self.random.exponential():
                current, height = trial, value
            if value > record:
                best, record = trial, value
        return self._descend(self._refined(best, classes, 4), classes, thorough=True)

    def _refined(self, labels: Array, classes: int, rounds: int) -> Array:
        """Descend, and move small clusters of like objects, none of which would move alone."""
        labels = self._descend(labels, classes)
        for _ in range(rounds if isinstance(self.cost, FastHardCost) else 0):
            assert isinstance(self.cost, FastHardCost)
            count = min(
                self.size, _MOST_PIECES, int(self.random.integers(2 * classes, 3 * classes + 30))
            )
            founders = self.random.choice(self.size, count, replace=False, p=self._chances)
            alone = 1.0 * (np.arange(self.size) == founders[:, None])
            nearest = self.cost.blurred_gradient(alone, 0.1).argmax(axis=0)
            pieces = np.unique(nearest * classes + labels, return_inverse=True)[1]
            moved = self.cost.with_pieces_moved(labels, pieces)
            if np.any(moved != labels):
                labels = self._best([labels, self._descend(moved, classes)])
        return labels

    def _dissolved(self, labels: Array, classes: int, dropped: int) -> Array:
        """Without one class, whose objects each go where they fit best."""
        appeal = np.delete(self.cost.appeal(labels, classes, 1e-3), dropped, axis=0)
        return np.where(labels == dropped, appeal.argmax(axis=0), labels - (labels > dropped))

    def _grown(self, labels: Array, classes: int) -> Array:
        """With a new class round one object."""
        chances = self._chances * (np.bincount(labels)[labels] > 1)
        founder = self.random.choice(self.size, p=chances / chances.sum())
        labels = np.where(np.arange(self.size) == founder, classes - 1, labels)
        joins = self.cost.appeal(labels, classes, self.random.choice([0.03, 0.3, 3.0]))
        return np.where(joins.argmax(axis=0) == classes - 1, classes - 1, labels)

    def _melted(self, labels: Array, classes: int) -> Array:
        """Softened and cooled again, which lets a whole border move where no one object would."""
        appeal = self.cost.appeal(labels, classes, 0.1)
        spread = self.cost.weights @ (appeal.max(axis=0) - appeal.mean(axis=0))
        q, heat = hard_q(labels, classes), self.random.uniform(0.05, 0.5) * spread
        for cooling in np.geomspace(1, 0.3, 12) if spread > 0 else ():
            appeal = self.cost.blurred_gradient(q, 1e-3)
            q = np.exp(((appeal - appeal.max(axis=0)) / (heat * cooling)).clip(-100))
            q /= q.sum(axis=0)
        return q.argmax(axis=0)

    def _descend(self, labels: Array, classes: int, thorough: bool = False) -> Array:
        """Lloyd's iteration, and where that stops, moves of single objects by their exact gain."""
        value = self.cost.value(labels)
        while True:
            least = value + 1e-13 * abs(value) + (not thorough) * 2e-5 * abs(value - self._floor)
            appeal = self.cost.appeal(labels, classes, 1e-2)
            for trial in self._moves(labels, appeal, thorough):
                if (trial_value := self.cost.value(trial)) > least:
                    labels, value = trial, trial_value
                    break
            else:
                return labels

    def _moves(self, labels: Array, appeal: Array, thorough: bool) -> Iterable[Array]:
        yield appeal.argmax(axis=0)
        everyone = np.arange(self.size)
        own = appeal[labels, everyone]
        appeal[labels, everyone] = -np.inf
        ranked = np.argsort(-appeal, axis=0)[: min(len(appeal) - 1, 10)]
        # The gradient misses a gain that grows with the square of an object's weight.
        doubt = ((own - appeal[ranked, everyone]) / self.cost.weights).ravel()
        chosen = np.argsort(doubt)[: self.cost.most_moves * (10 if thorough else 1)]
        objects, targets = chosen % self.size, ranked.ravel()[chosen]
        gains = self.cost.gains(labels, objects, targets)
        # Gains do not add up, so try all the moves at once, then ever fewer of the best.
        moves = np.argsort(gains)[len(gains) - np.count_nonzero(gains > 0) :]
        while len(moves):
            trial = labels.copy()
            trial[objects[moves]] = targets[moves]
            yield trial
            moves = moves[(len(moves) + 1) // 2 :]
