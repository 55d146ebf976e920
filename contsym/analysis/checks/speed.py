"""Tell the user of a slow run how to make it fast."""

import logging
import time
from collections.abc import Callable
from typing import Any

from contsym.analysis.checks.probes import cost_of
from contsym.problems.base import Problem
from contsym.problems.simplex import SeparableProblem

PATIENCE_SECONDS = 5.0


def speed_advice(problem: Problem) -> str | None:
    """What would make this problem much faster to trace, if anything."""
    source = cost_of(problem) or getattr(problem, "field", None)
    if source is None or not source.is_slow:
        return None
    by_hand = "`gradient` and `hessian`" if problem.has_objective else "`jacobian`"
    advice = (
        f"The derivatives of {problem.name} come from autograd, which is slow. For a faster run, "
        f"write it with jax.numpy (pip install jax) or give {by_hand} by hand."
    )
    if isinstance(problem, SeparableProblem):
        advice += " Fastest is contsym.entropic, if it is entropy plus a function of A @ q."
    return advice


def with_speed_advice(
    problem: Problem, progress: Callable[[Any], None] | None
) -> Callable[[Any], None]:
    """`progress`, which also logs the advice once when the run has gone on for a while."""
    advice, started = speed_advice(problem), time.monotonic()

    def report(explorer: Any) -> None:
        nonlocal advice
        if advice and time.monotonic() - started >= PATIENCE_SECONDS:
            logging.getLogger("contsym").warning(advice)
            advice = None
        if progress is not None:
            progress(explorer)

    return report
