"""The clusterings that a report holds: coarse, and as many as keep the file and the wait small."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.data import Points
from contsym.diagram.solution import Solution
from contsym.errors import ProblemMissing
from contsym.views import style
from contsym.views.clusterings import (
    centroids,
    clustered_variables,
    has_centroids,
    plane_of,
    sample_of,
)
from contsym.views.quantities import sides
from contsym.views.selection import Selection

_MOST_OBJECTS, _MOST_POINTS = 120, 1500
# Entries of q that are kept, at a byte each, and that are computed to get them.
_MOST_KEPT, _MOST_COMPUTED = 3_000_000, 150_000_000
_FEWEST = 10


class Snapshots:
    """`frames` says what is shown of the data; `taken` lists the states with their places."""

    def __init__(self, selection: Selection) -> None:
        self.selection, self.problem = selection, selection.diagram.problem
        self.frames: list[dict[str, Any]] = []
        self.taken: list[dict[str, Any]] = []
        self._columns: list[Array] = []
        self._kept = self._computed = 0
        for place, solution in self._by_interest():
            spent = self._kept > _MOST_KEPT or self._computed > _MOST_COMPUTED
            if spent and len(self.taken) >= _FEWEST:
                break
            with suppress(ProblemMissing):
                self.taken.append(place | self._take(solution))

    def _by_interest(self) -> Iterator[tuple[dict[str, int], Solution]]:
        """Nodes, then the middles of stretches, then the rest; in each round the stable first."""
        selection, diagram = self.selection, self.selection.diagram
        ranked = []
        for span in selection.spans:
            curve = selection.branches[span.branch].curve
            stations = range(int(np.ceil(span.start)), int(span.stop) + 1)
            for k in stations:
                rank = 1 if k == stations[len(stations) // 2] else 2 + k % 2
                rank *= curve.stations[k].node is None
                if curve.betas[k] >= diagram.settings.floor:
                    ranked.append((rank, span.level, -curve.betas[k], span.branch, k))
        seen = set()
        for *_, number, k in sorted(ranked):
            branch = selection.branches[number]
            station = branch.curve.stations[k]
            if (key := (number, k) if station.node is None else station.node) in seen:
                continue
            seen.add(key)
            if station.node is None:
                yield {"branch": number, "station": k}, branch.solution(k, station.y)
            else:
                yield {"node": station.node}, diagram.point(station.node).solution

    def _take(self, solution: Solution) -> dict[str, Any]:
        if self.problem.state_name != "q":
            x = np.ravel(solution.state)
            self.frames = [{"form": "vector", "cut": _cut("the first", len(x), _MOST_OBJECTS)}]
            self._kept += 8 * min(len(x), _MOST_OBJECTS)
            return {"x": rounded(x[:_MOST_OBJECTS], 5)}
        parts = sides(solution.state)
        if not self.frames:
            self._frame(solution)
        shown = [q[:, columns] for q, columns in zip(parts, self._columns)]
        self._computed += sum(q.size for q in parts)
        self._kept += sum(q.size for q in shown)
        levels = ((255 * q.clip(0, 1)).round().astype(np.uint8) for q in shown)
        taken: dict[str, Any] = {"q": [b64encode(q.tobytes()).decode() for q in levels]}
        if isinstance(points := self.problem.data, Points) and has_centroids(self.problem):
            taken["centroids"] = rounded(self._plane(centroids(points, solution.state)), 5)
        return taken

    def _frame(self, solution: Solution) -> None:
        if isinstance(points := self.problem.data, Points) and has_centroids(self.problem):
            self._plane, self._columns = plane_of(points), [sample_of(points, _MOST_POINTS)]
            most = max(len(branch.isotropy) for branch in self.selection.shown)
            self.frames.append(
                {
                    "form": "points",
                    "axes": self._plane.names,
                    "places": rounded(self._plane(points.coordinates[self._columns[0]]), 7),
                    "labels": [points.labels[k] for k in self._columns[0]],
                    "colours": style.class_colours(most),
                    "cut": _cut("a sample of", len(points.weights), _MOST_POINTS),
                }
            )
            return
        for variable in clustered_variables(solution):
            self._columns.append(variable.heaviest(_MOST_OBJECTS))
            self.frames.append(
                {
                    "form": "cells",
                    "name": variable.name,
                    "labels": [variable.labels[k] for k in self._columns[-1]],
                    "classes": variable.classes and list(variable.classes),
                    "cut": _cut("the most probable", len(variable.labels), _MOST_OBJECTS),
                }
            )


def _cut(how: str, count: int, most: int) -> str:
    return f"{how} {most:,} of {count:,}" if count > most else ""


def rounded(values: Any, digits: int) -> Any:
    """Nested lists for JSON, with None for what is not finite."""
    if np.ndim(values) > 1:
        return [rounded(row, digits) for row in values]
    return [float(f"{v:.{digits}g}") if v - v == 0 else None for v in np.asarray(values).tolist()]
