"""The information curve, R(D) and R(I₀), read from a diagram without tracing again."""

from __future__ import annotations

import warnings
from itertools import pairwise
from typing import Any

import numpy as np
from attrs import frozen

from contsym.analysis.frontier import (
    BOUND,
    STRAIGHT,
    Arc,
    Path,
    annealing_arcs,
    constrained_arcs,
    meet,
)
from contsym.analysis.series import Series
from contsym.analysis.spans import Mark
from contsym.analysis.stretches import is_linear_in_beta
from contsym.arrays import Array
from contsym.diagram.diagram import Diagram, require_diagram
from contsym.diagram.solution import Solution
from contsym.errors import InputError

RATE, RELEVANCE = "I(Y;T)", "I(X;T)"
_POINTS = 200
_MOST_VALUES = 1_000_000


class Tradeoff(Series):
    """Best known solutions, with the `branch` and `status` of each.

    "optimum" is the best at its β too. "constrained" is the best only under D ≥ I₀, and "straight"
    lies on a stretch of constant β. "bound" meets the constraint, but a better solution exists
    that was not traced. `arcs` are the spans of branch that the curve was read from.
    """

    def __init__(self, path: Path, found: list[tuple[Arc, Mark]], by_information: bool) -> None:
        super().__init__([mark.solution for _, mark in found])
        self.arcs, self._by_information = path.arcs, by_information
        self.branch = np.array([arc.span.branch for arc, _ in found], dtype=int)
        self.status = np.array([arc.status for arc, _ in found], dtype=str)

    @property
    def solutions(self) -> list[Solution | None]:
        """None within a continuum, and between the stored points of a diagram without a problem."""
        return [row if isinstance(row, Solution) else None for row in self._rows]

    @property
    def rate(self) -> Array:
        """I(Y;T) in bits on an information curve; otherwise −G, in the problem's units."""
        return self[RATE] if self._by_information else 0.0 - self.G

    @property
    def relevance(self) -> Array:
        return self[RELEVANCE]

    @property
    def distortion(self) -> Array:
        return 0.0 - self.D

    def __repr__(self) -> str:
        bounds = np.count_nonzero(self.status == BOUND)
        return f"Tradeoff({len(self)} solutions on {len(set(self.branch.tolist()))} branches" + (
            f", {bounds} of them only bounds)" if bounds else ")"
        )


@frozen
class Bend:
    """An "inflection" of R(I₀) lies at a fold. At a "kink" two branches cross, and β jumps."""

    kind: str
    beta: float
    D: float
    G: float


def rate_curve(
    diagram: Diagram,
    beta: Any = None,
    *,
    level: Any = None,
    rate: Any = None,
    distortion: Any = None,
) -> Tradeoff:
    """G against D: the whole envelope R(I₀), or the best solutions at the values of one argument.

    `level` is I₀ in D ≥ I₀. `distortion` bounds −D and `rate` bounds −G, as in R(D).
    """
    asked = {"beta": beta, "level": level, "rate": rate, "distortion": distortion}
    return _curve(diagram, asked, by_information=False)


def information_curve(
    diagram: Diagram, beta: Any = None, *, rate: Any = None, relevance: Any = None
) -> Tradeoff:
    """I(X;T) against I(Y;T) in bits: the whole curve, or at the values of one argument."""
    require_diagram(diagram)
    if not {RATE, RELEVANCE} <= set(diagram.problem.declaration.observables):
        raise InputError(
            f"{diagram.problem.name} does not report {RELEVANCE} and {RATE}: use rate_curve"
        )
    asked = {"beta": beta, "rate": rate, "relevance": relevance}
    return _curve(diagram, asked, by_information=True)


