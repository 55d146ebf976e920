"""The best known solution along β, and the transitions at which it changes."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from attrs import define, frozen

from contsym.arrays import Array
from contsym.diagram.atlas import OPEN_ENDS, Atlas
from contsym.diagram.run import Run

# Values of D that differ by less than this (relatively) are equal.
_SLOPE_TIE = 1e-7
_SLIVER = 5e-9


@define(eq=False)
class Piece:
    """An interval of β on which one run is the best known."""

    run: Run
    low: float
    high: float


@frozen
class Transition:
    """A change of the optimum: `order` 1 is a jump, 2 is continuous.

    `before` and `after` are isotropies. `jump` is the step in D. For a jump, `hysteresis` is the
    β interval on which both solutions are local maxima; an end that was not traced is None.
    """

    beta: float
    order: int
    before: Any
    after: Any
    jump: float = 0.0
    hysteresis: tuple[float | None, float | None] | None = None


class Envelope:
    """The upper envelope of F over the stable runs. Interpolation shortlists, solving decides.

    It ends at `beta_max`: a branch's first point can lie beyond, where it has no rivals.
    """

    def __init__(self, atlas: Atlas, runs: list[Run], beta_max: float = np.inf) -> None:
        self.atlas, self.runs, self.beta_max = atlas, runs, beta_max

    def bounds(self, betas: Array) -> tuple[Array, Array]:
        """Lower and upper estimates of the best known F."""
        low, high = np.full((2, len(betas)), -np.inf)
        for run in self.runs:
            if run.low <= betas.max() and betas.min() <= run.high:
                value, error = run.estimate(betas)
                low, high = np.maximum(low, value - error), np.maximum(high, value + error)
        return low, high

    def run_at(self, beta: float) -> Run | None:
        k = bisect_right(self._starts, beta) - 1
        return self.pieces[k].run if k >= 0 and beta <= self.pieces[k].high else None

    @cached_property
    def _starts(self) -> list[float]:
        return [piece.low for piece in self.pieces]

    @cached_property
    def pieces(self) -> list[Piece]:
        if not self.runs:
            return []
        grid = np.unique(np.concatenate([run.betas for run in self.runs]).clip(max=self.beta_max))
        grid = np.union1d(grid, 0.5 * (grid[1:] + grid[:-1]))
        covers = np.array([(run.low <= grid[:-1]) & (grid[1:] <= run.high) for run in self.runs])
        values, errors = np.array([run.estimate(grid) for run in self.runs]).transpose(1, 0, 2)
        errors += 1e-9 * (1 + abs(np.nan_to_num(values, neginf=0.0)))
        contends = np.zeros_like(covers)
        for ends in (slice(None, -1), slice(1, None)):
            floor = np.where(covers, (values - errors)[:, ends], -np.inf).max(axis=0)
            contends |= covers & ((values + errors)[:, ends] >= floor)
        pieces: list[Piece] = []
        for k, (low, high) in enumerate(pairwise(grid.tolist())):
            contenders = [self.runs[i] for i in np.flatnonzero(contends[:, k])]
            if pieces and pieces[-1].run in contenders:
                # A tie goes to a run that branches off the last one here, or else to that one.
                last = pieces[-1].run
                contenders.sort(key=lambda run: (not run.leaves(last, low), run is not last))
            _append(pieces, _divide(contenders, low, high))
        # Nodes are located to a finite precision, so slivers of that width separate nothing.
        wide: list[Piece] = []
        for piece in pieces:
            sliver = _SLIVER * piece.run.size(piece.low)
            if wide and piece.low - wide[-1].high < sliver:
                wide[-1].high = piece.low
                piece.run = wide[-1].run if piece.high - piece.low < sliver else piece.run
            _append(wide, [piece])
        return wide

    @cached_property
    def transitions(self) -> list[Transition]:
        found = (self._transition(before, after) for before, after in pairwise(self.pieces))
        return [transition for transition in found if transition is not None]

    def _transition(self, before: Piece, after: Piece) -> Transition | None:
        old, new = before.run, after.run
        isotropies = old.curve.chart.isotropy, new.curve.chart.isotropy
        jump = new.energies(after.low).D - old.energies(before.high).D
        shared = {node for node in old.nodes if node is not None} & {new.nodes[0], *new.nodes}
        for node in (self.atlas.nodes[number] for number in sorted(shared)):
            if abs(node.beta - after.low) <= max(node.event.radius, 1e-5) * new.size(node.beta):
                if node.kind in ("boundary", "link") and isotropies[0] == isotropies[1]:
                    return None
                if node.kind != "continuum":
                    return Transition(node.beta, 2, *isotropies)
        if abs(jump) < _SLOPE_TIE * abs(new.energies(after.low).D) + 1e-12 / new.size(after.low):
            # Two copies of one solution under a symmetry of the data, or a node too fine to see.
            return (
                None
                if isotropies[0] == isotropies[1]
                else Transition(float(after.low), 2, *isotropies)
            )
        hysteresis = self._stable_until(new, 0), self._stable_until(old, -1)
        return Transition(float(after.low), 1, *isotropies, jump, hysteresis)

    def _stable_until(self, run: Run, end: int) -> float | None:
        """How far a local maximum lasts, down (`end` 0) or up (−1), across faces and links."""
        node = run.nodes[end]
        if node is None or self.atlas.nodes[node].kind in ("end", *OPEN_ENDS):
            return None
        if self.atlas.nodes[node].kind in ("boundary", "link"):
            for other in self.runs:
                goes_further = other.high > run.high if end else other.low < run.low
                if other.nodes[-1 - end] == node and goes_further:
                    return self._stable_until(other, end)
        return float(run.betas[end])

    def defects(self, low: float, high: float) -> Iterator[tuple[Run, float, int]]:
        """Where a better solution than any known must exist: (run beside it, β, on which side)."""
        pieces = self.pieces
        for k, piece in enumerate(pieces):
            for side, beta, bound in ((-1, piece.low, low), (1, piece.high, high)):
                neighbour = pieces[k + side] if 0 <= k + side < len(pieces) else None
                edge = bound if neighbour is None else (neighbour.low, neighbour.high)[side < 0]
                if side * (edge - beta) > 1e-9 * piece.run.size(beta):
                    yield piece.run, beta, side
                elif neighbour is not None:
                    own = piece.run.energies(beta).F
                    if own > neighbour.run.energies(edge).F + 1e-8 * (1 + abs(own)):
                        yield piece.run, beta, side
            run = piece.run
            for beta, k in zip(run.betas.tolist(), run.order):
                if piece.low <= beta <= piece.high and run.curve.stations[k].dominated:
                    yield run, beta, 0
                    break


def _append(pieces: list[Piece], later: list[Piece]) -> None:
    for piece in later:
        if pieces and pieces[-1].run is piece.run:
            pieces[-1].high = piece.high
        else:
            pieces.append(piece)


def _divide(contenders: list[Run], low: float, high: float) -> list[Piece]:
    """The best of runs that all cover [low, high]. Ties go to the earliest in the list."""
    if len(contenders) < 2:
        return [Piece(run, low, high) for run in contenders]
    last = _best(contenders, high)
    first = _best([last, *contenders], low)
    if first is last:
        return [Piece(last, low, high)]
    beta = _crossing(first, last, low, high)
    if not low < beta < high or _best([first, last, *contenders], beta) in (first, last):
        return [p for p in (Piece(first, low, beta), Piece(last, beta, high)) if p.low < p.high]
    return _divide(contenders, low, beta) + _divide(contenders, beta, high)


def _best(contenders: list[Run], beta: float) -> Run:
    for bounds in (lambda run: run.bracket(beta), lambda run: run.tie_range(beta)):
        ranges = {run: bounds(run) for run in contenders}
        floor = max(low for low, _ in ranges.values())
        contenders = [run for run, (_, high) in ranges.items() if high >= floor]
        if len(contenders) == 1:
            break
    return contenders[0]


def _crossing(first: Run, last: Run, low: float, high: float) -> float:
    """Where two runs have equal F: Newton's method with dF/dβ = D, kept within the bracket."""
    betas = np.linspace(low, high, 65)
    lead = first.estimate(betas)[0] - last.estimate(betas)[0]
    # Rounded, so that a later envelope of the same runs finds its solutions already made.
    grain = 1e-3 * first.size(0.0)
    beta = grain * round(float(betas[abs(lead).argmin()]) / grain)
    beta = beta if low < beta < high else 0.5 * (low + high)
    for _ in range(60):
        a, b = first.energies(beta), last.energies(beta)
        low, high = (beta, high) if a.F > b.F else (low, beta)
        step = (a.F - b.F) / (b.D - a.D) if b.D != a.D else np.inf
        if min(abs(step), high - low) < 1e-12 * first.size(beta):
            break
        beta = beta + step if low < beta + step < high else 0.5 * (low + high)
    return beta
