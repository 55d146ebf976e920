"""Random points at which to try a problem's functions: the same ones on every run."""

from typing import Any

import numpy as np
from attrs import frozen

from contsym.arrays import Array
from contsym.errors import InputError
from contsym.problems.base import Problem
from contsym.problems.derivatives import Cost, LinearCost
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
    rise = _RISE * _beta_scale(problem, cost)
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


def height(problem: Any, term: Cost, probe: Probe) -> float:
    """The size of the whole cost, in the units of one of its terms."""
    cost: Any = cost_of(problem)
    value, _, gradient = cost.first_order(probe.x[None], probe.beta)
    size = float(np.nan_to_num(abs(value[0]) + np.linalg.norm(gradient * probe.v), posinf=0.0))
    if isinstance(problem, FastProblem):
        size += problem.form.weights.sum()
    if isinstance(cost, LinearCost):
        return size / probe.rise if term is cost.d else size
    # Where the scale of β was found to be huge, it multiplies round-off too.
    return size if problem.declaration.beta_scale else size * max(probe.rise, 1.0)


def _beta_scale(problem: Problem, cost: Cost | None) -> float:
    """The fast form finds its scale from an eigenvalue: needless for g and d, and unsafe on NaN."""
    if isinstance(problem, FastProblem) and not problem.declaration.beta_scale:
        if cost is None or isinstance(cost, LinearCost):
            return 1.0
        highest = cost.hessian if cost.function.hessian else cost.gradient
        if not np.isfinite(highest(cost.sample[None], problem.beta_start + 1)).all():
            return 1.0
    return problem.beta_scale


def _point(problem: Any, random: np.random.Generator, spread: float) -> tuple[Array, Array, Array]:
    def signs(*shape: int) -> Array:
        return random.uniform(0.3, 1, shape) * random.choice([-1, 1], shape)

    def share(logits: Array) -> Array:
        return 1 / (1 + max(problem.classes - 1, 1) * np.exp(-logits))

    if isinstance(problem, FastProblem):
        # Logits that follow the statistics do not average out over many objects.
        form = problem.form
        logits = form.logits(signs(2, len(form.unit)))
        logits /= np.maximum(abs(logits).mean(axis=1, keepdims=True), 1e-300)
        pull, turn = np.tanh(logits - 0.9 * logits.mean(axis=1, keepdims=True))
        q = share(2 * spread * pull)
        x, v = form.moments(np.array([q, q * (1 - q) * turn]))
        return x, v, q
    if isinstance(problem, SeparableProblem):
        q = share(spread * signs(problem.size))
    elif isinstance(problem, CoupledProblem):
        q = np.exp(problem.normalised(spread * signs(problem.classes, problem.size))).ravel()
    else:
        x = problem.initial.ravel() + 0.3 * spread * problem.unit * signs(problem.initial.size)
        return x, problem.unit * signs(len(x)), x
    return q, q * np.maximum(1 - q, 0.01) * signs(len(q)), q
