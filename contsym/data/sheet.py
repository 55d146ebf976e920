"""A rectangle of cells that remembers where each came from."""

from collections.abc import Sequence

import attrs
import numpy as np

from contsym.arrays import Array
from contsym.data.labels import Labels, cell_text
from contsym.data.messages import listed, option, quoted
from contsym.data.numerals import EMPTY, MISSING, NUMBER, TEXT, parse_cells
from contsym.errors import InputError

Selection = Array | slice | list[int]
ALL = slice(None)


@attrs.frozen(eq=False)
class Sheet:
    """Cells with their values and kinds, and the header and row labels once they are split off."""

    cells: Array
    values: Array
    kinds: Array
    lines: Array  # 1-based, in the source
    positions: Array  # of the columns, likewise
    line_word: str = "row"
    literal: bool = False  # a numeric array: nothing about its layout is guessed
    names: Labels | None = None
    index: Labels | None = None
    index_name: str = ""
    columns_name: str = ""
    notes: tuple[str, ...] = ()

    @classmethod
    def of_cells(cls, cells: Array, decimal: str | None, doubt_points: bool = False) -> "Sheet":
        return cls._numbered(cells, *parse_cells(cells, decimal, doubt_points))

    @classmethod
    def of_numbers(cls, numbers: Array) -> "Sheet":
        values = np.array(numbers, dtype=float, order="C")
        kinds = np.where(np.isfinite(values), np.int8(NUMBER), np.int8(MISSING))
        return attrs.evolve(cls._numbered(values, values, kinds), literal=True)

    @classmethod
    def labelled(
        cls, numbers: Array, index: Sequence[str], names: Sequence[str], notes: tuple[str, ...]
    ) -> "Sheet":
        sheet = cls.of_numbers(numbers)
        return attrs.evolve(sheet, index=Labels.of(index), names=Labels.of(names), notes=notes)

    @classmethod
    def _numbered(cls, cells: Array, values: Array, kinds: Array) -> "Sheet":
        height, width = cells.shape
        return cls(cells, values, kinds, np.arange(1, height + 1), np.arange(1, width + 1))

    @property
    def height(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        return len(self.positions)

    @property
    def row_labels(self) -> Labels:
        return self.index or Labels.positions(self.height)

    @property
    def column_labels(self) -> Labels:
        return self.names or Labels.positions(self.width)

    @property
    def text_columns(self) -> Array:
        """A mask of the columns that hold more text than numbers."""
        return (self.kinds == TEXT).sum(axis=0) > (self.kinds == NUMBER).sum(axis=0)

    def rows(self, chosen: Selection) -> "Sheet":
        index = self.index and Labels(self.index.cells[chosen])
        return attrs.evolve(self._cut(chosen, ALL), lines=self.lines[chosen], index=index)

    def columns(self, chosen: Selection) -> "Sheet":
        names = self.names and Labels(self.names.cells[chosen])
        return attrs.evolve(self._cut(ALL, chosen), positions=self.positions[chosen], names=names)

    def without_columns(self, dropped: Sequence[int]) -> "Sheet":
        return self.columns(np.delete(np.arange(self.width), dropped)) if len(dropped) else self

    def _cut(self, rows: Selection, columns: Selection) -> "Sheet":
        values = self.values[rows, columns]
        cells = values if self.cells is self.values else self.cells[rows, columns]
        return attrs.evolve(self, cells=cells, values=values, kinds=self.kinds[rows, columns])

    def noting(self, *notes: str) -> "Sheet":
        return attrs.evolve(self, notes=self.notes + notes)

    def name(self, column: int) -> str:
        """The column's name in the header, or nothing."""
        return self.names[column] if self.names else ""

    def title(self, column: int) -> str:
        """The column as a message refers to it."""
        return (
            f"column {quoted(self.name(column)) if self.name(column) else self.positions[column]}"
        )

    def line(self, row: int) -> str:
        return f"{self.line_word} {self.lines[row]}"

    def place(self, row: int, column: int) -> str:
        return f"{self.line(row)}, {self.title(column)}"

    def text(self, row: int, column: int) -> str:
        return cell_text(self.cells[row, column])

    def find(self, wanted: str) -> int:
        """The column with this name, in any letter case, or else at this 1-based position."""
        names, wanted = list(self.names or ()), wanted.strip()
        matches = [i for i, name in enumerate(names) if name == wanted] or [
            i for i, name in enumerate(names) if name.casefold() == wanted.casefold()
        ]
        if len(matches) > 1:
            raise InputError(f"several columns are named {wanted!r}: give its position instead")
        matches = matches or [i for i, at in enumerate(self.positions) if str(at) == wanted]
        if not matches:
            known = names or Labels(self.positions)
            raise InputError(f"there is no column {wanted!r}; the columns are {listed(known)}")
        return matches[0]

    def find_all(self, wanted: str | Sequence[str]) -> list[int]:
        names = wanted.split(",") if isinstance(wanted, str) else wanted
        found = [self.find(str(name)) for name in names]
        if len(set(found)) < len(found):
            raise InputError(f"the choice of columns {wanted!r} names a column twice")
        return found

    def numbers(self, *, signed: bool = False) -> Array:
        """The values, provided that every cell is a finite number."""
        if not self.values.size:
            raise InputError("the data is empty: it has no column of numbers")
        bad = self.kinds != NUMBER
        if not signed:
            bad |= self.values < 0
        if bad.any():
            row, column = divmod(int(bad.argmax()), self.width)
            raise InputError(f"{self.place(row, column)} {self._fault(row, column)}")
        return self.values

    def _fault(self, row: int, column: int) -> str:
        kind, text = self.kinds[row, column], self.text(row, column)
        if kind == EMPTY:
            return "is empty: write 0 if it means zero"
        if kind != TEXT:
            return number_fault(text, negative=kind == NUMBER)
        fault = f"holds {quoted(text)}, which is not a number"
        if self.positions[column] == 1 and self.index is None:
            return f"{fault}; if the column holds labels, pass {option('row_labels', True)}"
        if row == 0 and self.names is None:
            return f"{fault}; if the row holds labels, pass {option('header', True)}"
        return fault


def number_fault(text: str, *, negative: bool) -> str:
    if negative:
        return f"is negative ({text})"
    is_infinite = "inf" in text.casefold() or text[-1].isdigit()
    return f"is {'infinite' if is_infinite else 'NaN or missing'} ({text})"
