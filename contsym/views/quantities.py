"""What can go on an axis."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import frozen

from contsym.data import Table
from contsym.diagram.solution import Solution
from contsym.errors import InputError
from contsym.problems.base import Problem

Choice = str | Callable[[Solution], float]


@frozen
class Quantity:
    """`label` is plain text for an axis."""

    name: str
    label: str
    of: Callable[[Any], float]


BETA = Quantity("beta", "β", lambda solution: solution.beta)


def quantity_names(problem: Problem) -> list[str]:
    """What a problem offers, the usual choice for the vertical axis first."""
    energies = ["D", "G", "F"] if problem.has_objective else []
    declared = list(problem.declaration.observables)
    names = energies + declared if problem.state_name == "q" else [*declared, "norm", *energies]
    return list(dict.fromkeys([*names, "norm"]))


def quantity(problem: Problem, choice: Choice | None) -> Quantity:
    if callable(choice):
        name = getattr(choice, "__name__", "").replace("<lambda>", "")
        return Quantity("", name, choice)
    names = quantity_names(problem)
    name = names[0] if choice is None else choice
    if name in problem.declaration.observables:
        label = f"{name} (bits)" if name in ("I(X;T)", "I(Y;T)") else name
        return Quantity(name, label, lambda solution: solution[name])
    if name in ("beta", "β"):
        return BETA
    if name == "norm":
        label = "‖q − mean q‖" if problem.state_name == "q" else "‖x‖"
        return Quantity(name, label, _distance_from_uniform if problem.state_name == "q" else _norm)
    if name in names:
        # D has the units of F over those of β, which is a pure number only between informations.
        has_units = isinstance(problem.data, Table) if name == "D" else problem.state_name == "q"
        label = f"{name} ({problem.units})" if has_units else name
        return Quantity(name, label, lambda solution: solution[name])
    if problem.state_name == "x" and (match := re.fullmatch(r"x(?:\[(\d+)\])?", str(name))):
        return Quantity(name, name, lambda solution: _entry(solution, int(match[1] or 0)))
    offered = ["beta", *names, *(["x[0]", "x[1]", "…"] if problem.state_name == "x" else [])]
    raise InputError(f"{problem.name} has no quantity {name!r}; choose from {', '.join(offered)}")


def sides(state: Any) -> tuple[Any, ...]:
    """The clustering of each variable that is clustered."""
    return state if isinstance(state, tuple) else (state,)


def _norm(solution: Solution) -> float:
    return float(np.linalg.norm(solution.state))


def _distance_from_uniform(solution: Solution) -> float:
    """From the nearest clustering that treats all objects alike."""
    squares = (((q - q.mean(axis=1, keepdims=True)) ** 2).sum() for q in sides(solution.state))
    return float(sum(squares)) ** 0.5


def _entry(solution: Solution, number: int) -> float:
    x = np.ravel(solution.state)
    if number >= len(x):
        raise InputError(f"there is no x[{number}]: the entries run from x[0] to x[{len(x) - 1}]")
    return float(x[number])
