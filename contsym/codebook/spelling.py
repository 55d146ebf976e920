"""How the spikes that follow a pattern's first one are written as a code of whole numbers."""

import math
from abc import ABC, abstractmethod

import numpy as np
from attrs import frozen

from contsym.codebook.times import TOLERANCE
from contsym.toolkit import Array

# In order of their number of intervals, from 0.
INTERVAL_KINDS = ("singles", "doublets", "pairs")


@frozen
class Spelling(ABC):
    """`limit` and `resolution` are in ms."""

    limit: float
    resolution: float

    def steps(self, times: Array | float) -> Array:
        """Rounding to the nearest step keeps times on a sampling grid clear of the bins' edges."""
        return np.floor((np.asarray(times) + TOLERANCE) / self.resolution + 0.5).astype(np.int32)

    def intervals(self, spikes: Array, firsts: Array) -> Array:
        """The two intervals after each of `firsts`; NaN from where the pattern has ended."""
        gaps = np.append(np.diff(spikes), [np.inf, np.inf])[firsts[:, None] + [0, 1]]
        return np.where(np.logical_and.accumulate(self.continues(gaps), axis=1), gaps, np.nan)

    @property
    @abstractmethod
    def reach(self) -> float:
        """How long after its first spike a pattern is settled."""

    @abstractmethod
    def continues(self, gaps: Array) -> Array: ...

    @abstractmethod
    def codes(self, spikes: Array, firsts: Array) -> Array:
        """A row for the pattern that starts at each of the spikes numbered `firsts`."""

    @abstractmethod
    def embedded(self, codes: Array) -> Array:
        """Points whose distances say how alike the patterns are."""

    @abstractmethod
    def spike_times(self, code: Array) -> Array:
        """The pattern's spikes in ms, the first at 0."""

    @abstractmethod
    def label(self, code: Array) -> str: ...


@frozen
class Intervals(Spelling):
    """Two intervals, in steps. One that exceeds the limit, and any after it, is `absent`."""

    @property
    def absent(self) -> int:
        return int(self.steps(self.limit)) + 1

    @property
    def reach(self) -> float:
        return 2 * self.limit

    def continues(self, gaps: Array) -> Array:
        return gaps <= self.limit + TOLERANCE

    def codes(self, spikes: Array, firsts: Array) -> Array:
        intervals = self.intervals(spikes, firsts)
        return np.where(np.isnan(intervals), self.absent, self.steps(np.nan_to_num(intervals)))

    def embedded(self, codes: Array) -> Array:
        return codes.astype(float)

    def spike_times(self, code: Array) -> Array:
        return np.append(0, code[code < self.absent]).cumsum() * self.resolution

    def label(self, code: Array) -> str:
        gaps = [f"{step * self.resolution:g}" for step in code[code < self.absent]]
        return f"{'+'.join(gaps)} ms" if gaps else "single"


@frozen
class Words(Spelling):
    """Whether each step after the first spike holds a spike, for as long as the limit."""

    @property
    def length(self) -> int:
        return math.floor((self.limit + TOLERANCE) / self.resolution)

    @property
    def reach(self) -> float:
        return (self.length - 0.5) * self.resolution

    def continues(self, gaps: Array) -> Array:
        return gaps.cumsum(axis=1) < self.reach - TOLERANCE

    def codes(self, spikes: Array, firsts: Array) -> Array:
        edges = (np.arange(self.length + 1) - 0.5) * self.resolution - TOLERANCE
        return (np.diff(np.searchsorted(spikes, spikes[firsts, None] + edges)) > 0).astype(np.int8)

    def embedded(self, codes: Array) -> Array:
        # Running counts make a spike that moves by one step a small change.
        return codes.cumsum(axis=1, dtype=float)

    def spike_times(self, code: Array) -> Array:
        return np.flatnonzero(code) * self.resolution

    def label(self, code: Array) -> str:
        return "".join("x" if bit else "." for bit in code)
