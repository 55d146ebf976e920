"""The traces and verdicts that several rows share."""

from typing import Any

import numpy as np

import contsym
from benchmarks.harness import timed
from contsym.arrays import Array
from tests.diagrams import blob_entries, entries, mismatches

# How far below a baseline's F an answer may lie.
SLACK = 1e-9


def trace_blobs(classes: int = 4, table: Any = None, **settings: Any) -> contsym.Diagram:
    """`id` up to β = 2, from the table on."""
    problem = contsym.problem(
        "id", contsym.four_blobs() if table is None else table, classes=classes
    )
    return contsym.trace(problem, 2.0, **settings)


def is_reference(diagram: contsym.Diagram) -> bool:
    """Whether this is the known diagram of the blobs at N = 4."""
    return diagram.complete and not mismatches(entries(diagram), blob_entries(4))


def trace_optimum(name: str, data: Any, classes: int, beta_max: float | None) -> contsym.Diagram:
    return contsym.trace(contsym.problem(name, data, classes=classes), beta_max, explore="best")


def timed_optimum(
    name: str, data: Any, classes: int, betas: Array
) -> tuple[float, contsym.Diagram, Array]:
    """The time to trace the optimum and read it at each β; the diagram; and F there."""

    def work() -> tuple[contsym.Diagram, Array]:
        diagram = trace_optimum(name, data, classes, betas[-1])
        return diagram, np.array([diagram.best(beta).F for beta in betas])

    seconds, (diagram, values) = timed(work)
    return seconds, diagram, values


def never_lower(diagram: contsym.Diagram, ours: Array, theirs: Array) -> dict[str, Any]:
    """The verdict of a `Line` on F at the same values of β."""
    lead = ours - theirs
    check = f"F less the baseline's lies in [{lead.min():.2g}, {lead.max():.2g}]"
    return {
        "right": diagram.complete and lead.min() >= -SLACK,
        "check": "; ".join([check, *diagram.reasons[:1]]),
    }
