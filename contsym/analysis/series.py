"""Solutions in a row, read as arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.errors import InputError


class Series:
    """`beta`, `F`, `G` and `D` are arrays, and so is `series[name]` for any observable."""

    def __init__(self, rows: Sequence[Any]) -> None:
        self._rows = rows
        self._columns: dict[str, Array] = {}
        self.beta, self.F, self.G, self.D = (self[name] for name in ("beta", "F", "G", "D"))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, name: str) -> Array:
        if not isinstance(name, str):
            raise TypeError(f"index by the name of a quantity, not by {name!r}")
        if name not in self._columns:
            try:
                self._columns[name] = np.array([row[name] for row in self._rows])
            except AttributeError as error:
                raise InputError(str(error)) from None
        return self._columns[name]
