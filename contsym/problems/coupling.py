"""The Jacobian of the fast form's equations θ − ∇φ(Aq) = 0, as a matrix or by its action.

It is the identity, less each class's response to its own θ, plus the coupling through the
softmax's normalisation. For clusters with masses, each row ends in its mass and each class's
equations end in −ln(Σ w q) = 0.
"""

from functools import cache, cached_property

import numpy as np

from contsym.arrays import Array
from contsym.continuation.krylov import Operator
from contsym.continuation.spectrum import Part
from contsym.problems.fast_form import Response

# Above these sizes, Krylov iterations are faster than a factorisation and than all eigenvalues.
LARGEST_DENSE_SOLVE = 260
LARGEST_DENSE_SPECTRUM = 100
# Entries of ∂θ/∂ln q to hold at once, so that the products stay in the cache.
_CHUNK = 150_000
_identity = cache(np.eye)


class Coupling:
    """`q` is each class's exp(logit)/Z, which `multiplicities` sum to one.

    `shares` is given for clusters: w·q scaled to sum to one, at which `response` was taken.
    """

    def __init__(
        self, response: Response, q: Array, multiplicities: Array, shares: Array | None = None
    ) -> None:
        self.response, self.form, self.q, self.shares = response, response.form, q, shares
        self.multiplicities, self.portions = multiplicities, multiplicities[:, None] * q
        self.count, self.rank = response.theta.shape
        self.width = self.rank + (shares is not None)
        self.size = self.count * self.width
        self.is_dense = self.size <= LARGEST_DENSE_SOLVE and not self.form.is_sparse

    @property
    def jacobian(self) -> Array | Operator:
        if self.is_dense:
            return self._matrices[0]
        row_sizes = np.ones((self.count, self.width))
        if self.shares is not None:
            row_sizes[:, -1] = np.einsum("ik,ik->i", self.shares, self.q)
        return Operator(self.size, self._apply, row_sizes.ravel())

    def fixed_part(self) -> Part:
        """For clusters the masses are eliminated, which keeps a zero mass from looking singular."""
        if self.shares is None:
            small = self.is_dense and self.size <= LARGEST_DENSE_SPECTRUM
            return self.jacobian if small else Operator(self.size, self._apply)
        is_mass = np.arange(self.size) % self.width == self.rank
        by_mass = self._apply((np.flatnonzero(is_mass)[:, None] == np.arange(self.size)) * 1.0)
        relief = np.linalg.lstsq(by_mass[:, is_mass], by_mass[:, ~is_mass], rcond=1e-14)[0]

        def apply(changes: Array) -> Array:
            padded = np.zeros((len(changes), self.size))
            padded[:, ~is_mass] = changes
            images = self._apply(padded)
            return images[:, ~is_mass] - images[:, is_mass] @ relief

        size = self.count * self.rank
        return apply(np.eye(size)).T if size <= LARGEST_DENSE_SPECTRUM else Operator(size, apply)

    def block(self, i: int) -> Part:
        """The Jacobian for a change in one class that an equal class undoes."""
        if self.is_dense:
            return self._matrices[1][i]

        def apply(changes: Array) -> Array:
            logits = self.form.logits(changes)[:, None]
            return changes - self._respond(logits, slice(i, i + 1))[:, 0, : self.rank]

        small = self.rank <= LARGEST_DENSE_SPECTRUM and not self.form.is_sparse
        return apply(np.eye(self.rank)).T if small else Operator(self.rank, apply)

    @cached_property
    def _matrices(self) -> tuple[Array, Array]:
        count, rank, width, shares = self.count, self.rank, self.width, self.shares
        chunk = max(_CHUNK // self.size, 1000)
        own, coupled = self._products(slice(chunk))
        for first in range(chunk, self.form.size, chunk):
            for total, part in zip((own, coupled), self._products(slice(first, first + chunk))):
                total += part
        by_class = coupled.reshape(count, width, count, width)
        if shares is not None:
            # θ answers to q scaled to unit mass, so take out its response to the scale.
            scaling = self.response.apply(np.ones((1, *self.q.shape)), slice(None))[0]
            own[:, :rank] -= scaling[:, :, None] * own[:, rank, None]
            by_class[:, :rank] -= scaling[:, :, None, None] * by_class[:, rank, None]
        blocks = _identity(width, rank) - own
        np.einsum("ijik->ijk", by_class)[:, :, :rank] += blocks
        return coupled, blocks[:, :rank]

    def _products(self, columns: slice) -> tuple[Array, Array]:
        """What some of the objects add to each class's own response, and to the coupling."""
        response = self.response
        is_plain = self.form.basis is None and response.curvature.ndim == 2 and not response.deep
        if is_plain and self.shares is None:
            # The second moments are symmetric, and sum over the classes to each one's own.
            rows = (self.q[:, None, columns] * self.form.roots[:, columns]).reshape(self.size, -1)
            second = rows.dot(rows.T).reshape(self.count, self.rank, self.count, self.rank)
            second *= response.curvature[:, :, None, None] * self.multiplicities[:, None]
            return second.sum(axis=2), second.reshape(self.size, self.size)
        slopes, responses = self.form.slopes[:, columns], response.matrix(columns)
        normalisers = self.portions[:, None, columns] * slopes
        if self.shares is not None:
            responses = np.concatenate([responses, self.shares[:, None, columns]], axis=1)
            normalisers = np.concatenate([normalisers, self.q[:, None, columns]], axis=1)
        responses = responses.reshape(self.size, -1)
        own = responses.dot(slopes.T).reshape(self.count, self.width, self.rank)
        return own, responses.dot(normalisers.reshape(self.size, -1).T)

    def _apply(self, vectors: Array) -> Array:
        if self.is_dense:
            return vectors @ self._matrices[0].T
        rows = vectors.reshape(-1, self.count, self.width)
        logits = self.form.logits(rows[:, :, : self.rank])
        common = np.einsum("nik,ik->nk", logits, self.portions)
        if self.shares is not None:
            common += rows[:, :, -1] @ self.q
        logits -= common[:, None]
        images = -self._respond(logits, slice(None))
        images[:, :, : self.rank] += rows[:, :, : self.rank]
        return images.reshape(vectors.shape)

    def _respond(self, log_changes: Array, classes: slice) -> Array:
        if self.shares is None:
            return self.response.apply(log_changes, classes)
        growth = np.einsum("nik,ik->ni", log_changes, self.shares[classes])[:, :, None]
        return np.concatenate([self.response.apply(log_changes - growth, classes), growth], axis=2)
