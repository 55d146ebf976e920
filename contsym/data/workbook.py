"""The cells of one worksheet of an Excel workbook."""

import re
import zipfile
from pathlib import Path
from typing import Any

from contsym.data.binary import named_part, require_archive_fits
from contsym.data.limits import require_dense_fits
from contsym.data.messages import option

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_CELL_ADDRESS = re.compile(rb"""\sr=["']([A-Z]+)(\d+)["'][^>/]*>""")
_BLOCK_BYTES = 2**22


def read_worksheet(
    path: Path, wanted: str | None, key_option: str
) -> tuple[list[list[Any]], tuple[str, ...]]:
    """The rows of the named worksheet, or else of the first that holds a table; and notes."""
    from python_calamine import CalamineWorkbook

    _require_fits(path)
    workbook = CalamineWorkbook.from_path(str(path))
    names = workbook.sheet_names

    def rows_of(name: str) -> list[list[Any]]:
        worksheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        return worksheet.to_python(skip_empty_area=False)

    if wanted is not None or len(names) == 1:
        return rows_of(names[0] if wanted is None else named_part(names, wanted)), ()
    name = next((name for name in names if _holds_table(rows_of(name))), names[0])
    return rows_of(name), (
        f"read the worksheet {name!r}; {option(key_option, 'NAME')} picks another",
    )


def _holds_table(rows: list[list[Any]]) -> bool:
    return any(
        sum(cell != "" for cell in row) > 1 or any(isinstance(cell, float | int) for cell in row)
        for row in rows
    )


def _require_fits(path: Path) -> None:
    # The reader allocates the whole rectangle up to the furthest filled cell, however few they are.
    with zipfile.ZipFile(path) as archive:
        require_archive_fits(archive)
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                _require_worksheet_fits(archive, name)


def _require_worksheet_fits(archive: zipfile.ZipFile, name: str) -> None:
    height = width = 0
    overlap = b""
    with archive.open(name) as member:
        while block := member.read(_BLOCK_BYTES):
            if addresses := _CELL_ADDRESS.findall(overlap + block):
                letters, rows = map(set, zip(*addresses))
                height = max(height, *map(int, rows))
                width = max(width, *map(_column_number, letters))
                require_dense_fits((height, width))
            overlap = block[-256:]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
