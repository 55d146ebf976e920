"""A diagram as tables: columns by name, which `pandas.DataFrame` takes as they are."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from contsym.data import Distortion, Points, Table
from contsym.diagram.branch import Branch
from contsym.diagram.diagram import Diagram
from contsym.diagram.solution import Solution
from contsym.diagram.special_point import POINT_FIELDS
from contsym.errors import InputError

Columns = dict[str, Any]

_BRANCH_FIELDS = ("isotropy", "orbit_size", "parent", "m", "n", "side", "connected")
_SOLUTION_FIELDS = (
    "branch", "beta", "isotropy", "orbit_size", "index", "locally_optimal", "F", "G", "D",
    "connected",
)  # fmt: skip


def branch_table(diagram: Diagram) -> Columns:
    """A row for each point traced, branch by branch. `index` holds as far as the next row."""
    branches = diagram.branches
    owners = [branch for branch in branches for _ in branch.beta]
    columns = {"branch": [branch.id for branch in owners]} | _fields(owners, _BRANCH_FIELDS)
    for name in ("beta", "index", "F", "G", "D"):
        columns[name] = _along(branches, name)
    columns["node"] = [node for branch in branches for node in branch.node_ids]
    for name in diagram.problem.declaration.observables:
        columns.setdefault(name, _along(branches, name))
    return columns


def point_table(diagram: Diagram) -> Columns:
    """A row for each special point, in order of β."""
    points = diagram.points
    columns = {"node": [point.id for point in points]} | _fields(points, POINT_FIELDS)
    return _with_observables(columns, diagram, [point.solution for point in points])


def solution_table(diagram: Diagram, beta: float | None = None) -> Columns:
    """A row for each solution at β (by default `beta_max`), best first."""
    solutions = diagram.at(diagram.beta_max if beta is None else beta)
    return _with_observables(_fields(solutions, _SOLUTION_FIELDS), diagram, solutions)


def transition_table(diagram: Diagram) -> Columns:
    """A row for each change of the best known solution."""
    transitions = diagram.transitions
    columns = _fields(transitions, ("beta", "order", "before", "after", "jump"))
    for end, name in enumerate(("hysteresis_from", "hysteresis_to")):
        columns[name] = [t.hysteresis and t.hysteresis[end] for t in transitions]
    return columns


def clustering_table(solution: Solution) -> Columns:
    """A row for each object: its label and weight, its likeliest class (from 1), and its q."""
    problem = solution.chart.problem
    if problem.state_name != "q":
        raise InputError(f"{problem.name} has no clustering: its state is `{problem.state_name}`")
    if not isinstance(solution.state, tuple):
        return _memberships(solution.state, problem.data, is_last=True)
    parts = [
        {"variable": [k] * q.shape[1]} | _memberships(q, problem.data, k == len(solution.state))
        for k, q in enumerate(solution.state, 1)
    ]
    return {
        name: [cell for part in parts for cell in part.get(name, [None] * len(part["label"]))]
        for name in dict.fromkeys(name for part in parts for name in part)
    }


def _memberships(q: Any, data: Any, is_last: bool) -> Columns:
    """Of several clustered variables, the last is a table's columns and the others its rows."""
    labels: Sequence[str] = ()
    classes: Sequence[Any] = range(1, len(q) + 1)
    if isinstance(data, Table):
        labels = data.column_labels if is_last else data.row_labels
        weights = data.joint.sum(axis=0 if is_last else 1)
    elif isinstance(data, Points):
        labels, weights = data.labels, data.weights
    elif isinstance(data, Distortion):
        labels, weights = data.source_labels, data.source
        classes = data.letter_labels if len(set(data.letter_labels)) == len(q) else classes
    if len(labels) == q.shape[1]:
        columns = {"label": list(labels), "weight": weights}
    else:
        columns = {"label": [str(k + 1) for k in range(q.shape[1])]}
    # Rounding makes the first of several equal classes win on every machine.
    columns["class"] = [classes[k] for k in q.round(12).argmax(axis=0).tolist()]
    return columns | {f"q_{name}": row for name, row in zip(classes, q)}


def _fields(items: Sequence[Any], names: Iterable[str]) -> Columns:
    def cell(item: Any, name: str) -> Any:
        value = getattr(item, name)
        return str(value) if name in ("isotropy", "before", "after") else value

    return {name: [cell(item, name) for item in items] for name in names}


def _along(branches: Sequence[Branch], name: str) -> Any:
    return np.concatenate([branch[name] for branch in branches]) if branches else []


def _with_observables(columns: Columns, diagram: Diagram, solutions: list[Solution]) -> Columns:
    names = [name for name in diagram.problem.declaration.observables if name not in columns]
    # A fresh copy of each, since a solution keeps its q once asked for it.
    rows = [Solution(s.chart, s.y, 0, None).observables for s in solutions]
    return columns | {name: [row[name] for row in rows] for name in names}
