"""Finding the table among blank rows, titles and footnotes."""

import numpy as np

from contsym.arrays import Array
from contsym.data.messages import counted, option, quoted
from contsym.data.numerals import EMPTY, NUMBER, TEXT
from contsym.data.sheet import Sheet
from contsym.errors import InputError

_MOST_CAPTION_ROWS = 30


def trim(sheet: Sheet, lengths: Array | None = None, *, may_split_decimals: bool = False) -> Sheet:
    """The table alone. `lengths` counts the cells that each row had before it was padded."""
    rows = np.flatnonzero((sheet.kinds != EMPTY).any(axis=1))
    if not len(rows):
        raise InputError("the data is empty")
    if len(rows) < sheet.height:
        sheet = sheet.rows(rows)
    lengths = np.full(len(rows), sheet.width) if lengths is None else lengths[rows]

    start = _title_rows(sheet)
    stop = sheet.height - _footnote_rows(sheet, start)
    if may_split_decimals and start:
        _refuse_split_decimals(sheet, lengths, start)
    for row in (*range(start), *range(stop, sheet.height)):
        caption = sheet.text(row, int((sheet.kinds[row] != EMPTY).argmax()))
        sheet = sheet.noting(f"skipped {sheet.line(row)}: {quoted(caption)}")
    sheet = _squared(sheet.rows(slice(start, stop)), lengths[start:stop])
    return _without_blank_columns(sheet)


def _title_rows(sheet: Sheet) -> int:
    kinds = sheet.kinds
    filled = (kinds != EMPTY).sum(axis=1)
    width = np.quantile(filled[len(filled) // 2 :], 0.75, method="higher")
    for row in range(min(sheet.height - 1, _MOST_CAPTION_ROWS)):
        first, first_below = (int((kinds[at] != EMPTY).argmax()) for at in (row, -1))
        if kinds[row, first] != TEXT:
            return row
        is_set_apart = sheet.lines[row + 1] > sheet.lines[row] + 1
        has_header_below = NUMBER not in kinds[row + 1] and NUMBER in kinds[-1]
        if filled[row] == 1 and first <= first_below:
            is_title = width > 1 or has_header_below
        else:
            # Names of column groups, or a title that holds the separator.
            is_short = filled[row] < width - 1
            has_gaps = is_short or (filled[row] < width and first == first_below)
            is_title = (has_gaps or is_set_apart) if has_header_below else is_short and is_set_apart
        if not is_title:
            return row
    return min(sheet.height - 1, _MOST_CAPTION_ROWS)


def _footnote_rows(sheet: Sheet, start: int) -> int:
    """Lone texts below a blank line. Without the blank line they may be rows that were cut off."""
    if (sheet.kinds[start] != EMPTY).sum() < 2:
        return 0
    footnotes = 0
    for row in range(sheet.height - 1, max(start, sheet.height - _MOST_CAPTION_ROWS), -1):
        if sheet.kinds[row][sheet.kinds[row] != EMPTY].tolist() != [TEXT]:
            break
        if sheet.lines[row] > sheet.lines[row - 1] + 1:
            footnotes = sheet.height - row
    return footnotes


def _refuse_split_decimals(sheet: Sheet, lengths: Array, start: int) -> None:
    # One name directly above lines such as 1,5 is how a single column with decimal commas looks.
    is_adjacent = sheet.lines[start] == sheet.lines[start - 1] + 1
    if is_adjacent and lengths[start - 1] == 1 and sheet.width == 2:
        fractions = sheet.cells[start:, 1][lengths[start:] == 2]
        if (sheet.kinds[start:, 0] == NUMBER).all() and all(map(str.isdigit, fractions)):
            raise InputError(
                f"{sheet.line(start - 1)} has one name above two columns: pass "
                f"{option('decimal', ',')} if they are one column with decimal commas, or "
                f"{option('decimal', '.')} if it is a title"
            )


def _squared(sheet: Sheet, lengths: Array) -> Sheet:
    width = int(np.flatnonzero((sheet.kinds != EMPTY).any(axis=0))[-1]) + 1
    short = np.flatnonzero(lengths < width)
    if not len(short):
        return sheet
    if short.tolist() == [0] and lengths[0] == width - 1 and _lacks_corner(sheet):
        # R writes no name above its row labels.
        for part in (sheet.cells, sheet.values, sheet.kinds):
            part[0] = np.roll(part[0], 1)
        return sheet
    longest = int((sheet.kinds[:, width - 1] != EMPTY).argmax())
    raise InputError(
        f"the table is ragged: {sheet.line(short[0])} has {counted(lengths[short[0]], 'cell')}, "
        f"but {sheet.line(longest)} has {width}"
    )


def _lacks_corner(sheet: Sheet) -> bool:
    first_row, first_column = sheet.kinds[0], sheet.kinds[1:, 0]
    if first_row[0] == NUMBER:
        return bool((first_column == TEXT).all())
    return (first_row == TEXT).sum() > (first_row == NUMBER).sum()


def _without_blank_columns(sheet: Sheet) -> Sheet:
    used = np.flatnonzero((sheet.kinds != EMPTY).any(axis=0))
    if len(used) == sheet.width:
        return sheet
    if inner := int(used[-1] - used[0]) + 1 - len(used):
        sheet = sheet.noting(f"skipped {counted(inner, 'blank column')} inside the table")
    return sheet.columns(used)
