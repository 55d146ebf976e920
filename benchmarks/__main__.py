"""Measure contsym beside its baselines on one thread, check the answers, and print a table.

Times are CPU times, the shortest of up to five runs, unless a line says otherwise. The exit status
is 1 if an answer is wrong or a row fails; a missed target or a missing peer is only reported.
"""

import argparse
import multiprocessing
import os
import sys
from pathlib import Path

from benchmarks.harness import REAL_TABLES, Line, Options
from benchmarks.table import WRONG_ANSWER, formatted, heading, measure

ROWS = {
    "auto": ("auto:against_auto", "the whole `id` diagram against one branch in AUTO-07p"),
    "dense": ("dense_method:against_dense", "the same against the papers' dense method"),
    "search": ("scaling:search", "the default search against search=False"),
    "objects": ("scaling:objects", "ten times K"),
    "classes": ("scaling:classes", "a step at N = 100 against N = 4"),
    "ib-blobs": ("bottleneck:blobs", "`ib` on the blobs against Blahut–Arimoto and embo"),
    "ib-colour": ("bottleneck:colour", "the same on the colour table"),
    "newsgroups": ("optimum:newsgroups", "`id` at N = 8 against basic annealing"),
    "points": ("optimum:points", "`da` on up to a million points"),
    "sparse": ("optimum:sparse_counts", "`id` and `ib` on 1,000 × 50,000 counts"),
    "workers": ("scaling:workers", "two worker processes against one"),
    "help": ("waiting:help_text", "`contsym --help` against importing numpy"),
    "queries": ("waiting:queries", "at, best, save, load, plots and report at N = 6"),
    "autodiff": ("autodiff:autodiff", "automatic derivatives against those given by hand"),
}
ROWS_ON_REQUEST = {
    "large-queries": ("waiting:large_queries", "the queries on the largest inputs"),
    "id-sweep": ("sweeps:hard_partitions", "200 tables against every polished hard partition"),
    "zeros-sweep": ("sweeps:zeros", "the same on 100 tables with 30% zeros"),
    "ib-sweep": ("sweeps:blahut_arimoto", "100 tables against Blahut–Arimoto at 200 β"),
}
_ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1",
}


def _arguments() -> tuple[list[str], Options]:
    def listed(title: str, rows: dict[str, tuple[str, str]]) -> str:
        return "\n".join([title, *(f"  {name:15}{text}" for name, (_, text) in rows.items())])

    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog=listed("rows:", ROWS) + "\n\n" + listed("rows run only by name:", ROWS_ON_REQUEST),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("rows", nargs="*", default=list(ROWS), metavar="ROW")
    parser.add_argument("--quick", action="store_true", help="reduce the sizes of the long rows")
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help=f"holds {' and '.join(REAL_TABLES)}; without it, synthetic stand-ins are used",
    )
    given = parser.parse_args()
    if unknown := [name for name in given.rows if name not in ROWS | ROWS_ON_REQUEST]:
        parser.error(f"no row is called {', '.join(unknown)}; --help lists them")
    if given.data and (missing := [n for n in REAL_TABLES if not (given.data / n).is_file()]):
        parser.error(f"{given.data} does not hold {' or '.join(missing)}")
    return given.rows, Options(given.quick, given.data)


def main() -> int:
    names, options = _arguments()
    os.environ.update(_ONE_THREAD)
    print(heading(), flush=True)
    failed = False
    for name in names:
        # A fresh process keeps each row's peak memory, caches and imports to itself.
        process = multiprocessing.get_context("spawn").Process(
            target=measure, args=((ROWS | ROWS_ON_REQUEST)[name][0], options)
        )
        process.start()
        process.join()
        if process.exitcode not in (0, WRONG_ANSWER):
            print(formatted(Line(name, right=False, check="the row failed")), flush=True)
        failed |= process.exitcode != 0
    if options.quick:
        print("\nSizes were reduced. The targets are meant for the full sizes.")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
