"""What the report says in words about a diagram, a branch or a point."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

import contsym
from contsym.diagram.branch import Branch
from contsym.diagram.special_point import SpecialPoint
from contsym.symmetry.naming import short_name
from contsym.views import style
from contsym.views.selection import Selection

# Pairs of a heading and plain text.
Facts = list[tuple[str, str]]

_CONNECTED = {True: "yes", False: "no", None: "not settled"}
# Beyond this, classifying half-branches that the page cannot show would be most of the wait.
_MOST_OBJECTS_FOR_UNTRACED = 2_000


class Narrator:
    """Classifies the points of the branches shown, unless the diagram lacks its problem."""

    def __init__(self, selection: Selection) -> None:
        self.diagram = diagram = selection.diagram
        nodes = {node for branch in selection.shown for node in branch.nodes}
        wanted = [point.id for point in diagram.points if point.id in nodes and diagram.is_live]
        is_small = bool(wanted) and _objects(diagram.problem) <= _MOST_OBJECTS_FOR_UNTRACED
        found = [contsym.classify(diagram, node, untraced=is_small) for node in wanted]
        self.halves = [half for one in found for half in one.half_branches]
        self.folds = {fold.node: fold for one in found for fold in one.folds}

    def of_diagram(self) -> Facts:
        diagram, problem = self.diagram, self.diagram.problem
        kinds = Counter(style.marker(point.kind).label for point in diagram.points)
        changes = [
            f"β = {t.beta:.8g}: {short_name(t.before)} → {short_name(t.after)}, "
            + (f"a jump of {t.jump:.4g} in D" if t.order == 1 else "continuous")
            for t in diagram.transitions
        ]
        return _stated(
            ("Data", problem.data.summary() if problem.data else ""),
            ("Range", f"{diagram.beta_min:g} ≤ β ≤ {diagram.beta_max:g}"),
            ("Branches", f"{len(diagram.branches)}, up to symmetry"),
            ("Special points", ", ".join(f"{kind}: {n}" for kind, n in kinds.most_common())),
            ("Transitions", "\n".join(changes)),
            ("Optimum", diagram.optimality if problem.state_name == "q" else ""),
        )

    def of_branch(self, branch: Branch) -> Facts:
        ends = [
            f"at point {h.node}: {_half_branch(h)}" for h in self.halves if h.branch == branch.id
        ]
        origin = {
            "start": "the starting solution",
            "search": "found by the search",
            "user": "traced from a given start",
        }.get(branch.source, f"leaves branch {branch.parent} at point {branch.nodes[0]}")
        return _stated(
            *self._symmetry(branch),
            ("Origin", origin),
            ("Classification", self._or_why_not("\n".join(ends))),
        )

    def of_point(self, point: SpecialPoint) -> Facts:
        lines = []
        if fold := self.folds.get(point.id):
            lines.append("fold" + _numbers(coefficient=fold.coefficient))
        for half in (half for half in self.halves if half.node == point.id):
            name = "not traced" if half.branch is None else f"branch {half.branch}"
            lines.append(f"{short_name(half.isotropy)} ({name}): {_half_branch(half)}")
        return _stated(
            *self._symmetry(point.solution),
            ("Classification", self._or_why_not("\n".join(lines))),
            ("Unresolved", "several events too close to tell apart" * point.unresolved),
            ("Not explored", "the budget ran out here" * (point.id in self.diagram.left)),
            ("Note", point.note),
        )

    def _symmetry(self, subject: Any) -> Facts:
        group = subject.isotropy
        return [
            ("Isotropy", short_name(group) + style.cluster_count(self.diagram, group)),
            ("Orbit size", f"{subject.orbit_size:,}"),
            ("Joined to the start", _CONNECTED[subject.connected]),
        ]

    def _or_why_not(self, text: str) -> str:
        return (
            text if self.diagram.is_live else "unknown: the diagram was opened without its problem"
        )


def _objects(problem: contsym.Problem) -> int:
    return sum(size for _, size in getattr(problem, "sides", ()))


def _half_branch(half: Any) -> str:
    words = [half.kind]
    if half.forward is not None:
        words.append("towards larger β" if half.forward else "towards smaller β")
    if half.index is not None:
        words.append("stable" if half.stable else f"index {half.index}")
    numbers = {"κ": half.kappa, "β′(0)": half.slope, "ζ": half.zeta, "β″(0)": half.curvature}
    return ", ".join(words) + _numbers(**numbers) + (f"; {half.note}" if half.note else "")


def _numbers(**values: float | None) -> str:
    known = {name: v for name, v in values.items() if v is not None and np.isfinite(v)}
    # The spaces within an equation do not break.
    return "".join(f"; {name}\u00a0=\u00a0{value:.5g}" for name, value in known.items())


def _stated(*facts: tuple[str, str]) -> Facts:
    return [fact for fact in facts if fact[1]]
