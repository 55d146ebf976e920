"""Sheets with a row per pair (x, y): recognising them and counting them into a table."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from contsym.arrays import Array
from contsym.data.labels import Labels, cell_text
from contsym.data.limits import require_sparse_fits
from contsym.data.messages import listed, option
from contsym.data.numerals import EMPTY, MISSING, NUMBER, TEXT
from contsym.data.patterns import is_identifier, is_rising, is_running_number, is_whole
from contsym.data.sheet import Sheet
from contsym.data.totals import without_total_row
from contsym.errors import InputError

_COUNT_NAME = re.compile(r"(?i)counts?|freq|frequency|n|weights?|prob|probability")
_WIDEST_DOUBTFUL = 4
_FEWEST_RAW_PAIRS = 50


def is_long(sheet: Sheet, chosen: list[int] | None) -> bool:
    """Whether the sheet is plainly in long form. Stops if it may be."""
    if sheet.literal:
        return False
    sheet = without_total_row(sheet)
    columns = chosen or _informative_columns(sheet)
    is_text = sheet.text_columns
    texts = [column for column in columns if is_text[column]]
    numeric = [column for column in columns if not is_text[column]]
    if len(texts) >= 2 and len(numeric) <= 1:
        return True
    if texts:
        is_key = [len(set(sheet.cells[:, column])) == sheet.height for column in texts]
        is_doubtful = not any(is_key) and (len(texts) > 1 or len(columns) <= _WIDEST_DOUBTFUL)
        reason = f"the labels in {sheet.title(texts[0])} repeat" if is_doubtful else None
    else:
        reason = _numeric_evidence(sheet.columns(numeric)) if 2 <= len(numeric) <= 4 else None
    if reason:
        raise InputError(
            f"this may be a list of pairs (x, y), since {reason}: pass {option('layout', 'long')} "
            f"if it is, or {option('layout', 'matrix')} if it is the table itself"
        )
    return False


def _informative_columns(sheet: Sheet) -> list[int]:
    """All but row numbers and constant remarks, while more than two remain."""
    columns = list(range(sheet.width))
    for column in np.flatnonzero(sheet.text_columns)[::-1].tolist():
        if len(columns) > 2 and column > 1 and len(set(sheet.cells[:, column])) == 1:
            columns.remove(column)
    for column in (0, sheet.width - 1):
        if len(columns) > 2 and column in columns and _numbers_the_rows(sheet, column):
            columns.remove(column)
    return columns


def _numbers_the_rows(sheet: Sheet, column: int) -> bool:
    if sheet.names is None or TEXT in sheet.kinds[:, column]:
        return False
    name, values = sheet.name(column), sheet.values[:, column]
    if column == 0 and (not name or (sheet.width > 3 and is_running_number(values))):
        return True
    return is_identifier(name, values)


def _numeric_evidence(sheet: Sheet) -> str | None:
    if (sheet.kinds != NUMBER).any() or sheet.height < 4:
        return None
    x_levels, x = np.unique(sheet.values[:, 0], return_inverse=True)
    y_levels, y = np.unique(sheet.values[:, 1], return_inverse=True)
    levels = (len(x_levels), len(y_levels))
    if sheet.width == 2:
        if [sheet.name(0).casefold(), sheet.name(1).casefold()] == ["x", "y"]:
            return "its columns are named x and y"
        is_coded = is_whole(sheet.values) and 4 * max(levels) <= sheet.height
        return "a few values repeat" if is_coded and sheet.height >= _FEWEST_RAW_PAIRS else None
    if _COUNT_NAME.fullmatch(sheet.name(sheet.width - 1)) and min(levels) < sheet.height:
        return f"{sheet.title(sheet.width - 1)} is named like a count"
    if sheet.width > 3 or min(levels) < 2 or max(levels) == sheet.height:
        return None
    pairs = x * levels[1] + y
    if len(np.unique(pairs)) < sheet.height:
        return None
    is_sorted = is_rising(pairs) or is_rising(y * levels[0] + x)
    is_full_grid = sheet.height == levels[0] * levels[1]
    # So many random rows over so few values would repeat a pair.
    is_crowded = sheet.height**2 > 14 * levels[0] * levels[1]
    if is_crowded or (is_sorted and (is_full_grid or sheet.height >= 8)):
        return "its first two columns list each pair once"
    return None


def tally(
    sheet: Sheet, chosen: list[int] | None, *, raw: bool
) -> tuple[sparse.csr_array, Labels, Labels, Sheet]:
    """The counts, the labels of x and y, and the columns that were used, with notes.

    With `raw`, every row counts once.
    """
    sheet = without_total_row(sheet)
    columns = _roles(sheet, chosen, raw)
    used = sheet.columns(columns)
    counts = used.columns([2]).numbers()[:, 0] if used.width == 3 else np.ones(used.height)
    (x_labels, x), (y_labels, y) = _categories(used, 0), _categories(used, 1)
    shape = (len(x_labels), len(y_labels))
    require_sparse_fits(shape, used.height)

    weight = f"counts in {used.title(2)}" if used.width == 3 else "one observation a row"
    notes = [f"read as pairs: x in {used.title(0)}, y in {used.title(1)}, {weight}"]
    if others := [sheet.title(c) for c in _informative_columns(sheet) if c not in columns]:
        notes.append(f"summed over {', '.join(others)}")
    notes += [note for labels in (x_labels, y_labels) for note in _near_duplicates(labels)]
    table = sparse.coo_array((counts, (x, y)), shape=shape).tocsr()
    return table, x_labels, y_labels, used.noting(*notes)


def _roles(sheet: Sheet, chosen: list[int] | None, raw: bool) -> list[int]:
    """The columns of x, y and, if there is one, the count."""
    is_text = sheet.text_columns
    columns = chosen or _informative_columns(sheet)
    named = [
        column
        for column in range(sheet.width)
        if _COUNT_NAME.fullmatch(sheet.name(column)) and not is_text[column]
    ]
    if chosen and len(chosen) == 2 and not raw:
        # Leaving out the counts of a frequency list would make every pair equally likely.
        columns = chosen + [column for column in named if column not in chosen]
    elif not chosen and len(columns) == 3:
        columns.sort(key=lambda column: column in named if named else False)
        if is_text[columns[2]] and is_text[columns].sum() == 2:
            columns.sort(key=lambda column: not is_text[column])
    if len(columns) == 2 or (len(columns) == 3 and not raw and not is_text[columns[2]]):
        return columns
    labels = sheet.names or Labels(sheet.positions)
    example = [c for c in _informative_columns(sheet) if c not in named][:2]
    example += [] if raw else named[:1]
    raise InputError(
        f"a list of pairs needs the columns x, y{'' if raw else ' and optionally a count'}, and "
        f"this one has {listed([labels[column] for column in columns])}: choose them, as in "
        f"{option('columns', ','.join(labels[column] for column in example))}"
    )


def _categories(sheet: Sheet, column: int) -> tuple[Labels, Array]:
    """Numbers in rising order, texts in order of appearance; and each row's place among them."""
    kinds = sheet.kinds[:, column]
    if (kinds == NUMBER).all():
        levels, codes = np.unique(sheet.values[:, column], return_inverse=True)
        return Labels(levels), codes
    # Among words, "null" or "nan" is one more word.
    absent = (kinds == EMPTY) | ((kinds == MISSING) & (TEXT not in kinds))
    if absent.any():
        place = sheet.place(int(absent.argmax()), column)
        raise InputError(f"{place} is empty or missing: every pair needs both of its values")
    seen: dict[str, int] = {}
    codes = np.array([seen.setdefault(cell_text(c), len(seen)) for c in sheet.cells[:, column]])
    return Labels.of(seen), codes


def _near_duplicates(labels: Sequence[str]) -> list[str]:
    seen: dict[str, str] = {}
    for label in labels:
        plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if (other := seen.setdefault(plain, label)) != label:
            return [f"kept {listed([other, label])} apart, though they are spelled almost alike"]
    return []
