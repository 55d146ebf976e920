"""Times as users state them, always with a unit, as milliseconds."""

import math
import re
from datetime import timedelta

from contsym import InputError

Duration = str | timedelta

MILLISECONDS_PER = {"s": 1e3, "ms": 1.0, "us": 1e-3, "µs": 1e-3, "μs": 1e-3, "ns": 1e-6}
# Times closer than this many milliseconds are equal, whatever rounding their unit brought.
TOLERANCE = 1e-6

_KILOHERTZ_PER = {"hz": 1e-3, "khz": 1.0}
_QUANTITY = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*([^\W\d]*)")


def milliseconds(given: Duration, what: str) -> float:
    """A text such as "2 ms", or a timedelta. Only zero may go without a unit."""
    if isinstance(given, timedelta):
        return given / timedelta(milliseconds=1)
    number, unit = _split(given)
    value = number * MILLISECONDS_PER.get(unit, math.nan) if number or unit else 0.0
    if not math.isfinite(value):
        raise InputError(f"{what} must be a time with its unit, such as '20ms', not {given!r}")
    return value


def positive(given: Duration, what: str) -> float:
    value = milliseconds(given, what)
    if value <= TOLERANCE:
        raise InputError(f"{what} must be positive, not {given!r}")
    return value


def sampling_interval(given: Duration) -> float:
    """The time between samples, from that time or from a rate such as "20 kHz"."""
    number, unit = _split(given)
    if unit.lower() in _KILOHERTZ_PER and 0 < number < math.inf:
        given = f"{1 / _KILOHERTZ_PER[unit.lower()] / number!r} ms"
    return positive(given, "sampling")


def _split(given: object) -> tuple[float, str]:
    match = _QUANTITY.fullmatch(str(given).strip().replace("−", "-"))
    return (float(match[1]), match[2]) if match else (math.nan, "")
