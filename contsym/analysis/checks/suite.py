"""Which rules apply to a problem, and in what order."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from contsym.analysis.checks.fields import field_rules
from contsym.analysis.checks.probes import cost_of, draw, height
from contsym.analysis.checks.slopes import Slopes
from contsym.analysis.checks.starting_branch import starting_branch
from contsym.analysis.checks.structure import structure
from contsym.analysis.checks.verdict import Finding, Verdict
from contsym.diagram.settings import finite_number
from contsym.errors import InputError
from contsym.numerics import numerical_context
from contsym.problems.base import Problem
from contsym.problems.interior import FastProblem
from contsym.problems.letters import AlphabetProblem

# How far the logits of each probe range: near the uniform clustering, then nearly hard ones.
_SPREADS = (0.8, 2.0, 5.0)
# A term this much smaller than the whole cost may be what is left of a cancellation.
_NEGLIGIBLE = 1e-6
_SEVERITY = {"passed": 0, "note": 1, "failed": 2}


def quick_checks(problem: Problem) -> None:
    """Raise `InputError` if, at one random point, the problem is not what it declares."""
    with numerical_context():
        for finding in _at_probe(problem, np.random.default_rng(0), _SPREADS[0], quick=True):
            Verdict(problem.name, (finding,)).require()


def check(problem: Problem, beta_max: float | None = None, *, seed: int = 0) -> Verdict:
    """Try every rule on `problem`. Kernels are looked for up to `beta_max`."""
    if not isinstance(problem, Problem):
        raise InputError(f"check needs a problem, not {type(problem).__name__}")
    if beta_max is not None and finite_number(beta_max, "beta_max") <= problem.beta_start:
        raise InputError(f"beta_max must lie above the start, β = {problem.beta_start:g}")
    random = np.random.default_rng(seed)
    worst: dict[tuple[str, str], Finding] = {}
    with numerical_context():
        for spread in _SPREADS:
            for finding in _caught(_at_probe(problem, random, spread, quick=False)):
                known = worst.setdefault((finding.rule, finding.subject), finding)
                if _SEVERITY[finding.status] > _SEVERITY[known.status]:
                    worst[finding.rule, finding.subject] = finding
        findings = list(worst.values())
        if all(finding.status != "failed" for finding in findings):
            findings += _caught(starting_branch(problem, beta_max))
    return Verdict(problem.name, tuple(findings))


def _caught(findings: Iterable[Finding]) -> Iterator[Finding]:
    try:
        yield from findings
    except InputError as error:
        yield Finding("evaluation", "the problem", "failed", str(error))


def _at_probe(
    problem: Any, random: np.random.Generator, spread: float, quick: bool
) -> Iterator[Finding]:
    if isinstance(problem, AlphabetProblem):
        return
    probe = draw(problem, random, spread)
    if probe is None:
        yield Finding("finite", "the cost", "note", "not finite at the points tried: not checked")
        return
    cost = cost_of(problem)
    basis = problem.form.basis if isinstance(problem, FastProblem) else None
    rank = None if basis is None else basis.shape[1]
    for term in cost.terms if cost else ():
        least = _NEGLIGIBLE * height(problem, term, probe)
        yield from Slopes(term, probe, rank, least, quick).findings()
    yield from field_rules(problem, probe, quick) if problem.state_name == "x" else ()
    yield from structure(problem, probe)
