"""`contsym check`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

from typer import Exit, Option

from contsym.cli.arguments import ProblemArguments
from contsym.cli.terminal import say, say_json


def command(
    given: ProblemArguments,
    beta_max: Annotated[
        float | None, Option(metavar="β", help="How far to look for kernels.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Picks the random points that are tried.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Check a problem's symmetry, derivatives, structure and kernels. Exits with 2 if one fails."""
    from contsym.analysis.checks import check, speed_advice

    problem = given.build()
    with redirect_stdout(sys.stderr):
        verdict = check(problem, beta_max, seed=seed)
    if as_json:
        say_json(verdict.as_dict())
    else:
        say(str(verdict))
        if verdict and (advice := speed_advice(problem)):
            say(advice)
    if not verdict:
        raise Exit(2)
