"""Put the subcommands together, and turn every failure into one line and an exit status."""

import dataclasses
import functools
import importlib
import inspect
import os
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from contsym.cli.terminal import prepare_streams, warn
from contsym.errors import InputError

COMMANDS = ("trace", "problems", "check", "compare", "plot", "report", "export", "codebook")


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    prepare_streams()
    chosen = [name for name in COMMANDS if [name] == arguments[:1]]
    try:
        _application(chosen or COMMANDS)(arguments or ["--help"], prog_name="contsym")
    except Exception as error:
        if os.environ.get("CONTSYM_TRACEBACK"):
            raise
        message, status = _verdict(error)
        warn(f"error: {message}")
        sys.exit(status)


def _verdict(error: Exception) -> tuple[str, int]:
    if isinstance(error, InputError | OSError):
        return str(error), 2
    if isinstance(error, MemoryError):
        return "out of memory: use fewer classes or less data", 2
    from contsym.problems.hooks import described

    return f"unexpected {described(error)}; set CONTSYM_TRACEBACK=1 to see the calls", 1


def _application(names: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        # Rich's help pages alone would take longer to import than numpy.
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_overview)
    for name in names:
        command = _spread(importlib.import_module(f"contsym.cli.{name}").command)
        # A plugin's options are known only once it is loaded, so they arrive among the words.
        passes_on = "problem_words" in inspect.signature(command).parameters
        app.command(name, context_settings={"ignore_unknown_options": passes_on})(command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"contsym {version('contsym')}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Whole bifurcation diagrams of symmetric problems.

    Try: contsym trace id four-blobs -N 4 --beta-max 2
    """


def _spread(command: Callable[..., Any]) -> Callable[..., Any]:
    """Show typer the fields of each dataclass parameter, so that commands can share options."""
    own = inspect.signature(command, eval_str=True).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in own.items() if dataclasses.is_dataclass(p.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command, assigned=("__name__", "__doc__"))
    def spread(**values: Any) -> Any:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in fields[name]})
        return command(**values)

    parameters = [p for name, p in own.items() if name not in groups]
    parameters += [p for group in fields.values() for p in group.values()]
    del spread.__wrapped__
    spread.__annotations__ = {p.name: p.annotation for p in parameters}
    spread.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [p.replace(kind=p.KEYWORD_ONLY) for p in parameters]
    )
    return spread
