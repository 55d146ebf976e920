"""What a file says about a diagram in the user's terms, for a reader that lacks the problem.

Points are numbered: the stations of each curve in turn, then the nodes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from contsym.arrays import Array
from contsym.diagram.archive import Document, is_numeric
from contsym.diagram.atlas import Atlas
from contsym.diagram.atlas_format import distinct_charts, joined, pieces, plain_fields
from contsym.diagram.solution import Solution
from contsym.symmetry.partitions import Partition, PartitionProduct

if TYPE_CHECKING:
    from contsym.diagram.diagram import Diagram

# How many numbers of q (or x) a file holds at most: at the nodes, and along the branches.
MOST_AT_NODES, MOST_ALONG_BRANCHES = 2_000_000, 1_000_000
# A chart's details can take a search, so they go only to as many nodes as this much work covers.
_WORK_FOR_DETAILS = 1000


def numbered_points(atlas: Atlas) -> list[tuple[Any, Array]]:
    stations = [(curve.chart, station.y) for curve in atlas.curves for station in curve.stations]
    return stations + [(node.chart, node.event.y) for node in atlas.nodes]


def outline(diagram: Diagram) -> Document:
    """The part that costs next to nothing, which checkpoints hold too."""
    atlas = diagram.atlas
    charts, _ = distinct_charts(atlas)
    isotropies = isotropies_of(diagram.atlas)
    stations = [(curve.chart, s.counts) for curve in atlas.curves for s in curve.stations]
    energies = [node.chart.energies(node.event.y) for node in atlas.nodes]
    return {
        "isotropies": [_isotropy_record(isotropy, isotropies) for isotropy in isotropies],
        "chart_isotropy": [isotropies.index(chart.isotropy) for chart in charts],
        "index": np.array([chart.index(counts) for chart, counts in stations], np.int32),
        "stable": np.array([chart.is_stable(counts) for chart, counts in stations], bool),
        "node_energies": np.array(energies, float).reshape(-1, 3),
        "generic": np.array([node.chart.is_generic(node.event) for node in atlas.nodes], bool),
    }


def particulars(diagram: Diagram) -> Document:
    """The rest. The user's own functions run here, and one that fails must not cost the file."""
    found: Document = {
        "origins": [(branch.split, branch.side) for branch in diagram.all_branches],
        "observables": _observables(diagram),
        "attributes": _attributes(diagram),
    }
    if diagram.problem.has_objective:
        with suppress(ArithmeticError):
            found["optimum"] = _optimum(diagram)
    return found


def isotropies_of(atlas: Atlas) -> list[Any]:
    return list(dict.fromkeys(chart.isotropy for chart in distinct_charts(atlas)[0]))


def _isotropy_record(isotropy: Any, others: list[Any]) -> Document:
    if isinstance(isotropy, Partition):
        return {"partition": list(isotropy), "orbit_size": isotropy.orbit_size}
    if isinstance(isotropy, PartitionProduct):
        return {"partitions": [list(factor) for factor in isotropy]}
    return {
        "name": str(isotropy),
        "order": isotropy.order,
        "orbit_size": isotropy.orbit_size,
        "subgroups": [k for k, other in enumerate(others) if isotropy.contains(other)],
    }


def _optimum(diagram: Diagram) -> Document:
    numbers = {curve: number for number, curve in enumerate(diagram.atlas.curves)}
    isotropies = isotropies_of(diagram.atlas)
    return {
        "pieces": [
            (numbers[p.run.curve], min(p.run.order), max(p.run.order), p.low, p.high)
            for p in diagram.envelope.pieces
        ],
        "transitions": [
            plain_fields(t)
            | {"before": isotropies.index(t.before), "after": isotropies.index(t.after)}
            for t in diagram.envelope.transitions
        ],
    }


