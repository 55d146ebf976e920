"""The best known solutions as one path: along β, or along the level I₀ of the constraint."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from attrs import frozen

from contsym.analysis.spans import Mark, Span, round_off, station_mark
from contsym.analysis.stretches import stretches_of
from contsym.arrays import Array
from contsym.diagram.diagram import Diagram
from contsym.diagram.envelope import Envelope
from contsym.diagram.run import Run
from contsym.problems.base import Energies

OPTIMUM, CONSTRAINED, STRAIGHT, BOUND = "optimum", "constrained", "straight", "bound"
# Values that differ by less than this share of their range are the same.
_SAME = 1e-9


@frozen(eq=False)
class Arc:
    """A span of the path. `status` is explained in `Tradeoff`."""

    span: Span
    status: str


class _LevelRun(Run):
    """A span as the graph of G over D, whose slope is −β as that of F over β is D.

    That lets `Envelope` find R(I₀): its "β" is then the level, and its "F" is G.
    """

    def __init__(self, span: Span) -> None:
        self.span, self.curve = span, span.on.curve
        self.betas, rising = np.unique(np.maximum.accumulate(span.D), return_index=True)
        self.F, self.D = span.G[rising], -span.beta[rising]
        self.low, self.high = float(self.betas[0]), float(self.betas[-1])
        self._exact: dict[float, Energies] = {}

    def size(self, beta: float) -> float:
        """Branches cross at a shallow angle here, so fewer digits of a level can be had."""
        return 100 * (abs(beta) + self.high - self.low)

    def bracket(self, beta: float) -> tuple[float, float]:
        return self.tie_range(beta)

    def energies(self, beta: float) -> Energies:
        if beta not in self._exact:
            mark = self.span.mark("D", beta)
            # The slope takes out what little the solution misses the level by.
            value = mark["G"] + mark["beta"] * (mark["D"] - beta)
            if not self.span.exact:
                value = float(self.estimate(np.array([beta]))[0][0])
            self._exact[beta] = Energies(value, np.nan, -mark["beta"])
        return self._exact[beta]


def _run_span(diagram: Diagram, run: Run, exact: bool) -> Span:
    branch = diagram.all_branches[diagram.atlas.curves.index(run.curve)]
    return Span(
        branch, station_mark(branch, run.order[0]), station_mark(branch, run.order[-1]), exact
    )


def annealing_arcs(diagram: Diagram, low: float, exact: bool = True) -> list[Arc]:
    """The best known solution at each β from `low` on."""
    return [
        Arc(
            _run_span(diagram, piece.run, exact).cut("beta", max(piece.low, low), piece.high),
            OPTIMUM,
        )
        for piece in diagram.envelope.pieces
        if piece.high >= low
    ]


def constrained_arcs(diagram: Diagram, exact: bool = True) -> list[Arc]:
    """The best known solution at each level of D, with D rising.

    An optimum of F is one of the constrained problem too, which leaves only the levels that it
    jumps over. Unless `exact`, nothing is solved, and the arcs end at interpolated values.
    """
    optima = annealing_arcs(diagram, diagram.beta_min, exact)
    arcs = optima[:1]
    rivals = _Rivals(diagram, exact)
    extent = optima[-1].span.last["D"] - optima[0].span.first["D"]
    for arc in optima[1:]:
        before, after = arcs[-1].span, arc.span
        low, high = before.last["D"], after.first["D"]
        if high - low > _SAME * extent + 1e-15 * abs(high):
            node = _node_at(after, after.start)
            if node is not None and diagram.atlas.nodes[node].kind == "continuum":
                # Across a continuum of solutions G, D and the informations are all linear.
                entry = Mark(after.start, before.last.solution)
                arcs.append(Arc(Span(after.on, entry, after.first, exact=False), STRAIGHT))
            elif not meet(before, after):
                arcs += rivals.envelope(before, after)
        arcs.append(arc)
    return arcs


class _Rivals:
    """The local solutions of the constrained problem, found for each branch when first needed."""

    def __init__(self, diagram: Diagram, exact: bool) -> None:
        self.diagram, self.exact = diagram, exact and diagram.is_live
        self._runs: dict[int, list[_LevelRun]] = {}

    def _within(self, low: float, high: float) -> Iterator[_LevelRun]:
        for branch in self.diagram.all_branches:
            curve = branch.curve
            if branch.id not in self._runs:
                hopeful = [k for k in range(len(curve.stations) - 1) if curve.index(k) <= 1]
                levels = [curve.energies(j).D for k in hopeful for j in (k, k + 1)]
                if not levels or min(levels) > high or max(levels) < low:
                    continue
                spans = (
                    s for s in stretches_of(branch, exact=self.exact) if s.constrained_index == 0
                )
                self._runs[branch.id] = [
                    _LevelRun(s if s.first["D"] < s.last["D"] else s.part(s.last, s.first))
                    for s in spans
                    if abs(s.last["D"] - s.first["D"]) > 1e-14 * (abs(high) + high - low)
                ]
            yield from (run for run in self._runs[branch.id] if run.low < high and low < run.high)

    def envelope(self, before: Span, after: Span) -> list[Arc]:
        low, high = before.last["D"], after.first["D"]
        cuts = (run.span.cut("D", low, high) for run in self._within(low, high))
        runs = [_LevelRun(span) for span in cuts if span.last["D"] > span.first["D"]]
        with np.errstate(all="ignore"):
            pieces: list[Any] = Envelope(self.diagram.atlas, list(runs)).pieces
        wide = (piece for piece in pieces if piece.high - piece.low > _SAME * (high - low))
        spans = _unbroken([before, *(p.run.span.cut("D", p.low, p.high) for p in wide), after])

        # R is continuous. Where what is known steps, a better solution exists on the lower side.
        def step(left: Span, right: Span) -> float:
            end, start = left.last, right.first
            across = start["D"] - end["D"]
            touches = across < 1e-6 * (high - low) and not meet(left, right)
            return start["G"] - end["G"] + end["beta"] * across if touches else 0.0

        slack = 1e-7 * (1 + abs(after.first["G"])) if self.exact else np.inf
        steps = pairwise(step(*pair) for pair in pairwise(spans))
        arcs, floor = [], after.first["G"]
        for span, (entering, leaving) in reversed(list(zip(spans[1:-1], steps))):
            status = BOUND if entering < -slack or leaving > slack else _status(span)
            # A solution of higher D meets the constraint too, so G never rises with the level.
            if span.last["G"] < floor - slack:
                if span.first["G"] <= floor:
                    continue
                span = span.part(span.first, span.mark("G", floor))
            arcs.append(Arc(span, status))
            floor = span.first["G"]
        return arcs[::-1]


def _node_at(span: Span, position: float) -> int | None:
    return None if position % 1 else span.on.curve.stations[int(position)].node


def meet(before: Span, after: Span) -> bool:
    """Whether one span ends at the node where the other starts.

    Their values can still differ by about 1e-7, where that node is a corner at infinite θ.
    """
    node = _node_at(before, before.stop)
    return node is not None and node == _node_at(after, after.start)


def _unbroken(spans: list[Span]) -> list[Span]:
    """Without what fills the sliver between two spans that meet."""
    kept: list[Span] = []
    for span in spans:
        joins = (k for k, earlier in enumerate(kept) if meet(earlier, span))
        kept[next(joins, len(kept)) + 1 :] = [span]
    return kept


def _status(span: Span) -> str:
    return STRAIGHT if np.ptp(span.beta) <= 1e-9 * abs(span.first["beta"]) else CONSTRAINED


class Path:
    """Arcs end to end, read by any quantity that rises along them."""

    def __init__(self, arcs: list[Arc]) -> None:
        self.arcs = arcs
        self._places = [(arc, k) for arc in arcs for k in range(len(arc.span.marks))]

    def values(self, name: str) -> Array:
        return np.concatenate([arc.span[name] for arc in self.arcs])

    def read(
        self, name: str, targets: Array, sign: int = 1, at_most: bool = False
    ) -> list[tuple[Arc, Mark]]:
        """Where sign × the quantity first reaches each target.

        Where the path steps over a target, that is the next solution, or the one before if the
        target is the value to have `at_most`; its arc has the status "bound".
        """
        values = sign * self.values(name)
        reached = np.maximum.accumulate(values)
        slack = round_off(name, values)
        unique, order = np.unique(targets, return_inverse=True)
        ahead = np.searchsorted(reached + slack, unique).clip(max=len(values) - 1)
        found: list[tuple[Arc, Mark]] = []
        for j, group in groupby(zip(ahead.tolist(), unique.tolist()), lambda pair: pair[0]):
            wanted = [target for _, target in group]
            arc, k = self._places[j]
            inside = [target for target in wanted if j and target < values[j] - slack]
            if k:
                marks = arc.span.between(k - 1, name, [sign * target for target in inside])
                found += [(arc, mark) for mark in marks]
            elif inside:
                near, k_near = self._places[j - 1] if at_most else (arc, 0)
                joined = meet(self._places[j - 1][0].span, arc.span) or (
                    name != "beta" and values[j] - values[j - 1] <= 10 * _SAME * np.ptp(values)
                )
                stand_in = near if joined else Arc(near.span, BOUND)
                found += [(stand_in, near.span.marks[k_near])] * len(inside)
            found += [(arc, arc.span.marks[k])] * (len(wanted) - len(inside))
        return [found[j] for j in order.tolist()]

    def whole(self, points: int) -> list[tuple[Arc, Mark]]:
        """Every point traced, and about `points` more, spread evenly over D."""
        spacing = np.ptp(self.values("D")) / points or np.inf
        found = []
        for arc in self.arcs:
            span = arc.span
            can_solve = span.exact
            marks = [span.first]
            for k, (before, after) in enumerate(pairwise(span.marks)):
                extra = int(abs(after["D"] - before["D"]) / spacing) * can_solve
                positions = np.linspace(before.position, after.position, extra + 2)[1:-1]
                marks += span.between(k, "position", positions.tolist()) if extra else []
                marks.append(after)
            found += [(arc, mark) for mark in marks]
        return found
