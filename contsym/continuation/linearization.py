"""A chart's equations at one point: residual, bordered solves and isotypic parts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import define, field
from scipy.linalg import lapack

from contsym.arrays import Array
from contsym.continuation.bordered import Aid, BorderedSystem
from contsym.continuation.krylov import Operator, gmres
from contsym.continuation.spectrum import Part

NO_LIMITS = np.empty(0)


class Solved(NamedTuple):
    """`again` gives the update for another residual from the same factors, where that pays.

    `doubt` is how far an iterative solver's update may lie from the exact one.
    """

    update: Array
    tangent: Callable[[Array | None, float], Array]
    again: Callable[[Array], Array] | None
    doubt: float = 0.0


@define(eq=False)
class Linearization:
    """Signs are such that an eigenvalue with negative real part is an unstable direction.

    `parts` gives the Jacobian on each isotypic part, the fixed-point space first. `limits` are
    the values that must not turn negative on this chart. `profile` gives values of order one, such
    as probabilities, none of which may change much in one step. A Jacobian that costs much more
    than the residual is given as a function, which Newton's method then calls less often.
    """

    residual: Array
    _jacobian: Array | Operator | Callable[[], Array | Operator]
    beta_column: Array
    parts: Callable[[], Sequence[Part]]
    limits: Array = field(default=NO_LIMITS)
    profile: Callable[[], Array] | None = None

    @property
    def jacobian(self) -> Array | Operator:
        return self._jacobian() if callable(self._jacobian) else self._jacobian

    @property
    def is_finite(self) -> bool:
        return isinstance(self.jacobian, Operator) or bool(np.isfinite(self.jacobian).all())

    def solve(
        self, normal: Array, scale: Array, tolerance: float, stiffness: float, aid: Aid
    ) -> Solved:
        """The Newton update within the hyperplane of `normal`, and the tangent across it.

        An iterative solver spares the digits that a Newton `tolerance` does not need, given that
        the least eigenvalue is about `stiffness`. It finds the tangent only when called, from a
        guess. A singular system gives NaN.
        """
        size = len(self.residual)
        jacobian = self.jacobian
        if isinstance(jacobian, Operator):
            system = BorderedSystem(jacobian, self.beta_column, normal, scale, aid)
            update, doubt = system.update(self.residual, tolerance, stiffness)
            return Solved(update, system.tangent, None, doubt)
        right = np.zeros((size + 1, 2), order="F")
        right[:size, 0] = -self.residual
        right[size, 1] = 1.0
        bordered = np.empty((size + 1, size + 1), order="F")
        bordered[:size, :size] = jacobian
        bordered[:size, size] = self.beta_column
        bordered[size] = normal
        factors, pivots, solution, singular = lapack.dgesv(bordered, right, 1, 1)
        if singular:
            solution[:] = np.nan
        again = partial(_update, factors, pivots) if callable(self._jacobian) else None
        return Solved(solution[:, 0], lambda *_: solution[:, 1], again)

    def beta_direction(self, kernel: Array) -> Array:
        """A direction that raises β and keeps the residual, where the Jacobian has `kernel`."""
        jacobian = self.jacobian

        def regular(vector: Array) -> Array:
            if isinstance(jacobian, Operator):
                return jacobian.apply(vector[None])[0] + (kernel @ vector) @ kernel
            return jacobian @ vector + (kernel @ vector) @ kernel

        goal = 1e-8 * float(np.linalg.norm(self.beta_column))
        return np.append(gmres(regular, -self.beta_column, goal), 1)


def _update(factors: Array, pivots: Array, residual: Array) -> Array:
    return lapack.dgetrs(factors, pivots, np.concatenate((-residual, (0.0,))))[0]
