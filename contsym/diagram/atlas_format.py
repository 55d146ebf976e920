"""An atlas as a document, and back to the last bit."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import Event
from contsym.diagram.archive import Document
from contsym.diagram.atlas import Atlas, Node
from contsym.diagram.curve import Curve, Station
from contsym.problems.base import Energies

_NO_NODE = -1


def events_of(atlas: Atlas) -> Iterator[Event]:
    return (event for node in atlas.nodes for event in node.events)


def distinct_charts(atlas: Atlas) -> tuple[list[Any], dict[int, int]]:
    """One chart for each key, and for the `id` of any of the atlas's charts its number there."""
    charts: list[Any] = []
    by_key: dict[str, int] = {}
    numbers: dict[int, int] = {}
    owners: list[Any] = [*atlas.curves, *events_of(atlas)]
    for chart in (owner.chart for owner in owners):
        if id(chart) not in numbers:
            numbers[id(chart)] = by_key.setdefault(repr(chart.key), len(charts))
            if numbers[id(chart)] == len(charts):
                charts.append(chart)
    return charts, numbers


def pack_atlas(atlas: Atlas) -> Document:
    charts, numbers = distinct_charts(atlas)
    stations = [station for curve in atlas.curves for station in curve.stations]
    energies = [curve.energies(k) for curve in atlas.curves for k in range(len(curve.stations))]

    def event_record(event: Any) -> Document:
        shape = {"chart": numbers[id(event.chart)], "width": len(event.y)}
        return plain_fields(event, "chart", "y") | shape

    def curve_record(curve: Curve) -> Document:
        shape = len(curve.stations), len(curve.stations[0].y)
        return plain_fields(curve, "stations") | {"chart": numbers[id(curve.chart)], "shape": shape}

    return plain_fields(atlas, "nodes", "curves") | {
        "charts": [chart.key for chart in charts],
        "nodes": [
            plain_fields(node) | {"events": [event_record(event) for event in node.events]}
            for node in atlas.nodes
        ],
        "event_y": joined([event.y for event in events_of(atlas)]),
        "curves": [curve_record(curve) for curve in atlas.curves],
        "stations": {
            "y": joined([station.y for station in stations]),
            "tangent": joined([station.tangent for station in stations]),
            "counts": np.array([n for station in stations for n in station.counts], np.int32),
            "parts": np.array([len(station.counts) for station in stations], np.int32),
            "dominated": np.array([station.dominated for station in stations], bool),
            "node": np.array([_NO_NODE if s.node is None else s.node for s in stations], np.int32),
            "energies": np.array(energies, float).reshape(-1, 3),
        },
    }


def unpack_atlas(packed: Document, charts: Sequence[Any]) -> Atlas:
    """`charts` are those of the keys in `packed["charts"]`."""
    atlas = build(Atlas, packed, nodes=[], curves=[])
    widths = [event["width"] for node in packed["nodes"] for event in node["events"]]
    ys = iter(pieces(packed["event_y"], widths))
    for record in packed["nodes"]:
        events = [
            build(Event, e, chart=charts[e["chart"]], y=next(ys), crossings=tuple(e["crossings"]))
            for e in record["events"]
        ]
        fields = plain_fields(build(Node, record), "id", "events")
        atlas.add_node(events[0], **fields).events = events
    stations = _stations(packed)
    for record in packed["curves"]:
        own = [next(stations) for _ in range(record["shape"][0])]
        if own[0].node is None or own[-1].node is None:
            raise ValueError("a branch has no end")
        atlas.add_curve(build(Curve, record, chart=charts[record["chart"]], stations=own))
    return atlas


def _stations(packed: Document) -> Iterator[Station]:
    columns = packed["stations"]
    shapes = np.array([curve["shape"] for curve in packed["curves"]], int).reshape(-1, 2)
    if not shapes[:, 0].sum() == len(columns["node"]) or np.any(
        columns["node"] >= len(packed["nodes"])
    ):
        raise ValueError("its branches do not match its points")
    widths = shapes[:, 1].repeat(shapes[:, 0]).tolist()
    for y, tangent, counts, dominated, node, energies in zip(
        pieces(columns["y"], widths),
        pieces(columns["tangent"], widths),
        pieces(columns["counts"].tolist(), columns["parts"].tolist()),
        columns["dominated"].tolist(),
        columns["node"].tolist(),
        columns["energies"].tolist(),
        strict=True,
    ):
        node = None if node <= _NO_NODE else node
        yield Station(y, tangent, tuple(counts), dominated, node, Energies(*energies))


def plain_fields(item: Any, *without: str) -> Document:
    """The fields from which an attrs class is built, by name."""
    names = (field.name for field in attrs.fields(type(item)) if field.init)
    return {name: getattr(item, name) for name in names if name not in without}


def build(kind: Any, record: Document, **given: Any) -> Any:
    """Fields that the record lacks keep their defaults, and what the class lacks is ignored."""
    names = {field.name for field in attrs.fields(kind) if field.init}
    return kind(**{name: value for name, value in record.items() if name in names} | given)


def joined(arrays: Sequence[Array]) -> Array:
    return np.concatenate(arrays, axis=None) if arrays else np.empty(0)


def pieces(values: Any, lengths: Sequence[int]) -> list[Any]:
    ends = np.cumsum(lengths, dtype=int).tolist()
    if (ends[-1] if ends else 0) != len(values):
        raise ValueError("an array has the wrong length")
    return [values[end - length : end] for end, length in zip(ends, lengths)]
