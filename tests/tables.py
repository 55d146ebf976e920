"""Seeded and named tables, with X in rows and the clustered Y in columns."""

import numpy as np
from scipy.linalg import block_diag, circulant
from scipy.special import softmax

BINARY_CHANNEL = np.array([[0.7, 0.3], [0.3, 0.7]]) / 2
TERNARY_CHANNEL = np.array([[8, 1, 1], [1, 8, 1], [1, 1, 8]]) / 30
WITH_A_ZERO = np.array([[3, 1], [0, 2]]) / 6
# At N = 2 and β = 20 its optimum is on no branch connected to the uniform solution.
DISCONNECTED_OPTIMUM = np.array(
    [[16, 2, 7, 31, 24, 34], [37, 10, 2, 18, 33, 30], [2, 26, 1, 6, 3, 3], [28, 3, 20, 6, 2, 9]]
)


def random_table(seed, rows=4, columns=6, zeros=0.0):
    """A generic joint distribution with about that share of zeros, and no empty row or column."""
    random = np.random.default_rng(seed)
    while True:
        table = random.exponential(size=(rows, columns)) * (random.random((rows, columns)) >= zeros)
        if table.any(axis=0).all() and table.any(axis=1).all():
            return table / table.sum()


def small_table(seed):
    """A positive table whose shape comes from the seed too: 2 to 6 rows, 3 to 8 columns."""
    rows, columns = np.random.default_rng([seed, 1]).integers([2, 3], [7, 9])
    return random_table(seed, rows, columns)


def circulant_table(noise=0.0, seed=0):
    """First column (8, 3, 1, 2), each entry changed by a relative error of up to `noise`."""
    table = circulant([8.0, 3, 1, 2]) * (
        1 + noise * np.random.default_rng(seed).uniform(-1, 1, (4, 4))
    )
    return table / table.sum()


def block_table(seed, shapes=((2, 2), (2, 3))):
    """A table that falls apart into positive blocks of these shapes."""
    random = np.random.default_rng(seed)
    table = block_diag(*(random.exponential(size=shape) for shape in shapes))
    return table / table.sum()


def blurred_table(seed, size, sharpness):
    """Random sites in a square, each seen as its neighbours. Its spectrum decays slowly."""
    random = np.random.default_rng(seed)
    sites = random.uniform(size=(size, 2))
    blur = softmax(-sharpness * np.square(sites[:, None] - sites).sum(axis=2), axis=0)
    return blur * random.lognormal(size=size)


def count_table(seed, rows, columns):
    """Counts with many zeros and no structure, so that `ib` has many nearly equal maxima."""
    random = np.random.default_rng(seed)
    shares = softmax(1.5 * random.normal(size=(rows, columns)), axis=0)
    counts = random.poisson(shares * random.lognormal(4, 0.8, columns))
    return 1.0 * counts[counts.any(axis=1)][:, counts.any(axis=0)]


def random_points(seed, count=30, dimension=2, centres=3):
    """A row per point, from a mixture of unit Gaussians."""
    random = np.random.default_rng(seed)
    means = 3 * random.normal(size=(centres, dimension))
    return means[random.integers(centres, size=count)] + random.normal(size=(count, dimension))
