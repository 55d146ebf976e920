"""An approximate inverse of the fast form's Jacobian, which speeds up its Krylov iterations.

Each class's response is kept on its few slowest modes. Those hold the small eigenvalues, which
are many when the spectrum of the data decays slowly.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from contsym.arrays import Array
from contsym.problems.fast_form import FastForm, Response

_FEWEST_MODES, _MOST_MODES = 6, 22
# Over all classes: the modes, and their entries.
_MOST_UNKNOWNS, _MOST_ENTRIES = 400, 1_000_000
_COLD_SWEEPS, _WARM_SWEEPS = 7, 2
# Keeps the inverse finite at a singular point.
_SHIFT = 1e-7
# Keeps a mode bounded on the objects that a class has all but lost.
_LEAST_WEIGHT = 1e-4


def affordable_modes(form: FastForm, classes: int) -> int:
    """Per class, or 0 if too few to pay."""
    most = min(_MOST_UNKNOWNS, _MOST_ENTRIES // form.size) // classes
    modes = min(_MOST_MODES, len(form.unit) // 4, most)
    return modes if modes >= _FEWEST_MODES else 0


class SlowModes:
    """Plain arrays, so that it can travel with a point. Arguments are as for `Coupling`.

    It serves at nearby points too, and an `earlier` one on the same chart is a warm start.
    """

    def __init__(
        self,
        response: Response,
        q: Array,
        portions: Array,
        shares: Array | None,
        earlier: SlowModes | None,
    ) -> None:
        form, count = response.form, len(q)
        self.has_masses, modes = shares is not None, affordable_modes(form, count)
        # In this inner product a class's response is symmetric.
        weights = (q * form.weights if shares is None else shares)[:, None]
        floored = weights + _LEAST_WEIGHT * form.weights * weights.sum(axis=2, keepdims=True)
        if earlier is None:
            images = np.random.default_rng(0).standard_normal((count, modes, form.size))
        else:
            images = form.logits(earlier.thetas)
        for _ in range(_COLD_SWEEPS if earlier is None else _WARM_SWEEPS):
            if self.has_masses:
                images -= np.vecdot(images, weights)[:, :, None]
            basis = _orthonormal(images, floored)
            thetas = response.apply(basis.swapaxes(0, 1), slice(None)).swapaxes(0, 1)
            self.thetas: Array = np.ascontiguousarray(thetas)
            images = form.logits(self.thetas)
        if self.has_masses:
            basis = np.concatenate([basis, np.ones_like(weights)], axis=1)
        tests, width = basis * weights, basis.shape[1]
        own = np.eye(width, modes) * (1 + _SHIFT) - tests @ images.mT

        def coupled(rows: Array) -> Array:
            return tests.reshape(-1, form.size) @ rows.reshape(-1, form.size).T

        normalisers = images * portions[:, None]
        if self.has_masses:
            normalisers = np.concatenate([normalisers, q[:, None]], axis=1)
        jacobian = coupled(normalisers)
        np.einsum("ijik->ijk", jacobian.reshape(count, width, count, width))[:, :, :modes] += own
        jacobian[np.diag_indices_from(jacobian)] *= 1 + _SHIFT**2
        inverse = lapack.dgesv(jacobian, np.eye(len(jacobian)))[2]
        self.by_mode = inverse - inverse @ coupled(basis * portions[:, None])
        self.by_growth = inverse[:, modes::width].copy()
        self.readings = (tests.reshape(-1, form.size) @ form.slopes.T).reshape(count, width, -1)

    def __call__(self, right: Array) -> Array:
        count, modes, rank = self.thetas.shape
        rows = right.reshape(count, -1).copy()
        amounts = self.by_mode @ (self.readings @ rows[:, :rank, None]).ravel()
        if self.has_masses:
            amounts += self.by_growth @ rows[:, -1]
            rows[:, -1] = amounts[modes :: modes + 1]
        rows[:, :rank] += (amounts.reshape(count, 1, -1)[:, :, :modes] @ self.thetas)[:, 0]
        return rows.ravel()


def _orthonormal(rows: Array, weights: Array) -> Array:
    """Per class, rows of the same span. Those beyond its dimension come out near zero."""
    squares, mixes = np.linalg.eigh(np.nan_to_num((rows * weights) @ rows.mT, posinf=0, neginf=0))
    floor = 1e-12 * squares[:, -1:] + 1e-300
    return (mixes / np.sqrt(np.maximum(squares, floor))[:, None]).mT @ rows
