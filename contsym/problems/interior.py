"""The fast form with N classes that all keep a positive mass."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import Departure, Event
from contsym.continuation.linearization import NO_LIMITS, Linearization
from contsym.continuation.spectrum import eigenvalues
from contsym.errors import InputError
from contsym.problems import blocks
from contsym.problems.ascent import climb
from contsym.problems.base import NATS_PER_UNIT, Declaration, Energies, Summit
from contsym.problems.clustering import ClusteringProblem
from contsym.problems.coupling import LARGEST_DENSE_SOLVE, Coupling
from contsym.problems.faces import FaceChart
from contsym.problems.fast_form import ALL, FastForm, LogForm
from contsym.problems.groups import Group

_SAMPLE = 10_000
# Entries of q beyond which the history that L-BFGS keeps takes too much memory.
_MOST_REMEMBERED = 1_000_000
# Below this, entries of θ hardly touch q, and may change this much faster.
_DEEP, _DEEP_PACE = 30.0, 4.0


class ThetaChart(FaceChart):
    """Each row holds a group's θ."""

    def __init__(self, problem: FastProblem, groups: Sequence[Group], unit: Array) -> None:
        super().__init__(problem, groups, unit)
        self.form = problem.form
        self.rank = len(self.form.unit)
        self.has_far_faces = self.form.has_faces
        unknowns = len(groups) * len(unit)
        if unknowns > LARGEST_DENSE_SOLVE or self.form.is_sparse:
            self.resolution = max(self.resolution, 1e-3)
        self.work = 1 + len(groups) * self.form.work * min(unknowns, 300) / 2e6

    def multiplicities(self, y: Array) -> Array:
        return self.sizes

    def magnitudes(self, y: Array) -> Array:
        """Entries of θ that grow together count as one, or steps would shrink with their number.

        All do where θ is the logits themselves. On the way to a face, the deep ones do.
        """
        sizes = abs(y)
        if self.form.diagonal is not None:
            theta = self.rows(sizes)[:, : self.rank]
            theta[:] = np.sqrt(np.vecdot(theta, theta))[:, None]
        elif self.has_far_faces and sizes.max() > _DEEP:
            theta = self.rows(sizes)[:, : self.rank]
            depths = np.maximum(theta - _DEEP, 0.0)
            squares = np.square(depths)
            together = np.minimum(squares.sum(axis=1, keepdims=True), self.rank * squares)
            theta += _DEEP_PACE * np.sqrt(together) - depths
        return sizes

    @cached_property
    def lost(self) -> Array:
        return self.form.lost_statistics(self.vanished)

    @property
    def pinned(self) -> Array:
        return np.pad(self.lost, [(0, 0), (0, self.shape[1] - self.rank)])

    def softmax(self, y: Array) -> tuple[Array, Array]:
        """q per unit of multiplicity, and ln Z."""
        if len(self._chunks) == 1:
            return self._softmax_of(y, self._logits(y))
        q, log_total = np.empty((len(self.groups), self.form.size)), np.empty(self.form.size)
        for columns in self._chunks:
            q[:, columns], log_total[columns] = self._softmax_of(y, self._logits(y, columns))
        return q, log_total

    @cached_property
    def _chunks(self) -> list[slice]:
        return self.form.chunks(len(self.groups))

    def _logits(self, y: Array, columns: slice = ALL) -> Array:
        logits = self.form.logits(self.rows(y)[:, : self.rank], columns)
        if self.on_face:
            logits[self.vanished[:, columns]] = -np.inf
        return logits

    def _softmax_of(self, y: Array, logits: Array) -> tuple[Array, Array]:
        top = np.maximum.reduce(logits)
        q = logits - top
        np.exp(q, out=q)
        total = self.multiplicities(y).dot(q)
        q /= total
        return q, top + np.log(total)

    def log_q(self, y: Array) -> Array:
        logits = self._logits(y)
        return logits - self._softmax_of(y, logits)[1]

    def margins(self, y: Array, i: int, vanished: Array) -> Array:
        assert isinstance(self.form, LogForm)
        return self.form.margins(self.form.lost_statistics(vanished[None]), y[-1])[0]

    def face_limits(self, beta: float) -> Array:
        if not self.on_face:
            return NO_LIMITS
        assert isinstance(self.form, LogForm)
        return self.form.margins(self.lost, beta)[self.vanished]

    def linearize(self, y: Array) -> Linearization:
        q, log_total = self.softmax(y)
        lost = self.lost if self.on_face else None
        response = self.form.respond(q, lambda: self._logits(y) - log_total, y[-1], lost)
        coupling = Coupling(response, q, self.sizes)
        return Linearization(
            y[:-1] - response.theta.ravel(),
            lambda: coupling.jacobian,
            -response.theta_beta.ravel(),
            lambda: [coupling.fixed_part(), *map(coupling.block, self.watched)],
            self.face_limits(y[-1]),
            lambda: coupling.portions,
        )

    def energies(self, y: Array) -> Energies:
        moments: Any = 0.0
        entropy: Any = 0.0
        for columns in self._chunks:
            logits = self._logits(y, columns)
            q, log_total = self._softmax_of(y, logits)
            moments += self.form.moments(q, columns)
            entropy += self.form.entropy(q, logits - log_total, columns)
        value, slope = self.form.potential(moments, y[-1])
        counts = self.multiplicities(y) / self.problem.nats_per_unit
        total = float(counts @ (value + entropy))
        distortion = float(counts @ slope)
        return Energies(total, total - float(y[-1]) * distortion, distortion)

    def state(self, y: Array) -> Array:
        return self.expanded(self.softmax(y)[0])

    def row_change(self, y: Array, i: int, change: Array) -> Array:
        return self.softmax(y)[0][i] * self.form.logits(change[None, : self.rank])[0]

    def successors(self, event: Event) -> list[Departure]:
        if blocks.is_continuum(self, event):
            return blocks.leave_continuum(self, event)
        return super().successors(event)


