"""Everything traced so far. An exploration can go on from an atlas alone."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from attrs import define, field

from contsym.arrays import Array
from contsym.continuation.chart import CLUSTER_GAP, DEGENERATE_RADIUS, Event
from contsym.diagram.curve import Curve, Station

# Where a branch was left unfinished: on purpose, or because it could not go on.
OPEN_ENDS = ("halt", "stall")
# Nodes that are no special points. A link joins two stretches of one branch.
ENDS = ("start", "end", "link", *OPEN_ENDS)


@define(eq=False)
class Node:
    """`events` has more than one entry where different clusters are born or die at one point.

    `level` is the least index next to the node, `depth` that of the branch that met it first.
    It is `expanded` once every branch that leaves it has been traced in full.
    """

    id: int
    events: list[Event]
    level: int = 0
    depth: int = 0
    wanted: bool = True
    expanded: bool = False

    @property
    def event(self) -> Event:
        return self.events[0]

    @property
    def kind(self) -> str:
        return self.event.kind

    @property
    def beta(self) -> float:
        return self.event.beta

    @property
    def chart(self) -> Any:
        return self.event.chart


@define(eq=False)
class Atlas:
    """`searched` lists the β at which the search is done, and `work` what the budget has paid."""

    nodes: list[Node] = field(factory=list)
    curves: list[Curve] = field(factory=list)
    searched: list[float] = field(factory=list)
    work: float = 0.0
    _by_beta: list[tuple[float, int]] = field(factory=list, init=False)
    _by_signature: dict[Hashable, list[Curve]] = field(
        factory=lambda: defaultdict(list), init=False
    )

    def add_node(self, event: Event, **fields: Any) -> Node:
        node = Node(len(self.nodes), [event], **fields)
        self.nodes.append(node)
        insort(self._by_beta, (event.beta, node.id))
        return node

    def add_curve(self, curve: Curve) -> None:
        self.curves.append(curve)
        self._by_signature[curve.chart.signature].append(curve)

    def node_at(self, event: Event) -> Node | None:
        """The known node with this event's state, up to the group."""
        chart: Any = event.chart
        unit = chart.beta_unit(event.y)
        first, last = (
            bisect_left(self._by_beta, (event.beta + side * DEGENERATE_RADIUS * unit, -1))
            for side in (-1, 1)
        )
        best, nearest = None, float("inf")
        for beta, number in self._by_beta[first:last]:
            node = self.nodes[number]
            radius = max(node.event.radius, event.radius)
            if abs(beta - event.beta) > radius * unit or node.kind in ("link", *OPEN_ENDS):
                continue
            if event.kind == "halt" or (node.kind == "end") != (event.kind == "end"):
                continue
            if event.kind == "end" and node.chart.signature != chart.signature:
                continue
            crossing = event.kind == "stall" or node.kind == "branch-point"
            if not crossing and node.chart.signature == chart.signature:
                radius = min(radius, 3 * CLUSTER_GAP)  # its neighbours on one branch are resolved
            distance = chart.distance(event.y, node.chart, node.event.y)
            if distance < min(radius, nearest):
                best, nearest = node, distance
        return best

    def curve_through(
        self, chart: Any, y: Array, singular: bool = False
    ) -> tuple[Curve, int, Array] | None:
        """The traced curve that holds a conjugate of y, the segment, and that conjugate."""
        for curve in reversed(self._by_signature[chart.signature]):
            if found := curve.find(chart, y, singular):
                return curve, *found
        return None

    def attach(self, node: Node) -> None:
        """Mark a node on the curve that ran through it without seeing it."""
        curves = self._by_signature[node.chart.signature]
        if any(station.node == node.id for curve in curves for station in curve.stations):
            return
        if found := self.curve_through(node.chart, node.event.y):
            curve, k, y = found
            segment, before = curve.segment(k), curve.stations[k]
            tangent = segment.slope(segment.position_of(y)) / segment.length
            station = Station(y, tangent, before.counts, before.dominated, node.id)
            curve.replace_stations([*curve.stations[: k + 1], station, *curve.stations[k + 1 :]])

    def tails_at(self, node: int) -> list[Curve]:
        """The last stretch of each curve that ends at this node."""
        return [Curve(c.chart, c.stations[-8:]) for c in self.curves if c.stations[-1].node == node]

    def open_ends(self, signature: Hashable) -> Iterator[Node]:
        for curve in self._by_signature[signature]:
            for station in (curve.stations[0], curve.stations[-1]):
                if station.node is not None and self.nodes[station.node].kind in OPEN_ENDS:
                    yield self.nodes[station.node]
