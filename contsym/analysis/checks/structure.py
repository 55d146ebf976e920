"""What a clustering problem declares of its cost: symmetry, padding and homogeneity."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from contsym.analysis.checks.probes import Probe
from contsym.analysis.checks.verdict import Finding, judged
from contsym.arrays import Array
from contsym.problems.homogeneous import ClusterProblem
from contsym.problems.interior import FastProblem
from contsym.problems.simplex import CoupledProblem, SeparableProblem

Values = Callable[[Array], Array]
_JITTERS = 1 + 1e-14 * np.array([[0.0], [1.0], [-1.7], [2.9]])


def tolerance(values: Values, probe: Probe) -> float:
    """The least change in a function of stacked x that is more than round-off."""
    *jittered, moved = values(np.r_[probe.x * _JITTERS, [probe.x + 0.2 * probe.v]])
    noise = np.ptp(jittered, axis=0) + 1e-15 * abs(moved)
    return float(np.max(300 * noise + 1e-8 * abs(moved - jittered[0])))


def structure(problem: Any, probe: Probe) -> Iterator[Finding]:
    if isinstance(problem, CoupledProblem):
        yield from _coupled(problem, probe)
    elif isinstance(problem, FastProblem | SeparableProblem):
        yield Finding("symmetry", "the cost", "passed", "every class has the same term")
        yield _homogeneity(problem, probe)


def _coupled(problem: CoupledProblem, probe: Probe) -> Iterator[Finding]:
    def values(qs: Array) -> Array:
        return problem.cost.value(qs.reshape(len(qs), -1), probe.beta)

    least = tolerance(values, probe)
    q, v = (flat.reshape(problem.classes, -1) for flat in (probe.x, probe.v))
    spans = problem.spans(len(q))
    for span in spans:
        fault = _asymmetry(values, q, span, least)
        if not fault and (fault := _asymmetry(values, q + 0.2 * v, span, least)):
            fault += " where the columns of q do not sum to 1: use every row, not 1 − the others"
        rows = f"rows {span.start} to {span.stop - 1} of q"
        yield judged("symmetry", "the cost", fault, f"unchanged when {rows} are permuted")
    if problem.padding.any():
        padding = np.repeat(problem.padding, [n for n, _ in problem.sides], axis=0)
        change = np.ptp(values(np.array([q, q + 0.2 * v * padding])))
        fault = f"it changes by {change:.1e} with the columns that pad the smaller variable"
        yield judged("padding", "the cost", fault if change > least else None, "ignored")
    if spans[0].stop > 1:
        pair = np.where(np.arange(len(q))[:, None] < 2, q[:2].mean(axis=0), q)
        trade = pair * np.pad([[0.2], [-0.2]], [(0, len(q) - 2), (0, 0)])
        changes = values(np.array([pair + trade, pair + 0.3 * trade])) - values(pair[None])
        # A cost that hardly depends on q at all is not thereby homogeneous.
        if abs(changes).max() < least < 1e-6 * np.ptp(values(np.array([q, pair]))):
            yield _UNDECLARED


def _asymmetry(values: Values, q: Array, span: slice, least: float) -> str | None:
    def change(*rows: int) -> float:
        cycled = q.copy()
        cycled[list(rows)] = q[np.roll(rows, 1)]
        return float(np.ptp(values(np.array([q, cycled]))))

    rows = range(span.start, span.stop)
    # One exchange and one cycle generate all permutations.
    if not (change(*rows[:2]) > least or change(*rows) > least):
        return None
    worst = max(rows[1:], key=lambda row: change(rows[0], row))
    return (
        f"it changes by {change(rows[0], worst):.1e} "
        f"when rows {rows[0]} and {worst} of q are exchanged"
    )


_UNDECLARED = Finding(
    "homogeneous",
    "the cost",
    "failed",
    "equal classes can trade mass freely, since f(cq) = c·f(q), so no solution is isolated. "
    "State it with contsym.entropic(..., homogeneous=True)",
)


def _homogeneity(problem: FastProblem | SeparableProblem, probe: Probe) -> Finding:
    factors = np.array([1.0, 0.55, 1.1])
    entropy = np.zeros(len(factors))
    if isinstance(problem, FastProblem):
        # The entropy's own departure from homogeneity, which φ has to cancel.
        entropy = -factors * np.log(factors) * (problem.form.weights @ probe.q)

    def values(xs: Array) -> Array:
        if isinstance(problem, FastProblem):
            return problem.form.potential(xs, probe.beta)[0]
        return problem.cost.value(xs, probe.beta)

    scaled = values(np.outer(factors, probe.x)) + entropy
    excess = abs(scaled - factors * scaled[0]).max()
    least = tolerance(values, probe) + 1e-9 * abs(entropy).max()
    if isinstance(problem, ClusterProblem):
        fault = (
            f"f(cq) differs from c·f(q) by {excess:.1e}. With the mass m = weights @ q, φ must be "
            "m·log(m), in the declared units, plus a function of degree one"
        )
        return judged("homogeneous", "φ", fault if excess > least else None, "f(cq) = c·f(q)")
    # Round-off in a large cost can hide a small entropy, but not this much of one.
    if problem.classes > 1 and excess < min(least, 1e-12 * abs(np.r_[scaled, entropy]).max()):
        return _UNDECLARED
    return Finding("homogeneous", "the cost", "passed", "it is not, as declared")
