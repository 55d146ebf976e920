"""Labels that become strings only when they are looked at."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, overload

import numpy as np

from contsym.arrays import Array


def cell_text(cell: object) -> str:
    """A cell as the user would write it: 3 rather than 3.0."""
    text = str(cell)
    return text.removesuffix(".0") if isinstance(cell, float | np.floating) else text


class Labels(Sequence[str]):
    """A read-only sequence of strings over an array of numbers or text."""

    def __init__(self, cells: Array) -> None:
        self.cells = cells

    @classmethod
    def positions(cls, count: int) -> "Labels":
        return cls(np.arange(1, count + 1))

    @classmethod
    def of(cls, names: Iterable[str]) -> "Labels":
        return names if isinstance(names, Labels) else cls(np.array(list(names), dtype=object))

    def take(self, chosen: Array | slice) -> "Labels":
        return Labels(self.cells[chosen])

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> "Labels": ...
    def __getitem__(self, index: int | slice) -> "str | Labels":
        return self.take(index) if isinstance(index, slice) else cell_text(self.cells[index])

    def __iter__(self) -> Iterator[str]:
        return map(cell_text, self.cells)

    def __len__(self) -> int:
        return len(self.cells)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Labels | tuple | list) and tuple(self) == tuple(other)

    def __repr__(self) -> str:
        return f"<{len(self)} labels>"
