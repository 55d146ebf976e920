"""Random points at which to try a problem's functions: the same ones on every run."""

from typing import Any

import numpy as np
from attrs import frozen
from scipy.special import expit, softmax

from contsym.arrays import Array
from contsym.errors import InputError
from contsym.problems.base import Problem
from contsym.problems.derivatives import Cost
from contsym.problems.fast_form import SmoothForm
from contsym.problems.interior import FastProblem
from contsym.problems.simplex import CoupledProblem, SeparableProblem

# The share of the problem's scale by which β is raised; no round number, where terms may cancel.
_RISE = 0.7319


@frozen(eq=False)
class Probe:
    """A flat x, a direction v of the size over which the cost is smooth, and a β to try it at.

    β is `rise` above the start. `q` is the class whose statistics x is, in the fast form.
    """

    x: Array
    v: Array
    beta: float
    rise: float
    q: Array

    @property
    def scale(self) -> Array:
        return abs(self.x) + abs(self.v)


def cost_of(problem: Problem) -> Cost | None:
    """The user's function, if the problem has one."""
    if isinstance(problem, FastProblem):
        return problem.form.phi if isinstance(problem.form, SmoothForm) else None
    return getattr(problem, "cost", None)


def draw(problem: Any, random: np.random.Generator, spread: float) -> Probe | None:
    """A point whose logits differ by about `spread`; None if the cost is finite at none tried."""
    cost = cost_of(problem)
    # Only a cost that is not linear in β needs the scale, which takes an eigenvalue to find.
    is_linear = isinstance(problem, FastProblem) and (cost is None or len(cost.terms) > 1)
    rise = _RISE * (problem.declaration.beta_scale or 1.0 if is_linear else problem.beta_scale)
    if (end := problem.declaration.beta_max) is not None and end > problem.beta_start:
        rise = min(rise, _RISE * (end - problem.beta_start))
    for shrink in (1.0, 0.1, 0.01):
        x, v, q = _point(problem, random, shrink * spread)
        probe = Probe(x, v, problem.beta_start + shrink * rise, shrink * rise, q)
        try:
            if cost is None or np.isfinite(cost.value(x[None], probe.beta)).all():
                return probe
        except InputError:
            if shrink == 0.01:
                raise
    return None


def _point(problem: Any, random: np.random.Generator, spread: float) -> tuple[Array, Array, Array]:
    def signs(*shape: int) -> Array:
        return random.uniform(0.3, 1, shape) * random.choice([-1, 1], shape)

    if isinstance(problem, FastProblem):
        # Logits that follow the statistics do not average out over many objects.
        form = problem.form
        logits = form.logits(signs(2, len(form.unit)))
        logits /= np.maximum(abs(logits).mean(axis=1, keepdims=True), 1e-300)
        pull, turn = np.tanh(logits - 0.9 * logits.mean(axis=1, keepdims=True))
        q = expit(2 * spread * pull - np.log(max(problem.classes - 1, 1)))
        x, v = form.moments(np.array([q, q * (1 - q) * turn]))
        return x, v, q
    if isinstance(problem, SeparableProblem):
        q = expit(spread * signs(problem.size) - np.log(max(problem.classes - 1, 1)))
    elif isinstance(problem, CoupledProblem):
        sides = [softmax(spread * signs(n, problem.size), axis=0) for n, _ in problem.sides]
        q = np.concatenate(sides).ravel()
    else:
        x = problem.initial.ravel() + 0.3 * spread * problem.unit * signs(problem.initial.size)
        return x, problem.unit * signs(len(x)), x
    return q, q * np.maximum(1 - q, 0.01) * signs(len(q)), q
