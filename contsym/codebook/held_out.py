"""How many classes the data support: information in windows that the fit never saw."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from attrs import frozen

import contsym
from contsym import InputError
from contsym.codebook.book import distinct_classes
from contsym.codebook.components import Components
from contsym.codebook.models import GaussianStimulus, StimulusModel
from contsym.codebook.patterns import Patterns
from contsym.toolkit import Array, counted, require_within, whole_number, with_notes

MOST_CLASSES = 100
# The least and the most of the default range of β, in units of the β of the first split.
_BETA_SPANS = 12, 500
FEWEST_PER_FOLD = 10
_BETAS = 20
_MOST_SCORES = 3 * 10**8
# Standard errors by which the best value must clear the control. It is the best of many.
_MARGIN = 3


@frozen(eq=False, repr=False)
class HeldOut:
    """`information` and its `standard_error` in bits a pattern, as `classes` × `betas`.

    `shuffled` has the same for each shuffle. `shortfalls` names the traces that were incomplete.
    """

    classes: Array
    betas: Array
    information: Array
    standard_error: Array
    shuffled: Array
    folds: int
    shortfalls: tuple[str, ...]

    def peak(self, classes: int) -> tuple[float, float]:
        """The highest value over β for this N, and its standard error."""
        row = self._row(classes)
        column = np.argmax(self.information[row])
        return float(self.information[row, column]), float(self.standard_error[row, column])

    def control(self, classes: int) -> float:
        """The highest value over β that any shuffle reached for this N."""
        return float(np.max(self.shuffled[:, self._row(classes)]))

    def best_beta(self, classes: int) -> float:
        """The lowest β that comes within one standard error of this N's peak."""
        value, error = self.peak(classes)
        return float(self.betas[np.argmax(self.information[self._row(classes)] >= value - error)])

    @property
    def supported(self) -> int:
        """The fewest classes within one standard error of the best N; 1 if none beats chance."""
        values, errors = np.array([self.peak(n) for n in self.classes]).T
        chance = max(0.0, *map(self.control, self.classes))
        best = values.argmax()
        if values[best] - _MARGIN * errors[best] <= chance + 1e-12:
            return 1
        return int(self.classes[np.argmax(values >= values[best] - errors[best])])

    def _row(self, classes: int) -> int:
        if classes not in self.classes:
            raise InputError(f"N = {classes} was not tried, only {self.classes.tolist()}")
        return self.classes.tolist().index(classes)

    def table(self) -> dict[str, Any]:
        """Columns with a row for each N and β."""
        return {
            "classes": np.repeat(self.classes, len(self.betas)),
            "beta": np.tile(self.betas, len(self.classes)),
            "information_bits": self.information.ravel(),
            "standard_error": self.standard_error.ravel(),
        } | {f"shuffle{k + 1}": values.ravel() for k, values in enumerate(self.shuffled)}

    def summary(self) -> str:
        lines = [
            "N = {}: {:.4f} ± {:.4f}, shuffled {:.4f}".format(n, *self.peak(n), self.control(n))
            for n in self.classes
        ]
        if self.supported == 1:
            lines.append("no clustering does better than the shuffled control")
            lines.append("a shorter window or a coarser resolution asks less of the data")
        else:
            at_least = "at least " if self.supported == self.classes[-1] else ""
            lines.append(f"the data support {at_least}{self.supported} classes")
            if self.best_beta(self.classes[-1]) == self.betas[-1] > self.betas[0]:
                lines.append(f"the information still rises at β = {self.betas[-1]:.4g}: go higher")
        return with_notes(
            f"held-out information in bits a pattern, at the best β ({self.folds} folds, "
            f"{counted(len(self.shuffled), 'shuffle')})",
            [*lines, *self.shortfalls],
        )

    def __repr__(self) -> str:
        return f"<{self.summary()}>"


