"""Rows of values as a plain-text table."""

import io
from collections.abc import Iterable, Sequence
from typing import Any


def text_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(Text(_cell(heading)), no_wrap=True)
    for row in zip(*map(_without_round_off, zip(*rows))):
        table.add_row(*(Text(_cell(value)) for value in row))
    output = io.StringIO()
    Console(file=output, width=100_000, color_system=None, force_jupyter=False).print(table)
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())


def _without_round_off(column: Sequence[Any]) -> list[Any]:
    noise = 1e-14 * max((abs(value) for value in column if isinstance(value, float)), default=0)
    return [0.0 if isinstance(value, float) and abs(value) < noise else value for value in column]


def _cell(value: Any) -> str:
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value + 0.0:.8g}"
    return "".join(letter if letter.isprintable() else " " for letter in str(value))
