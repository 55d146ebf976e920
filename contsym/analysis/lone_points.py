"""Points where the block of a class without a twin is singular, and nothing branches."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from attrs import frozen

from contsym.continuation.chart import RESOLVED, Point, StepTooLong, count_unstable
from contsym.continuation.locator import find_root
from contsym.continuation.segment import Segment
from contsym.continuation.spectrum import eigenvalues
from contsym.diagram.branch import Branch
from contsym.diagram.diagram import Diagram, require_diagram
from contsym.diagram.solution import Solution
from contsym.errors import InputError
from contsym.numerics import numerical_context
from contsym.problems.clustering import ClusteringProblem
from contsym.problems.homogeneous import ClusterProblem

_MOST_HALVINGS = 8


@frozen(eq=False)
class LonePoint:
    """`row` is the row of `solution.q` whose block is singular."""

    branch: int
    beta: float
    F: float
    G: float
    D: float
    row: int
    solution: Solution


def lone_points(diagram: Diagram) -> list[LonePoint]:
    """The "*" points of every branch, in order of β."""
    require_diagram(diagram, "lone_points")
    problem = diagram.problem
    if isinstance(problem, ClusterProblem) or not isinstance(problem, ClusteringProblem):
        raise InputError(
            f"{problem.name} has no lone blocks: they belong to a clustering whose cost is not "
            "homogeneous. A homogeneous one lists its points of kind 'stability-limit'"
        )
    with numerical_context():
        found = [point for branch in diagram.branches for point in _on_branch(branch)]
    return sorted((p for p in found if p.beta >= diagram.beta_min), key=lambda p: p.beta)


def _on_branch(branch: Branch) -> Iterator[LonePoint]:
    # A chart of its own, since the diagram's must go on watching the groups that can split.
    chart: Any = branch.diagram.problem.chart(branch.curve.chart.key)
    chart.watched = [i for i, group in enumerate(chart.groups) if group.size == 1]
    if not chart.watched:
        return
    rows = chart.expanded(np.arange(len(chart.groups))).tolist()
    points, warm = [], [None] * len(chart.watched)
    for station in branch.curve.stations:
        tests, warm = zip(*map(eigenvalues, chart.linearize(station.y).parts()[1:], warm))  # type: ignore[assignment]
        tests = (np.empty(0), *tests)
        points.append(Point(station.y, station.tangent, tests, count_unstable(tests)))
    for k, ends in enumerate(pairwise(points)):
        for part, i in enumerate(chart.watched, 1):
            # A class that has just left its group starts with a singular block.
            at_end = [ends[0]] * (k == 0) + [ends[1]] * (k == len(points) - 2)
            if any(abs(end.tests[part]).min() < 100 * RESOLVED for end in at_end):
                continue
            for root in _roots(Segment(chart, *ends), part, _MOST_HALVINGS):
                solution = branch.solution(k, root.y)
                energies = solution.F, solution.G, solution.D
                yield LonePoint(branch.id, solution.beta, *energies, rows.index(i), solution)


def _roots(segment: Segment, part: int, halvings: int) -> list[Point]:
    """The steps were not limited by these eigenvalues, so halve one where two roots may hide."""
    before, after = segment.start.counts[part], segment.end.counts[part]
    if before != after:
        try:
            return [
                find_root(segment, lambda point, j=j: float(point.tests[part][j]))  # type: ignore[misc]
                for j in range(min(before, after), max(before, after))
            ]
        except (StepTooLong, IndexError):
            pass
    elif segment.start.weakest + segment.end.weakest > 0.2 * segment.length**2:
        return []
    middle = segment.solve(0.5) if halvings else None
    if middle is None:
        return []
    points = segment.start, middle, segment.end
    first, central, last = (abs(point.tests[part]).min() for point in points)
    is_straight = abs(first - 2 * central + last) < 0.5 * min(first, central, last) + RESOLVED
    if is_straight and before == middle.counts[part] == after:
        return []
    halves = (Segment(segment.chart, *ends) for ends in pairwise(points))
    return [root for half in halves for root in _roots(half, part, halvings - 1)]
