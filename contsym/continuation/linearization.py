"""A chart's equations at one point: residual, bordered solves and isotypic parts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import define, field
from scipy.linalg import lapack

from contsym.arrays import Array
from contsym.continuation.krylov import Operator, gmres
from contsym.continuation.spectrum import Part

NO_LIMITS = np.empty(0)
_TANGENT_ACCURACY = 1e-3


class Solved(NamedTuple):
    """`again` gives the update for another residual from the same factors, where that pays.

    `doubt` is how far an iterative solver's update may lie from the exact one.
    """

    update: Array
    tangent: Callable[..., Array]
    again: Callable[[Array], Array] | None
    doubt: float = 0.0


@define(eq=False)
class Linearization:
    """Signs are such that an eigenvalue with negative real part is an unstable direction.

    `parts` gives the Jacobian on each isotypic part, the fixed-point space first. `limits` are
    the values that must not turn negative on this chart. `profile` holds values of order one, such
    as probabilities, none of which may change much in one step. A Jacobian that costs much more
    than the residual is given as a function, which Newton's method then calls less often.
    """

    residual: Array
    _jacobian: Array | Operator | Callable[[], Array | Operator]
    beta_column: Array
    parts: Callable[[], Sequence[Part]]
    limits: Array = field(default=NO_LIMITS)
    profile: Array | None = None

    @property
    def jacobian(self) -> Array | Operator:
        return self._jacobian() if callable(self._jacobian) else self._jacobian

    @property
    def is_finite(self) -> bool:
        return isinstance(self.jacobian, Operator) or bool(np.isfinite(self.jacobian).all())

    def solve(
        self, normal: Array, scale: Array, tolerance: float, stiffness: float = 1e-3
    ) -> Solved:
        """The Newton update within the hyperplane of `normal`, and the tangent across it.

        An iterative solver spares the digits that a Newton `tolerance` does not need, given that
        the least eigenvalue is about `stiffness`. It finds the tangent only when called, from a
        guess. A singular system gives NaN.
        """
        size = len(self.residual)
        jacobian = self.jacobian
        if isinstance(jacobian, Operator):
            return self._solve_iteratively(jacobian, normal, scale, tolerance, stiffness)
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

    def _solve_iteratively(
        self,
        jacobian: Operator,
        normal: Array,
        scale: Array,
        tolerance: float,
        stiffness: float = 1e-3,
    ) -> Solved:
        # In units of the metric the border is as large as the rest.
        rows = np.append(scale[:-1] * jacobian.row_sizes, np.linalg.norm(normal * scale))

        def bordered(scaled: Array) -> Array:
            vector, image = scaled * scale, np.empty_like(scaled)
            image[:-1] = jacobian.apply(vector[None, :-1])[0] + vector[-1] * self.beta_column
            image[-1] = normal @ vector
            return image / rows

        def tangent(guess: Array | None, stiffness: float = stiffness) -> Array:
            start = np.zeros_like(scale) if guess is None else guess / (scale * (normal @ guess))
            right = -bordered(start)
            right[-1] += 1 / rows[-1]
            # A small eigenvalue comes with near-parallel vectors, which magnify errors further.
            goal = _TANGENT_ACCURACY * stiffness * min(1.0, 1e3 * stiffness) / rows[-1]
            return (start + gmres(bordered, right, goal)) * scale

        right = np.append(-self.residual, 0.0) / rows
        size = float(np.linalg.norm(right))
        # No more digits than the next iteration could keep, nor than the last one needs.
        forcing = min(max(size / stiffness, 1e-4), 0.03 * stiffness**0.5)
        goal = max(forcing * size, min(1e-3 * tolerance * stiffness, 0.03 * size), 1e-16)
        update, across = gmres(bordered, right, goal), normal * scale / rows[-1]
        update = (update - across * (across @ update)) * scale
        return Solved(update, tangent, None, goal / stiffness)


def _update(factors: Array, pivots: Array, residual: Array) -> Array:
    return lapack.dgetrs(factors, pivots, np.concatenate((-residual, (0.0,))))[0]
