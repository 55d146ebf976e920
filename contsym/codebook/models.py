"""The two ways from patterns to a problem: Gaussian moments, and a table of quantized windows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import evolve, frozen
from scipy.cluster.vq import kmeans, vq
from scipy.special import log_softmax

import contsym
from contsym import InputError
from contsym.codebook.components import Components
from contsym.codebook.patterns import Patterns
from contsym.toolkit import Array, counted, require_choice, require_within, whole_number

Reduction = Callable[[Array], Array]
MOST_COMPONENTS = 30
MOST_CELLS = 1000
_MOST_TABLE_ENTRIES = 10**7


@frozen(kw_only=True)
class StimulusModel(ABC):
    """Windows are reduced to a few principal `components`.

    Those of the patterns' mean windows come first, as far as they exceed chance, and those of all
    windows make up the number. `axes="windows"` takes only the latter.
    """

    components: int = 6
    axes: str = "means"

    def __attrs_post_init__(self) -> None:
        whole_number(self.components, "components", MOST_COMPONENTS)
        require_choice("axes", str(self.axes), ("windows", "means"))

    def problem(self, patterns: Patterns, classes: int) -> contsym.Problem:
        """The problem whose objects are the vocabulary of `patterns`."""
        return self.problem_of(self.data(patterns), classes)

    def data(self, patterns: Patterns) -> Any:
        """The data of that problem: `Points` or a `Table`."""
        if len(patterns.vocabulary) < 2:
            raise InputError(
                f"too few patterns: only {patterns.vocabulary.labels[0]!r} is seen "
                f"{counted(patterns.fewest, 'time')}, so there is nothing to cluster; "
                "allow other kinds, a longer limit or a shorter silence"
            )
        reduce = self.reduction(patterns, Components(patterns.windows, self.components))
        return self.data_of(patterns, reduce(patterns.windows))

    def reduction(self, patterns: Patterns, basis: Components) -> Reduction:
        """What the model sees of a window, fitted to these occurrences alone."""
        axes = basis.led_by_means(patterns) if self.axes == "means" else basis.axes
        return lambda windows: basis.standardised(windows) @ axes.T

    @abstractmethod
    def data_of(self, patterns: Patterns, reduced: Array) -> Any: ...

    @abstractmethod
    def problem_of(self, data: Any, classes: int) -> contsym.Problem: ...

    @abstractmethod
    def log_posterior(self, shares: Array, fitted: Array, new: Array) -> Array:
        """ln p(class | stimulus) for `new` reduced windows, as classes × windows.

        It is learnt from the `fitted` ones, of which `shares` gives each class its part.
        """


@frozen(kw_only=True)
class GaussianStimulus(StimulusModel):
    """Each class's stimuli are Gaussian; `epsilon`·C is added to every covariance."""

    epsilon: float = 0.05

    def data_of(self, patterns: Patterns, reduced: Array) -> contsym.Points:
        means = patterns.averages(reduced)
        residuals = reduced - means[patterns.entries]
        size = reduced.shape[1]
        covariances = [patterns.averages(residuals[:, [i]] * residuals[:, i:]) for i in range(size)]
        names = [f"mean {i + 1}" for i in range(size)]
        names += [f"covariance {i + 1} {j + 1}" for i, j in zip(*np.triu_indices(size))]
        return contsym.Points(
            coordinates=np.hstack([means, *covariances]),
            weights=patterns.counts / len(patterns),
            labels=patterns.vocabulary.labels,
            coordinate_names=tuple(names),
            notes=(),
        )

    def problem_of(self, data: contsym.Points, classes: int) -> contsym.Problem:
        return contsym.problem("gaussian-stimulus", data, classes=classes, epsilon=self.epsilon)

    def log_posterior(self, shares: Array, fitted: Array, new: Array) -> Array:
        floor = self.epsilon * np.cov(fitted.T, bias=True)
        logits = []
        for weights in shares:
            covariance = np.cov(fitted.T, aweights=weights, bias=True) + floor
            root = np.linalg.cholesky(np.atleast_2d(covariance))
            white = (new - weights @ fitted / weights.sum()) @ np.linalg.inv(root).T
            normaliser = np.log(weights.sum()) - np.log(root.diagonal()).sum()
            logits.append(normaliser - 0.5 * (white**2).sum(axis=1))
        return log_softmax(logits, axis=0)

    def __str__(self) -> str:
        return (
            f"gaussian-stimulus on up to {counted(self.components, 'principal component')} "
            f"(axes: {self.axes}), epsilon = {self.epsilon:g}"
        )


@frozen(kw_only=True)
class QuantizedStimulus(StimulusModel):
    """k-means sorts the windows into `cells`; `cost` names any problem that takes a table."""

    cells: int = 16
    cost: str = "id"

    def reduction(self, patterns: Patterns, basis: Components) -> Reduction:
        project = super().reduction(patterns, basis)
        scores = project(patterns.windows)
        if whole_number(self.cells, "cells", MOST_CELLS) < 2 or self.cells > len(scores):
            raise InputError(
                f"cells must be from 2 to the {len(scores):,} windows at hand, not {self.cells}"
            )
        seeds = np.random.default_rng(0).choice(scores, self.cells, replace=False)
        centres = kmeans(scores, seeds, thresh=1e-4)[0]
        centres = centres[np.unique(vq(scores, centres)[0])]
        return lambda windows: vq(project(windows), centres)[0]

    def data_of(self, patterns: Patterns, reduced: Array) -> contsym.Table:
        shape = reduced.max() + 1, len(patterns.vocabulary)
        require_within(shape[0] * shape[1], _MOST_TABLE_ENTRIES, "cells × patterns")
        counts = np.zeros(shape)
        np.add.at(counts, (reduced, patterns.entries), 1)
        return evolve(
            contsym.read_table(counts, layout="matrix", totals=False),
            column_labels=patterns.vocabulary.labels,
            row_name="stimulus cell",
            column_name="spike pattern",
        )

    def problem_of(self, data: contsym.Table, classes: int) -> contsym.Problem:
        return contsym.problem(self.cost, data, classes=classes)

    def log_posterior(self, shares: Array, fitted: Array, new: Array) -> Array:
        counts = np.array([np.bincount(fitted, weights) for weights in shares])
        # One more window in every cell, shared by the classes' masses, keeps the logarithm finite.
        counts += shares.mean(axis=1, keepdims=True)
        return np.log(counts / counts.sum(axis=0))[:, new]

    def __str__(self) -> str:
        return (
            f"{self.cost} on a table of {self.cells} cells in up to "
            f"{counted(self.components, 'principal component')} (axes: {self.axes})"
        )
