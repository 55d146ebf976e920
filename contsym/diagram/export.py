"""Tables as CSV, and the graph as GraphML."""

import csv
import io
import math
import re
from typing import Any

import numpy as np

from contsym.diagram.diagram import Diagram
from contsym.diagram.solution import Solution
from contsym.diagram.tables import Columns
from contsym.diagram.tables import branch_table as branch_table
from contsym.diagram.tables import clustering_table as clustering_table
from contsym.diagram.tables import point_table as point_table
from contsym.diagram.tables import solution_table as solution_table
from contsym.diagram.tables import transition_table as transition_table
from contsym.errors import InputError
from contsym.output import FilePath, as_path, atomic_output, require_writable

_WHOLE = {"branches": branch_table, "points": point_table, "transitions": transition_table}
_TABLES = (*_WHOLE, "solutions", "clustering")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ROWS_AT_ONCE = 20_000


def export(
    source: Diagram | Solution,
    path: FilePath,
    what: str | None = None,
    *,
    beta: float | None = None,
) -> None:
    """Write a table to a .csv or .tsv file, or the graph to a .graphml file.

    `what` is "branches" (the default), "points", "transitions", "graph", "solutions" (those at
    `beta`) or "clustering" (the best at `beta`). A solution is written as its clustering.
    """
    suffix = require_writable(path).suffix.lower()
    if not isinstance(source, Diagram | Solution):
        raise InputError(f"export needs a diagram or a solution, not {type(source).__name__}")
    if suffix not in ("", ".csv", ".tsv", ".txt", ".graphml"):
        raise InputError(f"cannot export as {suffix}: name a .csv, .tsv or .graphml file")
    if isinstance(source, Solution):
        if suffix == ".graphml" or what not in (None, "clustering") or beta is not None:
            raise InputError("a solution can be exported only as its clustering, to .csv or .tsv")
        write_csv(path, clustering_table(source))
    elif suffix == ".graphml" or what == "graph":
        if suffix not in ("", ".graphml") or what not in (None, "graph") or beta is not None:
            raise InputError("the whole graph goes to a .graphml file, and a table to .csv or .tsv")
        write_graphml(path, source)
    else:
        write_csv(path, table(source, what or "branches", beta))


def table(diagram: Diagram, what: str, beta: float | None = None) -> Columns:
    if what not in _TABLES:
        raise InputError(f"there is no table {what!r}; there are {', '.join(_TABLES)}")
    if what in _WHOLE:
        if beta is not None:
            raise InputError(f"a β chooses solutions or a clustering, not {what}")
        return _WHOLE[what](diagram)
    if what == "solutions":
        return solution_table(diagram, beta)
    return clustering_table(diagram.best(diagram.beta_max if beta is None else beta))


def write_csv(path: FilePath, columns: Columns) -> None:
    """Numbers keep every digit. No text becomes a formula, and a missing value is an empty cell."""
    texts = {
        name: [_cell(value, name) for value in column]
        for name, column in columns.items()
        if not (isinstance(column, np.ndarray) and column.dtype.kind in "iuf")
        or np.isnan(column).any()
    }
    heading = [_cell(name) for name in columns]
    words = (
        cell for cells in (heading, *texts.values()) for cell in cells if isinstance(cell, str)
    )
    # Excel needs the byte-order mark to read UTF-8; other programs do better without it.
    encoding = "utf-8" if all(map(str.isascii, words)) else "utf-8-sig"
    cells = list((columns | texts).values())
    with atomic_output(path) as file:
        text = io.TextIOWrapper(file, encoding, errors="replace", newline="")  # type: ignore[type-var]
        writer = csv.writer(text, delimiter="\t" if as_path(path).suffix.lower() == ".tsv" else ",")
        writer.writerow(heading)
        for first in range(0, max(map(len, cells), default=0), _ROWS_AT_ONCE):
            chunks = (column[first : first + _ROWS_AT_ONCE] for column in cells)
            writer.writerows(zip(*(c if isinstance(c, list) else c.tolist() for c in chunks)))
        text.detach()


def _cell(value: Any, column: str = "") -> Any:
    if isinstance(value, str):
        if column in ("isotropy", "before", "after"):
            return value.replace("×", "x")
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    return None if isinstance(value, float) and math.isnan(value) else value


def write_graphml(path: FilePath, diagram: Diagram) -> None:
    import networkx as nx

    graph = diagram.graph
    # GraphML's widest integer has 64 bits, and one attribute has one type.
    wide = any(branch.orbit_size >= 2**63 for branch in diagram.branches)
    plain = nx.MultiGraph(**_scalars(graph.graph, wide))
    for node, attributes in graph.nodes(data=True):
        plain.add_node(node, **_scalars(attributes, wide))
    for number, (first, last, attributes) in enumerate(graph.edges(data=True)):
        plain.add_edge(first, last, number, **_scalars(attributes, wide))
    with atomic_output(path) as file:
        nx.write_graphml(plain, file)


def _scalars(attributes: dict[str, Any], wide: bool) -> dict[str, Any]:
    """An array becomes its numbers, separated by spaces. Missing values are left out."""
    scalars = {}
    for name, value in attributes.items():
        if isinstance(value, np.generic):
            value = value.item()
        if name == "isotropy" or isinstance(value, str) or (wide and name == "orbit_size"):
            scalars[name] = _NOT_XML.sub("\ufffd", str(value))
        elif isinstance(value, np.ndarray | tuple):
            if not np.isnan(value).all():
                scalars[name] = " ".join(map(repr, np.ravel(value).tolist()))
        elif _cell(value) is not None:
            scalars[name] = value
    return scalars
