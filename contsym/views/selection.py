"""Which parts of a diagram a picture shows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from contsym.analysis.stretches import is_linear_in_beta, stretches_of
from contsym.diagram.branch import Branch
from contsym.diagram.diagram import Diagram, require_diagram
from contsym.diagram.settings import finite_number
from contsym.diagram.solution import Solution
from contsym.errors import InputError

_STROKE_OF = {"both": "local", "annealing": "local", "constrained": "constrained"}


class Span(NamedTuple):
    """A part of a branch drawn with one stroke, between two positions along it.

    `level` is its index. β is monotone on it, and `window` crops it to an interval of β.
    """

    branch: int
    start: float
    stop: float
    stroke: str
    level: int = 0
    window: tuple[float, float] = (-np.inf, np.inf)


class Selection:
    """The filters of the plots. Each one given narrows the choice."""

    def __init__(
        self,
        diagram: Diagram,
        *,
        isotropy: Any = None,
        branches: Iterable[int | Branch] | None = None,
        max_index: int | None = None,
        depth: int | None = None,
        connected: bool | None = None,
        beta: tuple[float | None, float | None] | None = None,
        **unknown: Any,
    ) -> None:
        require_diagram(diagram)
        if unknown:
            raise InputError(f"a plot has no option {', '.join(sorted(unknown))}")
        self.diagram, self.max_index, self.window = diagram, max_index, _window(diagram, beta)
        cropped = diagram.beta_min > diagram.settings.beta_start
        self._starts_as_asked = cropped or (beta is not None and beta[0] is not None)
        chosen = diagram.branches if branches is None else _named_branches(diagram, branches)
        groups = None if isotropy is None else _named_isotropies(diagram, isotropy)
        self.branches = {
            branch.id: branch
            for branch in chosen
            if (groups is None or branch.isotropy in groups)
            and (depth is None or branch.depth <= depth)
            and (connected is None or branch.connected == connected)
        }
        if not self.spans and diagram.branches:
            raise InputError("no branch of the diagram passes these filters")

    def admits(self, span: Span) -> bool:
        if span.branch not in self.branches:
            return False
        betas = self.branches[span.branch].curve.betas[
            int(span.start) : int(np.ceil(span.stop)) + 1
        ]
        inside = betas.min() <= self.window[1] and self.window[0] <= betas.max()
        return inside and (self.max_index is None or span.level <= self.max_index)

    def shows(self, solution: Solution) -> bool:
        inside = self.window[0] <= solution.beta <= self.window[1]
        low_enough = self.max_index is None or solution.index <= self.max_index
        return solution.branch in self.branches and inside and low_enough

    @cached_property
    def spans(self) -> list[Span]:
        """Every stretch that passes the filters, with the stroke for its optimality."""
        linear = self.diagram.problem.state_name == "q" and is_linear_in_beta(self.diagram)
        spans = (span for branch in self.branches.values() for span in _stretches(branch, linear))
        return [span._replace(window=self.window) for span in spans if self.admits(span)]

    @cached_property
    def best_spans(self) -> list[Span]:
        """The best known solution at each β, as far as it passes the filters."""
        if self.diagram.problem.state_name != "q":
            return []
        spans = []
        for piece in self.diagram.envelope.pieces:
            low, high = max(piece.low, self.window[0]), min(piece.high, self.window[1])
            number, order = self.diagram.atlas.curves.index(piece.run.curve), piece.run.order
            if low < high:
                spans.append(Span(number, min(order), max(order), "best", 0, (low, high)))
        return [span for span in spans if self.admits(span)]

    @cached_property
    def nodes(self) -> dict[int, tuple[int, int]]:
        """For each node on what is shown, a branch and a station at which it lies."""
        found: dict[int, tuple[int, int]] = {}
        for span in self.spans:
            stations = self.branches[span.branch].curve.stations
            for k in range(int(np.ceil(span.start)), int(span.stop) + 1):
                node = stations[k].node
                if node is not None and self.window[0] <= stations[k].beta <= self.window[1]:
                    found.setdefault(node, (span.branch, k))
        return found

    @cached_property
    def kinds(self) -> dict[int, str]:
        """The nodes that get a marker: the special points, and the ends where a branch stalled."""
        kinds = {n: "stall" for n in self.nodes if self.diagram.atlas.nodes[n].kind == "stall"}
        return kinds | {p.id: p.kind for p in self.diagram.points if p.id in self.nodes}

    @property
    def opening_beta(self) -> float:
        """Where a view starts: a clustering's wait for its first transition is mostly left out."""
        diagram, (low, high) = self.diagram, self.window
        if self._starts_as_asked or diagram.problem.state_name != "q":
            return low
        starts = [float(branch.curve.betas.min()) for branch in diagram.all_branches[1:]]
        first = min([high, *starts, *(point.beta for point in diagram.points)])
        return max(low, first - 0.08 * (high - first)) if low < first < high else low

    @property
    def shown(self) -> list[Branch]:
        return [self.branches[number] for number in sorted({s.branch for s in self.spans})]

    def tally(self) -> str:
        """Says so if branches were left out."""
        shown, total = len(self.shown), len(self.diagram.branches)
        return f"{shown} of {total} branches" if shown < total else ""


def _stretches(branch: Branch, linear: bool) -> Iterator[Span]:
    is_field = branch.diagram.problem.state_name != "q"
    for stretch in stretches_of(branch, linear, precision=1e-3):  # finer would not show
        stroke = _STROKE_OF.get(stretch.solves, "saddle")
        if is_field:
            stroke = "unstable" if stretch.index else "stable"
        yield Span(branch.id, stretch.start, stretch.stop, stroke, stretch.index)


def _window(diagram: Diagram, beta: Any) -> tuple[float, float]:
    if beta is not None and np.shape(beta) != (2,):
        raise InputError(f"beta must be a pair (low, high), not {beta!r}")
    pair = (None, None) if beta is None else beta
    low, high = (None if b is None else finite_number(b, "β") for b in pair)
    low = diagram.beta_min if low is None else max(low, diagram.beta_min)
    high = diagram.beta_max if high is None else min(high, diagram.beta_max)
    if low >= high:
        raise InputError(
            f"the β range is empty; the diagram runs from {diagram.beta_min:g} "
            f"to {diagram.beta_max:g}"
        )
    return low, high


def _named_branches(diagram: Diagram, given: Any) -> list[Branch]:
    numbers: list[Any] = [
        getattr(b, "id", b) for b in (given if isinstance(given, Iterable) else [given])
    ]
    for number in numbers:
        if number not in range(len(diagram.all_branches)):
            raise InputError(f"the diagram has no branch {number!r}")
    return [diagram.all_branches[number] for number in numbers]


def _named_isotropies(diagram: Diagram, given: Any) -> set[Any]:
    if not (isinstance(given, Iterable) or hasattr(given, "orbit_size")):
        raise InputError(f"cannot read the isotropy {given!r}: write it as 'S3xS1' or [3, 1]")
    single = isinstance(given, str) or hasattr(given, "orbit_size")
    single = single or all(isinstance(size, int) for size in given)
    known = {str(branch.isotropy): branch.isotropy for branch in diagram.all_branches}
    any_group = diagram.all_branches[0].isotropy
    return {known.get(str(name)) or any_group.like(name) for name in ([given] if single else given)}
