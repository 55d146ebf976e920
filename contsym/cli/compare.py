"""`contsym compare`."""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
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
    sweep: Annotated[
        list[str] | None,
        Option(metavar="NAME=A,B", help="Values of a problem's own option; may be repeated."),
    ] = None,
    beta: Annotated[
        str | None, Option(metavar="B1,B2", help="Where to read the curves.  [default: evenly]")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    csv: Annotated[str | None, Option(metavar="FILE", help="Write the table there too.")] = None,
) -> None:
    """Compare problems, numbers of classes or values of an option on the same data.

    PROBLEM and -N take lists, as in: contsym compare id,ib four-blobs -N 2,3,4 --beta-max 2

    Here --explore is best by default. The exit status is 3 if a diagram is partial.
    """
    from contsym.analysis.comparison import common_end
    from contsym.analysis.curves import finite_numbers

    if csv is not None:
        require_writable(csv, given.possible_files)
    betas = None if beta is None else finite_numbers(beta.split(","), "--beta")
    problems = _problems(given, sweep or [])
    end = common_end(list(problems.values()), betas, options.beta_max)
    options = replace(options, explore=options.explore or "best", beta_max=end)
    diagrams = {}
    for label, problem in problems.items():
        diagrams[label] = options.trace(problem)
        if diagrams[label].interrupted:
            break
    with redirect_stdout(sys.stderr):
        comparison = contsym.compare(diagrams, beta=betas)
        result = _record(comparison) if as_json else str(comparison)
        if csv is not None:
            comparison.to_csv(csv)
    (say_json if as_json else say)(result)  # type: ignore[arg-type]
    for run in comparison.runs:
        for reason in run.diagram.reasons:
            warn(f"{run.label} is incomplete: {reason}")
    if not comparison.complete:
        raise Exit(_PARTIAL)


def _problems(given: ProblemArguments, sweeps: list[str]) -> dict[str, "contsym.Problem"]:
    from contsym.analysis.comparison import sweep_axes, unused_label, variants
    from contsym.problems.registry import find

    sweep = {}
    for text in sweeps:
        name, equals, values = text.partition("=")
        if not equals or name.replace("-", "_") in sweep:
            raise InputError(f"--sweep takes NAME=A,B,… once for each option, not {text!r}")
        sweep[name.replace("-", "_")] = values.split(",")
    names = given.name.split(",")
    with redirect_stdout(sys.stderr):
        registered = [find(name) for name in names]
    axes = sweep_axes(registered, given.classes and given.classes.split(","), sweep)
    problems: dict[str, contsym.Problem] = {}
    for name, problem in zip(names, registered):
        for suffix, choice in variants(problem, axes):
            pairs = [*(given.option or ()), *(f"{key}={value}" for key, value in choice.items())]
            label = unused_label(problem.name + suffix, problems)
            problems[label] = replace(given, classes=None, option=pairs).build(name)
    return problems


def _record(comparison: Any) -> dict[str, Any]:
    from attrs import asdict

    from contsym.cli.records import problem_options

    def record(run: Any) -> dict[str, Any]:
        problem = run.diagram.problem
        columns = "beta", "F", "G", "D", *problem.declaration.observables
        return {
            "label": run.label,
            "problem": problem.name,
            "options": problem_options(run.diagram),
            "units": problem.units,
            "complete": run.diagram.complete,
            "reasons": run.diagram.reasons,
            "transitions": [asdict(change, recurse=False) for change in run.transitions],
            "chain": run.chain,
            "curve": {name: run.curve[name] for name in columns},
        }

    return {"complete": comparison.complete, "runs": [record(run) for run in comparison.runs]}
