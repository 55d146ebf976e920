"""Enter traced points into the atlas, so that nothing is held twice."""

from collections.abc import Callable
from typing import Any

import numpy as np

from contsym.continuation.chart import Event, Point
from contsym.diagram.atlas import ENDS, Atlas, Node
from contsym.diagram.curve import Curve, Station


def join(
    atlas: Atlas,
    curve: Curve,
    points: list[Point],
    origin: int | None,
    on_new: Callable[[Node], None],
) -> list[Station]:
    """Stations for `points` of `curve`, cut where they run into what is known.

    Each event becomes a node, or is matched to one. `on_new` hears of nodes with something new
    to explore.
    """
    chart = curve.chart
    points, link = _cut_at_open_end(atlas, chart, points)
    stations: list[Station] = []
    last_node = origin
    for k, point in enumerate(points):
        counts = point.counts or stations[-1].counts
        station = Station(point.y, point.tangent, counts, point.dominated)
        stations.append(station)
        is_last = k == len(points) - 1
        if is_last and link is not None:
            link.event.kind, link.event.note, link.expanded = "link", "", True
            station.node = link.id
        if point.event is None:
            continue
        node = atlas.node_at(point.event)
        if node is None:
            # A birth is of use to the optimum only if no other cluster grows there already.
            sides = stations[-1:] if point.event.kind in ("birth", "death") else stations[-2:]
            level = min(chart.index(s.counts) + s.dominated for s in sides)
            node = atlas.add_node(point.event, level=level, depth=curve.depth, wanted=curve.wanted)
            node.expanded = node.kind in ENDS or node.kind in ("fold", "hopf")
            on_new(node)
        else:
            if abs(station.beta - node.beta) < 1e-9 * chart.beta_unit(station.y):
                station.y = np.append(station.y[:-1], node.beta)  # leaves no gap in β at the node
            if _adds_to(node, point.event):
                node.events.append(point.event)
                node.expanded = False
                on_new(node)
            if node.id == last_node and _stayed_at(node, chart, stations):
                if not is_last:
                    continue
                for earlier in stations:
                    earlier.node = None if earlier.node == node.id else earlier.node
            elif not is_last and (
                node.id == origin or _is_known_beyond(atlas, chart, points[k + 1 :])
            ):
                station.node = node.id
                break
        station.node = last_node = node.id
    return stations


def _adds_to(node: Node, event: Event) -> bool:
    if not event.detail or node.kind == "continuum":
        return False
    return not event.joined or node.kind not in ("birth", "death") or len(node.events) < 8


def _stayed_at(node: Node, chart: Any, stations: list[Station]) -> bool:
    """Whether the curve has not left the ball of an unresolved node since it last met it."""
    since = max((k for k, station in enumerate(stations) if station.node == node.id), default=0)
    reach = max(3 * node.event.radius, 1e-3)
    return all(chart.distance(s.y, node.chart, node.event.y) < reach for s in stations[since:])


def _is_known_beyond(atlas: Atlas, chart: Any, points: list[Point]) -> bool:
    regular = next((point for point in points if point.event is None), points[-1])
    return atlas.curve_through(chart, regular.y) is not None


def _cut_at_open_end(
    atlas: Atlas, chart: Any, points: list[Point]
) -> tuple[list[Point], Node | None]:
    """Stop where an unfinished curve of the same branch begins."""
    link = None
    for node in atlas.open_ends(chart.signature):
        curve = Curve(chart, [Station(point.y, point.tangent, ()) for point in points])
        found = curve.find(node.chart, node.event.y) if len(points) > 1 else None
        if found is not None and chart.length(found[1], found[1] - points[0].y) > 1e-7:
            k, y = found
            points, link = [*points[: k + 1], Point(y, points[k + 1].tangent)], node
    return points, link
