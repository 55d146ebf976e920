"""What a benchmark row is made of: a function from `Options` to the `Line`s it measured."""

import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from attrs import frozen

Result = TypeVar("Result")

NEWSGROUPS_FILE, COLOUR_FILE = REAL_TABLES = "newsgroups_20x1000.csv", "wcs_chips.csv"


@frozen
class Options:
    """`quick` asks for reduced sizes; `data` is the folder of the real tables, if any."""

    quick: bool = False
    data: Path | None = None


@frozen
class Line:
    """One line of the table.

    The target is to be `faster` times as fast as the baseline, or to take at most `within` times
    as long. `right` is the verdict on the answers, and `check` says what they were held against.
    `cut_short` marks a baseline that was stopped once it had clearly lost.
    """

    work: str
    seconds: float | None = None
    baseline: str = ""
    baseline_seconds: float | None = None
    faster: float | None = None
    within: float | None = None
    peak_bytes: float | None = None
    most_bytes: float | None = None
    right: bool | None = None
    check: str = ""
    cut_short: bool = False


def cpu_time() -> float:
    """Of this process and the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(
    work: Callable[[], Result], clock: Callable[[], float] = cpu_time, patience: float = 2.0
) -> tuple[float, Result]:
    """The shortest of up to five runs, as many as start within `patience` seconds, and a result."""
    times: list[float] = []
    while True:
        start = clock()
        result = work()
        times.append(clock() - start)
        if len(times) == 5 or sum(times) >= patience:
            return min(times), result
        del result


def peak_bytes() -> float:
    """The most resident memory so far. Each row has a process of its own."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
