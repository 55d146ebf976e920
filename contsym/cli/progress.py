"""Tell the user on standard error how a long run is going."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

from contsym.cli.terminal import warn

_QUIET_SECONDS = 2.0
_SECONDS_BETWEEN_LINES = 10.0


@contextmanager
def reporting_progress() -> Iterator[Callable[[Any], None]]:
    """Gives a callback for an explorer or a phrase. A clock reports, as one branch can be long."""
    started, finished = time.monotonic(), Event()
    latest = ["tracing the first branch"]

    def note(news: Any) -> None:
        latest[0] = news if isinstance(news, str) else _state_of(news)

    def line() -> str:
        return f"[{time.monotonic() - started:.0f} s] {latest[0]}"

    def report() -> None:
        if finished.wait(_QUIET_SECONDS):
            return
        if sys.stderr.isatty():
            _redraw(line, finished)
            return
        warn(line())
        while not finished.wait(_SECONDS_BETWEEN_LINES):
            warn(line())

    reporter = Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield note
    finally:
        finished.set()
        reporter.join()


def _state_of(explorer: Any) -> str:
    return (
        f"{explorer.stage}; branches so far: {len(explorer.atlas.curves)}, "
        f"points waiting: {len(explorer.queue)}"
    )


def _redraw(line: Callable[[], str], finished: Event) -> None:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True)
    with Live(console=console, transient=True, get_renderable=lambda: Text(line())):
        finished.wait()
