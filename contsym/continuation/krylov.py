"""Solves and lowest eigenpairs of a large Jacobian, from its action alone."""

from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import frozen
from scipy import linalg

from contsym.arrays import Array

# Eigenvalues computed beyond the negative ones, so that none reaches zero unseen.
GUARDS = 2
_MAX_SWEEPS = 200
_SCOUTING_DEPTH = 12
_MAX_BASIS_FACTOR = 14
_MAX_ITERATIONS = 250


@frozen(eq=False)
class Operator:
    """The identity minus something with a real, decaying spectrum. It acts on stacked rows.

    The rest is optional. Dividing its images by `row_sizes` brings it nearer to the identity, and
    measuring vectors as multiplied by `balance` nearer to symmetry. `approximate(earlier)` makes
    an approximate inverse, a function of one vector, with an earlier one or None as a warm start.
    """

    size: int
    apply: Callable[[Array], Array]
    row_sizes: Array | float = 1.0
    balance: Array | None = None
    approximate: Callable[[Any], Callable[[Array], Array]] | None = None


def gmres(
    apply: Callable[[Array], Array], right: Array, goal: float, most: int = _MAX_ITERATIONS
) -> Array:
    """The x that brings |right − apply(x)| down to `goal`, or as near as it gets.

    scipy's orthogonalises in a Python loop, which costs more than these operators do.
    """
    size = float(np.linalg.norm(right))
    if not size > goal:
        return right * 0.0
    most = min(most, len(right))
    basis, hessenberg = np.empty((most + 1, len(right))), np.zeros((most + 1, most))
    basis[0] = right / size
    # The residual is `size` over the length of the Hessenberg matrix's left null vector.
    null = np.ones(most + 1)
    for k in range(1, most + 1):
        image, known = apply(basis[k - 1]), basis[:k]
        column = np.zeros(k)
        for _ in range(2):  # one pass loses the orthogonality that small eigenvalues need
            overlap = known @ image
            image -= overlap @ known
            column += overlap
        remainder = float(image @ image) ** 0.5
        if not np.isfinite(remainder):
            return right * np.nan
        hessenberg[:k, k - 1], hessenberg[k, k - 1] = column, remainder
        null[k] = -(column @ null[:k]) / (remainder + 1e-100)
        if size <= goal * float(null[: k + 1] @ null[: k + 1]) ** 0.5:
            break
        basis[k] = image / remainder
    orthogonal, triangle = np.linalg.qr(hessenberg[: k + 1, :k])
    if not triangle.diagonal().all():
        return right * np.nan
    return np.linalg.solve(triangle, size * orthogonal[0]) @ basis[:k]


def real_rows(values: Array, columns: Array) -> Array:
    # Round-off turns a double eigenvalue into a conjugate pair, which spans the same plane.
    return np.where(values.imag < 0, columns.imag, columns.real).T


def lowest_pairs(
    operator: Operator, warm: Array | None, beyond: int = GUARDS
) -> tuple[Array, Array]:
    """Block Krylov iteration that resolves each eigenvalue relative to its distance from zero.

    ARPACK takes neither a block of warm starts nor a tolerance per eigenvalue, and can miss
    copies of a multiple one, which would falsify the index.
    """
    if (balance := operator.balance) is not None:
        balanced = Operator(operator.size, lambda rows: operator.apply(rows / balance) * balance)
        values, vectors = lowest_pairs(balanced, None if warm is None else warm * balance, beyond)
        return values, vectors / balance
    is_warm = warm is not None and len(warm) >= beyond
    noise = np.random.default_rng(0).standard_normal((1 if is_warm else beyond + 1, operator.size))
    starts = warm if is_warm and warm is not None else noise[1:]
    basis = _extension(np.empty((0, operator.size)), starts)
    basis, images = _scouted(operator, basis, operator.apply(basis), noise[0])
    least_sweeps = 0 if is_warm else 3
    for sweep in range(_MAX_SWEEPS):
        ritz, duals, columns = linalg.eig(basis @ images.T, left=True)
        order = np.argsort(ritz.real, kind="stable")
        values, mixes = ritz.real[order], real_rows(ritz, columns)[order]
        mixes /= np.linalg.norm(mixes, axis=1, keepdims=True)
        wanted = min(int(np.sum(values < 0)) + beyond, len(values))
        vectors = mixes[:wanted] @ basis
        residuals = mixes[:wanted] @ images - values[:wanted, None] * vectors
        sizes = abs(values[:wanted])
        tolerance = np.where(sizes <= sizes.min(), 3e-2, 0.3) * np.minimum(sizes, 0.3)
        # Near a defective eigenvalue a residual r allows an error of a root of r, and a false sign.
        tolerance *= np.where(values[:wanted] < 0, 1e-3, 1.0)
        # A value's error is its residual times its condition number.
        tolerance *= np.clip(3 * abs(np.vecdot(duals.T, columns.T))[order][:wanted], 1e-3, 1.0)
        tolerance += np.minimum(2 * abs(ritz.imag[order][:wanted]), 1e-5) + 1e-12
        rough = (np.linalg.norm(residuals, axis=1) > tolerance) | (sweep < least_sweeps)
        if not rough.any():
            break
        if len(basis) > _MAX_BASIS_FACTOR * wanted:
            kept = np.linalg.qr(mixes[: 4 * wanted].T)[0].T
            basis, images = kept @ basis, kept @ images
        known, fresh = len(basis), residuals[rough]
        # Several extensions per projection, since the small eigenproblem is the dearer part.
        for _ in range(3):
            fresh = _extension(basis, fresh)
            if not len(fresh):
                break
            basis, fresh = np.concatenate([basis, fresh]), operator.apply(fresh)
            images = np.concatenate([images, fresh])
        if len(basis) == known:
            break
    return values[:wanted], vectors


def _scouted(operator: Operator, basis: Array, images: Array, noise: Array) -> tuple[Array, Array]:
    """The basis and its images, with a Krylov sequence from `noise` added.

    Warm starts can stay converged while an eigenvalue that they know nothing of falls past them.
    """
    known, room = len(basis), np.empty((_SCOUTING_DEPTH, operator.size))
    basis, images, row = np.concatenate([basis, room]), np.concatenate([images, room]), noise
    for k in range(known, len(basis)):
        size = float(row @ row)
        for _ in range(2):
            row = row - (basis[:k] @ row) @ basis[:k]
        remainder = float(row @ row)
        if not remainder > 1e-16 * size:
            return basis[:k], images[:k]
        basis[k] = row / remainder**0.5
        images[k] = row = operator.apply(basis[k : k + 1])[0]
    return basis, images


def _extension(basis: Array, rows: Array) -> Array:
    """Orthonormal rows that add the span of `rows` to that of `basis`."""
    rows = rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-300)[:, None]
    for _ in range(2):
        rows = rows - (rows @ basis.T) @ basis
        squares, mixes = np.linalg.eigh(rows @ rows.T)
        independent = squares > 1e-13
        rows = (mixes[:, independent] / np.sqrt(squares[independent])).T @ rows
        if not independent.any() or squares[0] > 1e-3:
            break
    return rows
