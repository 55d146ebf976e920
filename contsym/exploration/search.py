"""Look for solutions that no traced branch leads to."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import Departure, Point
from contsym.continuation.corrector import correct
from contsym.diagram.run import Run
from contsym.diagram.settings import Settings
from contsym.exploration.optimum import Optimum
from contsym.problems.base import Problem, Summit

# Traces a solution both ways, and says whether it was new.
Adopt = Callable[[Departure], bool]
# Where to search, as fractions of the range above the first transition on a log scale.
_FRACTIONS = (1.0, 0.12, 0.3, 0.5, 0.75)
_REPAIR_DISTANCES = (5e-3, 3e-2, 1e-4, 0.15, 1e-6)
_MOST_REPAIRS = 5000
# In place of a side, marks the attempt made at a jump.
_JUMP = 2
_DEAR = 30
_DEFLATIONS = 3
_FRUITLESS_GUESSES = 150


class Search:
    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        optimum: Optimum,
        adopt: Adopt,
        pause: Callable[[], None],
    ) -> None:
        self.problem, self.settings, self.optimum, self.adopt = problem, settings, optimum, adopt
        self.pause = pause
        self.attempts: dict[tuple[float, int], int] = {}

    def betas(self) -> list[float]:
        start = self.settings.beta_start
        span = self.settings.beta_max - start
        ratio = min(self.problem.beta_scale / span, 0.6)
        inner = [start + span * ratio ** (1 - fraction) for fraction in _FRACTIONS[1:]]
        return [*inner, self.settings.beta_max]

    def _random(self, beta: float) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, int(np.float32(beta).view(np.uint32))])

    def for_maxima(self, beta: float) -> None:
        """Trace every local maximum found at β that beats the known ones, there or elsewhere."""
        run = self.optimum.envelope.run_at(beta)
        incumbent = _incumbent(run, beta) if run else None
        summits = self.problem.summits(beta, incumbent, self._random(beta), True)
        betas = np.append(np.linspace(self.settings.beta_start, self.settings.beta_max, 200), beta)
        ceiling, tried = None, list[float]()
        for summit in summits:
            if len(tried) >= 8 or any(abs(summit.F - other) < 1e-7 for other in tried):
                continue
            if ceiling is None:
                ceiling = self.optimum.envelope.bounds(betas)[1]
                ceiling[-1] = self._best_value(beta)
                ceiling[np.isinf(ceiling) & (betas != beta)] = np.inf
            # A clustering keeps its G and D at every β, so its F is a line.
            lead = summit.F + (betas - beta) * summit.D - ceiling
            if lead.max() > 1e-9 * (1 + abs(summit.F)):
                tried.append(summit.F)
                self._polish(summit, beta if lead[-1] > 0 else float(betas[lead.argmax()]))
                ceiling = None

    def _best_value(self, beta: float) -> float:
        run = self.optimum.envelope.run_at(beta)
        return run.energies(beta).F if run else -np.inf

    def _polish(self, summit: Summit, beta: float) -> bool:
        random = self._random(beta)
        for is_retry in (False, True, True):
            state = self.problem.dislodged(summit.state, beta, random) if is_retry else summit.state
            summit = self.problem.ascend(state, beta) or summit
            found: Any = self.problem.settle(summit.state, beta)
            if found is not None and found.chart.index(found.point.counts) == 0:
                if self._beats_the_known(found):
                    return self.adopt(found)
                if found.chart.energies(found.point.y).F > summit.F - 1e-9:
                    return False
        return False

    def _beats_the_known(self, found: Any) -> bool:
        value = found.chart.energies(found.point.y).F
        return bool(value > self._best_value(found.point.beta) + 1e-12 * (1 + abs(value)))

    def _challenge_a_jump(self) -> bool:
        """A third solution wins most easily where two are equal. Says whether a jump was left."""
        envelope = self.optimum.envelope
        jumps = (t.beta for t in envelope.transitions if t.order == 1 and self.settings.search)
        beta = next((beta for beta in jumps if (beta, _JUMP) not in self.attempts), None)
        if beta is None:
            return False
        self.pause()
        self.attempts[beta, _JUMP] = 1
        for piece in envelope.pieces:
            for rival in (
                self.problem.rivals(_incumbent(piece.run, beta)) if piece.high == beta else ()
            ):
                if rival.chart.index(rival.point.counts) == 0 and self._beats_the_known(rival):
                    self.adopt(rival)
        return True

    def repair(self) -> list[str]:
        """Climb wherever the best known F breaks off or can be raised. Gives what stays amiss."""
        low, high = self.settings.beta_start, self.settings.beta_max
        for _ in range(_MOST_REPAIRS):
            defects = list(self.optimum.envelope.defects(low, high))
            open_ = (d for d in defects if self.attempts.get(d[1:], 0) < len(_REPAIR_DISTANCES))
            if (defect := next(open_, None)) is None:
                if self._challenge_a_jump():
                    continue
                break
            self.pause()
            run, beta, side = defect
            attempt = self.attempts[beta, side] = self.attempts.get((beta, side), 0) + 1
            shift = _REPAIR_DISTANCES[attempt - 1] * run.curve.chart.beta_unit(np.array([beta]))
            target = float(np.clip(beta + (side or attempt > 1) * shift, low, high))
            # Where steps are dear, a wide search costs less than tracing a poor maximum.
            widely = bool(self.settings.search) and run.curve.chart.work > _DEAR
            summits = self.problem.summits(
                target, _incumbent(run, beta), self._random(target), widely
            )
            if summits:
                self._polish(summits[0], target)
        return [
            f"a better solution than any traced exists next to β = {beta:.8g}, but was not found"
            for _, beta, _ in defects
        ]

    def for_all(self, beta: float, has_budget: Callable[[], bool]) -> None:
        """Newton's method from random guesses, until many in a row give nothing new."""
        random, fruitless, found = self._random(beta), 0, 0
        while fruitless < _FRUITLESS_GUESSES + 10 * found and has_budget():
            fruitless += 1
            for departure in self._deflated(*self.problem.random_guess(beta, random)):
                if self.adopt(departure):
                    fruitless, found = 0, found + 1

    def _deflated(self, chart: Any, guess: Array) -> Iterator[Departure]:
        """Solutions from one guess, each pushed away from those before it (Farrell et al. 2015)."""
        roots: list[Array] = []

        def damping(y: Array, update: Array) -> float:
            scale, slope = chart.scale(y), 0.0
            for root in roots:
                offset = (y - chart.align(root, chart, y)) / scale
                squared = offset @ offset + 1e-300
                slope -= 2 * offset @ (update / scale) / (squared * (1 + squared))
            return 1 / (1 - slope)

        for _ in range(_DEFLATIONS):
            point = correct(chart, guess, trust=1.0, spectrum=False, damping=damping)
            if point is None:
                return
            roots.append(point.y)
            if departure := self.problem.canonical(chart, point):
                yield departure


def _incumbent(run: Run, beta: float) -> Departure:
    y = run.solve(beta)
    return Departure(run.curve.chart, Point(y, np.zeros_like(y)))
