"""The rules that need a solution: the start, its observables, and the kernels met from it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from contsym.analysis.checks.taylor import compare
from contsym.analysis.checks.verdict import Finding, judged
from contsym.continuation.chart import RESOLVED, Departure, Event
from contsym.continuation.spectrum import Operator
from contsym.exploration.tracing import trace_departure
from contsym.problems import advice, blocks
from contsym.problems.fast_form import SmoothForm
from contsym.problems.interior import FastProblem, ThetaChart
from contsym.problems.letters import AlphabetProblem
from contsym.problems.simplex import SimplexProblem

_MOST_LISTED = 6


def starting_branch(problem: Any, beta_max: float | None) -> Iterator[Finding]:
    beta_max = problem.beta_max if beta_max is None else beta_max
    if isinstance(problem, SimplexProblem):
        yield (boundary := _boundary(problem))
        if boundary.status == "failed":
            return
    if isinstance(problem, FastProblem) and isinstance(problem.form, SmoothForm):
        yield from _vanishing_statistic(problem.form, problem.beta_start + problem.beta_scale)
    start = problem.start()
    yield Finding("start", "the problem", "passed", f"a solution at β = {start.point.beta:g}")
    if isinstance(problem, FastProblem | AlphabetProblem):
        yield _equations(problem, beta_max)
    yield from _declared_functions(problem, start)
    yield from _kernels(start, beta_max)


def _boundary(problem: SimplexProblem) -> Finding:
    """The engine follows q down to about 1e-100, and reads the entropy's kind from there."""
    cost, beta = problem.cost, problem.beta_start + 0.73 * problem.beta_scale
    qs = np.tile(cost.sample.ravel(), (3, 1))
    qs[:, 0] = 1e-3, 1e-5, 1e-100
    along = np.eye(1, qs.shape[1]) if cost.is_slow else None
    gradient, hessian, _ = cost.second_order(qs, beta, along=along)
    finite = np.isfinite(np.c_[cost.value(qs, beta), gradient, hessian[:, 0]]).all(axis=1)
    if finite[0] and not finite[2]:
        message = "it or a derivative is not finite at q = 1e-100: avoid high powers of 1/q"
        return Finding("boundary", "the cost", "failed", message)
    stiffness = qs[:, 0] * cost.hessian(qs, problem.beta_start, along=along)[:, 0, 0]
    if abs(stiffness[1] / stiffness[0] - 1) < 0.2 and abs(stiffness[2] / stiffness[0]) < 1e-50:
        message = (
            "it bends like an entropy down to q = 1e-5, but not at zero. Remove any guard such "
            "as log(q + 1e-12) or a clip: q is never zero, and the guard makes false faces"
        )
        return Finding("boundary", "the cost", "note", message)
    kind = "finite: q can reach zero" if problem.exponent else "infinite, like an entropy's"
    return Finding("boundary", "the cost", "passed", f"its slope at q = 0 is {kind}")


def _vanishing_statistic(form: SmoothForm, beta: float) -> Iterator[Finding]:
    """A plain φ cannot be followed to where a statistic is zero and its slope infinite."""
    counts = (form.statistics != 0).sum(axis=1)
    k = int(np.where(counts > 0, counts, form.size).argmin())
    if not 0 < counts[k] < form.size:
        return
    support = form.statistics.T @ np.eye(1, form.count, k)[0] != 0
    qs = np.where(support, np.array([[0.5], [1e-20], [1e-40]]), 0.5)
    usual, near, nearer = form.phi.gradient(form.moments(qs), beta)[:, k]
    if abs(nearer - near) > 0.1 * abs(near - usual) + 1e-9 * abs(usual):
        message = (
            f"statistic {k} can vanish, and its slope is infinite there, so that a branch may "
            "stall. State terms a·log(a) with contsym.LogTerms"
        )
        yield Finding("boundary", "φ", "note", message)


def _equations(problem: Any, beta_max: float) -> Finding:
    """The Jacobian that the engine builds from the declared form, against its residual."""
    random = np.random.default_rng(0)
    chart, y = problem.random_guess(0.27 * problem.beta_start + 0.73 * beta_max, random)
    v = 0.1 * np.minimum(chart.scale(y), abs(y)) * random.uniform(-1, 1, len(y))
    linear = chart.linearize(y)
    jacobian = linear.jacobian
    change = (
        jacobian.apply(v[None, :-1])[0] if isinstance(jacobian, Operator) else jacobian @ v[:-1]
    )
    result = compare(
        lambda ts: [chart.linearize(y + t * v).residual for t in ts],
        change + v[-1] * linear.beta_column,
        size=1.0,
        quick=False,
    )
    fault = str(result) if result.is_wrong else None
    return judged("jacobian", "the stationarity equations", fault, str(result))


def _declared_functions(problem: Any, start: Departure) -> Iterator[Finding]:
    chart: Any = start.chart
    state, declaration = chart.state(start.point.y), problem.declaration
    for rule, convert, functions in (
        ("observable", float, declaration.observables),
        ("feature", np.asarray, declaration.features),
    ):
        for name, function in functions.items():
            fault = None
            try:
                convert(function(state, start.point.beta))
            except Exception as error:
                fault = f"it fails on ({problem.state_name}, beta): {advice.failure(error)}"
            yield judged(rule, name, fault, "it has a value at the start")


def _kernels(start: Departure, beta_max: float) -> Iterator[Finding]:
    chart: Any = start.chart
    subject = "the starting branch"
    points = trace_departure(start, (start.point.beta, beta_max))
    if all(point.weakest < 1e-3 * RESOLVED for point in points if point.tests):
        message = (
            "it is singular at every β, so that its solutions are not isolated: the cost has a "
            "continuous symmetry, or does not depend on one of its variables"
        )
        yield Finding("kernel", subject, "failed", message)
        return
    events = [point.event for point in points if point.event]
    if events[-1].kind == "stall":
        message = f"it cannot be followed past β = {events[-1].beta:.8g}: {events[-1].note}"
        yield Finding("kernel", subject, "failed", message)
    singular = [event for event in events if any(event.crossings)]
    simple = []
    for event in singular:
        if remark := _remark(chart, event):
            yield Finding("kernel", f"β = {_beta(event, beta_max)}", "note", remark)
        else:
            simple.append(_beta(event, beta_max))
    if simple:
        listed = ", ".join(simple[:_MOST_LISTED] + ["…"] * (len(simple) > _MOST_LISTED))
        yield Finding("kernel", subject, "passed", f"a generic kernel at β = {listed}")
    elif not singular and events[-1].kind != "stall":
        yield Finding("kernel", subject, "passed", f"regular up to β = {events[-1].beta:.8g}")


def _beta(event: Event, beta_max: float) -> str:
    return "0" if abs(event.beta) < 1e-12 * abs(beta_max) else f"{event.beta:.8g}"


def _remark(chart: Any, event: Event) -> str | None:
    if isinstance(chart, ThetaChart) and blocks.is_continuum(chart, event):
        return f"the data fall into {event.detail['blocks']} blocks: a continuum of solutions"
    if chart.is_generic(event):
        return None
    return (
        f"{sum(event.crossings)} eigenvalues vanish together, more than the declared symmetry "
        "explains. The data may have a symmetry of their own; the branches here are searched for"
    )
