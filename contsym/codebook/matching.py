"""The same classes in several recordings, and how far their boundaries vary."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen
from scipy.optimize import linear_sum_assignment

from contsym import InputError
from contsym.codebook.book import Codebook
from contsym.toolkit import Array

UNMATCHED = -1


@frozen(eq=False)
class Boundary:
    """Where two classes meet along one interval, in ms: a value for each recording.

    `histograms` is recordings × `centres`, the shares of that interval within the two classes.
    A recording that lacks either class has NaN, and does not count in `mean` and `spread`.
    """

    classes: tuple[int, int]
    interval: int
    values: Array
    centres: Array
    histograms: Array

    @property
    def found(self) -> Array:
        return np.isfinite(self.values)

    @property
    def mean(self) -> float:
        return float(self.values[self.found].mean())

    @property
    def spread(self) -> float:
        """The standard deviation between recordings."""
        return float(self.values[self.found].std(ddof=1)) if self.found.sum() > 1 else np.nan


@frozen(eq=False)
class Matching:
    """`classes[r, k]` is the class of recording r that matches class k of the reference, or −1.

    `overlap[r, k]`, from 0 to 1, is the Jaccard index of the two over both recordings' patterns.
    """

    codebooks: tuple[Codebook, ...]
    classes: Array
    overlap: Array

    def boundary(self, first: int, second: int, interval: int = 0) -> Boundary:
        """The value of the first interval (0) or the second (1) that best parts two classes."""
        count = self.classes.shape[1]
        if first == second or not {first, second} <= set(range(count)):
            raise InputError(f"a boundary needs two different classes from 0 to {count - 1}")
        if interval not in (0, 1):
            raise InputError(f"interval must be 0 (the first) or 1 (the second), not {interval!r}")
        spelling = self.codebooks[0].patterns.spelling
        bins = int(spelling.steps(spelling.limit)) + 1
        values = np.full(len(self.codebooks), np.nan)
        histograms = np.full((len(values), bins), np.nan)
        for k, (book, pair) in enumerate(zip(self.codebooks, self.classes[:, [first, second]])):
            lengths = book.patterns.intervals[:, interval]
            present = np.isfinite(lengths)
            entries = book.patterns.entries[present]
            if np.isin(pair, book.assignments[entries]).all():
                shares = book.q[pair][:, entries]
                values[k] = _threshold(lengths[present], shares)
                totals = np.bincount(spelling.steps(lengths[present]), shares.sum(axis=0), bins)
                histograms[k] = totals / totals.sum()
        if np.isnan(values).all():
            raise InputError(
                f"in no recording does the {('first', 'second')[interval]} interval "
                f"part classes {first} and {second}"
            )
        centres = np.arange(bins) * spelling.resolution
        return Boundary((first, second), interval, values, centres, histograms)


def match_classes(
    codebooks: Sequence[Codebook], reference: int = 0, least_overlap: float = 0.2
) -> Matching:
    """Pair each codebook's classes with the reference's so that they share the most patterns.

    Only the responses are compared, so the stimuli may differ between the recordings.
    """
    if len(codebooks) < 2 or reference not in range(len(codebooks)):
        raise InputError("matching needs at least two codebooks, with the reference among them")
    model = codebooks[reference]
    classes = np.full((len(codebooks), len(model)), UNMATCHED)
    overlap = np.zeros(classes.shape)
    for k, book in enumerate(codebooks):
        jaccard = _jaccard(model, book)
        rows, columns = linear_sum_assignment(jaccard * (jaccard >= least_overlap), maximize=True)
        close = jaccard[rows, columns] >= least_overlap
        classes[k, rows[close]] = columns[close]
        overlap[k, rows[close]] = jaccard[rows, columns][close]
    return Matching(tuple(codebooks), classes, overlap)


def _jaccard(first: Codebook, second: Codebook) -> Array:
    shared, either = np.zeros((2, len(first), len(second)))
    for patterns in (first.patterns, second.patterns):
        others = second.memberships(patterns)
        for k, row in enumerate(first.memberships(patterns)):
            shared[k] += np.minimum(row, others).mean(axis=1)
            either[k] += np.maximum(row, others).mean(axis=1)
    return shared / either


def _threshold(lengths: Array, shares: Array) -> float:
    """The cut that leaves least of two classes on the wrong side; NaN if no cut is of any use.

    Where a gap between the classes makes many cuts equally good, it is the middle of the gap.
    """
    distinct, places = np.unique(lengths.round(6), return_inverse=True)
    low, high = sorted(shares, key=lambda weights: weights @ lengths / weights.sum())
    # The errors of a cut after each distinct value, less those of a cut before them all.
    errors = np.bincount(places, high - low).cumsum()
    slack = 1e-3
    if errors.min() > min(0.0, errors[-1]) - 2 * slack:
        return np.nan
    best = np.flatnonzero(errors <= errors.min() + slack)
    return float(distinct[best[0]] + distinct[best[-1] + 1]) / 2
