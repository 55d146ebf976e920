"""What a user waits for besides the trace."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import contsym
from benchmarks.harness import Line, Options, peak_bytes, timed
from benchmarks.inputs import point_cloud, topic_counts
from benchmarks.optimum import COUNTS_BETA_MAX, POINTS_BETA_MAX
from benchmarks.tracing import trace_blobs, trace_optimum
from contsym import plots
from tests.diagrams import exact_graph


def help_text(options: Options) -> Iterator[Line]:
    def output(*command: str | Path) -> bytes:
        return subprocess.run(command, capture_output=True, check=True).stdout

    theirs, _ = timed(lambda: output(sys.executable, "-c", "import numpy"))
    seconds, text = timed(lambda: output(Path(sys.executable).with_name("contsym"), "--help"))
    yield Line(
        "`contsym --help`",
        seconds,
        '`python -c "import numpy"`',
        theirs,
        within=2,
        right=b"trace" in text,
        check="it lists the commands",
    )


def queries(options: Options) -> Iterator[Line]:
    classes = 3 if options.quick else 6
    yield from _waits(f"blobs, N = {classes}", trace_blobs(classes))


def large_queries(options: Options) -> Iterator[Line]:
    count, shape, classes = (
        (10**4, (200, 2000), 3) if options.quick else (10**6, (1000, 50_000), 10)
    )
    cloud, table = point_cloud(count), topic_counts(*shape)
    yield from _waits(f"{count:,} points", trace_optimum("da", cloud, 8, POINTS_BETA_MAX))
    name = "sparse {:,} × {:,}".format(*shape)
    yield from _waits(name, trace_optimum("id", table, classes, COUNTS_BETA_MAX))


def _pictures(diagram: contsym.Diagram, beta: float) -> dict[str, Callable[[contsym.Diagram], Any]]:
    # Annealing is not what is timed, and its default of 100 steps is slow on the largest inputs.
    step = diagram.beta_max / 10 if diagram.problem.size > 10**4 else None
    path = contsym.anneal(diagram.problem, diagram.beta_max, step=step)
    node = diagram.points[0].id
    pictures: dict[str, Callable[[contsym.Diagram], Any]] = {
        "diagram": plots.diagram,
        "zoom": lambda d: plots.zoom(d, node),
        "together": lambda d: plots.together([d]),
        "annealing": lambda d: plots.annealing(path, d),
        "graph": plots.graph,
        "lattice": plots.lattice,
        "rate_curve": plots.rate_curve,
        "clustering": lambda d: plots.clustering(d.best(beta)),
    }
    if isinstance(diagram.problem.data, contsym.Table):
        pictures["information_plane"] = plots.information_plane
    return pictures


def _waits(name: str, diagram: contsym.Diagram) -> Iterator[Line]:
    """Each is timed once, on a freshly loaded diagram, so that none gains from another's caches."""
    beta = 0.9 * diagram.beta_max
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        saved = folder / "diagram.npz"

        def first_call(query: Callable[[contsym.Diagram], Any]) -> tuple[float, Any]:
            fresh = contsym.load(saved)
            return timed(lambda: query(fresh), patience=0)

        def line(work: str, seconds: float, right: bool | None, check: str) -> Line:
            return Line(
                f"{work}, {name}", seconds, peak_bytes=peak_bytes(), right=right, check=check
            )

        def written(work: str, seconds: float, file: Path) -> Line:
            return line(work, seconds, None, f"{file.stat().st_size / 1e6:.2f} MB written")

        yield written("`save`", timed(lambda: diagram.save(saved))[0], saved)
        seconds, loaded = timed(lambda: contsym.load(saved))
        yield line("`load`", seconds, exact_graph(loaded) == exact_graph(diagram), "the same graph")
        seconds, solutions = first_call(lambda d: d.at(beta))
        same = [s.F for s in solutions] == [s.F for s in diagram.at(beta)]
        yield line("`at`", seconds, same, f"the same {len(solutions)} solutions as before saving")
        seconds, best = first_call(lambda d: d.best(beta))
        yield line("`best`", seconds, abs(best.F - solutions[0].F) < 1e-9, "the first of `at`")
        betas = np.linspace(0.5, 1, 200) * diagram.beta_max
        seconds, values = first_call(lambda d: [d.best(beta).F for beta in betas])
        yield line("`best` at 200 β", seconds, np.diff(values, 2).min() > -1e-9, "F is convex")
        picture, page = folder / "picture.png", folder / "report.html"
        for kind, draw in _pictures(diagram, beta).items():
            seconds, _ = first_call(lambda d, draw=draw: plots.save(draw(d), picture))  # type: ignore[misc]
            yield written(f"`plots.{kind}` to PNG", seconds, picture)
        yield written("`report`", first_call(lambda d: contsym.report(d, page))[0], page)
