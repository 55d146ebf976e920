"""Branches and special points as a tree of text."""

from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from contsym.analysis.classification import classify
from contsym.data.messages import counted
from contsym.diagram.atlas import ENDS
from contsym.diagram.branch import Branch
from contsym.diagram.curve import Curve
from contsym.diagram.diagram import Diagram
from contsym.errors import InputError
from contsym.symmetry.naming import short_name

# Branches nested deeper than this continue in a tree of their own.
_DEEPEST = 4
_ENDINGS = {"halt": "not followed beyond", "stall": "stalls at"}


class _Item(NamedTuple):
    text: str
    children: list["_Item"]


class Tree:
    """Each node stands under the branch that runs through it, and above those that leave it.

    Of more than `most` branches, those of the optimum are shown first, then the shallowest.
    """

    def __init__(self, diagram: Diagram, most: int | None) -> None:
        self.diagram, self.nodes = diagram, diagram.atlas.nodes
        self.optimal = self._optimal_intervals()
        self.shown = self._chosen(most)
        self.leaving: dict[int, list[Branch]] = defaultdict(list)
        self.owner: dict[int, int] = {}
        for branch in diagram.branches:
            self.leaving[branch.nodes[0]].append(branch)
        for part in (slice(1, -1), slice(-1, None), slice(1)):
            for branch in diagram.branches:
                for number in branch.nodes[part] if branch.id in self.shown else ():
                    self.owner.setdefault(number, branch.id)
        self.kinds: dict[int | None, str] = {}
        self.placed: set[int] = set()
        self.roots: deque[Branch] = deque()

    def lines(self) -> Iterator[str]:
        for branch in sorted(self.diagram.branches, key=lambda b: (b.parent is not None, b.id)):
            if branch.id in self.shown and branch.id not in self.placed:
                self.placed.add(branch.id)
                self.roots.append(branch)
            while self.roots:
                yield from _drawn(self._branch(self.roots.popleft(), 0))

    def _optimal_intervals(self) -> dict[int, list[tuple[float, float]]]:
        diagram = self.diagram
        intervals: dict[int, list[tuple[float, float]]] = defaultdict(list)
        ids = {id(branch.curve): branch.id for branch in diagram.branches}
        for piece in diagram.envelope.pieces if diagram.problem.has_objective else ():
            if id(piece.run.curve) in ids and piece.high > diagram.beta_min:
                known = intervals[ids[id(piece.run.curve)]]
                low = known.pop()[0] if known and known[-1][1] == piece.low else piece.low
                known.append((max(low, diagram.beta_min), piece.high))
        return dict(intervals)

    def _chosen(self, most: int | None) -> set[int]:
        visible = {branch.id: branch for branch in self.diagram.branches}
        chosen: set[int] = set()
        for number in sorted(visible, key=lambda n: (n not in self.optimal, visible[n].depth, n)):
            if most is not None and len(chosen) >= most and number not in self.optimal:
                break
            ancestor: int | None = number
            while ancestor in visible and ancestor not in chosen:
                chosen.add(ancestor)
                ancestor = visible[ancestor].parent
        return chosen

    def _branch(self, branch: Branch, level: int) -> _Item:
        own = [
            number
            for number in dict.fromkeys(branch.nodes)
            if self.owner[number] == branch.id and self._is_special(number)
        ]
        words = [
            f"branch {branch.id}",
            type_name(branch.curve),
            self._origin(branch, level, own),
        ]
        words.append(self._ending(branch, own))
        words += [f"* best from {a:.8g} to {b:.8g}" for a, b in self.optimal.get(branch.id, ())]
        return _Item("  ".join(filter(None, words)), [self._node(n, level) for n in own])

    def _is_special(self, number: int) -> bool:
        node = self.nodes[number]
        return node.kind not in ENDS and node.beta >= self.diagram.beta_min

    def _origin(self, branch: Branch, level: int, own: list[int]) -> str:
        first, words = self.nodes[branch.nodes[0]], []
        if branch.split:
            side = {1: "+", -1: "−", 0: ""}[branch.side if len(set(branch.split)) > 1 else 0]
            words.append(f"({','.join(map(str, branch.split))}){side}")
        if branch.id in self.kinds:
            words.append(self.kinds[branch.id])
        if not level and first.id not in own:
            words.append(
                f"from β = {first.beta:.8g}" if first.kind in ENDS else f"from node {first.id}"
            )
        if branch.source in ("search", "user"):
            words.append("found by the search" if branch.source == "search" else "your start")
        if not level and branch.connected is False:
            words.append("disconnected")
        return "  ".join(words)

    def _ending(self, branch: Branch, own: list[int]) -> str:
        last = self.nodes[branch.nodes[-1]]
        if last.kind in ENDS:
            return f"{_ENDINGS.get(last.kind, 'to')} β = {last.beta:.8g}"
        if branch.nodes.count(last.id) > 1:
            return f"returns to node {last.id}"
        return f"{'ends at' if last.id in own else 'joins'} node {last.id}"

    def _node(self, number: int, level: int) -> _Item:
        point = self.diagram.point(number)
        # A range that starts below zero may have a point at zero, which round-off would hide.
        is_zero = abs(point.beta) < -1e-13 * self.diagram.settings.beta_start
        text = f"β = {0 if is_zero else point.beta:.8g}  {point.kind}  (node {number})"
        text += "  multiple" if point.unresolved else ""
        text += "  its branches were not all traced" if number in self.diagram.left else ""
        leaving = [b for b in self.leaving[number] if b.id not in self.placed]
        shown = [branch for branch in leaving if branch.id in self.shown]
        self.placed.update(branch.id for branch in shown)
        if shown and point.kind == "symmetry-breaking":
            with suppress(InputError):  # a cost may have no higher derivatives to give
                halves = classify(self.diagram, number, untraced=False).half_branches
                starting = {branch.id for branch in shown}
                self.kinds |= {h.branch: h.kind for h in halves if h.branch in starting}
        if level + 1 < _DEEPEST:
            children = [self._branch(branch, level + 1) for branch in shown]
        else:
            children = [_Item(f"branch {branch.id}, continued below", []) for branch in shown]
            self.roots += shown
        if len(leaving) > len(shown):
            text += f"  … {branch_count(len(leaving) - len(shown))} not shown"
        return _Item(text, children)


def type_name(curve: Curve) -> str:
    """The isotropy; or the clusters of a homogeneous cost, where a 1 may be a spare class."""
    problem = curve.chart.problem
    if problem.auditable or problem.state_name != "q":
        return short_name(curve.chart.isotropy)
    return counted(len(curve.chart.key), "cluster")


def branch_count(number: int) -> str:
    return "1 branch" if number == 1 else f"{number:,} branches"


def _drawn(item: _Item, lead: str = "", indent: str = "") -> Iterator[str]:
    yield lead + item.text
    for child in item.children:
        last = child is item.children[-1]
        yield from _drawn(
            child, indent + ("└─ " if last else "├─ "), indent + ("   " if last else "│  ")
        )
