"""The half-branches that leave a point where a subgroup of a finite group breaks."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import DEGENERATE_RADIUS, RESOLVED, Departure, Event
from contsym.continuation.corrector import correct
from contsym.continuation.spectrum import kernel
from contsym.continuation.switching import crossing_directions, leave_along, leave_within
from contsym.symmetry.finite import Subgroup

_MOST_TYPES = 200
_TILT = 3 * RESOLVED
_LOOK_AHEAD, _LOOK_STEP = 150, 0.05
# Below this, a solution found on a sphere may be any point of an all but continuous family.
_ISOLATED = 0.1 * RESOLVED
_WIDE_SPHERES = 0.2, 0.3, 0.45, 0.7
_FAR = 1e300


class Tilt(NamedTuple):
    """A `shift` of the test values of one part, for β from `low` to `high`.

    Where a rotation of order m breaks, turning the new pattern costs only amplitude^(m − 2), which
    round-off hides at first. The shift lends that eigenvalue the sign that it shows further on.
    """

    part: int
    shift: float
    low: float
    high: float


class Splitting:
    """`event` lies on a `SubgroupChart`. Directions are cells, as in that chart."""

    def __init__(self, event: Event) -> None:
        self.event = event
        self.host: Any = event.chart

    def _kernel(self) -> Array:
        """The critical directions that break symmetry, orthonormal."""
        host, spans = self.host, []
        blocks, width = host.linearize(self.event.y).parts()[1:], host.problem.width
        for part, block, count in zip(host.parts, blocks, self.event.crossings[1:]):
            if count:
                vectors = part.basis @ kernel(block, count).reshape(count, -1, width)
                images = np.concatenate([host.subgroup.images(vector) for vector in vectors])
                rows = np.linalg.svd(images.reshape(len(images), -1), full_matrices=False)[2]
                spans.append(rows[: count * part.copies])
        return np.concatenate(spans).reshape(-1, host.group.degree, width)

    def strata(self) -> Iterator[tuple[Subgroup, Array]]:
        """Each type of isotropy in the kernel, with the directions that it fixes there."""
        critical = self._kernel()
        typical = np.tensordot(np.random.default_rng(0).standard_normal(len(critical)), critical, 1)
        for subgroup in self.host.subgroup.isotropy_types(typical):
            overlaps = (subgroup.fixed_basis.T @ critical).reshape(len(critical), -1)
            squares, mixes = np.linalg.eigh(overlaps @ overlaps.T)
            yield subgroup, np.tensordot(mixes[:, squares > 0.5].T, critical, 1)

    def half_branches(self) -> list[Departure]:
        event, host = self.event, self.host
        is_generic = host.is_generic(event)
        if not is_generic:
            event.radius = DEGENERATE_RADIUS
        strata = list(islice(self.strata(), _MOST_TYPES + 1))
        if len(strata) > _MOST_TYPES:
            event.note = f"only {_MOST_TYPES} isotropy types were tried at a multiple point"
        unbroken: Any = crossing_directions(event) if event.crossings[0] else ()
        found: list[Departure] = []
        doubtful = []
        for subgroup, directions in strata:
            chart = host.problem.fixed_by(subgroup.generators)
            origin = chart.holding(host.cells(event.y), event.beta)
            basis = [chart.holding(host.cells(vector), vector[-1]) for vector in unbroken]
            basis += [chart.holding(direction, 0.0) for direction in directions]
            if len(basis) == 1 and is_generic:
                found += self._along_axis(chart, origin, basis[0])
            elif basis:
                search = origin, np.array(basis), self._patience(subgroup, len(basis))
                halves = leave_within(chart, *search)
                found += filter(_is_isolated, halves)
                if not all(map(_is_isolated, halves)):
                    doubtful.append((chart, search))
        if doubtful and not (found and _cancel(found)):
            found += (half for pair in doubtful for half in _from_afar(*pair))
        if doubtful and not found:
            event.note = (
                "its branches are within round-off of a continuous family, and were not told "
                "apart; try search='all' or starts of your own"
            )
        return found

    def _patience(self, subgroup: Subgroup, dimension: int) -> int:
        """In proportion to the orbits of solutions that cubic equations can have."""
        normalizer = subgroup.group.table.normalizer(subgroup.elements, self.host.subgroup.elements)
        orbits = 3**dimension * subgroup.order // len(normalizer)
        return min(max(16 * orbits, 32), 12 * dimension**2)

    def _along_axis(self, chart: Any, origin: Array, axis: Array) -> Iterator[Departure]:
        """The two half-branches of the equivariant branching lemma; one if they are conjugate."""
        cells = chart.cells(axis)
        opposite = abs(self.host.subgroup.images(cells) + cells).max(axis=(1, 2)).min() < 1e-7
        for direction in [axis] if opposite else [axis, -axis]:
            half = leave_along(chart, origin, direction)
            if half is not None and (tilts := self._tilts(half)):
                half = leave_along(chart.tilted(tilts), origin, direction)
            if half is not None:
                yield half

    def _tilts(self, half: Departure) -> tuple[Tilt, ...]:
        """Look along the branch for the sign of each eigenvalue that is still unresolved."""
        point, betas, tilts = half.point, [self.event.beta], []
        hidden = [k for k, values in enumerate(point.tests) if k and abs(values).min() < RESOLVED]
        for _ in range(_LOOK_AHEAD):
            guess = point.y + _LOOK_STEP * point.tangent
            if not hidden or not (ahead := correct(half.chart, guess, point.tangent, trust=0.1)):
                break
            point = ahead
            betas.append(point.beta)
            margin = 1e-3 * (max(betas) - min(betas))
            for part in hidden.copy():
                weakest = float(min(point.tests[part], key=abs))
                if abs(weakest) > _TILT:
                    hidden.remove(part)
                    shift = float(np.copysign(_TILT, weakest))
                    tilts.append(Tilt(part, shift, min(betas) - margin, max(betas) + margin))
        if hidden:
            self.event.note = (
                "a branch from here has an eigenvalue that stays zero to round-off, as under a "
                "continuous symmetry; its index leaves that direction out"
            )
        return (*tilts, *(Tilt(part, _TILT, -_FAR, _FAR) for part in hidden))


def _is_isolated(half: Departure) -> bool:
    return bool(abs(half.point.tests[0]).min() > _ISOLATED)


def _cancel(halves: list[Departure]) -> bool:
    """Whether their indices balance, as those of all that leave a plane of directions must."""
    charts: list[Any] = [half.chart for half in halves]
    return not sum(
        int(np.sign(half.point.tangent[-1]))
        * chart.isotropy.orbit_size
        * (-1) ** chart.index(half.point.counts)
        for half, chart in zip(halves, charts)
    )


def _from_afar(chart: Any, search: tuple[Array, Array, int]) -> list[Departure]:
    """Branches on the first wider sphere that resolves them, to be traced back to the point."""
    wide = copy(chart)
    for wide.resolution in _WIDE_SPHERES:
        halves = leave_within(wide, *search)
        if all(map(_is_isolated, halves)):
            return [Departure(chart, half.point) for half in halves]
    return []
