"""`contsym report`."""

from typing import Annotated

from typer import Argument, Option

import contsym
from contsym.cli.arguments import opened
from contsym.cli.plot import Filters


def command(
    saved: Annotated[str, Argument(metavar="RUN.npz", help="A saved diagram.")],
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="The HTML file.")],
    filters: Filters,
    title: Annotated[str | None, Option(metavar="TEXT", help="The page's heading.")] = None,
) -> None:
    """Write a page, usable offline, to explore a saved diagram by clicking.

    For example: contsym report run.npz -o run.html
    """
    (diagram,) = opened([saved], output)
    contsym.report(diagram, output, title=title, **filters.keywords())
