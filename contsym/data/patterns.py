"""Tests that tell numbers used as labels from numbers used as data."""

import re

import numpy as np

from contsym.arrays import Array

_ID_NAME = re.compile(
    r"(?i:id|idx|index|rownames?|row[ ._]names?|no\.|nr\.?|#|unnamed: 0|.+[ ._]id|id[ ._].+)"
    r"|.*[a-z]I[Dd]"
)
_NUMBERING_NAME = re.compile(r"(?i).*(id|num|number|index)|(.+[ _])?no|row|obs|case|trial|sample")
_TOTAL_NAME = re.compile(r"(?i)((grand|row|col|column)[ _.]?)?(totals?|sums?)[:.]?|all|margin|σ")

# Shorter runs turn up by chance in small tables of counts.
_SHORTEST_EVEN_RUN = 5
_SHORTEST_RISING_RUN = 8


def is_whole(values: Array) -> bool:
    return bool((values == np.round(values)).all())


def is_rising(values: Array) -> bool:
    return len(values) > 1 and bool((values[1:] > values[:-1]).all())


def is_monotonic(values: Array) -> bool:
    return is_rising(values) or is_rising(values[::-1])


def is_running_number(values: Array) -> bool:
    """0, 1, 2, … or 1, 2, 3, …; in any order once there are too many for chance."""
    if len(values) < 3 or values.min() not in (0, 1) or np.ptp(values) != len(values) - 1:
        return False
    ordered = np.sort(values) if len(values) >= _SHORTEST_RISING_RUN else values
    return bool((np.diff(ordered) == 1).all())


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name))


def is_identifier(name: str, values: Array) -> bool:
    """Whether a column's name in the header and its values show that it numbers the rows."""
    if is_id_name(name):
        return len(np.unique(values, equal_nan=False)) == len(values)
    return bool(not name or _NUMBERING_NAME.fullmatch(name)) and is_running_number(values)


def is_total_name(name: str) -> bool:
    return bool(_TOTAL_NAME.fullmatch(name))


def looks_like_labels(line: Array, others: Array, *, is_labelled_across: bool) -> bool:
    """Whether a table's first line is unlikely to be data, given the lines that follow it.

    Less evidence is needed if the other direction has labels.
    """
    if not others.size or not is_monotonic(line) or _continues_into(line, others[0]):
        return False
    if is_whole(line) and _are_years(line).all() and _are_years(others).mean() < 0.5:
        return True
    if len(line) > 2 and is_whole(others) and not is_whole(line):
        return True
    steps = np.diff(line)
    if np.allclose(steps, steps[0], rtol=1e-6, atol=0):
        is_round = is_running_number(line) or is_whole(line / 5)
        discount = (1 + is_round) if is_labelled_across else 0
        return len(line) >= _SHORTEST_EVEN_RUN - discount
    is_trend = (np.diff(others[0]) > 0).mean() >= 0.75
    return len(line) >= _SHORTEST_RISING_RUN and is_rising(line) and not is_trend


def _are_years(values: Array) -> Array:
    return (values >= 1900) & (values <= 2100)


def _continues_into(line: Array, neighbour: Array) -> bool:
    """Whether the neighbour is a scaled, raised or shifted copy, as in tables made by a formula."""
    if len(line) < 3:
        return False
    is_scaled = neighbour.any() and np.allclose(
        line / np.abs(line).max() * np.abs(neighbour).max(), neighbour, atol=0
    )
    is_shifted = (line[1:] == neighbour[:-1]).all() or (line[:-1] == neighbour[1:]).all()
    return bool(is_scaled or is_shifted or np.ptp(neighbour - line) == 0)
