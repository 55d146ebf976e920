"""Delimited text into a sheet."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import attrs
import numpy as np

from contsym.arrays import Array
from contsym.data.limits import MAX_TEXT_BYTES, require_dense_fits, require_within
from contsym.data.sheet import Sheet
from contsym.data.trimming import trim
from contsym.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_LINES = 12
_SAMPLE_CHARACTERS = 400
_QUOTED = re.compile(r'"[^"]*"')
_COMMENT = re.compile(r"(?:\s*\"?(?:[#%] |sep=).*\n)+")


def read_delimited(path: Path, decimal: str | None) -> Sheet:
    text = _decode(path)
    preamble = match.group() if (match := _COMMENT.match(text)) else ""
    text = text[len(preamble) :]
    separator = _separator(text, decimal)
    cells, lengths, lines = _split(text, separator)
    sheet = Sheet.of_cells(cells, decimal, doubt_points=separator in ";\t")
    sheet = attrs.evolve(sheet, lines=lines + preamble.count("\n"), line_word="line")
    if preamble:
        sheet = sheet.noting(f"skipped the comments above {sheet.line(0)}")
    return trim(sheet, lengths, may_split_decimals=separator == "," and decimal is None)


def _decode(path: Path) -> str:
    from charset_normalizer import from_bytes

    require_within(path.stat().st_size, MAX_TEXT_BYTES, "bytes of text")
    # Numbers do not read like prose, so the order of preference decides, not the library's score.
    matches = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=math.inf)
    if not matches:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252")
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding))
    text = str(match).replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise InputError(f"{path} is empty")
    return unicodedata.normalize("NFC", text)


def _separator(text: str, decimal: str | None) -> str:
    """Judged on the last lines, which a title cannot disturb."""
    last_lines = text.rstrip().rsplit("\n", _SAMPLE_LINES)[-_SAMPLE_LINES:]
    sample = [_QUOTED.sub("x", line).strip(" ") for line in last_lines if line.strip()]

    def is_usual(mark: str) -> bool:
        return 2 * sum(mark in line for line in sample) >= max(len(sample), 1)

    marks = [mark for mark in "\t;|," if is_usual(mark)]
    if decimal == "," and "," in marks and '"' not in text:
        marks.remove(",")
    if len(marks) > 1:
        from clevercsv import Detector

        dialect = Detector().detect(_shortened(sample, marks[0]), delimiters=marks)
        if dialect and dialect.delimiter:
            return str(dialect.delimiter)
    if marks:
        return marks[0]
    return " " if is_usual(" ") else ";" if decimal == "," else ","


def _shortened(lines: list[str], mark: str) -> str:
    # Detection is slow on wide tables. Cutting after whole fields keeps the lines alike.
    fields = lines[-1][:_SAMPLE_CHARACTERS].count(mark) + 1
    cut = (mark.join(line.split(mark, fields)[:fields]) for line in lines)
    return "\n".join(line[: 4 * _SAMPLE_CHARACTERS] for line in cut)


def _split(text: str, separator: str) -> tuple[Array, Array, Array]:
    """The padded cells, with the number of cells and the line number of each row."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    lengths: list[int] = []
    lines: list[int] = []

    def fields() -> Iterator[str]:
        widest = 0
        for row in filter(None, reader):
            lengths.append(len(row))
            lines.append(reader.line_num)
            if len(row) > widest or len(lines) % 1024 == 0:
                widest = max(widest, len(row))
                require_dense_fits((len(lines), widest))
            yield from row

    try:
        flat = np.fromiter(map(str.strip, fields()), dtype=object)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not delimited text: {error}") from error
    if not lines:
        raise InputError("the file is empty but for comments")
    counts = np.array(lengths)
    cells = np.full((len(counts), counts.max()), "", dtype=object)
    cells[np.arange(counts.max()) < counts[:, None]] = flat
    return cells, counts, np.array(lines)
