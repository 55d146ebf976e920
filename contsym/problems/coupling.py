"""The Jacobian of the fast form's equations θ − ∇φ(Aq) = 0, as a matrix or by its action.

It is the identity, less each class's response to its own θ, plus the coupling through the
softmax's normalisation. For clusters with masses, each row ends in its mass and each class's
equations end in −ln(Σ w q) = 0.
"""

from functools import cache, cached_property, partial

import numpy as np

from contsym.arrays import Array
from contsym.continuation.krylov import Operator
from contsym.continuation.spectrum import Part
from contsym.problems.fast_form import Response
from contsym.problems.slow_modes import SlowModes, affordable_modes

# Above these sizes, Krylov iterations are faster than a factorisation and than all eigenvalues.
LARGEST_DENSE_SOLVE = 260
LARGEST_DENSE_SPECTRUM = 100
# Entries of ∂θ/∂ln q to hold at once, so that the products stay in the cache.
_CHUNK = 150_000
_LEAST_BALANCE = 1e-4
_identity = cache(np.eye)


class Coupling:
    """`q` is each class's exp(logit)/Z, which `multiplicities` sum to one.

    `shares` is given for clusters: w·q scaled to sum to one, at which `response` was taken.
    """

    def __init__(
        self, response: Response, q: Array, multiplicities: Array, shares: Array | None = None
    ) -> None:
        self.response, self.form, self.q, self.shares = response, response.form, q, shares
        self.multiplicities = multiplicities
        self.count, self.rank = response.theta.shape
        self.width = self.rank + (shares is not None)
        self.size = self.count * self.width
        self.is_dense = self.size <= LARGEST_DENSE_SOLVE and not self.form.is_sparse

    @cached_property
    def portions(self) -> Array:
        return self.multiplicities[:, None] * self.q

    @property
    def jacobian(self) -> Array | Operator:
        if self.is_dense:
            return self._matrices[0]
        row_sizes = np.ones((self.count, self.width))
        if self.shares is not None:
            row_sizes[:, -1] = np.einsum("ik,ik->i", self.shares, self.q)
        approximate = partial(SlowModes, self.response, self.q, self.portions, self.shares)
        pays = affordable_modes(self.form, self.count)
        return Operator(
            self.size, self._apply, row_sizes.ravel(), None, approximate if pays else None
        )

    def fixed_part(self) -> Part:
        """For clusters the masses are eliminated, which keeps a zero mass from looking singular."""
        if self.shares is None:
            if self.is_dense and self.size <= LARGEST_DENSE_SPECTRUM:
                return self.jacobian
            return Operator(self.size, self._apply, balance=self._balance(slice(None)))
        shares, size = self.shares, self.count * self.rank
        if self.is_dense:
            is_mass = np.arange(self.size) % self.width == self.rank
            by_mass, by_theta = self._matrices[0][:, is_mass], self._matrices[0][:, ~is_mass]
            relief = np.linalg.lstsq(by_mass[is_mass].T, by_mass[~is_mass].T, rcond=1e-14)[0]
            matrix = by_theta[~is_mass] - relief.T @ by_theta[is_mass]
            small = size <= LARGEST_DENSE_SPECTRUM
            return (
                matrix
                if small
                else Operator(
                    size, lambda changes: changes @ matrix.T, balance=self._balance(slice(None))
                )
            )
        # The changes in the masses that undo a unit of growth in each cluster.
        relief = np.linalg.pinv(self.q @ shares.T, rcond=1e-14)

        def apply(changes: Array) -> Array:
            log_changes = self._log_changes(changes.reshape(-1, self.count, self.rank))
            log_changes -= (np.vecdot(log_changes, shares) @ relief @ self.q)[:, None]
            responses = self._respond(log_changes, slice(None))[:, :, : self.rank]
            return changes - responses.reshape(changes.shape)

        return Operator(size, apply, balance=self._balance(slice(None)))

    def block(self, i: int) -> Part:
        """The Jacobian for a change in one class that an equal class undoes."""
        if self.is_dense:
            return self._matrices[1][i]

        def apply(changes: Array) -> Array:
            logits = self.form.logits(changes)[:, None]
            return changes - self._respond(logits, slice(i, i + 1))[:, 0, : self.rank]

        if self.rank <= LARGEST_DENSE_SPECTRUM and not self.form.is_sparse:
            return apply(np.eye(self.rank)).T
        return Operator(self.rank, apply, balance=self._balance(slice(i, i + 1)))

    def _balance(self, classes: slice) -> Array | None:
        """The root of how much each entry of θ matters to its class, where that is known."""
        if self.form.diagonal is not None:
            sizes = self.response.q[classes]
        elif self.form.basis is None:
            sizes = abs(self.response.moments[classes])
        else:
            return None
        return np.sqrt(sizes / sizes.mean(axis=1, keepdims=True) + _LEAST_BALANCE).ravel()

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
        if self.form.basis is None and response.curvature.ndim == 2 and not response.deep:
            return self._symmetric_products(columns)
        slopes, responses = self.form.slopes[:, columns], response.matrix(columns)
        normalisers = (self.multiplicities[:, None] * self.q[:, columns])[:, None] * slopes
        if self.shares is not None:
            responses = np.concatenate([responses, self.shares[:, None, columns]], axis=1)
            normalisers = np.concatenate([normalisers, self.q[:, None, columns]], axis=1)
        responses = responses.reshape(self.size, -1)
        own = responses.dot(slopes.T).reshape(self.count, self.width, self.rank)
        return own, responses.dot(normalisers.reshape(self.size, -1).T)

    def _symmetric_products(self, columns: slice) -> tuple[Array, Array]:
        """The same from second moments, which sum over the classes to each one's own."""
        count, rank, width = self.count, self.rank, self.width
        rows = self.q[:, None, columns] * self.form.roots[:width, columns]
        rows = rows.reshape(self.size, -1)
        second = rows.dot(rows.T).reshape(count, width, count, width)
        left, right = np.ones((2, count, width))
        left[:, :rank], right[:, :rank] = self.response.curvature, self.multiplicities[:, None]
        if self.shares is not None:
            left /= (self.q @ self.form.weights)[:, None]
        second *= left[:, :, None, None]
        second *= right
        return second[..., :rank].sum(axis=2), second.reshape(self.size, self.size)

    def _apply(self, vectors: Array) -> Array:
        if self.is_dense:
            return vectors @ self._matrices[0].T
        rows = vectors.reshape(-1, self.count, self.width)
        images = -self._respond(self._log_changes(rows), slice(None))
        images[:, :, : self.rank] += rows[:, :, : self.rank]
        return images.reshape(vectors.shape)

    def _log_changes(self, rows: Array) -> Array:
        """The change in ln q for changes in θ, and in the masses if the rows have them."""
        logits = self.form.logits(rows[:, :, : self.rank])
        common = np.einsum("nik,ik->nk", logits, self.portions)
        if rows.shape[2] > self.rank:
            common += rows[:, :, -1] @ self.q
        logits -= common[:, None]
        return logits

    def _respond(self, log_changes: Array, classes: slice) -> Array:
        if self.shares is None:
            return self.response.apply(log_changes, classes)
        growth = np.vecdot(log_changes, self.shares[classes])[:, :, None]
        return np.concatenate([self.response.apply(log_changes - growth, classes), growth], axis=2)