def convexity_changes(diagram: Diagram) -> list[Bend]:
    """The points at which R(I₀) turns from concave to convex or back, and its kinks."""
    path = _path(diagram, "level")
    spans = [arc.span for arc in path.arcs if np.ptp(arc.span.D) > 1e-9 * np.ptp(path.values("D"))]
    unknown = {arc.span for arc in path.arcs if arc.status == BOUND}
    straight = {arc.span for arc in path.arcs if arc.status == STRAIGHT}
    bends = []
    for before, after in pairwise(span for span in spans if span not in straight):
        end, start = before.last, after.first
        apart = start["D"] - end["D"] > 1e-6 * np.ptp(path.values("D"))
        if (apart and not meet(before, after)) or unknown & {before, after}:
            continue
        if abs(start["beta"] - end["beta"]) > 1e-6 * abs(end["beta"]) and not meet(before, after):
            bends.append(Bend("kink", *(float(end[name]) for name in ("beta", "D", "G"))))
        elif (end["beta"] - before.first["beta"]) * (after.last["beta"] - start["beta"]) < 0:
            bends.append(Bend("inflection", *(float(end[name]) for name in ("beta", "D", "G"))))
    return bends


def _path(diagram: Diagram, keyword: str | None) -> Path:
    require_diagram(diagram)
    if not diagram.envelope.pieces:
        raise InputError("no solution of this diagram is a local maximum")
    if keyword != "beta" and is_linear_in_beta(diagram):
        return Path(constrained_arcs(diagram))
    if keyword not in ("beta", None):
        raise InputError(
            f"the F of {diagram.problem.name} is not G + β·D, so it has no constrained problem: "
            "read the curve by beta"
        )
    return Path(annealing_arcs(diagram, diagram.beta_min))


def _curve(diagram: Diagram, asked: dict[str, Any], by_information: bool) -> Tradeoff:
    given = {keyword: values for keyword, values in asked.items() if values is not None}
    if len(given) > 1:
        raise InputError(f"give only one of {' and '.join(given)}")
    if not given:
        path = _path(diagram, None)
        return Tradeoff(path, path.whole(_POINTS), by_information)
    ((keyword, values),) = given.items()
    targets = finite_numbers(values, keyword)
    require_diagram(diagram, f"reading a curve at a given {keyword}")
    path = _path(diagram, keyword)
    # The quantity, and the signs that make it and the targets rise along the path.
    name, sign, target_sign = {
        "beta": ("beta", 1, 1),
        "level": ("D", 1, 1),
        "distortion": ("D", 1, -1),
        "relevance": (RELEVANCE, 1, 1),
        "rate": (RATE, 1, 1) if by_information else ("G", -1, 1),
    }[keyword]
    known = sign * path.values(name)
    slack = 1e-12 * (abs(known).max() + np.ptp(known))
    # A demand that the first solution meets with room to spare leaves it the best.
    opening = path.arcs[0].span
    is_idle = opening.first["beta"] == 0 or np.ptp(opening[name]) <= slack
    starts_idle = is_idle and keyword not in ("beta", "rate")
    rising = target_sign * targets
    outside = (rising > known.max() + slack) | ((rising < known[0] - slack) & (not starts_idle))
    if outside.any():
        low, high = sorted(
            target_sign * v if abs(v) > slack else 0 for v in (known[0], known.max())
        )
        raise InputError(
            f"{keyword} = {targets[outside][0]:.10g} is outside the traced range "
            f"{low:.10g} to {high:.10g}"
        )
    found = path.read(name, rising, sign, at_most=keyword == "rate")
    if unmet := [target for target, (arc, _) in zip(targets, found) if arc.status == BOUND]:
        if keyword == "beta":
            raise InputError(f"no solution traced at β = {unmet[0]:g} is a local maximum")
        warnings.warn(
            f"at {len(unmet)} of {len(targets)} values, the first {keyword} = {unmet[0]:.6g}, the "
            'best solution was not traced, and the result is only a bound (status "bound"): '
            'trace with a larger beta_max, explore="all" or search="all"',
            stacklevel=3,
        )
    return Tradeoff(path, found, by_information)


def finite_numbers(values: Any, what: str) -> Array:
    try:
        numbers = np.atleast_1d(np.asarray(values, dtype=float))
    except (TypeError, ValueError):
        numbers = np.array([np.nan])
    if numbers.ndim != 1 or not np.isfinite(numbers).all():
        raise InputError(f"{what} must be a finite number or a flat list of them")
    if len(numbers) > _MOST_VALUES:
        raise InputError(
            f"{len(numbers):,} values of {what} are above the limit of {_MOST_VALUES:,}"
        )
    return numbers
