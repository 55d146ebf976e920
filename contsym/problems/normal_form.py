"""The Liapunov–Schmidt reduction along one critical direction, and the bend of a fold."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import frozen

from contsym.arrays import Array
from contsym.continuation.bordered import Aid
from contsym.continuation.chart import norm
from contsym.continuation.corrector import LOOSE
from contsym.continuation.krylov import Operator, gmres
from contsym.problems.base import ProblemChart
from contsym.problems.differences import first_difference, second_difference

# The step of a difference quotient, in the chart's metric.
STEP = 3e-3
# In that metric, a smaller slope or curvature is round-off.
_FLAT_SLOPE, _FLAT_CURVATURE = 1e-7, 1e-6


@frozen
class NormalForm:
    """The branch β* + slope·t + curvature·t²/2, where t is the coordinate along u.

    `cubic` is the third derivative of the reduced equation in t, at β*, paired with u.
    """

    kappa: float
    slope: float
    curvature: float
    cubic: float


class Expansion(ABC):
    """Equations g(x, β) = 0 at a point y of `chart` where their Jacobian has the kernel `u`.

    g is the gradient of F, or a vector field. Each method holds x at the singular point.
    """

    u: Array

    def __init__(self, chart: Any, y: Array) -> None:
        self.chart, self.y, self.beta = chart, y, float(y[-1])
        self.beta_unit = chart.beta_unit(y)

    @abstractmethod
    def mixed(self, beta: float) -> Array:
        """∂g/∂β."""

    @abstractmethod
    def first(self, x: Array, beta: float) -> Array:
        """dg[x], up to terms without β."""

    @abstractmethod
    def second(self, x: Array, beta: float) -> Array:
        """d²g[x, x]."""

    @abstractmethod
    def third(self, x: Array) -> float:
        """The critical part of d³g[x, x, x]."""

    @abstractmethod
    def critical(self, g: Array) -> float:
        """The product of g with the left kernel vector, scaled to give `norm_squared` for u."""

    @abstractmethod
    def solve(self, g: Array) -> Array:
        """The x orthogonal to u for which dg[x] is g without its critical part."""

    @property
    @abstractmethod
    def norm_squared(self) -> float:
        """|u|² in the user's variables."""

    @abstractmethod
    def size(self, x: Array) -> float:
        """A length in which the equations change by about themselves over a distance of one."""

    def by_beta(self, function: Callable[..., Array], *arguments: Array, order: int = 1) -> Array:
        quotient = first_difference if order == 1 else second_difference
        return quotient(lambda beta: function(*arguments, beta), self.beta, STEP * self.beta_unit)

    def bilinear(self, x: Array, z: Array) -> Array:
        """d²g[x, z]."""
        ratio = self.size(x) / (self.size(z) + 1e-100 * self.size(x))
        plus, minus = (self.second(x + side * ratio * z, self.beta) for side in (1, -1))
        return (plus - minus) / (4 * ratio)


def normal_form(g: Expansion) -> NormalForm:
    u, reach = g.u, 1 / g.size(g.u)
    drift = -g.solve(g.mixed(g.beta))
    crossing = g.critical(g.bilinear(u, drift) + g.by_beta(g.first, u))
    bend = g.second(u, g.beta)
    cubic = g.third(u) - 3 * g.critical(g.bilinear(u, g.solve(bend)))
    slope = -g.critical(bend) / (2 * crossing)
    total = cubic
    if abs(slope) * reach < _FLAT_SLOPE * g.beta_unit:
        slope = 0.0
    else:
        # β moves at first order, so the same expansion runs along the tangent (x, slope).
        x = u + slope * drift
        bend = g.second(x, g.beta) + slope * (
            2 * g.by_beta(g.first, x) + slope * g.by_beta(g.mixed)
        )
        w = -g.solve(bend)
        rest = g.by_beta(g.second, x) + g.by_beta(g.first, w)
        rest += slope * g.by_beta(g.first, x, order=2)
        total = g.third(x) + 3 * g.critical(g.bilinear(x, w) + slope * rest)
    curvature = -total / (3 * crossing)
    if not slope and abs(curvature) * reach**2 < _FLAT_CURVATURE * g.beta_unit:
        curvature = cubic = 0.0
    return NormalForm(*map(float, (crossing / g.norm_squared, slope, curvature, cubic)))


def fold_curvature(chart: ProblemChart, y: Array, tangent: Array) -> float:
    """d²β/dt² at a fold, where t is arclength in the user's variables."""
    linear, scale = chart.linearize(y), chart.scale(y)
    tangent = linear.solve(tangent / scale**2, scale, LOOSE, 1e-3, Aid()).tangent(tangent, 1e-3)
    tangent = tangent / norm(tangent / scale)
    bend = second_difference(lambda s: chart.linearize(y + s * tangent).residual, 0.0, STEP)
    gauge = (tangent / scale**2)[:-1] * scale[-1]
    by_arclength = gauge @ solve_with_rank_one(linear.jacobian, linear.beta_column, gauge, -bend)
    velocity = first_difference(
        lambda s: np.concatenate(chart.state(y + s * tangent), None), 0.0, 1e-5
    )
    return float(by_arclength / (velocity @ velocity))


def solve_with_rank_one(
    jacobian: Array | Operator, column: Array, row: Array, right: Array
) -> Array:
    """Solve (J + column·rowᵀ) x = right, which is regular where J has a simple kernel."""
    if not isinstance(jacobian, Operator):
        return np.linalg.solve(jacobian + np.outer(column, row), right)

    def apply(x: Array) -> Array:
        return jacobian.apply(x[None])[0] + column * (row @ x)

    return gmres(apply, right, 1e-11 * norm(right))
