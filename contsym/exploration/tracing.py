"""Trace one branch. These jobs read nothing but their arguments, so any worker can run them."""

from collections.abc import Callable
from typing import Any

from contsym.continuation.chart import Chart, Departure, Event, Point
from contsym.continuation.linearization import NO_LIMITS
from contsym.continuation.stepper import follow
from contsym.continuation.switching import departures
from contsym.diagram.curve import Curve

Halt = Callable[[Point], bool]


def trace_from(
    chart: Chart, start: Point, bounds: tuple[float, float], halt: Halt | None = None
) -> list[Point]:
    """The points from `start` on, until the branch ends, closes on itself or is halted."""
    points, events = [start], list[Event]()
    for point in follow(chart, start, bounds, hindsight=halt is None):
        points[-1].memo = {}
        points.append(point)
        event = point.event
        if event is None:
            if halt is not None and halt(point):
                point.event = Event("halt", chart, point.y)
                break
        elif any(_same(event, earlier) for earlier in events):
            break
        else:
            events.append(event)
    points[-1].memo = {}
    return points


def trace_departure(
    departure: Departure, bounds: tuple[float, float], halt: Halt | None = None
) -> list[Point]:
    return trace_from(departure.chart, departure.point.fresh(), bounds, halt)


def leave(events: list[Event]) -> list[Departure]:
    """Looking this closely can change an event's kind, radius or note."""
    return [departure for event in events for departure in departures(event)]


def leave_and_trace(
    events: list[Event], arrived: list[Curve], bounds: tuple[float, float]
) -> tuple[list[Event], list[tuple[Departure, list[Point] | None]]]:
    """A node's events and departures, with the points of those that no curve has `arrived` by."""

    def is_new(departure: Any) -> bool:
        alike = (curve for curve in arrived if curve.chart.signature == departure.chart.signature)
        known = any(curve.find(departure.chart, departure.point.y) for curve in alike)
        return departure.origin is not None and not known

    def traced(departure: Departure) -> list[Point]:
        points = trace_departure(departure, bounds)
        for point in points:
            point.tests, point.limits = (), NO_LIMITS  # of no use to the explorer, and slow to send
        return points

    found = leave(events)
    return events, [(each, traced(each) if is_new(each) else None) for each in found]


def _same(event: Event, other: Event) -> bool:
    radius = min(max(event.radius, other.radius), 1e-4)
    if event.kind != other.kind or abs(event.beta - other.beta) > radius * (1 + abs(event.beta)):
        return False
    return event.chart.distance(event.y, other.chart, other.y) < radius
