"""contsym against itself: with the search, with more objects, classes or processes."""

import time
from collections.abc import Iterator
from typing import Any

import loky

import contsym
from benchmarks.harness import Line, Options, timed
from benchmarks.tracing import is_reference, trace_blobs
from contsym.arrays import Array
from contsym.continuation.switching import departures
from contsym.exploration.tracing import trace_departure
from contsym.numerics import numerical_context
from tests import dense
from tests.diagrams import exact_graph


def search(options: Options) -> Iterator[Line]:
    plain, _ = timed(lambda: trace_blobs(search=False))
    seconds, diagram = timed(trace_blobs)
    yield Line(
        "`id`, blobs, N = 4, β ≤ 2, default search",
        seconds,
        "`search=False`",
        plain,
        within=2,
        right=is_reference(diagram),
        check="the known diagram",
    )


def objects(options: Options) -> Iterator[Line]:
    def measured(table: Array) -> tuple[float, contsym.Diagram]:
        return timed(lambda: trace_blobs(table=table, search=False))

    square, wide = contsym.four_blobs(520), contsym.four_blobs(5200)[50::100].copy()
    for small, large in ((contsym.four_blobs(), square), (square[5::10], wide)):
        (before, _), (seconds, diagram) = measured(small), measured(large)
        cost = dense.TableCost(large)
        residual = max(dense.residual(cost, s.q, 2.0) for s in diagram.at(2.0))
        yield Line(
            "`id`, blobs at {} × {:,}, N = 4, β ≤ 2".format(*large.shape),
            seconds,
            "at {} × {}".format(*small.shape),
            before,
            within=10,
            right=diagram.complete and residual < 1e-8,
            check=f"{len(diagram.branches)} branches pass the audit; dense residual {residual:.0e}",
        )


def _time_per_step(classes: int) -> tuple[float, float]:
    """On an S_{N−1} branch from the first point to β = 2, and the dense residual at its end.

    This calls the stepper itself, since `trace` would also follow what the optimum needs.
    """
    table, bounds = contsym.four_blobs(), (0.0, 2.0)
    with numerical_context():
        uniform = trace_departure(contsym.problem("id", table, classes=classes).start(), bounds)
        first = next(point.event for point in uniform if point.event)
        leaving: list[Any] = departures(first)
        departure = next(d for d in leaving if d.chart.isotropy == [classes - 1, 1])
        seconds, points = timed(lambda: trace_departure(departure, bounds))
        end = points[-1].y
        residual = dense.residual(dense.TableCost(table), departure.chart.state(end), end[-1])
    return seconds / (len(points) - 1), residual


def classes(options: Options) -> Iterator[Line]:
    (few, _), (many, residual) = _time_per_step(4), _time_per_step(100)
    yield Line(
        "A step on an S99 branch, N = 100",
        many,
        "on an S3 branch, N = 4",
        few,
        within=2,
        right=residual < 1e-8,
        check=f"dense residual {residual:.0e}",
    )


def workers(options: Options) -> Iterator[Line]:
    count = 4 if options.quick else 6
    alone, serial = timed(lambda: trace_blobs(count), time.perf_counter, patience=6)
    with loky.ProcessPoolExecutor(2) as pool:
        for state, patience, target in (("as they start", 0, None), ("once started", 6, 1.6)):
            seconds, diagram = timed(
                lambda: trace_blobs(count, executor=pool), time.perf_counter, patience
            )
            yield Line(
                f"Blobs, N = {count}, two worker processes {state} (wall time)",
                seconds,
                "one process",
                alone,
                faster=target,
                right=diagram.complete and exact_graph(diagram) == exact_graph(serial),
                check="the same graph, bit for bit",
            )
