"""The lowest eigenvalues of a Jacobian, from its matrix or from its action alone."""

import numpy as np
from attrs import frozen
from scipy.linalg import lapack

from contsym.arrays import Array
from contsym.continuation.krylov import GUARDS, Operator, lowest_pairs, real_rows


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
        return lowest_pairs(part, warm)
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
        values, vectors = lowest_pairs(part, None, beyond=dimension + GUARDS)
    elif isinstance(part, SelfAdjoint):
        return kernel(part.matrix, dimension)
    else:
        values, columns = np.linalg.eig(part)
        vectors = real_rows(values, columns)
    nearest = vectors[np.argsort(abs(values), kind="stable")[:dimension]]
    return np.linalg.qr(nearest.T)[0].T