def held_out_information(
    patterns: Patterns,
    classes: int | Sequence[int],
    model: StimulusModel | None = None,
    *,
    betas: Sequence[float] | Array | None = None,
    folds: int = 5,
    shuffles: int = 3,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> HeldOut:
    """A cross-validated lower bound on I(stimulus; class), for N from 1 to `classes` or as listed.

    It is the mean over held-out occurrences of Σ_t q(t|y) log₂ p(t|x)/p(t), where the vocabulary,
    the reduction, the best clustering q and the decoder p(t|x) all come from the other folds.
    The control repeats everything with the patterns shifted in time against the windows.
    `progress` is told how many of how many fits are done.
    """
    model = model or GaussianStimulus()
    numbers = _numbers_of_classes(classes)
    splits = list(split_in_time(patterns, folds))
    grid = _checked(beta_grid(patterns, model) if betas is None else betas)
    random = np.random.default_rng(seed and whole_number(seed, "seed", 2**63))
    fractions = random.uniform(0.2, 0.8, whole_number(shuffles, "shuffles", 1000))
    shifts = [0, *(fractions * len(patterns)).astype(int)]
    require_within(len(patterns) * len(numbers) * len(grid), _MOST_SCORES, "scores to keep")
    scores = np.zeros((len(patterns), len(numbers), len(grid)))
    totals = np.zeros((len(shifts), *scores.shape[1:]))
    shortfalls = []
    for fold, (fitted, held) in enumerate(splits):
        basis = Components(patterns.windows[fitted], model.components)
        for run, shift in enumerate(shifts):
            shifted = patterns.shifted(shift)
            train, test = shifted.take(fitted), shifted.take(held)
            reduce = model.reduction(train, basis)
            reduced = reduce(train.windows), reduce(test.windows)
            data = model.data_of(train, reduced[0])
            entries = train.vocabulary.nearest(test.codes)
            for row, number in enumerate(numbers):
                if number > 1 and len(train.vocabulary) > 1:
                    diagram = trace_best(model.problem_of(data, int(number)), grid[-1], seed)
                    optima = _optima(diagram, grid, len(train.vocabulary))
                    found = np.array([_scores(model, q, train, entries, *reduced) for q in optima])
                    totals[run, row] += found.sum(axis=1)
                    if run == 0:
                        scores[held, row] = found.T
                    place = f"N = {number}, fold {fold + 1}" + (f", shuffle {run}" if run else "")
                    shortfalls += [f"{place}: {reason}" for reason in diagram.reasons[:1]]
            if progress:
                progress(fold * len(shifts) + run + 1, len(splits) * len(shifts))
    information, error = patterns.weighted_mean(scores, np.ones(len(patterns)))
    return HeldOut(
        numbers, grid, information, error, totals[1:] / len(patterns), folds, tuple(shortfalls)
    )


def split_in_time(patterns: Patterns, folds: int) -> Iterator[tuple[Array, slice]]:
    """The occurrences to fit and to hold out. Those that touch the held-out stretch are neither."""
    if whole_number(folds, "folds", 1000) < 2:
        raise InputError("folds must be at least 2")
    count, positions = len(patterns), patterns.positions
    if count < FEWEST_PER_FOLD * folds:
        raise InputError(
            f"too few patterns: {counted(count, 'occurrence')}, where {folds} folds need "
            f"{FEWEST_PER_FOLD * folds}; try a shorter silence or other kinds"
        )
    for part in np.array_split(np.arange(count), folds):
        first, last = positions[part[0]] - patterns.extent, positions[part[-1]] + patterns.extent
        fitted = (positions < first) | (positions > last)
        if fitted.sum() < FEWEST_PER_FOLD or len(patterns.blocks) < 3:
            raise InputError(
                "the stimulus is too short to hold a part out: each pattern with its silence and "
                f"window spans {patterns.extent:g} ms, and all lie within {np.ptp(positions):g} ms"
            )
        yield fitted, slice(part[0], part[-1] + 1)


def beta_grid(patterns: Patterns, model: StimulusModel, beta_max: float | None = None) -> Array:
    """From below the first split to `beta_max`, evenly on a log scale.

    By default it goes on until shuffled patterns split too: no later split can be told from noise.
    """
    first = model.problem(patterns, 2).beta_scale
    if beta_max is None:
        by_chance = model.problem(patterns.shifted(len(patterns) // 2), 2).beta_scale
        beta_max = first * float(np.clip(by_chance / first, *_BETA_SPANS))
    return np.geomspace(0.3 * min(first, beta_max), beta_max, _BETAS)


def _numbers_of_classes(classes: int | Sequence[int]) -> Array:
    given = list(classes) if np.iterable(classes) else [classes]
    numbers = [whole_number(n, "the number of classes N", MOST_CLASSES) for n in given or [0]]
    return np.unique(numbers) if np.iterable(classes) else np.arange(1, numbers[0] + 1)


def _checked(betas: Sequence[float] | Array) -> Array:
    grid = np.unique(contsym.read_array(betas))
    if grid[0] <= 0:
        raise InputError(f"each β must be positive, not {grid[0]:g}")
    return grid


def _optima(diagram: contsym.Diagram, betas: Array, objects: int) -> Iterator[Array]:
    """The best q at each β. Across a gap in an incomplete diagram, the last one carries on."""
    q = np.ones((1, objects))
    for beta in betas:
        with suppress(InputError):
            q = diagram.best(beta).q
        yield q


def trace_best(problem: contsym.Problem, beta_max: float, seed: int) -> contsym.Diagram:
    """One of many traces, so Ctrl-C must end them all and not this one alone."""
    diagram = contsym.trace(problem, beta_max, explore="best", seed=seed)
    if diagram.interrupted:
        raise KeyboardInterrupt
    return diagram


def _scores(
    model: StimulusModel,
    q: Array,
    train: Patterns,
    entries: Array,
    fitted: Array,
    new: Array,
) -> Array:
    """Σ_t q(t|y) log₂ p(t|x)/p(t) for each held-out occurrence."""
    q = distinct_classes(q, train.counts)
    if len(q) == 1:
        return np.zeros(len(new))
    shares, held = q[:, train.entries], q[:, entries]
    # Doubt worth one window keeps a single outlier from costing thousands of bits.
    doubt = 1 / (len(fitted) + 1)
    decoder = (1 - doubt) * np.exp(model.log_posterior(shares, fitted, new))
    decoder += doubt * shares.mean(axis=1, keepdims=True)
    # With the held-out p(t), a drift in the classes' frequencies is not taken for information.
    gains = held * np.log(decoder) - held * np.log(held.mean(axis=1, keepdims=True) + 1e-300)
    return gains.sum(axis=0) / np.log(2)
