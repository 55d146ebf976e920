"""Charts on a simplex, whose branches reach its faces and leave them again.

With an entropy of finite slope, q reaches 0 like any other value: a corner. With Shannon's, ln q
diverges as 1/(β − β*), where β* is the value at which the face starts to attract. The corner is
then at infinity, and is located on the face, whose `margins` vanish there.
"""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, combinations_with_replacement, islice, product
from typing import Self

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import Departure, Event, Point
from contsym.continuation.corrector import correct
from contsym.continuation.switching import leave_corner
from contsym.problems.groups import Group, GroupChart, pack

# A limit below this has been reached.
TOUCHING = 1e-9
# The distance in ln β from a corner at infinity at which branches start, and twice that at which
# they end.
_OFFSET = 1e-6
_MOST_CANDIDATES = 1000
_MOST_RELAXATIONS = 120
# An ascent does not resolve entries below this.
_ROUGH_DEPTH = -200.0


class FaceChart(GroupChart):
    """`pinned` marks the entries of the rows that the vanished objects fix at `pinned_value`."""

    # Whether ln q can diverge, and whether q can instead reach zero at a finite distance.
    has_far_faces = False
    has_near_faces = False
    pinned_value = 0.0

    @property
    @abstractmethod
    def pinned(self) -> Array: ...

    @abstractmethod
    def log_q(self, y: Array) -> Array:
        """One row per group, −inf at the vanished objects."""

    @abstractmethod
    def margins(self, y: Array, i: int, vanished: Array) -> Array:
        """Per object, positive if group i would not take it back from the face `vanished`."""

    @cached_property
    def vanished(self) -> Array:
        packed = (np.frombuffer(group.vanished, np.uint8) for group in self.groups)
        empty = np.zeros(self.problem.size, np.uint8)
        return (
            np.array([np.unpackbits(p, count=len(empty)) if len(p) else empty for p in packed]) > 0
        )

    @cached_property
    def on_face(self) -> bool:
        return any(group.vanished for group in self.groups)

    def regrouped(
        self, y: Array, sources: Sequence[int], groups: Sequence[Group]
    ) -> tuple[Self, Array]:
        chart, moved = super().regrouped(y, sources, groups)
        if chart.on_face:
            chart.rows(moved)[chart.pinned] = chart.pinned_value
        return chart, moved

    def on_faces(self, y: Array, vanished: Array) -> tuple[Self, Array]:
        groups = [group._replace(vanished=pack(mask)) for group, mask in zip(self.groups, vanished)]
        return self.regrouped(y, range(len(groups)), groups)

    def attracting_face(self, y: Array, i: int, vanished: Array, floor: float = 0.0) -> Array:
        """The largest part of `vanished` on which every margin of group i is above `floor`."""
        while vanished.any():
            kept = vanished & (self.margins(y, i, vanished) > floor)
            if kept.sum() == vanished.sum():
                break
            vanished = kept
        return vanished

    def attracting_faces(self, y: Array, vanished: Array, rows: Sequence[int]) -> Array:
        """`vanished` with each of `rows` cut down to its attracting face."""
        faces = vanished.copy()
        for i in rows:
            faces[i] = self.attracting_face(y, i, vanished[i])
        return faces

    def before_release(self, y: Array, released: Array) -> Array:
        """y made ready for the `released` entries to come back from a great depth."""
        return y

    def after_release(self, y: Array, released: Array) -> tuple[Self, Array]:
        """y on the face that is left once other classes have answered the `released` entries."""
        return self, y

    def likely_faces(self, y: Array, rows: Sequence[int]) -> Iterator[tuple[Self, Array]]:
        """y on each face that the small entries of `rows` suggest, the surest first."""
        if not (self.has_far_faces or self.has_near_faces):
            yield self, y
            return
        log_q, tried = self.log_q(y), []
        for depth in (-40.0, -12.0, -5.0, -np.inf):
            vanished = self.vanished.copy()
            vanished[list(rows)] = log_q[list(rows)] < depth
            if self.has_far_faces:
                vanished = self.attracting_faces(y, vanished, rows)
            face, guess = self.on_faces(y, vanished)
            if face.groups not in tried:
                tried.append(face.groups)
                yield face, guess
                is_deep = self.has_far_faces & (face.rows(guess) < _ROUGH_DEPTH)
                if is_deep.any() and len(tried) == 1:
                    # Beside a corner, Newton's method finds such depths only from below.
                    guess = guess.copy()
                    face.rows(guess)[is_deep] *= 100
                    yield face, face.relaxed(guess, is_deep)

    def relaxed(self, y: Array, entries: Array) -> Array:
        """Objects that are lost together settle at depths in fixed ratios; y with those found."""
        y = y.copy()
        for _ in range(_MOST_RELAXATIONS):
            excess = self.linearize(y).residual.reshape(self.shape)[entries]
            if not np.ptp(excess / self.rows(y)[entries]) > 1e-4:
                break
            self.rows(y)[entries] -= 0.8 * excess  # a full step can cycle
        return y

    def touching(self, y: Array) -> Array:
        """The objects in the support whose q has just reached zero."""
        return np.zeros_like(self.vanished)

    def at_limit(self, point: Point) -> Event:
        chart, y = self.on_faces(point.y, self.vanished | self.touching(point.y))
        return Event("boundary", *chart.simplified(y), radius=3e-8)

    def at_infinity(self, point: Point) -> Event | None:
        y = point.y
        if not self.has_far_faces or y.min() > -1e4:
            return None
        depth = -self.log_q(y)
        deep = np.isfinite(depth) & (depth > 30)
        growth = np.where(deep, (-self.log_q(y + 1e-6 * point.tangent) / depth - 1) / 1e-6, 0.0)
        fastest = growth.max()
        if abs(point.tangent[-1]) >= 0.5 * _OFFSET * fastest * abs(point.beta):
            return None
        chart, corner = self.on_faces(y, self.vanished | (growth > 0.3 * fastest))
        chart, corner = chart.simplified(corner, 1e-9)

        def margin(beta: float) -> float:
            moved = np.append(corner[:-1], beta)
            faces = enumerate(chart.vanished)
            return min(chart.margins(moved, i, mask)[mask].min(initial=np.inf) for i, mask in faces)

        here, ahead = margin(point.beta), margin(1.01 * point.beta)
        corner[-1] = point.beta * (1 - 0.01 * here / (ahead - here))
        if not abs(corner[-1] / point.beta - 1) < 10 * _OFFSET:
            return None
        solved = correct(chart, corner, spectrum=False, trust=0.1)
        return Event("boundary", *chart.simplified(solved.y), radius=3e-8) if solved else None

    def successors(self, event: Event) -> list[Departure]:
        if event.kind != "boundary":
            return super().successors(event)
        candidates = list(islice(self._supports(event.y), _MOST_CANDIDATES + 1))
        if len(candidates) > _MOST_CANDIDATES:
            event.note = f"only {_MOST_CANDIDATES} supports were tried where a branch meets a face"
        if self.has_near_faces:
            return leave_corner((chart, y) for chart, y, _ in candidates)
        probes = (
            chart._leave_far_corner(y, released, side)
            for chart, y, released in candidates
            for side in (1, -1)
        )
        return [departure for departure in probes if departure is not None]

    def _supports(self, y: Array) -> Iterator[tuple[Self, Array, Array]]:
        """Each way for the classes to take objects back: the chart, y, and the entries set free."""
        shares = [
            combinations_with_replacement(self._smaller_faces(y, i), group.size)
            for i, group in enumerate(self.groups)
        ]
        for choice in product(*(islice(share, _MOST_CANDIDATES + 1) for share in shares)):
            cuts = [(i, *item) for i, faces in enumerate(choice) for item in Counter(faces).items()]
            sources = [i for i, _, _ in cuts]
            groups = [Group(size, self.groups[i].side, face) for i, face, size in cuts]
            chart, moved = self.regrouped(y, sources, groups)
            chart, moved = chart.after_release(moved, self.pinned[sources] & ~chart.pinned)
            yield chart, moved, self.pinned[sources] & ~chart.pinned

    def _smaller_faces(self, y: Array, i: int) -> list[bytes]:
        """Group i's face, and those it gets by taking back objects whose margin is zero."""
        vanished = self.vanished[i]
        if not vanished.any():
            return [b""]

        def without(objects: Array) -> Array:
            rest = vanished & ~objects
            return rest if self.has_near_faces else self.attracting_face(y, i, rest, -TOUCHING)

        critical = np.flatnonzero(vanished & (self.margins(y, i, vanished) < TOUCHING))
        singles = (vanished & ~without(np.arange(len(vanished)) == k) for k in critical)
        releases = list({pack(objects): objects for objects in singles}.values())
        subsets = (s for n in range(len(releases), 0, -1) for s in combinations(releases, n))
        faces = (without(np.any(s, axis=0)) for s in islice(subsets, _MOST_CANDIDATES + 1))
        return list(dict.fromkeys([pack(vanished), *map(pack, faces)]))

    def _leave_far_corner(self, corner: Array, released: Array, side: int) -> Departure | None:
        y = corner.copy()
        y[-1] *= 1 + side * _OFFSET
        y = self.before_release(y, released)
        self.rows(y)[released] = -1 / _OFFSET
        y = self.relaxed(y, released) if released.sum() > 1 else y
        point = correct(self, y, trust=1e6, tolerance=1e-7)
        if point is None or point.limits.min(initial=1.0) <= 0:
            return None
        moved = self.rows((point.y - corner) / self.scale(corner))
        if (
            self.rows(point.y)[released].max(initial=-np.inf) > -30
            or abs(moved[~released]).max() > 0.1
        ):
            return None
        point.tangent = point.tangent * side
        origin = point.y.copy() if released.any() else corner.copy()
        origin[-1] = corner[-1]
        return Departure(self, point, origin)
