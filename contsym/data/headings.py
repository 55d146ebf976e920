"""Splitting the header and the row labels off a sheet."""

import re

import attrs
import numpy as np

from contsym.data.labels import Labels
from contsym.data.messages import either_way, listed, option, quoted
from contsym.data.numerals import EMPTY, NUMBER, TEXT, is_numeral
from contsym.data.patterns import is_identifier, is_monotonic, is_running_number
from contsym.data.sheet import Sheet
from contsym.errors import InputError

HEADER_CHOICE = either_way("header", "if it holds labels", "if it is data")
ROW_LABELS_CHOICE = either_way("row_labels", "if it holds labels", "if it is data")


def split_header(sheet: Sheet, header: bool | None) -> Sheet:
    if sheet.names is not None:
        return sheet
    if header is False or (header is None and (sheet.literal or not _has_header(sheet))):
        return sheet
    if sheet.height == 1:
        names = listed(Labels(sheet.cells[0]))
        raise InputError(f"the data is empty: there are no rows below the header {names}")
    if header is None and (sheet.kinds[0] == TEXT).sum() <= (sheet.kinds[0] == NUMBER).sum():
        sheet = sheet.noting(f"took the numbers in {sheet.line(0)} as column labels")
    return attrs.evolve(sheet.rows(slice(1, None)), names=Labels(sheet.cells[0].copy()))


def _has_header(sheet: Sheet) -> bool:
    first = sheet.kinds[0]
    if sheet.height == 1:
        return TEXT in first and NUMBER not in first
    body = sheet.rows(slice(1, None))
    numeric = ~body.text_columns
    words, numbers = (int((first[numeric] == kind).sum()) for kind in (TEXT, NUMBER))
    if words > numbers:
        return True
    if not numbers:
        # Only categories: a name, unlike a category, does not come again below.
        return TEXT in first and not (body.cells == sheet.cells[0]).any()
    if first[0] in (EMPTY, TEXT):
        return _has_numeric_header(sheet, words, has_text_labels=not numeric[0])
    if words:
        raise _doubt(sheet, int(((first == TEXT) & numeric).argmax()))
    if _is_numbered_by_pandas(sheet):
        raise InputError(f"{sheet.line(0)} counts 0, 1, … above fractions: {HEADER_CHOICE}")
    return False


def _has_numeric_header(sheet: Sheet, words: int, *, has_text_labels: bool) -> bool:
    """For a first row of numbers that starts with a text or a blank."""
    is_blank = sheet.kinds[0, 0] == EMPTY
    if has_text_labels and (is_blank or not words):
        return bool(is_blank)
    top = sheet.values[0][sheet.kinds[0] == NUMBER]
    side = sheet.values[:, 0][sheet.kinds[:, 0] == NUMBER]
    if has_text_labels:
        if is_monotonic(top):
            return True
        raise _doubt(sheet, 1 + int((sheet.kinds[0, 1:] == TEXT).argmax()))
    is_spoilt_number = re.search(r"\b\d", sheet.text(0, 0))
    is_ordered = is_monotonic(top) or (top.tolist() == [0] and is_running_number(side))
    if is_ordered and is_monotonic(side) and not is_spoilt_number:
        return True
    raise _doubt(sheet, 0)


def _is_numbered_by_pandas(sheet: Sheet) -> bool:
    if sheet.width < 2 or sheet.values.size < 10:
        return False
    body = sheet.values[1:]
    is_numbered = np.array_equal(sheet.values[0], np.arange(sheet.width))
    return is_numbered and bool((body % 1 > 0).any(axis=1).all())


def _doubt(sheet: Sheet, column: int) -> InputError:
    text = sheet.text(0, column)
    content = f"holds {quoted(text)}, which is not a number" if text else "is empty"
    return InputError(
        f"{sheet.place(0, column)} {content}, in a row of numbers: correct it, or pass "
        f"{option('header', True)} if the row holds labels"
    )


def _split_row_labels(sheet: Sheet, row_labels: bool | None, reserved: list[int]) -> Sheet:
    """Unless told to, it takes no column at the source positions `reserved` for labels."""
    if row_labels:
        return _labelled_by(sheet, 0) if sheet.index is None else sheet
    if row_labels is False or sheet.literal or sheet.index is not None:
        return sheet
    free = ~np.isin(sheet.positions, reserved)
    texts = sheet.text_columns & free
    if texts[0]:
        if _starts_with_digits(sheet, 0):
            sheet = sheet.noting(f"took {sheet.title(0)} as row labels")
        return _labelled_by(sheet, 0)
    if sheet.width > 1:
        for column in (0, sheet.width - 1):
            if free[column] and not texts[column] and _holds_numeric_labels(sheet, column):
                note = f"took the numbers in {sheet.title(column)} as row labels"
                return _labelled_by(sheet.noting(note), column)
    for column in _remark_columns(sheet):
        if texts[column]:
            return _labelled_by(sheet.noting(f"took {sheet.title(column)} as row labels"), column)
    return sheet


def _holds_numeric_labels(sheet: Sheet, column: int) -> bool:
    if sheet.names is None:
        return False
    if is_identifier(sheet.name(column), sheet.values[:, column]):
        return True
    # A blank corner, or a word in the corner of a numeric header, stands above labels.
    corner, *names = sheet.names
    is_numeric_header = 2 * sum(map(is_numeral, names)) > len(names)
    return column == 0 and (not corner or (is_numeric_header and not is_numeral(corner)))


def _labelled_by(sheet: Sheet, column: int) -> Sheet:
    index = Labels(sheet.cells[:, column].copy())
    return attrs.evolve(sheet.without_columns([column]), index=index, index_name=sheet.name(column))


def data_columns(sheet: Sheet, row_labels: bool | None, chosen: list[int] | None) -> Sheet:
    """The chosen columns, or else all that hold numbers, with the row labels split off."""
    if chosen is not None:
        texts = sheet.text_columns
        wanted = [int(sheet.positions[column]) for column in chosen if not texts[column]]
        sheet = _split_row_labels(sheet, row_labels, wanted)
        columns = {position: column for column, position in enumerate(sheet.positions.tolist())}
        return sheet.columns([columns[position] for position in wanted if position in columns])
    sheet = _split_row_labels(sheet, row_labels, [])
    remarks = _remark_columns(sheet)
    if len(remarks) == sheet.width:
        return sheet
    notes = [f"skipped {sheet.title(column)}, which holds no numbers" for column in remarks]
    return sheet.without_columns(remarks).noting(*notes)


def _remark_columns(sheet: Sheet) -> list[int]:
    """Columns that are blank or hold words only."""
    is_blank = (sheet.kinds == EMPTY).all(axis=0)
    has_no_number = is_blank | (sheet.text_columns & ~(sheet.kinds == NUMBER).any(axis=0))
    return [c for c in np.flatnonzero(has_no_number).tolist() if not _starts_with_digits(sheet, c)]


def _starts_with_digits(sheet: Sheet, column: int) -> bool:
    """Such text, "5 cm" for one, may be numbers in a spelling that is not understood."""
    return all(re.match(r"\W*\d", cell) for cell in Labels(sheet.cells[:, column]))
