"""`contsym export`."""

from typing import Annotated

from typer import Argument, Option

import contsym
from contsym.cli.terminal import warn
from contsym.errors import InputError
from contsym.output import require_writable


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
    target = require_writable(output)
    diagram = contsym.load(saved)
    if node is not None and beta is not None:
        raise InputError("give --node or --beta, not both")
    if target.exists() and target.samefile(diagram.path or saved):
        raise InputError(f"the export would replace the diagram {saved} itself")
    source = diagram if node is None else diagram.point(node).solution
    contsym.export(source, output, what, beta=beta)
    for reason in diagram.reasons:
        warn(f"incomplete: {reason}")
