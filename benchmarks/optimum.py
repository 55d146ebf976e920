"""The optimum of large inputs, against basic annealing and against smaller inputs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
from scipy import sparse

from benchmarks.harness import Line, Options, cpu_time, peak_bytes, timed
from benchmarks.inputs import newsgroups_table, point_cloud, topic_counts
from benchmarks.tracing import SLACK, never_lower, timed_optimum, trace_optimum
from contsym.arrays import Array
from tests import dense
from tests.iterations import Iteration

_MEMORY = 2e9
POINTS_BETA_MAX, COUNTS_BETA_MAX = 0.5, 6.0


def _annealed(
    iteration: Iteration, classes: int, betas: Array, most_seconds: float = np.inf
) -> tuple[float, Array]:
    """The time of basic annealing, and F at each β that it reached in `most_seconds`."""
    start, values = cpu_time(), []
    for beta, q in zip(betas, iteration.anneal(classes, betas, tolerance=1e-10)):
        values.append(iteration.energies(q, beta)[0])
        if cpu_time() - start > most_seconds:
            break
    return cpu_time() - start, np.array(values)


def newsgroups(options: Options) -> Iterator[Line]:
    name, table = newsgroups_table(options)
    classes, count = (3, 20) if options.quick else (8, 200)
    betas = np.linspace(1, 10, count)
    seconds, diagram, ours = timed_optimum("id", table, classes, betas)
    theirs, annealed = _annealed(Iteration(table), classes, betas)
    yield Line(
        f"`id`, {name}, N = {classes}, the optimum at {count} β in [1, 10]",
        seconds,
        "basic annealing to 1e-10",
        theirs,
        faster=4,
        **never_lower(diagram, ours, annealed),
    )


def points(options: Options) -> Iterator[Line]:
    before = None
    for count in (10**3, 10**4) if options.quick else (10**4, 10**5, 10**6):
        cloud = point_cloud(count)
        seconds, diagram = timed(partial(trace_optimum, "da", cloud, 8, POINTS_BETA_MAX))
        peak, best = peak_bytes(), diagram.best(POINTS_BETA_MAX)
        residual = dense.residual(dense.PointCost(cloud), best.q, best.beta)
        check = f"isotropy {best.isotropy} at the end, dense residual {residual:.0e}"
        yield Line(
            f"`da`, {count:,} points in 3 dimensions, N = 8, β ≤ {POINTS_BETA_MAX}, the optimum",
            seconds,
            "a tenth of the points" if before else "",
            before,
            within=12,
            peak_bytes=peak,
            most_bytes=_MEMORY,
            right=diagram.complete and residual < 1e-8,
            check="; ".join([check, *diagram.reasons[:1]]),
        )
        before = seconds


@contextmanager
def _densified_sizes() -> Iterator[list[int]]:
    """Collects the number of entries of each sparse array that is made dense."""
    sizes = [0]
    with ExitStack() as stack:
        for kind in (sparse.csr_array, sparse.csc_array, sparse.coo_array):

            def toarray(self: Any, *args: Any, plain: Any = kind.toarray, **keywords: Any) -> Array:
                sizes.append(int(np.prod(self.shape)))
                return plain(self, *args, **keywords)

            stack.enter_context(mock.patch.object(kind, "toarray", toarray))
        yield sizes


def sparse_counts(options: Options) -> Iterator[Line]:
    rows, columns, classes, count = (200, 2000, 3, 20) if options.quick else (1000, 50_000, 10, 200)
    table, betas = topic_counts(rows, columns), np.linspace(1, COUNTS_BETA_MAX, count)
    for name in ("id", "ib"):
        with _densified_sizes() as sizes:
            seconds, diagram, ours = timed_optimum(name, table, classes, betas)
        peak = peak_bytes()
        iteration = Iteration(table, homogeneous=name == "ib")
        theirs, annealed = _annealed(iteration, classes, betas, max(2.5 * seconds, 10))
        verdict = never_lower(diagram, ours[: len(annealed)], annealed)
        # Annealing that was stopped early still gets to challenge the end of the range.
        last = iteration.sweep(classes, betas[-1:], tolerance=1e-10, most=300)[0]
        stayed_sparse = max(sizes) < rows * columns / 2
        yield Line(
            f"`{name}`, sparse {rows:,} × {columns:,} counts, N = {classes}, "
            f"the optimum at {count} β in [1, {COUNTS_BETA_MAX:g}]",
            seconds,
            f"basic annealing to 1e-10, over {len(annealed)} of these β",
            theirs,
            faster=2,
            peak_bytes=peak,
            most_bytes=_MEMORY,
            cut_short=len(annealed) < count,
            right=verdict["right"] and stayed_sparse and ours[-1] >= last - SLACK,
            check=f"{verdict['check']}, and is {ours[-1] - last:.2g} at the end; "
            f"{'never' if stayed_sparse else 'it was'} made dense",
        )
