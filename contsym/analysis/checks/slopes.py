"""Each derivative of a cost against the one below it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from attrs import evolve

from contsym.analysis.checks.probes import Probe
from contsym.analysis.checks.taylor import Comparison, compare, worst_entry
from contsym.analysis.checks.verdict import Finding, judged
from contsym.arrays import Array
from contsym.problems.derivatives import BATCHED, Cost
from contsym.problems.differences import OnLine

_MISLEADING = (
    "Look for what hides a dependence on its argument (`._value`, stop_gradient, rounding, "
    "try/except, a custom derivative), or give the derivative by hand"
)
_NOT_FINITE = (
    "The usual cause is np.where, whose unused branch is differentiated too: make that branch "
    "safe, as in np.log(np.where(a > 0, a, 1))"
)


class Slopes:
    """The derivative rules for one of the user's functions at one probe.

    `rank` is the number of directions along which the engine takes the Hessian, or None for all.
    Errors are relative to at least `least`, so that a term that is all round-off passes.
    """

    def __init__(
        self, cost: Cost, probe: Probe, rank: int | None, least: float, quick: bool
    ) -> None:
        self.cost, self.probe, self.rank, self.quick = cost, probe, rank, quick
        self.least = least
        self.beta = (probe.beta,) if cost.sample_beta else ()

    def findings(self) -> Iterator[Finding]:
        """Stops at a wrong derivative, since those above it have nothing to be compared with."""
        function = self.cost.function
        basics = [self._repeatable()]
        if function.batched:
            basics += [self._batched(name) for name in BATCHED if getattr(function, name)]
        yield from basics
        if any(finding.status == "failed" for finding in basics):
            return
        rules: dict[str, Callable[[Array], Comparison]] = {"gradient": self._gradient}
        if self.beta:
            rules |= {"slope": self._slope, "mixed": self._mixed}
        rules["hessian"] = self._hessian
        # Tracing needs neither, so that only those written by hand are worth a quick look.
        if not self.quick or function.third or function.fourth:
            rules["third"] = self._third
        if not self.quick or function.fourth:
            rules["fourth"] = self._fourth
        for name, rule in rules.items():
            finding = self._finding(name, rule)
            yield finding
            if finding.status == "failed":
                return

    def _compare(self, function: OnLine, claim: Array, size: float) -> Comparison:
        return compare(function, claim, size=float(np.fmax(size, self.least)), quick=self.quick)

    def _line(self, ts: Array, v: Array) -> Array:
        return self.probe.x + np.outer(ts, v)

    def _gradient(self, v: Array) -> Comparison:
        gradient = self.cost.gradient(self.probe.x[None], *self.beta)[0]
        return self._compare(
            lambda ts: self.cost.value(self._line(ts, v), *self.beta),
            gradient @ v,
            size=float(np.linalg.norm(gradient * self.probe.v)),
        )

    def _in_beta(self, lower: Callable[..., Array], claim: Array, scale: Any) -> Comparison:
        x, beta, rise = self.probe.x[None], self.probe.beta, self.probe.rise
        return self._compare(
            lambda ts: [lower(x, beta + t * rise) * scale for t in ts],
            claim * rise * scale,
            # Differences in β lose digits where the cost hardly depends on it.
            size=1e-4 * float(np.linalg.norm(lower(x, beta) * scale)),
        )

    def _slope(self, v: Array) -> Comparison:
        return self._in_beta(self.cost.value, self.cost.slope(self.probe.x[None], *self.beta), 1.0)

    def _mixed(self, v: Array) -> Comparison:
        claim = self.cost.mixed(self.probe.x[None], *self.beta)
        return self._in_beta(self.cost.gradient, claim, self.probe.scale)

    def _times_hessian(self, xs: Array, v: Array) -> Array:
        cost = self.cost
        # jax would compile again for any other number of directions than the engine's.
        rank = None if cost.function.hessian else self.rank if cost.backend == "jax" else 1
        if rank is None:
            return cost.hessian(xs, *self.beta) @ v
        return cost.hessian(xs, *self.beta, along=np.tile(v, (rank, 1)))[:, 0]

    def _of_vector(self, lower: Callable[[Array], Array], claim: Array, v: Array) -> Comparison:
        scale = self.probe.scale
        return self._compare(
            lambda ts: lower(self._line(ts, v)) * scale,
            claim * scale,
            # A derivative that is zero is the round-off of the one below it.
            size=1e-6 * float(np.linalg.norm(lower(self.probe.x[None]) * scale)),
        )

    def _hessian(self, v: Array) -> Comparison:
        claim = self._times_hessian(self.probe.x[None], v)[0]
        return self._of_vector(lambda xs: self.cost.gradient(xs, *self.beta), claim, v)

    def _third(self, v: Array) -> Comparison:
        claim = self.cost.third(self.probe.x, v, *self.beta)
        return self._of_vector(lambda xs: self._times_hessian(xs, v), claim, v)

    def _fourth(self, v: Array) -> Comparison:
        cost, x = self.cost, self.probe.x
        return self._compare(
            lambda ts: [cost.third(y, v, *self.beta) @ v for y in self._line(ts, v)],
            np.array(cost.fourth(x, v, *self.beta)),
            size=float(np.linalg.norm(self._times_hessian(x[None], v) * v)),
        )

    def _finding(self, name: str, rule: Callable[[Array], Comparison]) -> Finding:
        result, source = rule(self.probe.v), self._source(name)
        finding = Finding(name, f"{self.cost.name}, {source}", "passed", str(result))
        # High derivatives by autodiff overflow where a statistic is tiny, through no one's fault.
        may_overflow = name in ("third", "fourth") and source != "by hand"
        if np.isnan(result.error) and np.isfinite(result.blur) and not may_overflow:
            hint = "" if source == "by hand" else f". {_NOT_FINITE}"
            return evolve(finding, status="failed", message=f"not finite where the cost is{hint}")
        if result.is_wrong:
            hints = {"by hand": "", "by differences": f". Give `{name}` by hand"}
            message = f"{result}{self._offender(name, rule, result)}"
            message += hints.get(source, f". Autodiff is misled. {_MISLEADING}")
            return evolve(finding, status="failed", message=message)
        if not result.is_settled:
            message = "not checked: the function is too rough, or loses too many digits"
            return evolve(finding, status="note", message=message)
        return finding

    def _source(self, name: str) -> str:
        if getattr(self.cost.function, name):
            return "by hand"
        return "by differences" if self.cost.is_differenced(name) else f"by {self.cost.backend}"

    def _offender(self, name: str, rule: Callable[[Array], Comparison], result: Comparison) -> str:
        if name in ("slope", "fourth") or len(self.probe.x) == 1:
            return ""
        entries = [] if name == "gradient" else [int(abs(result.gaps).argmax())]
        if name in ("gradient", "hessian"):
            row = entries[0] if entries else 0
            entries.append(worst_entry(lambda v: abs(rule(v).gaps[row]), self.probe.v))
        index = [i for entry in entries for i in np.unravel_index(entry, self.cost.sample.shape)]
        return f"; one wrong entry is {name}[{', '.join(map(str, index))}]"

    def _repeatable(self) -> Finding:
        first, again = (self.cost.value(self.probe.x[None], *self.beta)[0] for _ in range(2))
        differs = abs(first - again) > 1e-12 * (abs(first) + 1e-3)
        fault = f"two calls at one point gave {first:.12g} and {again:.12g}" if differs else None
        return judged("repeatable", self.cost.name, fault, "the same point gives the same value")

    def _batched(self, name: str) -> Finding:
        # No axis of x may be as long as the stack, or a sum over the wrong one could pass.
        count = min({2, 3, 4} - set(self.cost.sample.shape))
        xs = self._line(np.linspace(-0.2, 0.2, count), self.probe.v)
        together = self.cost.by_hand(name, xs, *self.beta)
        apart = np.concatenate([self.cost.by_hand(name, x[None], *self.beta) for x in xs])
        error = abs(together - apart).max() / (abs(apart).max() + 1e-300)
        fault = (
            f"a stack gives other results than its rows one by one, by {error:.1e} of their size"
        )
        return judged(
            "batched",
            f"the {name} of {self.cost.name}",
            fault if error > 1e-9 else None,
            "a stack gives the results of its rows",
        )
