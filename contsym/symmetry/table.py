"""A finite group in the abstract. Elements are numbers, and subgroups sorted arrays of them."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from contsym.arrays import Array


class CayleyTable:
    """Built from the `steps` and `parents` of an `Action`."""

    def __init__(self, steps: Array, parents: Sequence[tuple[int, int]]) -> None:
        self.order = len(parents)
        self.elements = np.arange(self.order)
        columns = np.empty((self.order, self.order), dtype=np.int16)
        columns[0] = self.elements
        for g, (parent, generator) in enumerate(parents[1:], 1):
            columns[g] = steps[generator].take(columns[parent])
        self.times, self.inverse = columns.T, columns.argmin(axis=1)

    def conjugate(self, by: Array | int, element: Array | int) -> Array:
        return self.times[self.times[by, element], self.inverse[by]]

    def power(self, elements: Array, exponent: int) -> Array:
        if not exponent:
            return np.zeros_like(elements)
        half = self.power(self.times[elements, elements], exponent // 2)
        return self.times[half, elements] if exponent % 2 else half

    def orders(self, subgroup: Array) -> Array:
        orders = np.zeros(len(subgroup), dtype=int)
        for divisor in range(len(subgroup), 0, -1):
            if not len(subgroup) % divisor:
                orders[self.power(subgroup, divisor) == 0] = divisor
        return orders

    def generate(self, elements: Iterable[int]) -> Array:
        return self.generators(elements)[1]

    def generators(self, elements: Iterable[int]) -> tuple[list[int], Array]:
        """Each element that those before it do not generate, and the subgroup that all do."""
        inside, chosen = self.elements == 0, []
        for element in elements:
            if inside[element]:
                continue
            chosen.append(int(element))
            # Repeated squares reach round a long cycle in few rounds.
            factors = list(chosen)
            for _ in range(self.order.bit_length()):
                factors.append(self.times[factors[-1], factors[-1]])
            fresh = np.flatnonzero(inside)
            while len(fresh):
                reached = np.zeros_like(inside)
                reached[self.times[fresh[:, None], factors]] = True
                fresh = np.flatnonzero(reached & ~inside)
                inside |= reached
        return chosen, np.flatnonzero(inside)

    def cosets(self, subgroup: Array, within: Array) -> Array:
        """The first element g of each coset g·subgroup, the identity first."""
        seen, firsts = np.zeros(self.order, dtype=bool), []
        for g in within.tolist():
            if not seen[g]:
                firsts.append(g)
                seen[self.times[g, subgroup]] = True
        return np.array(firsts)

    def conjugates(self, subgroup: Array, within: Array) -> Array:
        """One row for each coset, so with repeats."""
        return np.sort(self.conjugate(self.cosets(subgroup, within)[:, None], subgroup), axis=1)

    def first_conjugate(self, subgroup: Array, within: Array) -> Array:
        """The same for all conjugate subgroups: the one with the earliest elements."""
        rows = self.conjugates(subgroup, within)
        for column in range(len(subgroup)):
            rows = rows[rows[:, column] == rows[:, column].min()]
            if np.all(rows == rows[0]):
                break
        return rows[0].astype(int)

    def classes(self, subgroup: Array) -> Iterator[Array]:
        seen = np.zeros(self.order, dtype=bool)
        for g in subgroup.tolist():
            if not seen[g]:
                members = np.unique(self.conjugate(subgroup, g))
                seen[members] = True
                yield members

    def centralizer(self, subgroup: Array, within: Array) -> Array:
        generators = np.array(self.generators(subgroup)[0], dtype=int)
        return within[(self.conjugate(within[:, None], generators) == generators).all(axis=1)]

    def normalizer(self, subgroup: Array, within: Array) -> Array:
        generators = np.array(self.generators(subgroup)[0], dtype=int)
        return within[np.isin(self.conjugate(within[:, None], generators), subgroup).all(axis=1)]
