"""Isotropy subgroups of S_N as partitions of N. The group's elements are never listed."""

import re
from collections.abc import Iterable, Iterator
from math import factorial, prod
from typing import Any

from contsym.errors import InputError


class Partition(tuple[int, ...]):
    """Sizes of the groups of equal classes, largest first. Equals the list of them, too."""

    def __new__(cls, sizes: Iterable[int]) -> "Partition":
        return super().__new__(cls, sorted(map(int, sizes), reverse=True))

    def __str__(self) -> str:
        return "×".join(f"S{size}" for size in self)

    def __repr__(self) -> str:
        return str(self)

    def __eq__(self, other: object) -> bool:
        return tuple(self) == (tuple(other) if isinstance(other, list | tuple) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    @property
    def orbit_size(self) -> int:
        return factorial(sum(self)) // prod(map(factorial, self))

    def contains(self, subgroup: "Partition") -> bool:
        """Whether a conjugate of `subgroup` lies in this group."""
        return sum(self) == sum(subgroup) and _packs(tuple(subgroup), tuple(self))

    def like(self, text: Any) -> "Partition":
        """Read a user's name for a subgroup of the same S_N. Lone classes may be left out."""
        if isinstance(text, str):
            if not re.fullmatch(r"[\[(\s]*(S?_?\d+[\s,x×*]*)+[\])\s]*", text, re.IGNORECASE):
                raise InputError(f"cannot read the isotropy {text!r}: write it as S3xS1 or 3,1")
            text = re.findall(r"\d+", text)
        sizes = [int(size) for size in text]
        if min(sizes, default=0) < 1 or sum(sizes) > sum(self):
            raise InputError(f"the isotropy {sizes} is no partition of {sum(self)} classes")
        return Partition(sizes + [1] * (sum(self) - sum(sizes)))


class PartitionProduct(tuple[Partition, ...]):
    """An isotropy subgroup of S_M×S_N×…: one partition for each factor."""

    def __str__(self) -> str:
        return " | ".join(map(str, self))

    def __repr__(self) -> str:
        return str(self)

    @property
    def orbit_size(self) -> int:
        return prod(factor.orbit_size for factor in self)

    def contains(self, subgroup: "PartitionProduct") -> bool:
        return all(factor.contains(other) for factor, other in zip(self, subgroup))

    def like(self, text: Any) -> "PartitionProduct":
        names = text.split("|") if isinstance(text, str) else list(text)
        if len(names) != len(self):
            raise InputError(f"the isotropy {text!r} needs {len(self)} parts, as in {self}")
        return PartitionProduct(factor.like(name) for factor, name in zip(self, names))


def partitions(total: int, largest: int | None = None) -> Iterator[tuple[int, ...]]:
    """Every way to write `total` as a sum, parts in descending order."""
    if not total:
        yield ()
    for first in range(min(total, largest or total), 0, -1):
        for rest in partitions(total - first, first):
            yield (first, *rest)


def set_partitions(count: int, most: int) -> Iterator[tuple[int, ...]]:
    """Each way to put `count` things in at most `most` sets, as the number of each one's set."""
    if not count:
        yield ()
        return
    for owners in set_partitions(count - 1, most):
        for owner in reversed(range(min(max(owners, default=-1) + 2, most))):
            yield (*owners, owner)


def _packs(pieces: tuple[int, ...], bins: tuple[int, ...]) -> bool:
    if not pieces or pieces[0] == 1:
        return True
    return any(
        _packs(pieces[1:], (*bins[:k], room - pieces[0], *bins[k + 1 :]))
        for k, room in enumerate(bins)
        if room >= pieces[0] and room not in bins[:k]
    )
