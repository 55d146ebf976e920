"""Trace one branch. These jobs read nothing but their arguments, so any worker can run them."""

from collections.abc import Callable

from contsym.continuation.chart import Chart, Departure, Event, Point
from contsym.continuation.stepper import follow

Halt = Callable[[Point], bool]


def trace_from(
    chart: Chart, start: Point, bounds: tuple[float, float], halt: Halt | None = None
) -> list[Point]:
    """The points from `start` on, until the branch ends, closes on itself or is halted."""
    points, events = [start], list[Event]()
    for point in follow(chart, start, bounds):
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


def _same(event: Event, other: Event) -> bool:
    radius = min(max(event.radius, other.radius), 1e-4)
    if event.kind != other.kind or abs(event.beta - other.beta) > radius * (1 + abs(event.beta)):
        return False
    return event.chart.distance(event.y, other.chart, other.y) < radius
