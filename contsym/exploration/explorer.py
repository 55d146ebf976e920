"""The one explorer: take the most promising node, trace what leaves it, and repeat."""

from __future__ import annotations

import heapq
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from itertools import islice
from typing import Any

from contsym.continuation.chart import Departure, Event, Point
from contsym.diagram.atlas import ENDS, Atlas, Node
from contsym.diagram.curve import Curve
from contsym.diagram.diagram import Diagram
from contsym.diagram.settings import Settings
from contsym.exploration.branches import Branches
from contsym.exploration.optimum import Optimum
from contsym.exploration.search import Search
from contsym.exploration.tracing import leave, leave_and_trace
from contsym.exploration.workers import Workers
from contsym.numerics import numerical_context
from contsym.problems.base import Problem

# The default budget, in steps on a small chart: about a minute.
DEFAULT_WORK = 120_000
# Looking further ahead, workers trace more branches from both of their ends.
_JOBS_AHEAD = 1 + (os.cpu_count() or 1)


class Explorer:
    """A branch is traced in full if the settings ask for it and the budget allows; otherwise as
    far as the optimum needs. `on_progress` is called after every branch and every search, and
    `on_safe_point` wherever the atlas and `state()` are all that the rest of the run depends on.
    """

    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        atlas: Atlas,
        executor: Executor | None = None,
        on_progress: Callable[[Explorer], None] | None = None,
    ) -> None:
        self.problem, self.settings, self.atlas = problem, settings, atlas
        self.bounds = settings.beta_start, settings.beta_max
        self.on_progress = on_progress or (lambda _: None)
        self.on_safe_point: Callable[[], None] = lambda: None
        self.workers, self.optimum = Workers(problem, executor), Optimum(atlas, settings.beta_max)
        self.branches = Branches(atlas, self.bounds, self.optimum, self._discovered)
        self.search = Search(problem, settings, self.optimum, self._adopt, self._pause)
        self.queue: list[tuple[bool, int, float, int]] = []
        self.left: set[int] = set()
        self.shortfalls: list[str] = []
        self.stage = "tracing"
        self._filter: list[Any] = []
        self._only_below: set[int] | None = None
        self._starts_done = 0
        self._within_search = False

    def snapshot(self, shortfalls: Iterable[str] = ("the run has not finished",)) -> Diagram:
        return Diagram(self.problem, self.settings, self.atlas, sorted(self.left), list(shortfalls))

    def state(self) -> dict[str, Any]:
        """What the run knows besides its atlas, as JSON data."""
        return {
            "queue": list(self.queue),
            "left": sorted(self.left),
            "shortfalls": list(self.shortfalls),
            "only_below": None if self._only_below is None else sorted(self._only_below),
            "starts_done": self._starts_done,
            "attempts": [(*place, count) for place, count in self.search.attempts.items()],
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.queue = [tuple(entry) for entry in state["queue"]]
        self.left, self.shortfalls = set(state["left"]), list(state["shortfalls"])
        self._only_below = None if state["only_below"] is None else set(state["only_below"])
        self._starts_done = state["starts_done"]
        self.search.attempts = {(beta, side): count for beta, side, count in state["attempts"]}

    def _pause(self) -> None:
        if not self._within_search:
            self.on_safe_point()

    def run(
        self,
        starts: Sequence[tuple[Any, float]] = (),
        only: int | None = None,
        state: dict[str, Any] | None = None,
    ) -> Diagram:
        """Explore, from node `only` alone if given. Ctrl-C gives the diagram so far.

        With the `state` of a safe point, and the atlas as it was then, that run goes on.
        """
        try:
            with numerical_context():
                self._explore(starts, only, state)
        except KeyboardInterrupt:
            self.shortfalls.append("the run was interrupted")
        finally:
            self.workers.close()
        return self.snapshot(self.shortfalls)

    def _explore(
        self, starts: Sequence[tuple[Any, float]], only: int | None, state: dict[str, Any] | None
    ) -> None:
        start: Any = self.problem.start()
        self._filter = [start.chart.isotropy.like(name) for name in self.settings.isotropy]
        if not self.atlas.curves:
            node = self.atlas.add_node(Event("start", start.chart, start.point.y), expanded=True)
            self._trace(start, node, self.settings.explore == "all", True, 0, "start")
        if state is None:
            self._reopen(only)
        else:
            self._restore(state)
        self._drain()
        self._only_below = None
        for guess, beta in starts[self._starts_done :]:
            self._starts_done += 1
            self._start_from(guess, beta)
        needs_optimum = self.settings.explore == "best" or self.settings.is_filtered or self.left
        self.stage = "searching"
        repairs = self.problem.has_objective and (self.settings.search or needs_optimum)
        amiss = self.search.repair() if repairs else []
        for beta in self.search.betas() if self.settings.search else ():
            if beta not in self.atlas.searched:
                self._within_search = True
                if self.settings.search == "all":
                    self.search.for_all(beta, self._has_budget)
                if repairs:
                    self.search.for_maxima(beta)
                self.atlas.searched.append(beta)
                self._within_search = False
                self._pause()
                amiss = self.search.repair() if repairs else []
                self.on_progress(self)
        if self.settings.search == "all" and not self._has_budget():
            self.shortfalls.append("the budget ran out during the search for all solutions")
        self.shortfalls += amiss

    def _reopen(self, only: int | None) -> None:
        """Queue what an earlier run left: unexpanded nodes, halted curves, and a wider range."""
        self._only_below = None if only is None else {only}
        self.queue.clear()
        for node in self.atlas.nodes:
            node.wanted |= node.id == only or (only is None and not self.settings.is_filtered)
            self._enqueue(node)
        for curve in list(self.atlas.curves):
            if self._only_below is None:
                in_full = self._is_wanted(curve.chart, None, curve.depth)
            else:
                # A curve comes after the one it leaves, so one pass finds all known descendants.
                leaves = curve.stations[0].node in self._only_below
                in_full = leaves or curve.stations[-1].node == only
                in_full &= self._is_wanted(curve.chart, None, curve.depth)
            self._finish(curve, in_full and self._may_trace_in_full())

    def _enqueue(self, node: Node) -> None:
        if not node.expanded and node.kind not in ENDS:
            self.workers.discard(node.id)
            heapq.heappush(self.queue, (not node.wanted, node.level, node.beta, node.id))

    def _discovered(self, node: Node) -> None:
        if self._only_below is not None:
            self._only_below.add(node.id)
        self._enqueue(node)

    def _has_budget(self) -> bool:
        if self.settings.budget is None:
            return self.atlas.work < DEFAULT_WORK
        return len(self.atlas.curves) < self.settings.budget

    def _may_trace_in_full(self) -> bool:
        return self.settings.explore == "all" and self._has_budget()

    def _is_wanted(self, chart: Any, parent: Any, depth: int) -> bool:
        """Whether the filters pass a branch: as asked for, as an ancestor, or as a descendant."""
        if self.settings.depth is not None and depth > self.settings.depth:
            return False
        below = self.settings.descendants and parent is not None
        return not self._filter or any(
            chart.isotropy.contains(wanted) or (below and wanted.contains(parent.isotropy))
            for wanted in self._filter
        )

    def _drain(self) -> None:
        while self.queue:
            self._pause()
            node = self.atlas.nodes[heapq.heappop(self.queue)[-1]]
            self._run_ahead()
            if not node.expanded and (self._only_below is None or node.id in self._only_below):
                self._expand(node)

    def _expand(self, node: Node) -> None:
        asked = self.settings.explore == "all" and node.wanted
        for_optimum = (
            self.problem.has_objective
            and not (asked and self._has_budget() and not self.settings.is_filtered)
            and self.optimum.needs_node(node)
        )
        finished = (asked and self._has_budget()) or for_optimum
        if asked and not finished:
            self.left.add(node.id)
        for departure, traced in self._departures(node) if finished else ():
            depth = self._depth(node, departure)
            wanted = node.wanted and self._is_wanted(departure.chart, node.chart, depth)
            in_full = asked and wanted and self._has_budget()
            if asked and wanted and not in_full:
                self.left.add(node.id)
            finished &= in_full
            if in_full or (for_optimum and self.optimum.needs_departure(departure)):
                self._trace(departure, node, in_full, wanted, depth, traced=traced)
        self.workers.discard(node.id)
        if any(event.joined for event in node.events):
            self.atlas.attach(node)
        node.expanded = finished and not any(entry[-1] == node.id for entry in self.queue)

    @staticmethod
    def _depth(node: Node, departure: Departure) -> int:
        """Branches that only carry on across a corner keep their depth."""
        if departure.origin is None:
            return max(node.depth - 1, 0)
        return node.depth + (node.kind != "boundary" and not node.event.joined)

    def _departures(self, node: Node) -> Iterable[tuple[Departure, list[Point] | None]]:
        """Each with its points, if a worker has traced it."""
        if answer := self.workers.result(node.id):
            node.events[:], found = answer
            return list(found)
        return [(departure, None) for departure in leave(node.events)]

    def _run_ahead(self) -> None:
        """Keep the workers busy with the nodes that come after the next one."""
        if self.workers.executor is None or self.settings.is_filtered:
            return
        room = _JOBS_AHEAD - self.workers.unfinished if self._may_trace_in_full() else 0
        upcoming = (entry[-1] for entry in heapq.nsmallest(_JOBS_AHEAD, self.queue))
        for number in islice((n for n in upcoming if not self.workers.has(n)), max(room, 0)):
            if self.workers.executor is not None:
                events, arrived = self.atlas.nodes[number].events, self.atlas.tails_at(number)
                self.workers.submit(number, leave_and_trace, events, arrived, self.bounds)

    def _adopt(self, departure: Departure, source: str = "search") -> bool:
        """Trace a solution found by other means both ways, then all that it leads to."""
        known = len(self.atlas.curves)
        wanted = self._is_wanted(departure.chart, None, 0)
        in_full = wanted and (self._may_trace_in_full() or source == "user")
        self._trace(departure, None, in_full, wanted, 0, source)
        is_new = len(self.atlas.curves) > known
        self._drain()
        return is_new

    def _start_from(self, state: Any, beta: float) -> None:
        found = self.problem.settle(state, beta)
        if found is None and (summit := self.problem.ascend(state, beta)):
            found = self.problem.settle(summit.state, beta)
        if found is None:
            self.shortfalls.append(f"no solution was found near the given start at β = {beta:g}")
        else:
            self._adopt(found, "user")

    def _trace(
        self,
        departure: Departure,
        node: Node | None,
        in_full: bool,
        wanted: bool,
        depth: int,
        source: str = "switching",
        traced: list[Point] | None = None,
    ) -> None:
        chart: Any = departure.chart
        if known := self.atlas.curve_through(chart, departure.point.y):
            if in_full:
                self._finish(known[0], True)
            return
        origin = node if source == "start" or departure.origin is not None else None
        self.branches.add(
            Curve(chart, [], source, depth, wanted), departure, origin, in_full, traced
        )
        self.on_progress(self)

    def _finish(self, curve: Curve, in_full: bool) -> None:
        """Take up a known curve, and with it the nodes that a filter had hidden."""
        if in_full and (not curve.wanted or self._only_below is not None):
            curve.wanted = True
            for number in (s.node for s in curve.stations[1:] if s.node is not None):
                node = self.atlas.nodes[number]
                if not node.wanted or number not in (self._only_below or (number,)):
                    node.wanted = True
                    self._discovered(node)
        self.branches.carry_on(curve, in_full)
