"""The codebook that one solution stands for."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import stdtrit

import contsym
from contsym import InputError
from contsym.codebook.patterns import Patterns
from contsym.codebook.spelling import INTERVAL_KINDS, Intervals
from contsym.codebook.times import Duration, milliseconds
from contsym.toolkit import Array, counted, listed

_LEAST_MASS = 1e-12


class Codebook:
    """Classes of spike patterns, each with the mean stimulus that it stands for.

    `q` is classes × vocabulary. The solution's equal classes are merged into one, its empty ones
    dropped, and the rest numbered from 0 by their mean intervals, shortest first.
    """

    def __init__(self, patterns: Patterns, solution: contsym.Solution, level: float = 0.95) -> None:
        if not 0 < level < 1:
            raise InputError(f"the confidence level must lie between 0 and 1, not {level!r}")
        _require_same_objects(patterns, solution)
        self.patterns, self.solution, self.level = patterns, solution, level
        q = distinct_classes(solution.q, patterns.counts)
        lengths = np.nan_to_num(patterns.intervals, nan=1.1 * patterns.spelling.limit).sum(axis=1)
        weights = q * patterns.counts
        self.q: Array = q[np.argsort(weights @ patterns.averages(lengths) / weights.sum(axis=1))]

    def __len__(self) -> int:
        return len(self.q)

    @property
    def masses(self) -> Array:
        """Each class's share of the occurrences."""
        return self.q @ self.patterns.counts / len(self.patterns)

    @property
    def assignments(self) -> Array:
        """The most probable class of each pattern in the vocabulary."""
        return self.q.argmax(axis=0)

    @cached_property
    def members(self) -> list[list[str]]:
        """For each class, the patterns that belong to it most probably; the commonest first."""
        labels, classes = self.patterns.vocabulary.labels, self.assignments
        order = np.argsort(-self.patterns.counts, kind="stable")
        return [[labels[k] for k in order if classes[k] == number] for number in range(len(self))]

    @cached_property
    def _moments(self) -> Array:
        patterns = self.patterns
        return np.array(
            [patterns.weighted_mean(patterns.windows, row[patterns.entries]) for row in self.q]
        )

    @property
    def means(self) -> Array:
        """The mean stimulus given the class: classes × channels × `patterns.lags`."""
        return self._moments[:, 0]

    @property
    def bands(self) -> tuple[Array, Array]:
        """Pointwise confidence limits of `means` at `level`, given the classes."""
        half = stdtrit(len(self.patterns.blocks) - 1, (1 + self.level) / 2) * self._moments[:, 1]
        return self.means - half, self.means + half

    def membership(self, *intervals: Duration) -> Array:
        """The class probabilities of a new pattern with these intervals between its spikes."""
        gaps = np.array([milliseconds(interval, "an interval") for interval in intervals])
        if (gaps < 0).any():
            raise InputError("an interval cannot be negative")
        spelling, kinds = self.patterns.spelling, self.patterns.kinds
        spikes, first = np.append(0.0, gaps).cumsum(), np.zeros(1, dtype=int)
        kind = INTERVAL_KINDS[np.isfinite(spelling.intervals(spikes, first)).sum()]
        if isinstance(spelling, Intervals) and kind not in kinds:
            raise InputError(
                f"with intervals of up to {spelling.limit:g} ms this pattern is one of the {kind}, "
                f"and the codebook has only {' and '.join(kinds)}"
            )
        return self.q[:, self.patterns.vocabulary.nearest(spelling.codes(spikes, first))[0]]

    def class_of(self, *intervals: Duration) -> int:
        """The class of a new pattern: `class_of("4 ms", "6 ms")`, or `class_of()` for one spike."""
        return int(self.membership(*intervals).argmax())

    def memberships(self, patterns: Patterns) -> Array:
        """Classes × occurrences, for patterns from any recording that were cut alike."""
        own = self.patterns
        if patterns.spelling != own.spelling or not set(patterns.kinds) <= set(own.kinds):
            raise InputError("cut both recordings with the same kinds, limit and resolution")
        return self.q[:, own.vocabulary.nearest(patterns.codes)]

    def pattern_table(self) -> dict[str, Any]:
        """Columns with a row for each pattern."""
        return {
            "pattern": self.patterns.vocabulary.labels,
            "count": self.patterns.counts,
            "class": self.assignments,
        } | {f"q{number}": row for number, row in enumerate(self.q)}

    def waveform_table(self) -> dict[str, Any]:
        """Columns with a row for each class, channel and lag."""
        number, channel, lag = np.indices(self.means.shape).reshape(3, -1)
        low, high = self.bands
        return {
            "class": number,
            "channel": [self.patterns.channels[k] for k in channel],
            "lag_ms": self.patterns.lags[lag].round(9),
            "mean": self.means.ravel(),
            "low": low.ravel(),
            "high": high.ravel(),
        }

    def summary(self) -> str:
        lines = [
            f"  class {number}: {mass:5.1%}, {counted(len(members), 'pattern')}"
            + (f": {listed(members)}" if members else "")
            for number, (mass, members) in enumerate(zip(self.masses, self.members))
        ]
        noun = "class" if len(self) == 1 else "classes"
        return "\n".join([f"{len(self)} distinct {noun} at β = {self.solution.beta:.4g}", *lines])

    def __repr__(self) -> str:
        return f"<{self.summary()}>"


def distinct_classes(q: Array, counts: Array) -> Array:
    """Equal rows added up, without the rows that hold nothing."""
    rows, copies = np.unique(q, axis=0, return_counts=True)
    return (rows * copies[:, None])[rows @ counts > _LEAST_MASS * counts.sum()]


def _require_same_objects(patterns: Patterns, solution: contsym.Solution) -> None:
    if not isinstance(solution, contsym.Solution):
        raise InputError("a codebook needs a solution, such as diagram.best(beta)")
    data, labels = solution.chart.problem.data, patterns.vocabulary.labels
    if isinstance(data, contsym.Table):
        named, weights = data.column_labels, data.joint.sum(axis=0)
    elif isinstance(data, contsym.Points):
        named, weights = tuple(data.labels), data.weights
    else:
        named, weights = labels, patterns.counts / len(patterns)
    if (
        np.shape(solution.q)[1:] != (len(labels),)
        or named != labels
        or not np.allclose(weights * len(patterns), patterns.counts)
    ):
        raise InputError("the solution clusters other patterns than these")
