"""What was asked of a trace."""

import math
from numbers import Integral, Real
from typing import Any

from attrs import field, frozen

from contsym.errors import InputError
from contsym.problems.base import whole_number


def finite_number(value: Any, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{what} must be a finite number, not {value!r}")
    return float(value)


def _beta_min(value: Any) -> float:
    return finite_number(value, "beta_min")


def _beta_max(value: Any) -> float:
    return finite_number(value, "beta_max")


def _names(given: Any) -> tuple[str, ...]:
    return tuple(given)


def _require_count(value: Any, what: str, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 0 <= int(value) <= most:
        raise InputError(f"{what} must be a whole number from 0 to {most:,}, not {value!r}")


@frozen(kw_only=True)
class Settings:
    """The keywords of `contsym.trace`, as plain data. `isotropy` holds printed names."""

    beta_start: float
    beta_min: float = field(converter=_beta_min)
    beta_max: float = field(converter=_beta_max)
    explore: str = "all"
    search: bool | str = True
    isotropy: tuple[str, ...] = field(default=(), converter=_names)
    descendants: bool = False
    depth: int | None = None
    budget: int | None = None
    seed: int = 0

    def __attrs_post_init__(self) -> None:
        if self.beta_max <= self.beta_start:
            raise InputError(
                f"beta_max = {self.beta_max:g} must lie above β = {self.beta_start:g}, "
                "where this problem starts"
            )
        if self.beta_min >= self.beta_max:
            raise InputError(
                f"beta_min = {self.beta_min:g} must lie below beta_max = {self.beta_max:g}"
            )
        if self.explore not in ("all", "best"):
            raise InputError(f"explore must be 'all' or 'best', not {self.explore!r}")
        if self.search not in (True, False, "all"):
            raise InputError(f"search must be True, False or 'all', not {self.search!r}")
        if self.descendants not in (True, False):
            raise InputError(f"descendants must be True or False, not {self.descendants!r}")
        if self.depth is not None:
            _require_count(self.depth, "depth", 10**6)
        if self.budget is not None:
            whole_number(self.budget, "budget", 10**9)
        _require_count(self.seed, "seed", 2**63)

    @property
    def floor(self) -> float:
        """The β below which the output is cropped."""
        return self.beta_min if self.beta_min > self.beta_start else -math.inf

    @property
    def is_filtered(self) -> bool:
        return bool(self.isotropy) or self.depth is not None
