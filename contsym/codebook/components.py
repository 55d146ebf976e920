"""The few directions in which stimulus windows are compared."""

import numpy as np
from scipy.sparse.linalg import svds

from contsym import InputError
from contsym.codebook.patterns import Patterns
from contsym.toolkit import Array

# How far a component of the patterns' means must exceed the strongest that chance gives.
_ABOVE_CHANCE = 1.2


class Components:
    """Up to `count` principal components of some windows, whatever their patterns."""

    def __init__(self, windows: Array, count: int) -> None:
        self.count, self.centre = count, windows.mean(axis=0)
        # Channels may have different units, so each counts by its own spread.
        self.spread = windows.var(axis=0).mean(axis=1, keepdims=True) ** 0.5
        self.spread[self.spread <= 1e-12 * abs(self.centre).max(axis=1, keepdims=True)] = np.inf
        self.rows = self.standardised(windows)
        if not self.rows.any():
            raise InputError("the stimulus is the same round every pattern")
        self.axes = _principal_axes(self.rows, count)[1]

    def standardised(self, windows: Array) -> Array:
        return ((windows - self.centre) / self.spread).reshape(len(windows), -1)

    def led_by_means(self, patterns: Patterns) -> Array:
        """First the components in which the patterns' means differ by more than chance.

        In a white stimulus no direction stands out by its variance, so `axes` alone would miss
        what the neuron responds to.
        """
        (strengths, axes), (by_chance, _) = (
            _principal_axes(p.averages(self.rows) * np.sqrt(p.counts)[:, None], self.count)
            for p in (patterns, patterns.shifted(len(patterns) // 2))
        )
        floor = max(_ABOVE_CHANCE * by_chance.max(initial=0.0), 1e-6)
        axes = axes[strengths > floor]
        for axis in self.axes:
            novel = axis - axes.T @ (axes @ axis)
            if len(axes) < self.count and (length := np.linalg.norm(novel)) > 0.5:
                axes = np.vstack([axes, novel / length])
        return axes


def _principal_axes(rows: Array, count: int) -> tuple[Array, Array]:
    """Up to `count` singular values, and their unit vectors with the largest entry positive."""
    if min(rows.shape) <= 4 * count + 20:
        _, strengths, axes = np.linalg.svd(rows, full_matrices=False)
    else:
        start = np.random.default_rng(0).standard_normal(min(rows.shape))
        _, strengths, axes = svds(rows, count, v0=start, tol=1e-3)
    order = np.argsort(-strengths)[:count]
    order = order[strengths[order] > 1e-5 * strengths.max()]
    signs = np.sign(axes[order, abs(axes[order]).argmax(axis=1)])
    return strengths[order], axes[order] * signs[:, None]
