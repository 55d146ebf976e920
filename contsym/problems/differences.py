"""Derivatives along a line by finite differences, with a bound on their error."""

from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import frozen

from contsym.arrays import Array

# A function of t, for several t at once: a row for each.
OnLine = Callable[[Array], Any]

# No power of two, which would round alike at every step.
RATIO = 3.7
STEPS = 0.2 / RATIO ** np.arange(9)


@frozen(eq=False)
class Ladder:
    """Central difference quotients at each of `STEPS`, a row for each.

    `extrapolated[k]` combines rows k and k + 1, and is good to about `errors[k]` in norm.
    """

    quotients: Array
    extrapolated: Array
    errors: Array

    @property
    def best(self) -> int:
        return int(self.errors.argmin())

    @property
    def derivative(self) -> Array:
        return self.extrapolated[self.best]


def ladder(function: OnLine) -> Ladder:
    """The derivative at t = 0 of a function whose natural scale in t is about one."""
    ahead, behind = np.reshape(function(np.r_[STEPS, -STEPS]), (2, len(STEPS), -1))
    quotients = (ahead - behind) / (2 * STEPS[:, None])
    extrapolated = quotients[1:] + np.diff(quotients, axis=0) / (RATIO**2 - 1)
    changes = np.linalg.norm(np.diff(extrapolated, axis=0), axis=1)
    # Two neighbours must agree, since noise can make one agree by chance.
    errors = np.maximum(np.r_[changes[1], changes], np.r_[changes, changes[-2]])
    # The noise that the short steps reveal is in the long ones too.
    noise = np.fmax.accumulate((errors * STEPS[1:])[::-1])[::-1]
    errors = np.maximum(errors, noise / STEPS[1:])
    # Steps too short to change the function at all agree with each other, and say nothing.
    moved = quotients.any(axis=1)
    errors[~moved[1:] & moved.any()] = np.inf
    errors += np.finfo(float).eps * np.linalg.norm(ahead[1:], axis=1) / STEPS[1:]
    return Ladder(quotients, extrapolated, np.nan_to_num(errors, nan=np.inf, posinf=np.inf))


def directional(function: Callable[[Array], Any], x: Array, v: Array) -> Array:
    """The derivative along v of a function of stacked x."""
    # No entry that matters may cross zero, where logarithms end.
    matters = (abs(v) > 1e-9 * abs(v).max()) & (x != 0)
    reach = np.min(abs(x[matters] / v[matters]), initial=np.inf)
    # A signed entry may be near zero by chance, and say nothing of the scale.
    reach = np.clip(reach, *np.array([1e-3, 1]) * (abs(x).max() or 1) / (abs(v).max() or 1))
    with np.errstate(all="ignore"):
        return ladder(lambda ts: function(x + np.outer(ts * reach, v))).derivative / reach


def beta_derivative(function: Callable[[Array, float], Array], xs: Array, beta: float) -> Array:
    return first_difference(lambda b: function(xs, b), beta, 1e-3 * max(abs(beta), 1e-3))


def first_difference(function: Callable[[float], Array], at: float, step: float) -> Array:
    """The derivative, exact up to the fourth degree."""
    near, far = (function(at + h) - function(at - h) for h in (step, 2 * step))
    return (8 * near - far) / (12 * step)


def second_difference(function: Callable[[float], Array], at: float, step: float) -> Array:
    """The second derivative, exact up to the fifth degree."""
    near, far = (function(at + h) + function(at - h) for h in (step, 2 * step))
    return (16 * near - far - 30 * function(at)) / (12 * step**2)
