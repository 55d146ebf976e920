"""The elements of a finite group, listed from its generators, and how they move vectors.

Vectors are arrays whose first axis the group acts on. Element 0 is the identity.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect_left, insort
from collections.abc import Callable, Sequence

import numpy as np

from contsym.arrays import Array
from contsym.errors import InputError

MOST_ELEMENTS = 10_000
_MOST_ENTRIES = 40_000_000
_SAME_MATRIX = 1e-9
_TOO_MANY = f"the group is infinite, or has more than {MOST_ELEMENTS:,} elements"


class Action(ABC):
    """Elements act orthogonally on `inward @ x`, for x in the user's coordinates.

    `steps[s, g]` is element g times generator s. `parents[g]` is the (element, generator) pair
    that first gave g, so elements are in order of the length of their shortest word.
    """

    inward: Array
    outward: Array

    @abstractmethod
    def images(self, vector: Array, elements: Array | slice = slice(None)) -> Array:
        """The vector as each of the elements moves it, stacked."""

    @abstractmethod
    def combination(self, elements: Array, weights: Array) -> Array:
        """The weighted sum of the elements' matrices."""

    def _list(
        self,
        identity: Array,
        generators: int,
        times: Callable[[Array, int], Array],
        number: Callable[[Array, list[Array]], int],
    ) -> Array:
        """Breadth first. `number` finds an element among those listed, or gives the next number."""
        listed: list[Array] = []
        number(identity, listed)
        listed.append(identity)
        self.parents, steps = [(0, 0)], []
        for g, element in enumerate(listed):
            for s in range(generators):
                product = times(element, s)
                steps.append(number(product, listed))
                if steps[-1] == len(listed):
                    listed.append(product)
                    self.parents.append((g, s))
            if len(listed) > MOST_ELEMENTS:
                raise InputError(self._too_many)
            if len(listed) * identity.size > _MOST_ENTRIES:
                raise InputError(
                    f"the group's elements take more than {_MOST_ENTRIES:,} numbers to list: "
                    "state its action on the cells alone, not on every variable of each"
                )
        self.steps = np.array(steps, dtype=np.int16).reshape(len(listed), generators).T.copy()
        return np.array(listed)

    _too_many = _TOO_MANY


class SignedPermutations(Action):
    """Row g of `sources` says where each entry of gx is found in x followed by −x."""

    _too_many = (
        f"the group has more than {MOST_ELEMENTS:,} elements; "
        "for all permutations of N cells, use contsym.block_permutations(N)"
    )

    def __init__(self, generators: Sequence[Array]) -> None:
        size = len(generators[0])
        self.inward = self.outward = np.eye(size)
        halves = [np.c_[matrix, -matrix].argmax(axis=1) for matrix in generators]
        wholes = [np.r_[half, (half + size) % (2 * size)].astype(np.int16) for half in halves]
        numbers: dict[bytes, int] = {}
        self.sources = self._list(
            np.arange(size, dtype=np.int16),
            len(generators),
            lambda element, s: wholes[s][element],
            lambda element, listed: numbers.setdefault(element.tobytes(), len(listed)),
        )

    def images(self, vector: Array, elements: Array | slice = slice(None)) -> Array:
        return np.concatenate([vector, -vector]).take(self.sources[elements], axis=0)

    def combination(self, elements: Array, weights: Array) -> Array:
        size = len(self.inward)
        places = self.sources[elements] + 2 * size * np.arange(size)
        sums = np.bincount(places.ravel(), weights.repeat(size), 2 * size * size).reshape(size, -1)
        return sums[:, :size] - sums[:, size:]


class Matrices(Action):
    _too_many = f"{_TOO_MANY}; if it should not, give the matrices to full precision"

    def __init__(self, generators: Sequence[Array]) -> None:
        size = len(generators[0])
        probe = np.random.default_rng(0).standard_normal((size, size)) / size
        marks: list[tuple[float, int]] = []

        def number(matrix: Array, listed: list[Array]) -> int:
            largest, mark = abs(matrix).max(), float(np.vdot(probe, matrix))
            if largest > 1e6:
                raise InputError(self._too_many)
            slack = _SAME_MATRIX * largest
            first, last = (bisect_left(marks, (mark + side * size * slack, 0)) for side in (-1, 1))
            for _, known in marks[first:last]:
                if abs(listed[known] - matrix).max() < slack:
                    return known
            insort(marks, (mark, len(listed)))
            return len(listed)

        matrices = self._list(
            np.eye(size), len(generators), lambda element, s: element @ generators[s], number
        )
        # The mean of gᵀg is an inner product that every element keeps.
        stacked = matrices.reshape(-1, size)
        self.inward = np.linalg.cholesky(stacked.T @ stacked / len(matrices)).T
        self.outward = np.linalg.inv(self.inward)
        self.matrices = self.inward @ matrices @ self.outward

    def images(self, vector: Array, elements: Array | slice = slice(None)) -> Array:
        chosen = self.matrices[elements]
        return (chosen.reshape(-1, len(vector)) @ vector).reshape(len(chosen), *vector.shape)

    def combination(self, elements: Array, weights: Array) -> Array:
        return np.tensordot(weights, self.matrices[elements], 1)


def action_of(generators: Sequence[Array]) -> Action:
    """`generators` are invertible matrices of one size."""
    signed = all(np.all(abs(m).max(axis=1) == 1) and abs(m).sum() == len(m) for m in generators)
    return SignedPermutations(generators) if signed else Matrices(generators)
