"""The options of `contsym.trace` on a command line, and running it with workers and progress."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import contsym
from contsym.cli.progress import reporting_progress
from contsym.errors import InputError

if TYPE_CHECKING:
    from concurrent.futures import Executor

_MOST_JOBS = 512
_SECONDS_TO_CONNECT = 10


@dataclass(kw_only=True)
class _Settings:
    """None leaves a setting at its default, or as it is in a saved diagram."""

    beta_max: Annotated[
        float | None, Option(metavar="B", help="Where to stop.  [default: suits the data]")
    ] = None
    beta_min: Annotated[float | None, Option(metavar="B", help="Crop the output below B.")] = None
    explore: Annotated[
        str | None,
        Option(metavar="all|best", help="Every branch (the default), or what the optimum needs."),
    ] = None
    search: Annotated[
        bool | None,
        Option(help="Search for better maxima that no branch leads to.  [default: search]"),
    ] = None
    isotropy: Annotated[
        list[str] | None,
        Option(metavar="S3xS1", help="Keep these branches and their ancestors; may be repeated."),
    ] = None
    descendants: Annotated[bool | None, Option(help="Keep their descendants too.")] = None
    depth: Annotated[
        int | None, Option(metavar="D", help="The most branchings from the start.")
    ] = None
    budget: Annotated[
        int | None, Option(metavar="COUNT", help="The most branches to trace in full.")
    ] = None
    seed: Annotated[int | None, Option(metavar="S", help="Of the search.  [default: 0]")] = None


@dataclass(kw_only=True)
class TraceOptions(_Settings):
    search_all: Annotated[
        bool, Option("--search-all", help="Search for every stationary point, saddles too.")
    ] = False
    jobs: Annotated[
        int | None, Option("--jobs", "-j", metavar="J", help="Worker processes on this machine.")
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
    ] = None

    def trace(self, problem: "contsym.Problem", **more: Any) -> "contsym.Diagram":
        return self._run(contsym.trace, problem, more)

    def extend(self, diagram: "contsym.Diagram", **more: Any) -> "contsym.Diagram":
        return self._run(contsym.extend, diagram, more)

    def _run(self, run: Callable[..., Any], subject: Any, more: dict[str, Any]) -> Any:
        settings = {field.name: getattr(self, field.name) for field in fields(_Settings)}
        if self.search_all:
            if self.search is False:
                raise InputError("--search-all and --no-search contradict each other")
            settings["search"] = "all"
        given = {name: value for name, value in (settings | more).items() if value is not None}
        # What a plugin prints must not end up in the JSON.
        with redirect_stdout(sys.stderr), self._executor() as pool, reporting_progress() as note:
            return run(subject, executor=pool, progress=note, **given)

    @contextmanager
    def _executor(self) -> Iterator["Executor | None"]:
        if self.jobs is not None and self.scheduler is not None:
            raise InputError("give --jobs or --scheduler, not both")
        if self.jobs is not None and not 1 <= self.jobs <= _MOST_JOBS:
            raise InputError(f"--jobs must be from 1 to {_MOST_JOBS}, not {self.jobs}")
        if self.scheduler is not None:
            with _dask_client(self.scheduler) as client:
                yield client.get_executor(pure=False)
        elif self.jobs in (None, 1):
            yield None
        else:
            from loky import ProcessPoolExecutor

            pool = ProcessPoolExecutor(self.jobs, initializer=_prepare_worker)
            try:
                yield pool
            finally:
                pool.shutdown(kill_workers=True)


def _prepare_worker() -> None:
    """Ctrl-C and standard output belong to the main process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install distributed") from error
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
    if not client.nthreads():
        client.close()
        raise InputError(f"the Dask scheduler at {address} has no workers")
    return client
