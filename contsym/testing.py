"""Help for the tests of a plugin."""

from contsym.analysis.checks import Verdict, check
from contsym.problems.base import Problem


def assert_conforms(problem: Problem, beta_max: float | None = None, *, seed: int = 0) -> Verdict:
    """Fail the calling test, with every rule that was broken, unless `contsym.check` passes."""
    __tracebackhide__ = True
    verdict = check(problem, beta_max, seed=seed)
    if not verdict:
        raise AssertionError("\n".join([f"{problem.name} fails:", *map(str, verdict.failures)]))
    return verdict
