"""A diagram as the object that `contsym trace --json` prints."""

from typing import Any

from contsym.data import Distortion, Points, Table
from contsym.diagram.branch import Branch
from contsym.diagram.diagram import Diagram
from contsym.diagram.solution import Solution
from contsym.diagram.special_point import SpecialPoint

_TRANSITION = ("beta", "order", "before", "after", "jump", "hysteresis")
_LABELS = {
    Table: ("row_name", "column_name", "row_labels", "column_labels", "kept_columns"),
    Points: ("labels", "coordinate_names"),
    Distortion: ("source_labels", "letter_labels"),
}


def diagram_record(diagram: Diagram) -> dict[str, Any]:
    problem = diagram.problem
    return {
        "complete": diagram.complete,
        "reasons": diagram.reasons,
        "problem": problem.name,
        "options": problem_options(diagram),
        "units": problem.units,
        "beta_min": diagram.beta_min,
        "beta_max": diagram.beta_max,
        "optimality": diagram.optimality if problem.has_objective else None,
        "data": problem.data and _data(problem.data),
        "transitions": [_fields(change, _TRANSITION) for change in diagram.transitions],
        "points": [_point(point) for point in diagram.points],
        "branches": [_branch(branch) for branch in diagram.branches],
        "left": diagram.left,
        "solutions": [_solution(solution) for solution in diagram.at(diagram.beta_max)],
    }


def problem_options(diagram: Diagram) -> dict[str, Any]:
    """The options that the problem was built with, apart from those that hold data."""
    recipe = diagram.problem.recipe
    options = recipe.options if recipe else {}
    plain = bool | int | float | str | tuple | list
    return {name: value for name, value in options.items() if isinstance(value, plain)}


def _fields(item: Any, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(item, name) for name in names}


def _data(data: Any) -> dict[str, Any]:
    return {"summary": data.summary()} | _fields(data, _LABELS[type(data)])


def _point(point: SpecialPoint) -> dict[str, Any]:
    names = "id", "kind", "beta", "isotropy", "F", "G", "D", "connected", "unresolved"
    return _fields(point, names) | {"observables": point.solution.observables}


def _branch(branch: Branch) -> dict[str, Any]:
    return _fields(branch, ("id", "parent", "isotropy", "split", "side", "connected", "nodes"))


def _solution(solution: Solution) -> dict[str, Any]:
    problem = solution.chart.problem
    names = "isotropy", "orbit_size", "index", "F", "G", "D", "connected", "locally_optimal"
    arrays = *problem.declaration.features, problem.state_name
    return (
        solution.details
        | _fields(solution, arrays)
        | _fields(solution, (*names, "branch"))
        | {"observables": solution.observables}
    )
