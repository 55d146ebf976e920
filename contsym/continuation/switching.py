"""Find the half-branches that leave a singular point or a corner."""

from collections.abc import Callable, Iterable

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import (
    DEGENERATE_RADIUS,
    NOISE,
    RESOLVED,
    Chart,
    Departure,
    Event,
    norm,
)
from contsym.continuation.corrector import correct
from contsym.continuation.locator import points_beside
from contsym.continuation.spectrum import kernel

_LARGEST_RADIUS, _LARGEST_SPHERE = 0.25, 0.8
_MOST_FLAT = 4
_CORNER_STEP = 1e-7


def departures(event: Event) -> list[Departure]:
    """Every branch to be traced from an event, the one that runs through it included."""
    if event.kind in ("end", "stall", "halt", "fold", "hopf", "start"):
        return []
    found = event.chart.successors(event)
    if event.kind in ("symmetry-breaking", "branch-point") and any(map(_is_flat, found)):
        event.note = "solutions form a continuum here, to within round-off, which is not traced"
        found = [each for each in found if not _is_flat(each)]
    hosts = points_beside(event.chart, event.y, -1e-3) if event.joined else []
    return [Departure(event.chart, host) for host in hosts] + found


def _is_flat(departure: Departure) -> bool:
    return departure.point.weakest < 10 * NOISE


def probe(
    chart: Chart, origin: Array, direction: Array, radius: float, wander: bool = False
) -> Departure | None:
    """The solution about `radius` from `origin` along `direction`, if there is one near."""
    direction = direction / chart.length(origin, direction)
    point = correct(
        chart,
        origin + radius * direction,
        chart.transversal(origin, direction),
        tolerance=min(1e-7, 1e-4 * radius),
        trust=radius if wander else 100 * radius,
    )
    farthest = min(max(100 * radius, 0.01), 0.05 + 3 * radius)
    if point is None or chart.length(origin, point.y - origin) > farthest:
        return None
    return Departure(chart, point, origin)


def leave_along(chart: Chart, origin: Array, direction: Array) -> Departure | None:
    """The half-branch along a simple kernel, from the least radius that resolves its index."""
    radius, departure = chart.resolution, None
    while radius < _LARGEST_RADIUS:
        departure = probe(chart, origin, direction, radius) or departure
        if departure is not None and departure.point.weakest > RESOLVED:
            break
        radius *= 4
    return departure


def leave_within(
    chart: Chart, origin: Array, basis: Array, patience: int | None = None
) -> list[Departure]:
    """The half-branches of this chart's isotropy that leave within the span of `basis`."""
    scale = chart.scale(origin)
    basis = np.linalg.qr((basis / scale).T)[0].T * scale

    def draw(random: np.random.Generator, attempt: int) -> tuple[Array, Array]:
        if len(basis) == 1:
            return origin, basis[0] * (-1) ** attempt
        direction = random.standard_normal(len(basis)) @ basis
        # At the critical β itself, Newton's first step is long and always goes the same way.
        direction[-1] += 0.1 * random.standard_normal() * scale[-1] * norm(direction / scale)
        return origin, direction

    return search_sphere(chart, draw, 2 if len(basis) == 1 else patience or 12 * len(basis) ** 2)


def search_sphere(
    chart: Chart, draw: Callable[[np.random.Generator, int], tuple[Array, Array]], patience: int
) -> list[Departure]:
    """Probe the (origin, direction) pairs of a seeded `draw` until `patience` bring nothing new.

    The sphere grows until the index of every solution on it is resolved.
    """
    radius = max(DEGENERATE_RADIUS, chart.resolution)
    while True:
        random = np.random.default_rng(0)
        found: list[Departure] = []
        attempt = fruitless = 0
        can_grow = 2.5 * radius < _LARGEST_SPHERE
        while fruitless < patience + (4 * len(found) if patience > 2 else 0) and len(found) < 400:
            origin, direction = draw(random, attempt)
            attempt, fruitless = attempt + 1, fruitless + 1
            departure = _on_sphere(chart, origin, direction, radius)
            if departure is None or any(
                chart.distance(departure.point.y, chart, other.point.y) < 0.02 * radius
                for other in found
            ):
                continue
            found.append(departure)
            fruitless = 0
            if can_grow and departure.point.weakest < RESOLVED:
                break
            if sum(map(_is_flat, found)) >= _MOST_FLAT:
                return found
        else:
            return found
        radius *= 2.5


