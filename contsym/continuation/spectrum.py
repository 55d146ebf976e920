"""The lowest eigenvalues of a Jacobian, from its matrix or from its action alone."""

from collections.abc import Callable

import numpy as np
from attrs import frozen
from scipy.linalg import lapack

from contsym.arrays import Array

# Eigenvalues computed beyond the negative ones, so that none reaches zero unseen.
GUARDS = 3
_MAX_SWEEPS = 200
_MAX_BASIS_FACTOR = 10


@frozen(eq=False)
class Operator:
    """The identity minus something with a real, decaying spectrum. It acts on stacked rows."""

    size: int
    apply: Callable[[Array], Array]


@frozen(eq=False)
class SelfAdjoint:
    """A matrix that `weights[:, None] * matrix / weights` makes symmetric."""

    matrix: Array
    weights: Array

    def symmetric(self) -> Array:
        return self.weights[:, None] * self.matrix / self.weights


Part = Array | Operator | SelfAdjoint


def eigenvalues(part: Part, warm: Array | None = None) -> tuple[Array, Array | None]:
    """Real parts in ascending order, and the vectors that warm-start the next call."""
    if isinstance(part, Operator):
        return _lowest_pairs(part, warm)
    if isinstance(part, SelfAdjoint):
        return np.linalg.eigvalsh(part.symmetric()), None
    if not len(part):
        return np.empty(0), None
    # The wrapper in numpy costs as much as the decomposition at these sizes.
    values = lapack.dgeev(part, compute_vl=0, compute_vr=0)[0]
    values.sort()
    return values, None


def kernel(part: Part, dimension: int) -> Array:
    """Orthonormal rows that span the eigenvectors of the eigenvalues nearest zero."""
    if isinstance(part, Operator):
        values, vectors = _lowest_pairs(part, None, beyond=dimension + GUARDS)
    elif isinstance(part, SelfAdjoint):
        return kernel(part.matrix, dimension)
    else:
        values, columns = np.linalg.eig(part)
        vectors = _real_rows(values, columns)
    nearest = vectors[np.argsort(abs(values), kind="stable")[:dimension]]
    return np.linalg.qr(nearest.T)[0].T


def _real_rows(values: Array, columns: Array) -> Array:
    # Round-off turns a double eigenvalue into a conjugate pair, which spans the same plane.
    return np.where(values.imag < 0, columns.imag, columns.real).T


def _lowest_pairs(
    operator: Operator, warm: Array | None, beyond: int = GUARDS
) -> tuple[Array, Array]:
    """Block Krylov iteration that resolves each eigenvalue relative to its distance from zero.

    ARPACK takes neither a block of warm starts nor a tolerance per eigenvalue, and can miss
    copies of a multiple one, which would falsify the index.
    """
    random = np.random.default_rng(0)
    is_warm = warm is not None and len(warm) >= beyond
    noise = random.standard_normal((1 if is_warm else beyond + 1, operator.size))
    starts = np.r_[warm if is_warm else noise[:1], noise - operator.apply(noise)]
    basis = _extension(np.empty((0, operator.size)), starts)
    images = operator.apply(basis)
    least_sweeps = 1 if is_warm else 6
    for sweep in range(_MAX_SWEEPS):
        ritz, columns = np.linalg.eig(basis @ images.T)
        order = np.argsort(ritz.real, kind="stable")
        values, mixes = ritz.real[order], _real_rows(ritz, columns)[order]
        mixes /= np.linalg.norm(mixes, axis=1, keepdims=True)
        wanted = min(int(np.sum(values < 0)) + beyond, len(values))
        vectors = mixes[:wanted] @ basis
        residuals = mixes[:wanted] @ images - values[:wanted, None] * vectors
        sizes = abs(values[:wanted])
        tolerance = np.where(sizes < 3 * sizes.min(), 3e-3, 1e-1) * sizes + 1e-12
        tolerance += 2 * abs(ritz.imag[order][:wanted])
        rough = (np.linalg.norm(residuals, axis=1) > tolerance) | (sweep < least_sweeps)
        if not rough.any():
            break
        if len(basis) > _MAX_BASIS_FACTOR * wanted:
            kept = np.linalg.qr(mixes[: 3 * wanted].T)[0].T
            basis, images = kept @ basis, kept @ images
        fresh = _extension(basis, residuals[rough])
        if not len(fresh):
            break
        basis, images = np.r_[basis, fresh], np.r_[images, operator.apply(fresh)]
    return values[:wanted], vectors


def _extension(basis: Array, rows: Array) -> Array:
    """Orthonormal rows that add the span of `rows` to that of `basis`."""
    rows = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300)
    for _ in range(2):
        rows = rows - (rows @ basis.T) @ basis
        squares, mixes = np.linalg.eigh(rows @ rows.T)
        independent = squares > 1e-13
        rows = (mixes[:, independent] / np.sqrt(squares[independent])).T @ rows
    return rows
