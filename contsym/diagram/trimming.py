"""Put an atlas in order after a run: mend what an interruption tore, and mark `beta_min`."""

from collections import Counter
from copy import deepcopy

import numpy as np
from attrs import evolve

from contsym.continuation.chart import Event
from contsym.diagram.atlas import Atlas, Node
from contsym.diagram.atlas_format import plain_fields
from contsym.diagram.curve import Curve, Station


def copied(atlas: Atlas) -> Atlas:
    """A copy to explore from. Charts and arrays never change, so they are shared."""
    copy = Atlas(**deepcopy(plain_fields(atlas, "nodes", "curves")))
    uses = _uses(atlas)
    # Nodes beyond the last one in use are those of a branch that was cut off while being entered.
    for node in atlas.nodes[: max(uses, default=-1) + 1]:
        events = [evolve(event) for event in node.events]
        copy.add_node(events[0], **plain_fields(node, "id", "events")).events = events
    for curve in atlas.curves:
        copy.add_curve(evolve(curve, stations=[evolve(station) for station in curve.stations]))
    return copy


def mended(atlas: Atlas) -> Atlas:
    """The atlas of a run that was stopped at any instruction, fit to read and to extend."""
    atlas = copied(atlas)
    for curve in atlas.curves:
        for station in (curve.stations[0], curve.stations[-1]):
            assert station.node is not None
            node = atlas.nodes[station.node]
            if node.kind == "link" and _uses(atlas)[node.id] == 1:
                node.event.kind = "halt"
    return atlas


def _uses(atlas: Atlas) -> Counter[int]:
    return Counter(s.node for curve in atlas.curves for s in curve.stations if s.node is not None)


def mark_lower_bound(atlas: Atlas, beta: float) -> None:
    """Put a link wherever a branch crosses β, so that the output can be cropped right there."""
    for curve in atlas.curves:
        stations, offsets = list(curve.stations), curve.betas - beta
        for k in np.flatnonzero(offsets[:-1] * offsets[1:] < 0)[::-1].tolist():
            stations.insert(k + 1, _station_at(curve, k, beta))
        for station in stations:
            if station.beta == beta and station.node is None:
                station.node = _link(atlas, curve, station).id
        curve.replace_stations(stations)


def unmark_lower_bound(atlas: Atlas) -> None:
    for curve in atlas.curves:
        for station in curve.stations[1:-1]:
            if station.node is not None and atlas.nodes[station.node].kind == "link":
                station.node = None


def _station_at(curve: Curve, k: int, beta: float) -> Station:
    y, segment = np.append(curve.solve(k, beta)[:-1], beta), curve.segment(k)
    tangent = segment.slope(segment.position_of(y)) / segment.length
    return evolve(curve.stations[k], y=y, tangent=tangent, node=None, energies=None)


def _link(atlas: Atlas, curve: Curve, station: Station) -> Node:
    return atlas.add_node(Event("link", curve.chart, station.y), expanded=True)
