"""The limit β → ∞: the hard clustering of highest D for each number of classes."""

from __future__ import annotations

from typing import Any

import numpy as np

from contsym.analysis.hard_moves import FastHardCost, HardCost, SimplexHardCost, hard_q
from contsym.analysis.hard_search import HardSearch
from contsym.analysis.text import text_table
from contsym.arrays import Array
from contsym.errors import InputError
from contsym.numerics import numerical_context
from contsym.problems.base import Problem, whole_number
from contsym.problems.clustering import MOST_CLASSES
from contsym.problems.interior import FastProblem
from contsym.problems.simplex import SimplexProblem


class HardLimit:
    """Arrays over `classes` = 1, 2, …: `D`, `limit[observable]`, and each object's `labels`.

    A result is `proven` the best if every clustering was tried, and is otherwise the best found.
    """

    def __init__(self, problem: Problem, labels: Array, D: Array, proven: Array) -> None:
        self.problem, self.labels, self.D, self.proven = problem, labels, D, proven
        self.classes = np.arange(1, len(labels) + 1)

    def q(self, classes: int) -> Array:
        """The clustering into that many classes, as rows of zeros and ones."""
        classes = whole_number(classes, "the number of classes", len(self.labels))
        return self.problem.as_given(hard_q(self.labels[classes - 1], classes))

    def __getitem__(self, name: str) -> Array:
        observables = self.problem.declaration.observables
        if name == "D":
            return self.D
        if name not in observables:
            raise InputError(f"{self.problem.name} reports {', '.join(['D', *observables])}")
        least = self.problem.classes if isinstance(self.problem, SimplexProblem) else 0
        clusterings = (hard_q(row, max(n, least)) for n, row in enumerate(self.labels, 1))
        with np.errstate(all="ignore"):
            return np.array([observables[name](q, self.problem.beta_max) for q in clusterings])

    def __str__(self) -> str:
        names = ["D", *self.problem.declaration.observables]
        columns = self.classes, *(self[name] for name in names), self.proven.tolist()
        return text_table(["N", *names, "proven"], zip(*columns))


def hard_limit(problem: Problem, classes: int | None = None, *, seed: int = 0) -> HardLimit:
    """The best hard clustering found for each N up to `classes`, by default the problem's own.

    It is the limit of the optimum as β → ∞ when D is convex, as I(X;T) and −E‖y − centroid‖² are.
    """
    cost = _hard_cost(problem)
    own: Any = getattr(problem, "cap", problem.classes)  # type: ignore[attr-defined]
    if classes is None and own is None:
        raise InputError(f"{problem.name} has no cap on N: give hard_limit the most classes to try")
    most = MOST_CLASSES if isinstance(problem, FastProblem) else own
    cap = whole_number(own if classes is None else classes, "the number of classes N", most)
    with numerical_context():
        search = HardSearch(cost, cap, seeded(seed))
        found = search.run()
        values = np.array([cost.value(labels) for labels in found])
    if not np.isfinite(values).all():
        raise InputError(f"the D of {problem.name} is not finite at a hard clustering")
    labels = np.array([_by_weight(row, cost.weights) for row in found])
    return HardLimit(problem, labels, values, np.arange(1, cap + 1) <= search.proven)


def seeded(seed: Any) -> np.random.Generator:
    return np.random.default_rng(seed if seed == 0 else whole_number(seed, "seed", 2**63))


def _hard_cost(problem: Any) -> HardCost:
    if isinstance(problem, FastProblem):
        return FastHardCost(problem)
    if isinstance(problem, SimplexProblem) and len(problem.sides) == 1:
        return SimplexHardCost(problem)
    given = problem.name if isinstance(problem, Problem) else type(problem).__name__
    raise InputError(
        f"hard_limit needs a problem that clusters one variable into free classes, not {given}"
    )


def _by_weight(labels: Array, weights: Array) -> Array:
    """Renumbered with the heaviest class first."""
    return np.argsort(-np.bincount(labels, weights).round(12), kind="stable").argsort()[labels]
