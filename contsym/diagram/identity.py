"""Record which problem a diagram belongs to, build it again, and verify that it is the same."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

import numpy as np

from contsym.continuation.spectrum import eigenvalues
from contsym.data import Data, from_arrays, to_arrays
from contsym.diagram.archive import Document, split
from contsym.diagram.atlas import Atlas
from contsym.diagram.atlas_format import distinct_charts
from contsym.diagram.description import numbered_points
from contsym.diagram.standin import TRAITS
from contsym.errors import InputError
from contsym.problems.base import Problem, Recipe
from contsym.problems.registry import rebuild

# Probes are fewer on charts whose steps cost more than this.
_DEAR_WORK = 50
_SAME_ENERGY, _SAME_RESIDUAL, _SAME_EIGENVALUE = 1e-9, 1e-9, 1e-7


class Mismatch(Exception):
    """The problem cannot be had, or is not the diagram's. The message continues a sentence."""


def problem_record(problem: Problem) -> Document:
    declared = "name", "units", "beta_start", "beta_scale", "beta_max"
    return {
        "declaration": {name: getattr(problem, name) for name in declared},
        "traits": {
            name: getattr(problem, name) for name in sorted(TRAITS) if hasattr(problem, name)
        },
        "observables": list(problem.declaration.observables),
        "features": list(problem.declaration.features),
        "data": to_arrays(problem.data) if isinstance(problem.data, Data) else None,
        "recipe": _recipe_record(problem),
        "frame": problem.frame,
    }


def _recipe_record(problem: Problem) -> Document | None:
    """None for a problem of the user's own, or with an option that is not plain data."""
    if problem.recipe is None:
        return None
    options = dict(problem.recipe.options)
    inputs = {name: options.pop(name) for name in list(options) if isinstance(options[name], Data)}
    record = {
        "name": problem.recipe.name,
        "options": options,
        "inputs": {name: to_arrays(data) for name, data in inputs.items()},
    }
    try:
        split(record)
    except TypeError:
        return None
    return record


def rebuilt(recipe: Document | None, data: Data | None) -> Problem:
    """The name is looked up among the installed plugins, and is never imported or run."""
    if recipe is None:
        raise Mismatch("the file cannot hold a problem of your own")
    name = recipe["name"]
    options = recipe["options"] | {key: from_arrays(own) for key, own in recipe["inputs"].items()}
    try:
        return rebuild(Recipe(name, options), data)
    except InputError as error:
        raise Mismatch(f"it could not be built again ({error})") from error


def probes(atlas: Atlas) -> list[tuple[int, float, float | None]]:
    """(point, residual, weakest eigenvalue) at some stations and some singular nodes."""
    points = numbered_points(atlas)
    stations = len(points) - len(atlas.nodes)
    singular = [stations + node.id for node in atlas.nodes if any(node.event.crossings)]
    count = 2 if any(curve.chart.work > _DEAR_WORK for curve in atlas.curves) else 12
    chosen = _spread(list(range(stations)), count) + _spread(singular, count // 2)
    return [(number, *_measure(*points[number], number >= stations)) for number in chosen]


def _spread(numbers: list[int], count: int) -> list[int]:
    stride = max(-(-len(numbers) // count), 1)
    return numbers[::-stride]


def _measure(chart: Any, y: Any, singular: bool) -> tuple[float, float | None]:
    linear = chart.linearize(y)
    parts = linear.parts() if singular else ()
    weakest = min((float(abs(eigenvalues(p)[0]).min(initial=1.0)) for p in parts), default=None)
    return float(abs(linear.residual).max(initial=0.0)), weakest


def in_frame(problem: Problem, frame: Document) -> Problem:
    """A copy if the coordinates differ, since other diagrams may rely on the problem's own."""
    own = problem.frame
    if own.keys() == frame.keys() and all(np.array_equal(own[name], frame[name]) for name in own):
        return problem
    problem = deepcopy(problem)
    problem.use_frame(frame)
    return problem


def verify(problem: Problem, atlas: Atlas, stored: Atlas, document: Document) -> None:
    """The same symmetry, and at the probes the same F, a solution, and a singular one if it was.

    `atlas` has the charts of `problem`; `stored` is the same atlas with those of the file.
    """
    record = document["problem"]
    for name in ("classes", "size", "state_name"):
        if name in record["traits"] and getattr(problem, name, None) != record["traits"][name]:
            raise Mismatch(
                f"`{name}` is {getattr(problem, name, None)}, not {record['traits'][name]}"
            )
    if not np.isclose(problem.beta_start, record["declaration"]["beta_start"], rtol=1e-9, atol=0):
        raise Mismatch(f"it starts at β = {problem.beta_start:g}")
    for ours, theirs in zip(distinct_charts(atlas)[0], distinct_charts(stored)[0]):
        if ours.isotropy.orbit_size != theirs.isotropy.orbit_size:
            raise Mismatch("its symmetry differs")
    points, stored_points = numbered_points(atlas), numbered_points(stored)
    for number, stored_residual, stored_weakest in document["probes"]:
        chart, y = points[number]
        expected = np.array(stored_points[number][0].energies(y))
        slack = _SAME_ENERGY * np.nan_to_num(abs(expected).max()) + 1e-12
        residual, weakest = _measure(chart, y, stored_weakest is not None)
        if not (
            np.allclose(chart.energies(y), expected, rtol=0, atol=slack, equal_nan=True)
            and residual <= 10 * stored_residual + _SAME_RESIDUAL * (1 + abs(y).max())
            and (weakest is None or weakest <= 10 * stored_weakest + _SAME_EIGENVALUE)
        ):
            raise Mismatch(f"its equations differ at the solution stored for β = {y[-1]:.8g}")
