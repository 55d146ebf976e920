"""`contsym trace`."""

from typing import Annotated, Any

from typer import Exit, Option

import contsym
from contsym.cli.arguments import ProblemArguments
from contsym.cli.terminal import say, say_json, warn
from contsym.cli.tracing import TraceOptions
from contsym.errors import InputError
from contsym.output import require_writable

_PARTIAL = 3


def command(
    options: TraceOptions,
    given: ProblemArguments,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    full: Annotated[
        bool, Option("--full", help="List every branch and solution, however many.")
    ] = False,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="RUN.npz", help="Save as the run goes; resume if killed."),
    ] = None,
    saved: Annotated[
        str | None, Option("--from", metavar="RUN.npz", help="Go on from a saved diagram.")
    ] = None,
    node: Annotated[
        int | None, Option(metavar="ID", help="With --from: trace what leaves this node.")
    ] = None,
    start: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Also trace from this q (a row per class); may be repeated."),
    ] = None,
    start_beta: Annotated[
        list[float] | None,
        Option(metavar="B", help="The β of each --start, or of all.  [default: the largest]"),
    ] = None,
) -> None:
    """Trace the bifurcation diagram of a problem.

    For example: contsym trace id table.csv -N 4 --beta-max 2

    The exit status is 0 when done, 2 for bad input, and 3 for a partial diagram, which is still
    printed and saved. Ctrl-C gives the diagram so far.
    """
    from contsym.cli.records import diagram_record
    from contsym.cli.summary import summary

    if node is not None and (saved is None or start):
        raise InputError("--node needs a saved diagram (--from RUN.npz), and takes no --start")
    if output is not None:
        require_writable(output, [*given.possible_files, *(start or ())])
    if saved is None:
        problem = given.build()
        starts = _starts(start or [], start_beta, options.beta_max or problem.beta_max)
        diagram = options.trace(problem, starts=starts, output=output)
    else:
        earlier = _load(saved, given)
        starts = _starts(start or [], start_beta, options.beta_max or earlier.beta_max)
        diagram = options.extend(earlier, node=node, starts=starts, output=output)
    if as_json:
        say_json(diagram_record(diagram))
        for reason in diagram.reasons:
            warn(f"incomplete: {reason}")
    else:
        say(summary(diagram, full))
    if output is not None:
        warn(f"{'resumed, and ' if diagram.resumed else ''}saved to {diagram.path}")
    if not diagram.complete:
        raise Exit(_PARTIAL)


def _load(path: str, given: ProblemArguments) -> "contsym.Diagram":
    if given.problem_words:
        return contsym.load(path, problem=given.build())
    if given != ProblemArguments():
        raise InputError("a saved diagram keeps its data, its N and its problem's options")
    diagram = contsym.load(path)
    if not diagram.is_live:
        raise InputError(
            f"{path} was traced with {diagram.problem.name}, which is not installed here: "
            "give its plugin file, data and options beside --from"
        )
    return diagram


def _starts(files: list[str], betas: list[float] | None, default: float) -> list[tuple[Any, float]]:
    if betas and (not files or len(betas) not in (1, len(files))):
        raise InputError("give one --start-beta for each --start, or one for all")
    return [
        (contsym.read_array(file), beta)
        for file, beta in zip(files, (betas or [default]) * len(files))
    ]
