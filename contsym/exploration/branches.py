"""Turn a departure into a curve of the atlas, and carry an unfinished curve on."""

from collections.abc import Callable
from typing import Any

from attrs import frozen

from contsym.continuation.chart import Departure, Point
from contsym.continuation.corrector import correct
from contsym.diagram.atlas import ENDS, Atlas, Node
from contsym.diagram.curve import Curve, Station, reversed_stations
from contsym.exploration.joining import join
from contsym.exploration.optimum import Optimum
from contsym.exploration.tracing import trace_departure


@frozen(eq=False)
class Branches:
    """A curve is traced `in_full`, or else as far as the optimum needs.

    `on_new` hears of each node that has something new to explore.
    """

    atlas: Atlas
    bounds: tuple[float, float]
    optimum: Optimum
    on_new: Callable[[Node], None]

    def add(
        self,
        curve: Curve,
        departure: Departure,
        node: Node | None,
        in_full: bool,
        traced: list[Point] | None = None,
    ) -> None:
        """Fill the empty `curve`, from `node` or else both ways. A worker may have `traced` it."""
        if node is None:
            stations = self._follow_both_ways(curve, departure, in_full)
        else:
            points = self._points(departure, in_full, False, traced)
            if self._is_known(curve, node, points):
                return
            stations = join(self.atlas, curve, points, node.id, self.on_new)
            if departure.origin is not None:
                tangent = departure.tangent_at_origin()
                stations.insert(0, Station(departure.origin, tangent, stations[0].counts))
            stations[0].node = node.id
        curve.replace_stations(stations)
        self.atlas.add_curve(curve)

    def carry_on(self, curve: Curve, in_full: bool) -> None:
        """From where the curve was halted, or from an end of a narrower range."""
        for end in (-1, 0):
            station = curve.stations[end]
            node = self._node(station)
            stops_short = node.kind == "end" and self.bounds[0] < node.beta < self.bounds[1]
            if not (stops_short or (node.kind == "halt" and in_full)):
                continue
            start = correct(curve.chart, station.y, station.tangent if end else -station.tangent)
            if start is not None:
                kept = (curve.stations if end else reversed_stations(curve.stations))[:-1]
                node.event.kind = "link"
                stations = kept + self._follow(curve, Departure(curve.chart, start), in_full)
                curve.replace_stations(stations if end else reversed_stations(stations))

    def _node(self, station: Station) -> Node:
        assert station.node is not None
        return self.atlas.nodes[station.node]

    def _is_known(self, curve: Curve, node: Node, points: list[Point]) -> bool:
        """Right beside a degenerate node, a departure can fail to match the curve it lies on."""
        regular = [point for point in points[1:4] if point.event is None]
        known = regular and self.atlas.curve_through(curve.chart, regular[-1].y)
        return bool(known and any(station.node == node.id for station in known[0].stations))

    def _follow(self, curve: Curve, departure: Departure, in_full: bool) -> list[Station]:
        points = self._points(departure, in_full, departure.point.tangent[-1] < 0)
        return join(self.atlas, curve, points, None, self.on_new)

    def _points(
        self,
        departure: Departure,
        in_full: bool,
        seeks_origin: bool,
        traced: list[Point] | None = None,
    ) -> list[Point]:
        chart: Any = departure.chart
        if in_full or not chart.problem.has_objective:
            points = traced or trace_departure(departure, self.bounds)
        else:
            points = trace_departure(departure, self.bounds, self.optimum.halt(chart, seeks_origin))
        self.atlas.work += len(points) * chart.budgeted_work
        return points

    def _follow_both_ways(self, curve: Curve, seed: Departure, in_full: bool) -> list[Station]:
        ahead = self._follow(curve, seed, in_full)
        first = next(k for k, station in enumerate(ahead) if station.node == ahead[-1].node)
        loop = ahead[first:]
        if len(loop) > 1 and Curve(curve.chart, loop).find(curve.chart, ahead[0].y):
            return loop
        behind = self._follow(curve, Departure(seed.chart, seed.point.reversed()), in_full)
        stations = reversed_stations(behind)[:-1] + ahead
        from_end, to_end = (self._node(stations[k]).kind in ENDS for k in (0, -1))
        return reversed_stations(stations) if from_end and not to_end else stations