def _on_sphere(chart: Chart, origin: Array, direction: Array, radius: float) -> Departure | None:
    departure = probe(chart, origin, direction, radius, wander=True)
    if departure is None:
        return None
    # Slide along the half-branch to the sphere, so that equal half-branches give equal points.
    for _ in range(8):
        point = departure.point
        scale = chart.scale(origin)
        offset = (point.y - origin) / scale
        outward = float(offset @ (point.tangent / scale)) / norm(offset)
        if abs(outward) < 0.5:
            return None  # a branch that passes by
        point.tangent = point.tangent * np.sign(outward)
        excess = norm(offset) - radius
        if abs(excess) < 1e-3 * radius:
            gaps = np.linalg.norm(chart.gaps(point.y), axis=-1)
            extent = np.linalg.norm(chart.gaps(point.y - origin), axis=-1).max(initial=0.0)
            generic = np.all(gaps > max(1e-3 * extent, 1e-9)) and np.all(point.limits > 0)
            return departure if generic else None
        move = min(excess, 0.5 * norm(offset)) / abs(outward)
        moved = correct(chart, point.y - move * point.tangent, point.tangent, trust=radius)
        if moved is None:
            return None
        departure.point = moved
    return None


def crossing_directions(event: Event) -> Array:
    """Rows that span the directions in which branches cross the fixed-point space's own."""
    chart, dimension = event.chart, event.crossings[0]
    linear = chart.linearize(event.y)
    vectors = kernel(linear.jacobian, dimension)
    return np.r_[np.c_[vectors, np.zeros(dimension)], [linear.beta_direction(vectors)]]


def leave_branch_point(event: Event) -> list[Departure]:
    """The half-branches at a point where branches of one chart cross, its own included."""
    chart, directions = event.chart, crossing_directions(event)
    found = leave_within(chart, event.y, directions) if len(directions) > 2 else []
    scale = chart.scale(event.y)
    plane = np.linalg.qr((directions / scale).T)[0].T * scale
    for radius in (2e-3, 1e-2, 5e-2) if len(directions) == 2 else ():
        found = []
        for angle in np.arange(12) * np.pi / 6:
            direction = np.cos(angle) * plane[0] + np.sin(angle) * plane[1]
            departure = _on_sphere(chart, event.y, direction, radius)
            if departure is not None and all(
                chart.distance(departure.point.y, chart, other.point.y) > 0.02 * radius
                for other in found
            ):
                found.append(departure)
        event.radius = max(event.radius, min(0.5 * radius, DEGENERATE_RADIUS) * (radius > 2e-3))
        if len(found) > 2 and all(departure.point.weakest > RESOLVED for departure in found):
            break
    if len(found) < 2:
        event.note = "no branch was found that leaves this singular point"
    return found


def leave_corner(candidates: Iterable[tuple[Chart, Array]]) -> list[Departure]:
    """The half-branches at a corner: each candidate chart, each way that keeps its limits."""
    found = []
    for chart, origin in candidates:
        corner = correct(chart, origin, chart.across_corner(origin), spectrum=False)
        for side in (1, -1) if corner else ():
            assert corner is not None
            ahead = chart.linearize(corner.y + side * _CORNER_STEP * corner.tangent)
            if np.any(ahead.limits < -1e-4 * _CORNER_STEP):
                continue  # plainly off the chart, which is not worth a spectrum
            departure = probe(chart, origin, side * corner.tangent, _CORNER_STEP)
            if departure is not None and np.all(departure.point.limits > 1e-14):
                found.append(departure)
    return found
