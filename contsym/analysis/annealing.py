"""The annealing algorithms of the papers, to lay over a diagram."""

from __future__ import annotations

from functools import cached_property
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from attrs import evolve, frozen

from contsym.analysis.annealing_steps import CONTINUATIONS, Annealer, continues
from contsym.analysis.curves import rate_curve
from contsym.analysis.hard_limit import seeded
from contsym.analysis.series import Series
from contsym.arrays import Array
from contsym.continuation.chart import Departure
from contsym.diagram.diagram import Diagram, require_diagram
from contsym.diagram.settings import Settings, finite_number
from contsym.diagram.solution import Solution
from contsym.errors import InputError
from contsym.numerics import numerical_context
from contsym.problems.base import Problem
from contsym.problems.clustering import ClusteringProblem

_DEFAULT_STEPS, _MOST_STEPS = 100, 100_000


@frozen(eq=False)
class Overlay:
    """A path against a diagram, step by step.

    `gap` is the diagram's best F less the path's: negative where the path has found a better
    solution, NaN outside the diagram's range. `branch` is the branch that holds each solution, or
    None. `behind` lists the first and last β of each run of steps with a positive gap.
    """

    gap: Array
    branch: list[int | None]
    behind: list[tuple[float, float]]


class AnnealingPath(Series):
    """The converged `solutions`, one for each step of β."""

    def __init__(self, problem: Problem, steps: list[Departure]) -> None:
        self.problem, self._steps = problem, steps
        self.solutions = [_solution(step) for step in steps]
        super().__init__(self.solutions)

    @cached_property
    def jumps(self) -> list[tuple[float, float]]:
        """The steps, as pairs of β, whose two solutions no branch of local maxima joins."""
        with numerical_context():
            broken = (pair for pair in pairwise(self._steps) if not continues(*pair))
            return [(before.point.beta, after.point.beta) for before, after in broken]

    def against(self, diagram: Diagram) -> Overlay:
        require_diagram(diagram, "laying a path over a diagram")
        if not _same_problem(self.problem, diagram.problem):
            raise InputError("the path and the diagram belong to different problems")
        pieces = diagram.envelope.pieces
        low = max(diagram.beta_min, pieces[0].low) if pieces else np.inf
        shown = (low <= self.beta) & (self.beta <= (pieces[-1].high if pieces else -np.inf))
        gap = np.full(len(self), np.nan)
        gap[shown] = rate_curve(diagram, self.beta[shown]).F - self.F[shown]
        gap[abs(gap) < 1e-11 * (1 + abs(self.F))] = 0.0
        runs = (list(ks) for lags, ks in groupby(range(len(gap)), lambda k: gap[k] > 0) if lags)
        behind = [(float(self.beta[ks[0]]), float(self.beta[ks[-1]])) for ks in runs]
        with numerical_context():
            holders = [diagram.atlas.curve_through(s.chart, s.y) for s in self.solutions]
        branch = [held and diagram.atlas.curves.index(held[0]) for held in holders]
        return Overlay(gap, branch, behind)

    def __repr__(self) -> str:
        return f"AnnealingPath({self.problem.name}, {len(self) - 1} steps to {self.solutions[-1]})"


def anneal(
    problem: Problem,
    beta_max: float | None = None,
    *,
    method: str = "basic",
    continuation: str | None = None,
    step: float | None = None,
    perturbation: float = 0.01,
    seed: int = 0,
) -> AnnealingPath:
    """Raise β step by step, and at each climb to a local maximum from the last.

    The "basic" method shakes ln q by `perturbation` before it climbs. The "improved" one keeps
    the symmetry until a block turns unstable, and then leaves along its eigenvector.
    `continuation` is "parameter" (the default for "basic"), "tangent" (for "improved") or
    "arclength". `step` is the step in β; the last two shorten it where the solution moves fast.
    """
    if not isinstance(problem, ClusteringProblem):
        given = problem.name if isinstance(problem, Problem) else type(problem).__name__
        raise InputError(f"anneal needs a clustering problem with free classes, not {given}")
    if method not in ("basic", "improved"):
        raise InputError(f"method must be 'basic' or 'improved', not {method!r}")
    if continuation is None:
        continuation = "parameter" if method == "basic" else "tangent"
    if continuation not in CONTINUATIONS:
        raise InputError(
            f"continuation must be one of {', '.join(CONTINUATIONS)}, not {continuation!r}"
        )
    if finite_number(perturbation, "perturbation") < 0:
        raise InputError(f"perturbation cannot be negative, but is {perturbation:g}")
    with numerical_context():
        start = problem.beta_start
        end = problem.beta_max if beta_max is None else beta_max
        end = Settings(beta_start=start, beta_min=start, beta_max=end).beta_max
        step = (end - start) / _DEFAULT_STEPS if step is None else finite_number(step, "step")
        if step * _MOST_STEPS < end - start:
            raise InputError(
                f"step must be at least {(end - start) / _MOST_STEPS:g}, "
                f"which makes the limit of {_MOST_STEPS:,} steps, not {step:g}"
            )
        shake = perturbation if method == "basic" else None
        annealer = Annealer(problem, continuation, step, shake, seeded(seed))
        steps = [problem.start()]
        while steps[-1].point.beta < end:
            steps.append(annealer.advance(steps[-1], end))
            steps[-2] = evolve(steps[-2], point=evolve(steps[-2].point, memo={}))
        return AnnealingPath(problem, steps)


def _solution(step: Departure) -> Solution:
    chart: Any = step.chart
    counts = step.point.counts
    return Solution(chart, step.point.y, chart.index(counts), None, None, chart.is_stable(counts))


def _same_problem(one: Any, other: Any) -> bool:
    """Two builds of one problem agree on a clustering that has no symmetry."""
    if one is other:
        return True
    if type(one) is not type(other) or one.sides != other.sides:
        return False
    with numerical_context():
        log_q = one.normalised(np.random.default_rng(0).normal(size=(1, one.classes, one.size)))
        return np.allclose(one.evaluate(log_q, 1.0)[0], other.evaluate(log_q, 1.0)[0], 1e-12, 0)