def _observables(diagram: Diagram) -> dict[str, Array]:
    names = list(diagram.problem.declaration.observables)
    points = numbered_points(diagram.atlas) if names else []
    columns = np.full((len(names), len(points)), np.nan)
    for number, (chart, y) in enumerate(points):
        solution = Solution(chart, y, 0, None)
        for column, name in zip(columns, names):
            with suppress(Exception):
                column[number] = solution[name]
    return dict(zip(names, columns))


def _attributes(diagram: Diagram) -> Document:
    """States and what derives from them, at as many points as the bounds allow."""
    points = numbered_points(diagram.atlas)
    first_node = len(points) - len(diagram.atlas.nodes)
    columns: dict[str, dict[int, Any]] = defaultdict(dict)

    def record(number: int, detailed: bool = False) -> int:
        chart, y = points[number]
        node = diagram.atlas.nodes[number - first_node] if number >= first_node else None
        size = 0
        for name, value in _attributes_at(Solution(chart, y, 0, None), node, detailed):
            parts = [np.asarray(part) for part in _parts(value)]
            if all(map(is_numeric, parts)):
                columns[name][number] = value
                size += sum(part.size for part in parts)
        return size

    used, size, work = 0, 1, 0.0
    for node in _nodes_by_interest(diagram):
        if used and used + size > MOST_AT_NODES:
            break
        size = max(record(first_node + node, work < _WORK_FOR_DETAILS), 1)
        work += diagram.atlas.nodes[node].chart.work
        used += size
    for chosen in (range(first_node), _edge_middles(diagram.atlas)):
        if len(chosen) * size <= MOST_ALONG_BRANCHES:
            for number in chosen:
                record(number)
            break
    return {name: _pack_column(column) for name, column in columns.items()}


def _attributes_at(solution: Solution, node: Any, detailed: bool) -> Iterator[tuple[str, Any]]:
    problem = solution.chart.problem
    yield "state", solution.state
    if (given := problem.as_given(solution.state)) is not solution.state:
        yield problem.state_name, given
    for name in problem.declaration.features:
        with suppress(Exception):
            yield name, solution[name]
    if detailed:
        yield from solution.details.items()
    if node is not None and node.kind == "symmetry-breaking":
        yield "kernel", node.chart.kernel_vector(node.event)


def _nodes_by_interest(diagram: Diagram) -> list[int]:
    """The best solution at the end of the range, then the most stable nodes."""
    points = [diagram.point(number) for number in diagram.curves_at]
    points.sort(key=lambda point: (-point.beta, -np.nan_to_num(point.F)))
    rest = sorted(points[1:], key=lambda point: (point.index, point.beta))
    return [point.id for point in points[:1] + rest]


def _edge_middles(atlas: Atlas) -> list[int]:
    offsets = np.cumsum([0] + [len(curve.stations) for curve in atlas.curves]).tolist()
    return [
        offset + (first + last) // 2
        for offset, curve in zip(offsets, atlas.curves)
        for first, last in curve.edges()
    ]


def _parts(value: Any) -> tuple[Any, ...]:
    """A problem that clusters several variables has a tuple of arrays for a state."""
    return value if isinstance(value, tuple) else (value,)


def _pack_column(column: dict[int, Any]) -> Document:
    parts = [[np.asarray(part) for part in _parts(value)] for value in column.values()]
    return {
        "points": np.array(list(column), np.int32),
        "tuples": isinstance(next(iter(column.values())), tuple),
        "shapes": [[part.shape for part in own] for own in parts],
        "values": joined([part for own in parts for part in own]),
    }


def unpack_column(packed: Document) -> Iterator[tuple[int, Any]]:
    sizes = [prod(shape) for shapes in packed["shapes"] for shape in shapes]
    values = iter(pieces(packed["values"], sizes))
    for number, shapes in zip(packed["points"].tolist(), packed["shapes"], strict=True):
        parts = [next(values).reshape(shape) if shape else next(values).item() for shape in shapes]
        yield number, tuple(parts) if packed["tuples"] else parts[0]
