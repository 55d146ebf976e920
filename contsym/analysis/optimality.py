"""Which stretches solve which problem, and whether a branch ever wins."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from contsym.analysis.frontier import BOUND, Path, annealing_arcs
from contsym.analysis.stretches import Stretch, is_linear_in_beta, stretches_of
from contsym.analysis.text import text_table
from contsym.arrays import Array
from contsym.diagram.branch import Branch
from contsym.diagram.diagram import Diagram, require_diagram
from contsym.diagram.envelope import Piece
from contsym.diagram.run import Run

Intervals = list[tuple[float, float]]


class Standing:
    """One branch against the others. Each attribute is computed when it is first read.

    `local` and `best` are the β intervals on which it is a local and the best known maximum of F.
    `gap` is the best known F less its own, along `branch.beta`.
    """

    def __init__(self, verdicts: Optimality, branch: Branch) -> None:
        self._verdicts, self._on = verdicts, branch
        self.branch, self.isotropy = branch.id, branch.isotropy

    @cached_property
    def stretches(self) -> list[Stretch]:
        low, shown = self._on.diagram.beta_min, []
        for stretch in stretches_of(self._on, self._verdicts.is_linear):
            ends = [stretch.first, stretch.last]
            below = [end["beta"] < low for end in ends]
            if any(below) and not all(below):
                ends[below.index(True)] = stretch.mark("beta", low)
                stretch = Stretch(self._on, ends[0], ends[1], stretch.counts, stretch.falls)
            if not all(below):
                shown.append(stretch)
        return shown

    @cached_property
    def local(self) -> Intervals:
        ends = ((s.first["beta"], s.last["beta"]) for s in self.stretches if s.annealing)
        return _merged((min(pair), max(pair)) for pair in ends)

    @cached_property
    def best(self) -> Intervals:
        diagram = self._on.diagram
        runs = [run for run in diagram.envelope.runs if run.curve is self._on.curve]
        overlaps = (
            (run, piece, max(run.low, piece.low, diagram.beta_min), min(run.high, piece.high))
            for run in runs
            for piece in self._verdicts.pieces
        )
        return _merged(
            (low, high)
            for run, piece, low, high in overlaps
            if high - low > 1e-9 * abs(high) and _ties(run, piece, low, high, diagram.is_live)
        )

    @property
    def wins(self) -> bool:
        return bool(self.best)

    @cached_property
    def gap(self) -> Array:
        """NaN where no local maximum is known."""
        betas = self._on.beta
        gap = self._verdicts.best_F(betas) - self._on.F
        if self._on.diagram.is_live:
            return np.where(abs(gap) < 1e-12 * (1 + abs(self._on.F)), 0.0, gap)
        return gap.clip(0)


class Optimality:
    """`branches` maps each branch's id to its `Standing`; `stretches` are those of them all."""

    def __init__(self, diagram: Diagram) -> None:
        self._diagram, self.pieces = diagram, diagram.envelope.pieces
        self.is_linear = is_linear_in_beta(diagram)
        self.branches = {branch.id: Standing(self, branch) for branch in diagram.branches}

    @property
    def stretches(self) -> list[Stretch]:
        return [stretch for standing in self.branches.values() for stretch in standing.stretches]

    @cached_property
    def _optimum(self) -> Path:
        return Path(annealing_arcs(self._diagram, -np.inf))

    def best_F(self, betas: Array) -> Array:
        """Converged, or interpolated between stored points if the problem is missing."""
        pieces = self.pieces
        if not pieces:
            return np.full(len(betas), np.nan)
        if self._diagram.is_live:
            found = self._optimum.read("beta", betas)
            values = np.array([np.nan if arc.status == BOUND else m["F"] for arc, m in found])
        else:
            values = np.max([piece.run.estimate(betas)[0] for piece in pieces], axis=0)
        covered = (pieces[0].low <= betas) & (betas <= pieces[-1].high) & np.isfinite(values)
        return np.where(covered, values, np.nan)

    def __repr__(self) -> str:
        return f"Optimality({self._diagram.problem.name}, {len(self.branches)} branches)"

    def __str__(self) -> str:
        def spelled(intervals: Intervals) -> str | None:
            return ", ".join(f"{low:.8g} to {high:.8g}" for low, high in intervals) or None

        rows = (
            (
                standing.branch,
                standing.isotropy,
                ", ".join(dict.fromkeys(stretch.solves for stretch in standing.stretches)),
                spelled(standing.local),
                spelled(standing.best),
            )
            for standing in self.branches.values()
        )
        return text_table(("branch", "isotropy", "solves", "local for β", "best for β"), rows)


def optimality(diagram: Diagram) -> Optimality:
    """For every branch: where it is a local optimum and of which problem, and where the best."""
    require_diagram(diagram)
    return Optimality(diagram)


def _ties(run: Run, piece: Piece, low: float, high: float, can_solve: bool) -> bool:
    """Whether `run` is the best one itself, or its copy under a symmetry of the data."""
    if run is piece.run:
        return True
    betas = low + (high - low) * np.array([0.3, 0.9])
    (own, own_error), (best, best_error) = run.estimate(betas), piece.run.estimate(betas)
    if np.any(best - own > own_error + best_error + 1e-9):
        return False
    if not can_solve:
        return bool(np.allclose(own, best, 1e-9, 0) and run.low == piece.run.low)
    pairs = [(run.energies(beta), piece.run.energies(beta)) for beta in betas.tolist()]
    return all(np.allclose((a.F, a.D), (b.F, b.D), 1e-10, 1e-12) for a, b in pairs)


def _merged(intervals: Iterable[tuple[float, float]]) -> Intervals:
    merged: Intervals = []
    for low, high in sorted(intervals):
        if merged and low <= merged[-1][1] + 1e-12 * abs(low):
            low, earlier = merged.pop()
            high = max(high, earlier)
        merged.append((float(low), float(high)))
    return merged