class FastProblem(ClusteringProblem):
    def __init__(self, declaration: Declaration, form: FastForm, classes: int) -> None:
        super().__init__(declaration, [(classes, form.size)])
        self.form = form
        self.nats_per_unit = NATS_PER_UNIT[declaration.units]
        self.work = form.work + (1e5 if getattr(getattr(form, "phi", None), "is_slow", 0) else 0)

    def grouped_chart(self, groups: Sequence[Group]) -> ThetaChart:
        return ThetaChart(self, groups, self.form.unit)

    @cached_property
    def beta_scale(self) -> float:
        """By default, where the uniform solution would lose stability if φ were linear in β."""
        if self.declaration.beta_scale:
            return self.declaration.beta_scale
        chart, y = self.guess(np.full((1, self.size), -np.log(2)), [Group(2)], self.beta_start + 1)
        chart.watched = [0]
        drop = 1 - eigenvalues(chart.linearize(y).parts()[1])[0][0]
        return float(1 / drop) if 1e-12 < drop < np.inf else 1.0

    def guess(self, log_q: Array, groups: Sequence[Group], beta: float) -> tuple[Any, Array]:
        theta = self.form.theta(self.form.moments(np.exp(log_q)), beta)
        return self.grouped_chart(groups), np.append(theta, beta)

    def evaluate(self, log_q: Array, beta: float) -> tuple[Array, Array, Array]:
        q = np.exp(log_q)
        moments = self.form.moments(q)
        value, slope = self.form.potential(moments, beta)
        value = (value + self.form.entropy(q, log_q)).sum(axis=-1)
        logits = self.form.logits(self.form.theta(moments, beta))
        return value / self.nats_per_unit, slope.sum(axis=-1) / self.nats_per_unit, logits

    def summits(
        self, beta: float, incumbent: Departure | None, random: np.random.Generator, widely: bool
    ) -> list[Summit]:
        """Among very many objects, a sample shows where the maxima are."""
        if self.size < 4 * _SAMPLE or self.form.is_sparse or self.form.has_faces or not widely:
            return super().summits(beta, incumbent, random, widely)
        thin = copy(self)
        thin.form = self.form.thinned(_SAMPLE)
        thin.size, thin.work = _SAMPLE, thin.form.work
        if incumbent is not None:
            chart: Any = incumbent.chart
            incumbent = Departure(thin.grouped_chart(chart.groups), incumbent.point)
        found = ClusteringProblem.summits(thin, beta, incumbent, random, widely)[:3]
        thetas = thin.form.theta(thin.form.moments(np.exp([s.state for s in found])), beta)
        return self._climb(self.form.logits(thetas), beta, 2, 1e-7)

    def climbed(self, starts: Array, beta: float, cycles: int, tolerance: float) -> Array:
        """In θ, which takes few passes over the objects."""
        form = self.form

        def evaluate(theta: Array) -> tuple[Array, Array]:
            moments: Any = 0.0
            entropy: Any = 0.0
            for columns in form.chunks(theta.shape[0] * theta.shape[1]):
                logits = form.logits(theta, columns)
                logits -= logits.max(axis=1, keepdims=True)
                # Arithmetic on subnormal numbers is many times slower.
                q = np.exp(np.maximum(logits, -300.0, out=logits))
                total = q.sum(axis=1)
                q /= total[:, None]
                moments += form.moments(q, columns)
                entropy += (np.log(total) - np.einsum("snk,snk->sk", q, logits)) @ form.weights[
                    columns
                ]
            value, improved = form.first_order(moments, beta)
            return (value.sum(axis=1) + entropy) / self.nats_per_unit, improved - theta

        theta = form.theta(form.moments(np.exp(self.normalised(starts).clip(-300.0))), beta)
        return form.logits(climb(evaluate, theta, cycles, tolerance)[0])

    def dislodged(self, state: Array, beta: float, random: np.random.Generator) -> Array:
        """By L-BFGS, which copes with many slow directions at once."""
        from scipy.optimize import minimize

        if state.size > _MOST_REMEMBERED:
            return state
        start, weights = state + 0.05 * self.noise(len(state), random), self.form.weights
        # In these units the entropy has the same curvature in every entry.
        scale = np.sqrt(weights * (np.exp(state) + 1e-3 / len(state)))

        def moved(change: Array) -> Array:
            return self.normalised(start + change.reshape(state.shape) / scale)

        def loss(change: Array) -> tuple[float, Array]:
            log_q = moved(change)
            value, _, logits = self.evaluate(log_q, beta)
            q, pull = np.exp(log_q), logits - log_q
            gradient = weights * q * (pull - (q * pull).sum(axis=0)) / scale
            return -float(value) * self.nats_per_unit, -gradient.ravel()

        calls = int(np.clip(1e9 / (len(state) * self.work), 50, 1500))
        options = {"maxfun": calls, "ftol": 0.0, "gtol": 0.0}
        found = minimize(loss, np.zeros(state.size), jac=True, method="L-BFGS-B", options=options)
        return moved(found.x) if np.isfinite(found.fun) else state

    def noise(self, rows: int, random: np.random.Generator) -> Array:
        """The pull of single objects: noise that differs between like objects averages out."""
        theta = self.object_thetas(random.integers(self.size, size=rows), self.beta_scale, 0.3)
        logits = self.form.logits(theta)
        logits -= logits.mean(axis=0) if rows > 1 else 0.0
        return logits / (logits.std() + 1e-300) + 0.3 * super().noise(rows, random)

    def object_thetas(self, objects: Array, beta: float, mixing: float) -> Array:
        """θ of a class that holds one object and a little of all, so that no statistic is zero."""
        form = self.form
        columns = form.statistics[:, objects]
        own = (columns.toarray() if form.is_sparse else columns).T / form.weights[objects, None]
        return form.theta((1 - mixing) * own + mixing * form.totals / form.weights.sum(), beta)

    @property
    def frame(self) -> dict[str, Array]:
        form = self.form
        return {} if form.basis is None else {"basis": form.basis, "slopes": form.slopes}

    def use_frame(self, frame: Mapping[str, Array]) -> None:
        form = self.form
        if frame:
            probe = np.random.default_rng(0).standard_normal(form.count)
            own, saved = form.logits(form.reduce(probe[None])), probe @ frame["basis"]
            if abs(saved @ frame["slopes"] - own).max() > 1e-7 * abs(own).max():
                raise InputError("the saved diagram was traced on other data")
            form.use_basis(frame["basis"], frame["slopes"])

    def memory_estimate(self) -> float:
        rank = len(self.form.unit)
        return 8.0 * self.classes * (24 * self.size + 400 * rank)
