"""Finite groups given by generators, and their isotropy subgroups."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby, islice
from math import factorial, prod
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.errors import InputError
from contsym.symmetry.actions import SignedPermutations, action_of
from contsym.symmetry.naming import structure
from contsym.symmetry.table import CayleyTable

# An element fixes a vector of length about one if it moves it by less than this.
_UNMOVED = 1e-8
_MOST_TYPES = 1000


class FiniteGroup:
    """`generators` map names to matrices, which act on `degree` cells.

    Elements are written as words in those names, or with `as_cycles` as permutations.
    """

    def __init__(
        self, generators: Mapping[str, Array], name: str | None = None, as_cycles: bool = False
    ) -> None:
        self.generators, self.given_name, self.as_cycles = dict(generators), name, as_cycles
        self._letters, matrices = [], []
        for letter, matrix in generators.items():
            inverse = np.linalg.inv(matrix)
            both = [(1, matrix)] if np.allclose(inverse, matrix) else [(1, matrix), (-1, inverse)]
            self._letters += [(letter, exponent) for exponent, _ in both]
            matrices += [matrix for _, matrix in both]
        self.action = action_of(matrices)
        self.degree, self.order = len(matrices[0]), len(self.action.parents)

    @cached_property
    def table(self) -> CayleyTable:
        return CayleyTable(self.action.steps, self.action.parents)

    @cached_property
    def _subgroups(self) -> dict[bytes, Subgroup]:
        return {}

    def subgroup(self, elements: Iterable[int]) -> Subgroup:
        """The subgroup that these elements generate."""
        generators, members = self.table.generators(elements)
        return self._subgroups.setdefault(members.tobytes(), Subgroup(self, members, generators))

    @cached_property
    def whole(self) -> Subgroup:
        return self.subgroup(range(self.order))

    def isotropy(self, elements: Iterable[int]) -> Subgroup:
        """The isotropy subgroup of a typical vector among those that the elements fix."""
        return self.whole.fixing(self.subgroup(elements).average(self._typical))

    @cached_property
    def _typical(self) -> Array:
        return np.random.default_rng(0).standard_normal((self.degree, 2))

    def isotropy_types(self) -> list[Subgroup]:
        """One isotropy subgroup of each conjugacy class, largest first."""
        found = list(islice(self.whole.isotropy_types(self._typical), _MOST_TYPES + 1))
        if len(found) > _MOST_TYPES:
            raise InputError(
                f"{self} has more than {_MOST_TYPES:,} types of isotropy subgroup: "
                "name one in full, with its generators, as a diagram prints it"
            )
        return sorted(found, key=lambda subgroup: (-subgroup.order, subgroup.signature))

    def label(self, element: int) -> str:
        if self.as_cycles:
            return "".join(f"({' '.join(map(str, c))})" for c in self._cycles(element) if c[1:])
        word = []
        while element:
            element, step = self.action.parents[element]
            word.append(self._letters[step])
        runs = ((letter, sign * len(list(run))) for (letter, sign), run in groupby(word[::-1]))
        joiner = "" if all(len(letter) == 1 for letter in self.generators) else "."
        return joiner.join(letter if n == 1 else f"{letter}^{n}" for letter, n in runs)

    def _cycles(self, element: int) -> Iterator[list[int]]:
        assert isinstance(self.action, SignedPermutations)
        following = dict(enumerate(self.action.sources[element].tolist()))
        for cell in range(self.degree):
            cycle = []
            while cell in following:
                cycle.append(cell)
                cell = following.pop(cell)
            yield cycle

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("table", "_subgroups", "whole")}

    def __deepcopy__(self, memo: Any) -> FiniteGroup:
        return self

    def __str__(self) -> str:
        return str(self.whole)

    def __repr__(self) -> str:
        return f"<{self}, of order {self.order}, on {self.degree} cells>"


class Subgroup:
    """Prints as its structure and generators, as in D3(s,r^2). Conjugates print and compare alike.

    Vectors are in the coordinates in which the group is orthogonal.
    """

    def __init__(self, group: FiniteGroup, elements: Array, generators: list[int]) -> None:
        self.group, self.elements, self.generators = group, elements, generators
        self.order = len(elements)
        self.orbit_size = group.order // self.order

    @cached_property
    def signature(self) -> tuple[int, ...]:
        """Generators of the first subgroup in the conjugacy class."""
        table = self.group.table
        first = table.first_conjugate(self.elements, table.elements)
        orders = table.orders(first)
        if self.group.as_cycles:
            moved = self.group.action.images(np.arange(self.group.degree), first)
            first = first[np.argsort((moved != moved[0]).sum(axis=1), kind="stable")]
        elif orders.max() == self.order:
            first = first[orders == self.order]
        return tuple(table.generators(first)[0])

    @cached_property
    def structure(self) -> str:
        if self.orbit_size == 1 and self.group.given_name:
            return self.group.given_name
        if self.group.as_cycles and self.order > 1:
            shares = self.fixed_basis > 1e-9
            sizes = sorted(shares.sum(axis=0).tolist(), reverse=True)
            if prod(map(factorial, sizes)) == self.order:
                return "×".join(f"S{size}" for size in sizes if size > 1)
        return structure(self.group.table, self.elements)

    @cached_property
    def name(self) -> str:
        if 1 in (self.order, self.orbit_size):
            return self.structure
        return f"{self.structure}({','.join(map(self.group.label, self.signature))})"

    def contains(self, subgroup: Subgroup) -> bool:
        """Whether a conjugate of `subgroup` lies in this group."""
        table = self.group.table
        moved = table.conjugate(table.elements[:, None], np.array(subgroup.generators, dtype=int))
        return bool(np.isin(moved, self.elements).all(axis=1).any())

    def like(self, text: Any) -> Subgroup:
        """Read a user's name for an isotropy subgroup. The structure is enough, if unique."""
        group, wanted = self.group, _plain(text)
        if "(" in wanted:
            numbers = {_plain(group.label(g)): g for g in range(group.order)}
            labels = wanted[wanted.index("(") + 1 : -1].split(",")
            if all(label in numbers for label in labels):
                found = group.subgroup(numbers[label] for label in labels)
                named = wanted.startswith((_plain(found.structure) + "(", "("))
                if named and found.order == group.isotropy(found.generators).order:
                    return found
        for found in (group.whole, group.subgroup([])):
            if wanted == _plain(found):
                return found
        types = group.isotropy_types()
        matches = [found for found in types if _plain(found.structure) == wanted]
        if len(matches) == 1:
            return matches[0]
        problem = "could mean several subgroups" if matches else "is no isotropy subgroup"
        choices = "; ".join(map(str, (matches or types)[:30]))
        raise InputError(f"{str(text)!r} {problem} of {group}: choose from {choices}")

    def images(self, vector: Array) -> Array:
        return self.group.action.images(vector, self.elements)

    def average(self, vector: Array) -> Array:
        """The projection onto the fixed-point space."""
        return self.images(vector).mean(axis=0)

    def fixing(self, vector: Array, tolerance: float = _UNMOVED) -> Subgroup:
        moves = abs(self.images(vector) - vector).reshape(self.order, -1).max(axis=1)
        return self.group.subgroup(self.elements[moves < tolerance].tolist())

    @cached_property
    def fixed_basis(self) -> Array:
        """Orthonormal columns. Saved diagrams rely on them, so round-off must not choose them."""
        weights = np.full(self.order, 1 / self.order)
        projector = self.group.action.combination(self.elements, weights)
        basis = np.zeros((len(projector), round(projector.trace())))
        left = projector.diagonal().copy()
        for k in range(basis.shape[1]):
            pivot = np.argmax(left > 0.371 * left.max())
            column = projector[:, pivot] - basis[:, :k] @ basis[pivot, :k]
            basis[:, k] = column / np.linalg.norm(column)
            left -= basis[:, k] ** 2
        return basis

    def isotropy_types(self, typical: Array) -> Iterator[Subgroup]:
        """The isotropy subgroups within an invariant space, up to conjugacy in this group.

        `typical` is a random vector of that space. The subgroup of the zero vector is included.
        """
        table = self.group.table
        found, known, tried = [self.fixing(typical)], set(), set()
        for subgroup in found:
            yield subgroup
            normalizer = table.normalizer(subgroup.elements, self.elements)
            seen = np.isin(table.elements, subgroup.elements)
            for g in self.elements.tolist():
                if seen[g]:
                    continue
                seen[
                    table.times[
                        np.unique(table.conjugate(normalizer, g))[:, None], subgroup.elements
                    ]
                ] = True
                wider = self.fixing(self.group.subgroup([*subgroup.generators, g]).average(typical))
                if id(wider) not in tried:
                    tried.add(id(wider))
                    first = table.first_conjugate(wider.elements, self.elements)
                    if first.tobytes() not in known:
                        known.add(first.tobytes())
                        found.append(self.group.subgroup(first))

    def __str__(self) -> str:
        return self.name

    __repr__ = __str__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Subgroup | str) and self.name == str(other)

    def __hash__(self) -> int:
        return hash(self.name)


def _plain(name: Any) -> str:
    """A name as it is easiest to type. Only the blanks between numbers mean anything."""
    text = re.sub(r"(?<!\d)\s+|\s+(?!\d)", "", str(name)).strip("{}")
    structure, bracket, generators = text.partition("(")
    return re.sub(r"[×*]", "x", structure).replace("_", "") + bracket + generators
