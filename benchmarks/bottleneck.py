"""The information curve at 200 values of β, against Blahut–Arimoto and embo."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np

import contsym
from benchmarks.harness import Line, Options, timed
from benchmarks.inputs import colour_table
from benchmarks.tracing import never_lower, timed_optimum
from contsym.arrays import Array
from tests.iterations import Iteration

_BEST_KNOWN_COLOUR_F = 11.51157


def blobs(options: Options) -> Iterator[Line]:
    converged = {"iterations": 10_000, "rtol": 1e-10, "atol": 1e-12}
    yield from _lines("blobs", contsym.four_blobs(), 4, (2, 20), "converged", converged)


def colour(options: Options) -> Iterator[Line]:
    name, table = colour_table(options)
    classes = 3 if options.quick else 10
    # Run to convergence, embo would take hours here.
    defaults = {"iterations": 100, "rtol": 1e-3}
    known = _BEST_KNOWN_COLOUR_F if options.data and classes == 10 else None
    yield from _lines(name, table, classes, (4, 30), "default tolerance", defaults, known)


def _lines(
    name: str,
    table: Array,
    classes: int,
    targets: tuple[float, float],
    embo_label: str,
    embo_settings: dict[str, Any],
    best_known: float | None = None,
) -> Iterator[Line]:
    betas = np.linspace(1, 5, 200)
    seconds, diagram, ours = timed_optimum("ib", table, classes, betas)
    work = f"`ib`, {name}, N = {classes}, read at {len(betas)} β in [1, 5]"

    # The sweep is timed in its faster direction, and held to the better F of both.
    iteration = Iteration(table, homogeneous=True)
    up_seconds, up = timed(lambda: iteration.sweep(classes, betas))
    down_seconds, down = timed(lambda: iteration.sweep(classes, betas[::-1])[::-1])
    yield Line(
        work,
        seconds,
        "warm-started Blahut–Arimoto to 1e-12",
        min(up_seconds, down_seconds),
        faster=targets[0],
        **never_lower(diagram, ours, np.maximum(up, down)),
    )
    if best_known is not None:
        check = f"F = {ours[-1]:.5f}; the best known is {best_known}"
        yield Line("The same at β = 5", right=ours[-1] > best_known - 5e-6, check=check)

    if find_spec("embo") is None:
        yield Line(work, seconds, "embo: not measured, since it is not installed")
        return
    theirs, values = timed(lambda: _embo(table, classes, betas, embo_settings))
    verdict = never_lower(diagram, ours, values)
    yield Line(work, seconds, f"embo, {embo_label}", theirs, faster=targets[1], **verdict)


def _embo(table: Array, classes: int, betas: Array, settings: dict[str, Any]) -> Array:
    """F at each β, from embo's default three starts. Only `beta_iter` can cap the clusters."""
    from embo import InformationBottleneck

    np.random.seed(0)
    weights, marginal = table.sum(axis=0), table.sum(axis=1)
    values = []
    for beta in betas:
        # embo exponentiates a divergence in bits, so its β is ln 2 times the usual one.
        rate, relevance, *_ = InformationBottleneck.beta_iter(
            1, beta * np.log(2), weights, marginal, table / weights, classes, 3, **settings
        )
        values.append(beta * relevance - rate)
    return np.array(values)
