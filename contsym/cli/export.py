"""`contsym export`."""

from typing import Annotated

from typer import Argument, Option

import contsym
from contsym.cli.arguments import opened
from contsym.errors import InputError


def command(
    saved: Annotated[str, Argument(metavar="RUN.npz", help="A saved diagram.")],
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="A .csv, .tsv or .graphml file.")
    ],
    what: Annotated[
        str | None,
        Option(
            metavar="TABLE",
            help="branches (the default), points, transitions, solutions, clustering, or graph.",
        ),
    ] = None,
    beta: Annotated[
        float | None,
        Option(metavar="B", help="The β of solutions or a clustering.  [default: the largest]"),
    ] = None,
    node: Annotated[
        int | None, Option(metavar="ID", help="Write the clustering at this node.")
    ] = None,
) -> None:
    """Write a saved diagram as a table or as GraphML.

    For example: contsym export run.npz --what clustering --beta 1.5 -o classes.csv
    """
    if node is not None and beta is not None:
        raise InputError("give --node or --beta, not both")
    (diagram,) = opened([saved], output)
    source = diagram if node is None else diagram.point(node).solution
    contsym.export(source, output, what, beta=beta)
