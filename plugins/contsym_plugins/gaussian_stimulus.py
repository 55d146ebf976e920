"""Cluster response patterns by the Gaussian statistics of the stimuli that evoke them.

G = H(T|Y) and D = ½ log|C| − Σ_ν p(ν) ½ log|C_ν|, in bits. A class's mass m, first moment and
second moment fill the matrix M = m·E[(1, x)(1, x)ᵀ], which is linear in q, and |C_ν| = |M/m|.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

import contsym

Array = NDArray[np.floating]
MOST_DIMENSIONS = 30
HALF_BIT = 0.5 / np.log(2)


@contsym.hookimpl
def contsym_problems() -> dict[str, object]:
    return {"gaussian-stimulus": gaussian_stimulus}


def gaussian_stimulus(
    moments: contsym.Points,
    classes: int,
    *,
    epsilon: Annotated[float, "ε: εC is added to every covariance, which bounds D"] = 0.05,
) -> contsym.Problem:
    """Spike patterns by the mean and covariance of their stimuli: H(T|Y) + β·(Gaussian gain).

    `moments` has a row per pattern, weighted by its count: the d means of its stimuli, then the
    upper triangle of their covariance row by row.
    """
    if not 1e-6 <= epsilon <= 1e3:
        raise contsym.InputError(f"epsilon must lie between 1e-6 and 1000, not {epsilon!r}")
    weights = moments.weights
    means, covariances = _unpacked(moments)
    white_means, white_covariances = _whitened(weights, means, covariances)
    # In these coordinates C + εC is the identity, so its term of D vanishes.
    lifted = np.column_stack([np.ones(len(means)), white_means / np.sqrt(1 + epsilon)])
    matrices = lifted[:, :, None] * lifted[:, None, :]
    matrices[:, 1:, 1:] += (white_covariances + epsilon * np.eye(means.shape[1])) / (1 + epsilon)
    gain = Gain(lifted.shape[1])
    return contsym.entropic(
        weights,
        weights * matrices[:, gain.rows, gain.columns].T,
        d=contsym.Function(
            gain.value,
            gradient=gain.gradient,
            hessian=gain.hessian,
            third=gain.third,
            fourth=gain.fourth,
            batched=True,
        ),
        classes=classes,
        name="gaussian-stimulus",
        units="bits",
        data=moments,
        features={"means": lambda q, beta: (q * weights) @ means / (q @ weights)[:, None]},
    )


class Gain:
    """One class's term of D, −½ m·ℓ with ℓ = log|M/m|, as a function of M's upper triangle a."""

    def __init__(self, order: int) -> None:
        self.order = order
        self.rows, self.columns = np.triu_indices(order)
        self.copies = 2.0 - (self.rows == self.columns)
        self.place = np.empty((order, order), dtype=int)
        self.place[self.rows, self.columns] = np.arange(len(self.rows))
        self.place[self.columns, self.rows] = np.arange(len(self.rows))

    def _scaled(self, a: Array) -> Array:
        return (a / a[..., :1])[..., self.place]

    def _pairing(self, matrix: Array, by_mass: Array | float) -> Array:
        """The gradient in a of tr(matrix·M) + by_mass·m."""
        result = matrix[..., self.rows, self.columns] * self.copies
        result[..., 0] += by_mass
        return result

    def value(self, a: Array) -> Array:
        return -HALF_BIT * a[..., 0] * np.linalg.slogdet(self._scaled(a))[1]

    def gradient(self, a: Array) -> Array:
        scaled = self._scaled(a)
        by_mass = np.linalg.slogdet(scaled)[1] - self.order
        return -HALF_BIT * self._pairing(np.linalg.inv(scaled), by_mass)

    def hessian(self, a: Array) -> Array:
        inverse = np.linalg.inv(self._scaled(a))
        i, j = self.rows, self.columns
        left, right = inverse[..., i, :], inverse[..., j, :]
        result = left[..., i] * right[..., j] + left[..., j] * right[..., i]
        result *= -0.5 * np.outer(self.copies, self.copies)
        slope = self._pairing(inverse, -self.order / 2)
        result[..., 0, :] += slope
        result[..., :, 0] += slope
        return -HALF_BIT * result / a[..., :1, None]

    def third(self, a: Array, v: Array) -> Array:
        inverse = np.linalg.inv(self._scaled(a))
        change, growth = inverse @ v[self.place] / a[0], v[0] / a[0]
        square = change @ change
        by_mass = self.order * growth**2 - np.trace(square)
        return -HALF_BIT * self._pairing(2 * (square - growth * change) @ inverse, by_mass)

    def fourth(self, a: Array, v: Array) -> float:
        change, growth = np.linalg.solve(a[self.place], v[self.place]), v[0] / a[0]
        cube = change @ change @ change
        terms = 8 * growth * np.trace(cube) - 6 * np.trace(cube @ change)
        return float(-HALF_BIT * a[0] * (terms - 2 * self.order * growth**4))


def _unpacked(moments: contsym.Points) -> tuple[Array, Array]:
    count, width = moments.coordinates.shape
    size = {d * (d + 3) // 2: d for d in range(1, MOST_DIMENSIONS + 1)}.get(width)
    if size is None:
        raise contsym.InputError(
            f"a pattern's row must hold d means and the d(d + 1)/2 entries of a covariance, for d "
            f"up to {MOST_DIMENSIONS}: 2, 5, 9, 14, … numbers, not {width}. "
            "Name a column of counts with weights (--weights)"
        )
    rows, columns = np.triu_indices(size)
    covariances = np.empty((count, size, size))
    covariances[:, rows, columns] = covariances[:, columns, rows] = moments.coordinates[:, size:]
    return moments.coordinates[:, :size], covariances


def _whitened(weights: Array, means: Array, covariances: Array) -> tuple[Array, Array]:
    """The moments in coordinates where all stimuli together have mean 0 and covariance 1."""
    centred = means - weights @ means
    total = np.tensordot(weights, covariances, 1) + (centred.T * weights) @ centred
    spread = np.sqrt(abs(total.diagonal())) + 1e-150
    if not np.linalg.eigvalsh(total / np.outer(spread, spread))[0] > 1e-12:
        raise contsym.InputError(
            "the stimuli's covariance C is singular: a dimension is constant, or depends on others"
        )
    transform = np.linalg.inv(np.linalg.cholesky(total))
    values, vectors = np.linalg.eigh(transform @ covariances @ transform.T)
    # A singular covariance that was written with few digits has slightly negative eigenvalues.
    if (indefinite := values[:, 0] < -1e-3 * (1 + values[:, -1])).any():
        raise contsym.InputError(
            f"row {indefinite.argmax() + 1} holds no covariance: it has a negative eigenvalue"
        )
    return centred @ transform.T, vectors * values.clip(0)[:, None] @ vectors.mT
