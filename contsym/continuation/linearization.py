"""A chart's equations at one point: residual, bordered solves and isotypic parts."""

from collections.abc import Callable, Sequence

import numpy as np
from attrs import define, field
from scipy.linalg import lapack

from contsym.arrays import Array
from contsym.continuation.spectrum import Operator, Part

NO_LIMITS = np.empty(0)


@define(eq=False)
class Linearization:
    """Signs are such that an eigenvalue with negative real part is an unstable direction.

    `parts` gives the Jacobian on each isotypic part, the fixed-point space first. `limits` are
    the values that must not turn negative on this chart. `profile` holds values of order one, such
    as probabilities, none of which may change much in one step.
    """

    residual: Array
    jacobian: Array | Operator
    beta_column: Array
    parts: Callable[[], Sequence[Part]]
    limits: Array = field(default=NO_LIMITS)
    profile: Array | None = None

    def solve(
        self, normal: Array, scale: Array, tangent: Array | None = None
    ) -> tuple[Array, Array]:
        """The Newton update within the hyperplane of `normal`, and the tangent across it.

        `tangent` is a guess, for the iterative solver. A singular system gives NaN.
        """
        size = len(self.residual)
        right = np.zeros((size + 1, 2), order="F")
        right[:size, 0] = -self.residual
        right[size, 1] = 1.0
        if isinstance(self.jacobian, Operator):
            update = self._solve_iteratively(normal, scale, right[:, 0], None, 1e-4)
            return update, self._solve_iteratively(normal, scale, right[:, 1], tangent, 1e-6)
        bordered = np.empty((size + 1, size + 1), order="F")
        bordered[:size, :size] = self.jacobian
        bordered[:size, size] = self.beta_column
        bordered[size] = normal
        _, _, solution, singular = lapack.dgesv(bordered, right, overwrite_a=1, overwrite_b=1)
        if singular:
            solution[:] = np.nan
        return solution[:, 0], solution[:, 1]

    def beta_direction(self, kernel: Array) -> Array:
        """A direction that raises β and keeps the residual, where the Jacobian has `kernel`."""
        from scipy.sparse.linalg import LinearOperator, gmres

        def regular(vector: Array) -> Array:
            return self._apply(vector) + (kernel @ vector) @ kernel

        operator = LinearOperator((len(self.residual),) * 2, regular, dtype=float)
        return np.append(
            gmres(operator, -self.beta_column, rtol=1e-8, restart=200, maxiter=2)[0], 1
        )

    def _apply(self, vector: Array) -> Array:
        if isinstance(self.jacobian, Operator):
            return self.jacobian.apply(vector[None])[0]
        return self.jacobian @ vector

    def _solve_iteratively(
        self, normal: Array, scale: Array, right: Array, guess: Array | None, tolerance: float
    ) -> Array:
        from scipy.sparse.linalg import LinearOperator, gmres

        # In units of the metric the border is as large as the rest.
        row_scale = np.append(scale[:-1], np.linalg.norm(normal * scale))

        def bordered(scaled: Array) -> Array:
            vector = scaled * scale
            top = self._apply(vector[:-1]) + vector[-1] * self.beta_column
            return np.append(top, normal @ vector) / row_scale

        operator = LinearOperator((len(right),) * 2, bordered, dtype=float)
        start = None if guess is None else guess / (scale * (normal @ guess))
        scaled, _ = gmres(
            operator, right / row_scale, x0=start, rtol=tolerance, restart=120, maxiter=2
        )
        return scaled * scale
