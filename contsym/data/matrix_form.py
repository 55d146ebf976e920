"""Sheets laid out as a matrix, whose first row and column may be labels in disguise."""

from contsym.arrays import Array
from contsym.data.headings import HEADER_CHOICE, ROW_LABELS_CHOICE
from contsym.data.labels import Labels
from contsym.data.messages import listed
from contsym.data.patterns import is_rising, is_running_number, looks_like_labels
from contsym.data.sheet import Sheet
from contsym.errors import InputError


def question_numeric_labels(sheet: Sheet, header: bool | None, row_labels: bool | None) -> Sheet:
    """Stop if the first row or column looks like labels; leave a note if it only might be."""
    if sheet.literal or not sheet.values.size:
        return sheet
    has_names, has_index = sheet.names is not None, sheet.index is not None
    # If neither side is known to have labels, the corner may be a filler.
    corners = (0,) if has_names or has_index else (0, 1)
    for is_open, values, where, is_labelled_across, choice in (
        (header is None and not has_names, sheet.values, sheet.line(0), has_index, HEADER_CHOICE),
        (
            row_labels is None and not has_index,
            sheet.values.T,
            sheet.title(0),
            has_names,
            ROW_LABELS_CHOICE,
        ),
    ):
        if not is_open or len(values) < 2:
            continue
        line = values[0]
        if any(
            looks_like_labels(line[at:], values[1:, at:], is_labelled_across=is_labelled_across)
            for at in corners
            if not at or _may_be_filler(line[0])
        ):
            raise InputError(f"{where} ({listed(Labels(line))}) looks like labels: {choice}")
        if _might_be_labels(line, is_labelled_across):
            sheet = sheet.noting(f"took {where} as data; {choice}")
    return sheet


def _may_be_filler(corner: float) -> bool:
    return corner in (0, -1)


def _might_be_labels(line: Array, is_labelled_across: bool) -> bool:
    return is_rising(line) if is_labelled_across else is_running_number(line)
