"""`contsym problems`."""

import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from contsym.cli.terminal import say, say_json, warn

if TYPE_CHECKING:
    from contsym.problems.registry import RegisteredProblem


def command(
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE.py]...", help="Plugin files to list instead.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """List the installed problems with their data and options."""
    from contsym.problems.registry import problems_in_file, registered_problems

    broken: list[str] = []
    with redirect_stdout(sys.stderr):
        if files:
            found = [offered for file in files for offered in problems_in_file(file).values()]
        else:
            registry = registered_problems()
            found, broken = list(registry.values()), registry.broken
    if as_json:
        say_json({"problems": [_record(problem) for problem in found], "broken": broken})
        return
    width = max((len(problem.name) for problem in found), default=0)
    for problem in found:
        say(f"{problem.name:{width}}  {problem.description}".rstrip())
        for line in _parameters(problem):
            say(f"{'':{width}}    {line}")
    for reason in broken:
        warn(f"warning: {reason}")


def _parameters(problem: "RegisteredProblem") -> list[str]:
    lines = []
    for option in ([problem.data] if problem.data else []) + list(problem.options.values()):
        meaning = "the number of classes" if option.name == "classes" else option.expects
        default = "optional" if option.default is None else f"default {option.default}"
        lines.append(
            f"{'DATA' if option is problem.data else option.flag}: {option.help or meaning}"
            + ("" if option.required else f" ({default})")
        )
    return lines


def _record(problem: "RegisteredProblem") -> dict[str, Any]:
    options = {
        name: {
            "expects": option.expects,
            "required": option.required,
            "default": None if option.required else option.default,
            "help": option.help,
        }
        for name, option in problem.options.items()
    }
    data = problem.data and problem.data.expects
    return {
        "name": problem.name,
        "description": problem.description,
        "data": data,
        "options": options,
    }
