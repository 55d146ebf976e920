"""A solution's clustering beside the labels or coordinates of the user's data."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from contsym.arrays import Array
from contsym.data import Distortion, Points, Table
from contsym.data.labels import Labels
from contsym.diagram.solution import Solution
from contsym.errors import InputError
from contsym.problems.base import Problem
from contsym.views.quantities import sides


@frozen(eq=False)
class Clustered:
    """One clustered variable. `classes` names the rows of q where the data do."""

    name: str
    labels: Sequence[str]
    weights: Array
    classes: Sequence[str] | None = None

    def heaviest(self, most: int) -> Array:
        """The positions of the most probable objects, in their given order; ties spread evenly."""
        count = len(self.labels)
        if count > most and not np.ptp(self.weights):
            return np.linspace(0, count - 1, most).round().astype(int)
        return np.sort(np.argsort(-self.weights, kind="stable")[:most])


def clustered_variables(solution: Solution) -> list[Clustered]:
    """One for each q in `sides(solution.state)`."""
    problem = solution.chart.problem
    data, known = problem.data, []
    sizes = [q.shape[1] for q in sides(solution.state)]
    if isinstance(data, Table):
        rows = Clustered(data.row_name, data.row_labels, data.joint.sum(axis=1))
        columns = Clustered(data.column_name, data.column_labels, data.joint.sum(axis=0))
        known = [rows, columns] if len(sizes) == 2 else [columns]
    elif isinstance(data, Points):
        known = [Clustered("point", data.labels, data.weights)]
    elif isinstance(data, Distortion):
        letters = data.letter_labels if len(solution.state) == len(data.letter_labels) else None
        known = [Clustered("source letter", data.source_labels, data.source, letters)]
    if [len(variable.labels) for variable in known] == sizes:
        return known
    return [Clustered("object", Labels.positions(size), np.ones(size)) for size in sizes]


def has_centroids(problem: Problem) -> bool:
    """Whether the objects are points, so that a clustering can be shown among them."""
    data = problem.data
    return isinstance(data, Points) and getattr(problem, "size", None) == len(data.weights)


def centroids(points: Points, q: Array) -> Array:
    """A row per class; NaN for a class without mass."""
    shares = q * points.weights
    with np.errstate(invalid="ignore"):
        return shares @ points.coordinates / shares.sum(axis=1, keepdims=True)


def sample_of(points: Points, most: int) -> Array:
    """The positions of all the points, or of a fixed random sample of them."""
    count = len(points.weights)
    return np.sort(np.random.default_rng(0).choice(count, min(most, count), replace=False))


@frozen(eq=False)
class Plane:
    """A flat view of points: `names` are its one or two axes."""

    origin: Array
    axes: Array
    names: tuple[str, ...]

    def __call__(self, coordinates: Array) -> Array:
        return (coordinates - self.origin) @ self.axes.T


def plane_of(points: Points, coordinates: Sequence[str | int] | None = None) -> Plane:
    """The chosen coordinates; by default the data's own, or their first principal components."""
    names = list(points.coordinate_names)
    if coordinates is None and len(names) > 2:
        chosen = sample_of(points, max(3, 2_000_000 // len(names)))
        rows, weights = points.coordinates[chosen], points.weights[chosen]
        origin = np.average(rows, axis=0, weights=weights)
        axes = np.linalg.svd((rows - origin) * np.sqrt(weights)[:, None], full_matrices=False)[2][
            :2
        ]
        axes *= np.sign(np.take_along_axis(axes, abs(axes).argmax(axis=1)[:, None], axis=1))
        return Plane(origin, axes, ("principal component 1", "principal component 2")[: len(axes)])
    wanted = names if coordinates is None else list(coordinates)
    numbers = [names.index(name) if name in names else name for name in wanted]
    if not 1 <= len(numbers) <= 2 or any(number not in range(len(names)) for number in numbers):
        raise InputError(f"choose one or two coordinates from {', '.join(names[:20])}")
    axes = (np.arange(len(names)) == np.array(numbers)[:, None]).astype(float)
    return Plane(np.zeros(len(names)), axes, tuple(names[int(number)] for number in numbers))


def leading_classes(q: Array) -> Array:
    """Each object's most probable class; of equal classes, the first."""
    return (q >= q.max(axis=0) * (1 - 1e-9)).argmax(axis=0)
