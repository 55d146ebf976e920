"""Newton's bordered system, solved from the Jacobian's action alone."""

from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import define

from contsym.arrays import Array
from contsym.continuation.krylov import Operator, gmres

_TANGENT_ACCURACY = 1e-3
# Iterations that call for a preconditioner: within one solve, and over several. After so many
# more, it is renewed.
_SLOW_SOLVE, _FIRST_AFTER, _RENEW_AFTER = 25, 60, 200


@define
class Aid:
    """A preconditioner that is handed on along a branch, and the iterations since it was made."""

    inverse: Any = None
    spent: int = 0


class BorderedSystem:
    """The Jacobian and ∂/∂β over the row `normal`, in units of `scale`."""

    def __init__(
        self, jacobian: Operator, beta_column: Array, normal: Array, scale: Array, aid: Aid
    ) -> None:
        self.jacobian, self.beta_column, self.aid = jacobian, beta_column, aid
        self.normal, self.scale = normal, scale
        # In units of the metric the border is as large as the rest.
        self.rows = np.append(scale[:-1] * jacobian.row_sizes, np.linalg.norm(normal * scale))

    def update(self, residual: Array, tolerance: float, stiffness: float) -> tuple[Array, float]:
        """Newton's update, and how far it may lie from the exact one."""
        right = np.append(-residual, 0.0) / self.rows
        size = float(np.linalg.norm(right))
        # No more digits than the next iteration could keep, nor than the last one needs.
        forcing = min(max(size / stiffness, 1e-4), 0.03 * stiffness**0.5)
        goal = max(forcing * size, min(1e-3 * tolerance * stiffness, 0.03 * size), 1e-16)
        update, across = self._solve(right, goal), self.normal * self.scale / self.rows[-1]
        return (update - across * (across @ update)) * self.scale, goal / stiffness

    def tangent(self, guess: Array | None, stiffness: float) -> Array:
        scale = self.scale
        start = np.zeros_like(scale) if guess is None else guess / (scale * (self.normal @ guess))
        right = -self._apply(start)
        right[-1] += 1 / self.rows[-1]
        # A small eigenvalue comes with near-parallel vectors, which magnify errors further.
        goal = _TANGENT_ACCURACY * stiffness * min(1.0, 1e3 * stiffness) / self.rows[-1]
        return (start + self._solve(right, goal)) * scale

    def _apply(self, scaled: Array) -> Array:
        vector, image = scaled * self.scale, np.empty_like(scaled)
        image[:-1] = self.jacobian.apply(vector[None, :-1])[0] + vector[-1] * self.beta_column
        image[-1] = self.normal @ vector
        return image / self.rows

    def _solve(self, right: Array, goal: float) -> Array:
        aid, approximate, start = self.aid, self.jacobian.approximate, np.zeros_like(right)
        if approximate is None:
            return gmres(self._apply, right, goal)
        if aid.inverse is None and aid.spent < _FIRST_AFTER:
            before = aid.spent
            start = gmres(self._counted, right, goal, _SLOW_SOLVE)
            if aid.spent - before < _SLOW_SOLVE or not np.isfinite(start).all():
                return start
            right = right - self._apply(start)
        if aid.inverse is None or aid.spent >= _RENEW_AFTER:
            aid.inverse, aid.spent = approximate(aid.inverse), 0
        precondition = self._preconditioner()
        return start + precondition(gmres(lambda x: self._counted(precondition(x)), right, goal))

    def _counted(self, scaled: Array) -> Array:
        self.aid.spent += 1
        return self._apply(scaled)

    def _preconditioner(self) -> Callable[[Array], Array]:
        """The approximate inverse, with the border taken in by block elimination."""
        solve = self.aid.inverse
        along = np.append(-solve(self.beta_column), 1.0)
        along /= self.normal @ along
        if not np.isfinite(along).all():
            return lambda scaled: scaled

        def precondition(scaled: Array) -> Array:
            right = scaled * self.rows
            solution = np.append(solve(right[:-1]), 0.0)
            solution += (right[-1] - self.normal @ solution) * along
            return solution / self.scale

        return precondition
