"""Isolated spike patterns, each with the window of stimulus round it."""

from __future__ import annotations

from functools import cached_property
from itertools import pairwise

import numpy as np
from attrs import evolve, frozen
from scipy import sparse
from scipy.spatial import KDTree

from contsym import InputError
from contsym.codebook.spelling import Spelling
from contsym.toolkit import Array, counted, with_notes

_BLOCKS = 40


@frozen(eq=False)
class Vocabulary:
    """The patterns that are clustered. Any other pattern counts as the nearest of them."""

    spelling: Spelling
    codes: Array

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(map(self.spelling.label, self.codes))

    def nearest(self, codes: Array) -> Array:
        embedded = self.spelling.embedded
        return KDTree(embedded(self.codes)).query(embedded(codes))[1]


@frozen(eq=False, repr=False, slots=False, kw_only=True)
class Patterns:
    """Every occurrence of a pattern, in the order of the stimulus. Times are in ms.

    `windows` is occurrences × channels × `lags`. `onsets` are the first spikes, in their
    `trials`. `positions` lays the distinct stimuli end to end, so repeats of one coincide, and
    occurrences further apart than `extent` share no stimulus and no spike.
    """

    codes: Array
    intervals: Array
    windows: Array
    onsets: Array
    trials: Array
    positions: Array
    lags: Array
    extent: float
    channels: tuple[str, ...]
    kinds: tuple[str, ...]
    spelling: Spelling
    silence: float
    fewest: int
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The patterns that occur at least `fewest` times."""
        codes, counts = np.unique(self.codes, axis=0, return_counts=True)
        if counts.max() < self.fewest:
            raise InputError(
                f"too few patterns: none of the {len(codes):,} distinct ones among "
                f"{counted(len(self), 'occurrence')} is seen {self.fewest} times; "
                "use a coarser resolution, a shorter silence, or lower fewest"
            )
        return Vocabulary(self.spelling, codes[counts >= self.fewest])

    @cached_property
    def entries(self) -> Array:
        """The place of each occurrence in the vocabulary."""
        return self.vocabulary.nearest(self.codes)

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.entries)

    def averages(self, values: Array) -> Array:
        """The mean for each pattern of `values`, which has a row for each occurrence."""
        shares = 1 / self.counts[self.entries]
        return sparse.csr_array((shares, (self.entries, np.arange(len(self))))) @ values

    @cached_property
    def blocks(self) -> list[slice]:
        """Consecutive stretches of the stimulus, long enough to count as independent."""
        wanted = self.positions[np.linspace(0, len(self), _BLOCKS, endpoint=False, dtype=int)]
        starts = [wanted[0]]
        for position in wanted:
            if position > starts[-1] + 2 * self.extent:
                starts.append(position)
        edges = np.append(np.searchsorted(self.positions, starts), len(self))
        return [slice(first, last) for first, last in pairwise(edges)]

    def weighted_mean(self, values: Array, weights: Array) -> tuple[Array, Array]:
        """The mean over occurrences and its standard error, NaN if there is only one block.

        The error comes from the scatter between blocks, since neighbouring windows overlap and
        repeated trials share theirs.
        """
        shares = weights / weights.sum()
        mean = np.tensordot(shares, values, 1)
        squares = sum(np.tensordot(shares[b], values[b] - mean, 1) ** 2 for b in self.blocks)
        count = len(self.blocks)
        return mean, np.sqrt(squares * (count / (count - 1) if count > 1 else np.nan))

    def take(self, chosen: Array | slice) -> Patterns:
        """Some of the occurrences, with a vocabulary of their own."""
        names = "codes", "intervals", "windows", "onsets", "trials", "positions"
        return evolve(self, **{name: getattr(self, name)[chosen] for name in names})

    def shifted(self, places: int) -> Patterns:
        """Each window with the pattern of another time. Both sequences keep their own structure."""
        codes, intervals = (np.roll(rows, places, axis=0) for rows in (self.codes, self.intervals))
        return evolve(self, codes=codes, intervals=intervals)

    def summary(self) -> str:
        spelling, vocabulary = self.spelling, self.vocabulary
        rare = int((vocabulary.codes[self.entries] != self.codes).any(axis=1).sum())
        pooled = (
            f"{counted(rare, 'occurrence')} of patterns seen fewer than {self.fewest} times "
            "joined the nearest pattern"
        )
        return with_notes(
            f"{counted(len(self), 'occurrence')} of {counted(len(vocabulary), 'pattern')} "
            f"(silence {self.silence:g} ms, limit {spelling.limit:g} ms, resolution "
            f"{spelling.resolution:g} ms), windows from {self.lags[0]:g} to {self.lags[-1]:g} ms",
            self.notes + ((pooled,) if rare else ()),
        )

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'occurrence')} of spike patterns>"
