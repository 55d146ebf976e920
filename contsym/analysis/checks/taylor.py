"""Compare a claimed derivative with the function that it belongs to.

The remainder (f(h) − f(−h))/2 − h·claim falls as h³ if the claim is right, and as h if it is wrong.
"""

from collections.abc import Callable

import numpy as np
from attrs import frozen

from contsym.arrays import Array
from contsym.problems.differences import RATIO, STEPS, OnLine, ladder

# Relative errors below this move no reported digit, and arise from constants such as 1.442695.
TOLERANCE = 1e-7
# How far beyond the error of the differences a claim must lie to be called wrong.
_MARGIN = 30
_GLANCE = 1e-5


@frozen(eq=False)
class Comparison:
    """`gaps` lie between the differences and the claim, which is of about this `size`.

    `blur` is the relative error of the differences themselves.
    `slope` is that of the remainder against h on logarithmic axes; NaN if it is all round-off.
    """

    gaps: Array
    size: float
    blur: float = 0.0
    slope: float = np.nan

    @property
    def error(self) -> float:
        return float(np.linalg.norm(self.gaps)) / self.size

    @property
    def is_wrong(self) -> bool:
        return self.error > TOLERANCE + _MARGIN * self.blur

    @property
    def is_settled(self) -> bool:
        return self.is_wrong or self.error + self.blur < 1e3 * TOLERANCE

    def __str__(self) -> str:
        if self.is_wrong:
            return f"Taylor slope {self.slope:.1f} in place of 3, relative error {self.error:.1e}"
        slope = "exact" if np.isnan(self.slope) else f"Taylor slope {self.slope:.1f}"
        return f"{slope}, relative error below {max(self.error + self.blur, 1e-15):.0e}"


def compare(function: OnLine, claim: Array, *, size: float = 0.0, quick: bool) -> Comparison:
    """Whether `claim` is the derivative at t = 0. `size` is that of the terms that sum to it."""
    claim = np.where(np.isfinite(claim), claim, np.nan).ravel()
    size = max(np.nan_to_num(size), float(np.linalg.norm(claim)), 1e-300)
    if quick:
        ahead, behind = np.reshape(function(np.array([_GLANCE, -_GLANCE])), (2, -1))
        glance = Comparison((ahead - behind) / (2 * _GLANCE) - claim, size)
        if glance.error < TOLERANCE:
            return glance
    steps = ladder(function)
    best = steps.best
    size = float(np.fmax(size, np.linalg.norm(steps.derivative))) + 1e-300
    gaps = np.linalg.norm(steps.extrapolated - claim, axis=1)
    # No step agrees this closely with a wrong claim, however uncertain it is.
    chosen = int(np.nanargmin(gaps)) if np.any(gaps < TOLERANCE * size) else best
    blur = float(min(steps.errors[best], gaps[chosen] if chosen != best else np.inf)) / size
    result = Comparison(steps.extrapolated[chosen] - claim, size, blur)
    if result.is_wrong:
        remainders = (STEPS[1:] * gaps)[max(best - 1, 0) :]
    else:
        remainders = (STEPS * np.linalg.norm(steps.quotients - claim, axis=1))[1:]
        if not remainders[1] > STEPS[2] * size * _MARGIN * (result.error + blur + 1e-14):
            return result
    slope = float(np.log(remainders[0] / remainders[1]) / np.log(RATIO))
    return Comparison(result.gaps, size, blur, slope)


def worst_entry(error_along: Callable[[Array], float], v: Array) -> int:
    """An entry of v that carries much of an error that is linear in v, by bisection."""
    entries = np.arange(len(v))
    while len(entries) > 1:
        halves = np.array_split(entries, 2)
        entries = max(halves, key=lambda half: error_along(v * np.isin(np.arange(len(v)), half)))
    return int(entries[0])
