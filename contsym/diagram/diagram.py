"""The result of a trace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from contsym.diagram.atlas import ENDS, OPEN_ENDS, Atlas, Node
from contsym.diagram.audit import Audit, audit
from contsym.diagram.branch import Branch
from contsym.diagram.envelope import Envelope, Transition
from contsym.diagram.run import stable_runs
from contsym.diagram.settings import Settings, finite_number
from contsym.diagram.solution import Solution
from contsym.diagram.special_point import SpecialPoint
from contsym.diagram.standin import StoredProblem
from contsym.errors import InputError, ProblemMissing
from contsym.output import FilePath
from contsym.problems.base import Problem

if TYPE_CHECKING:
    import networkx as nx

INTERRUPTED = "the run was interrupted"


class Diagram:
    """Branches, special points and the best known solution, for β up to `beta_max`.

    `left` lists the nodes whose branches the budget did not cover, and `shortfalls` whatever
    else kept the exploration from finishing. `path` is the file that `trace` wrote or `load`
    read, and `resumed` says that the run went on from a checkpoint.
    """

    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        atlas: Atlas,
        left: Sequence[int] = (),
        shortfalls: Sequence[str] = (),
    ) -> None:
        self.problem, self.settings, self.atlas = problem, settings, atlas
        self.left, self.shortfalls = list(left), list(shortfalls)
        self.beta_min, self.beta_max = settings.beta_min, settings.beta_max
        self.path: Path | None = None
        self.resumed = False

    @property
    def is_live(self) -> bool:
        """False for a file opened without its problem: it can be read, but nothing be solved."""
        return not isinstance(self.problem, StoredProblem)

    @cached_property
    def all_branches(self) -> list[Branch]:
        """Indexed by id. Includes those that a filter or `beta_min` hides."""
        return [Branch(self, number) for number in range(len(self.atlas.curves))]

    @cached_property
    def branches(self) -> list[Branch]:
        wanted = (branch for branch in self.all_branches if branch.curve.wanted)
        return [branch for branch in wanted if branch.curve.betas.max() > self.settings.floor]

    @cached_property
    def curves_at(self) -> dict[int, list[tuple[int, int]]]:
        """For each node, the (branch id, station) pairs that lie on it."""
        meeting = defaultdict(list)
        for number, curve in enumerate(self.atlas.curves):
            for k, station in enumerate(curve.stations):
                if station.node is not None:
                    meeting[station.node].append((number, k))
        return dict(meeting)

    @cached_property
    def connection(self) -> dict[int, bool | None]:
        """For each node, whether it is joined to the start; None if that was not settled."""
        from scipy.cluster.hierarchy import DisjointSet

        joined = DisjointSet(self.curves_at)
        for branch in self.all_branches:
            for node in branch.nodes[1:]:
                joined.merge(branch.nodes[0], node)
        nodes = self.atlas.nodes
        unfinished = {
            joined[n] for n in self.curves_at if nodes[n].kind in OPEN_ENDS or not nodes[n].expanded
        }
        start = joined[0] if 0 in self.curves_at else None

        def verdict(root: int) -> bool | None:
            return None if root != start and {root, start} <= unfinished else root == start

        return {node: verdict(joined[node]) for node in self.curves_at}

    def point(self, number: int | SpecialPoint) -> SpecialPoint:
        """The node with this id, be it a special point or a branch end."""
        number = number.id if isinstance(number, SpecialPoint) else number
        if not isinstance(number, Hashable) or number not in self.curves_at:
            raise InputError(f"the diagram has no node {number!r}")
        node = self.atlas.nodes[number]
        event, solution = node.event, self._node_solution(node)
        energies = solution.F, solution.G, solution.D
        unresolved = not node.chart.is_generic(event)
        kind = "end" if node.kind == "link" and node.beta == self.beta_min else node.kind
        return SpecialPoint(
            number, kind, node.beta, solution.isotropy, *energies,
            solution.connected, unresolved, event.note, solution, event,
        )  # fmt: skip

    def _node_solution(self, node: Node) -> Solution:
        curves = self.atlas.curves
        beside = [(n, j) for n, k in self.curves_at[node.id] for j in (k - 1, k) if j >= 0]
        number, k = min(beside, key=lambda pair: curves[pair[0]].index(pair[1]))
        stable = curves[number].chart.is_stable(curves[number].stations[k].counts)
        index, connected = curves[number].index(k), self.connection[node.id]
        return Solution(node.chart, node.event.y, index, connected, number, stable)

    @cached_property
    def points(self) -> list[SpecialPoint]:
        """The special points in order of β, without the branch ends."""
        nodes = (self.atlas.nodes[n] for n in {n for b in self.branches for n in b.nodes})
        shown = (n for n in nodes if n.kind not in ENDS and n.beta >= self.settings.floor)
        return [self.point(n.id) for n in sorted(shown, key=lambda n: (n.beta, n.id))]

    @cached_property
    def graph(self) -> nx.MultiGraph:
        """Special points and branch ends, joined by the pieces of branch between them."""
        from contsym.diagram.graph import build_graph

        return build_graph(self)

    def at(self, beta: float) -> list[Solution]:
        """Every solution at β, converged, up to relabelling; the one of highest F first."""
        return self._solutions(self.branches, self._within_range(beta))

    def _solutions(self, branches: Sequence[Branch], beta: float) -> list[Solution]:
        crossings = [crossing for branch in branches for crossing in branch.crossings(beta)]
        nodes = dict.fromkeys(node for node, _ in crossings if node is not None)
        found = [solution for node, solution in crossings if node is None]
        found += [self._node_solution(self.atlas.nodes[node]) for node in nodes]
        return sorted(found, key=lambda s: (-round(np.nan_to_num(s.F), 12), s.index))

    def best(self, beta: float) -> Solution:
        """The known solution of highest F. `optimality` says how much that proves."""
        beta = self._within_range(beta)
        run = self.envelope.run_at(beta)
        if run is None:
            known = self._solutions(self.all_branches, beta)
            raise InputError(
                f"none of the {len(known)} solutions traced at β = {beta:g} is a local maximum"
                + ("; the diagram is incomplete" if self.reasons else ": trace with search=True")
            )
        branch = self.all_branches[self.atlas.curves.index(run.curve)]
        return branch.solution(run.segment_at(beta), run.solve(beta))

    @property
    def optimality(self) -> str:
        return self.problem.optimality

    @cached_property
    def envelope(self) -> Envelope:
        if not self.problem.has_objective:
            raise InputError(f"{self.problem.name} is a vector field with no F to maximise")
        runs = [run for curve in self.atlas.curves for run in stable_runs(curve)]
        return Envelope(self.atlas, runs, self.beta_max)

    @cached_property
    def transitions(self) -> list[Transition]:
        """Where the best known solution changes."""
        if not self.problem.has_objective:
            return []
        with np.errstate(all="ignore"):
            return [
                t for t in self.envelope.transitions if self.beta_min <= t.beta <= self.beta_max
            ]

    @cached_property
    def audit(self) -> Audit | None:
        """None where it does not apply: to homogeneous costs, filters and `explore="best"`."""
        applies = self.problem.auditable and self.settings.explore == "all"
        return (
            audit(self.atlas, self.beta_max) if applies and not self.settings.is_filtered else None
        )

    @cached_property
    def reasons(self) -> list[str]:
        """Why the diagram is incomplete; empty if it is complete."""

        def where(node: Node) -> str:
            return f"node {node.id} (β = {node.beta:.8g}, {node.chart.isotropy})"

        reasons = list(self.shortfalls)
        if self.left:
            reasons.append(
                f"the budget ran out: branches from {len(self.left)} points were not traced "
                f"(the first at β = {min(self.atlas.nodes[n].beta for n in self.left):.8g})"
            )
        for node in (self.atlas.nodes[number] for number in sorted(self.curves_at)):
            lead = "a branch stalled at" if node.kind == "stall" else "at"
            reasons += [f"{lead} {where(node)}: {e.note}" for e in node.events if e.note]
        for number in self.audit.failures if self.audit else ():
            reasons.append(f"the index audit failed at {where(self.atlas.nodes[number])}")
        return reasons

    @property
    def complete(self) -> bool:
        """All that was asked for is finished, and no audit failed."""
        return not self.reasons

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C stopped the run. A loop over several runs should then stop too."""
        return INTERRUPTED in self.shortfalls

    def save(self, path: FilePath) -> None:
        """Write the diagram to one file, which `contsym.load` opens."""
        from contsym.diagram.storage import save

        save(self, path)

    def to_frame(self, what: str = "branches", beta: float | None = None) -> Any:
        """One of the tables of `contsym.export` as a pandas data frame. Needs pandas."""
        import pandas

        from contsym.diagram.export import table

        return pandas.DataFrame(table(self, what, beta))

    def _within_range(self, beta: float) -> float:
        beta = finite_number(beta, "β")
        low = max(self.beta_min, self.settings.beta_start)
        if not low <= beta <= self.beta_max:
            raise InputError(
                f"β = {beta:g} is outside the traced range {low:g} to {self.beta_max:g}"
            )
        return beta

    def __repr__(self) -> str:
        return (
            f"Diagram({self.problem.name}, β ≤ {self.beta_max:g}, {len(self.branches)} branches, "
            f"{len(self.points)} special points, {'complete' if self.complete else 'incomplete'}"
            f"{'' if self.is_live else ', without its problem'})"
        )

    def _repr_html_(self) -> str:
        from contsym.diagram.summary import summary_html

        return summary_html(self)


def require_diagram(diagram: Any, needs_problem_for: str = "") -> None:
    if not isinstance(diagram, Diagram):
        raise InputError(f"expected a diagram, not {type(diagram).__name__}")
    if needs_problem_for and not diagram.is_live:
        raise ProblemMissing(
            f"{needs_problem_for} needs the problem {diagram.problem.name}: "
            "pass it to contsym.load as `problem`"
        )
