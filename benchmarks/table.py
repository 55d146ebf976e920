"""Measured lines as a Markdown table."""

import pkgutil
import sys

from benchmarks.harness import Line, Options

WRONG_ANSWER = 3
_COLUMNS = ("Work", "Time", "Baseline", "Its time", "Ratio", "Target", "Peak memory", "Answers")


def measure(function: str, options: Options) -> None:
    """Print the lines of one row as they come, and end the process."""
    status = 0
    for line in pkgutil.resolve_name(f"benchmarks.{function}")(options):
        print(formatted(line), flush=True)
        if line.right is not None and not line.right:
            status = WRONG_ANSWER
    sys.exit(status)


def heading() -> str:
    return _row(*_COLUMNS) + "\n" + "|---" * len(_COLUMNS) + "|"


def formatted(line: Line) -> str:
    bound = "≥ " if line.cut_short else ""
    ratio = target = memory = ""
    if line.seconds and line.baseline_seconds:
        slowdown = line.seconds / line.baseline_seconds
        if line.faster is not None:
            ratio = f"{bound}{_rounded(1 / slowdown)}× as fast"
            target = _verdict(f"≥ {line.faster:g}×", 1 / slowdown >= line.faster)
        else:
            ratio = f"{_rounded(slowdown)}× the time"
        if line.within is not None:
            target = _verdict(f"≤ {line.within:g}×", slowdown <= line.within)
    if line.peak_bytes is not None:
        memory = f"{line.peak_bytes / 1e9:.2f} GB"
        if line.most_bytes is not None:
            limit = f"≤ {line.most_bytes / 1e9:g} GB"
            memory += f" ({_verdict(limit, line.peak_bytes <= line.most_bytes)})"
    answers = line.check
    if line.right is not None:
        answers = f"{'right' if line.right else '**wrong**'}: {line.check}"
    theirs = bound + _duration(line.baseline_seconds)
    return _row(
        line.work, _duration(line.seconds), line.baseline, theirs, ratio, target, memory, answers
    )


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _verdict(target: str, is_met: bool) -> str:
    return f"{target}, {'met' if is_met else '**missed**'}"


def _rounded(value: float) -> str:
    return f"{value:.3g}" if value < 999 else f"{value:,.0f}"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{_rounded(seconds * 1e3)} ms" if seconds < 0.1 else f"{_rounded(seconds)} s"
