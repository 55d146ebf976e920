"""The rules for a vector field: equivariance, and its Jacobian."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from contsym.analysis.checks.probes import Probe
from contsym.analysis.checks.structure import tolerance
from contsym.analysis.checks.taylor import Comparison, compare, worst_entry
from contsym.analysis.checks.verdict import Finding, judged
from contsym.arrays import Array


def field_rules(problem: Any, probe: Probe, quick: bool) -> Iterator[Finding]:
    def values(xs: Array) -> Array:
        return np.array([problem.field.value(x, probe.beta) for x in xs])

    least, value = tolerance(values, probe), values(probe.x[None])[0]
    for name, act in problem.symmetries().items():
        gaps = abs(values(act(probe.x)[None])[0] - act(value))
        fault = f"f(g·x) differs from g·f(x) by {gaps.max():.1e} in entry {gaps.argmax()}"
        fault_found = fault if gaps.max() > least else None
        yield judged("symmetry", f"the generator {name}", fault_found, "f(g·x) = g·f(x)")
    if problem.cost is not None:
        return
    jacobian = problem.field.jacobian(probe.x, probe.beta)

    def along(v: Array) -> Comparison:
        return compare(lambda ts: values(probe.x + np.outer(ts, v)), jacobian @ v, quick=quick)

    result, fault_found = along(probe.v), None
    if result.is_wrong:
        row = int(abs(result.gaps).argmax())
        column = worst_entry(lambda v: abs(along(v).gaps[row]), probe.v)
        fault_found = f"{result}; one wrong entry is jacobian[{row}, {column}]"
    elif np.isfinite(value).all() and not np.isfinite(jacobian).all():
        fault_found = "not finite where the field is"
    yield judged("jacobian", "the field", fault_found, str(result))
