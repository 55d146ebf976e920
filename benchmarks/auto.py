"""The whole diagram of the blobs against one of its branches in AUTO-07p."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import contsym
from benchmarks.harness import Line, Options, timed
from benchmarks.tracing import is_reference, trace_blobs
from contsym.arrays import Array

_FIRST_BETA = 1.04
# IPS=1 computes stability and ILP=1 finds folds, as contsym does. Diagnostics are off.
_CONSTANTS = """NDIM={unknowns}, IPS=1, IRS=0, ILP=1, ICP=[1,2], NPAR=2, JAC=1
ISP=1, ISW=1, MXBF=0, NMX=2000, NPR=2000, IID=0, ITMX=8, ITNW=7, NWTN=7
EPSL=1e-8, EPSU=1e-8, EPSS=1e-6, DS=0.5, DSMIN=1e-6, DSMAX={longest_step}, IADS=1
UZSTOP={{1:2.0}}
"""
# AUTO's time depends on its longest step. At 100 the limit never binds on this branch.
_STEP_LIMITS = {"steps up to 1": 1, "steps unlimited": 100}


def against_auto(options: Options) -> Iterator[Line]:
    seconds, diagram = timed(lambda: trace_blobs(search=False))
    whole, count = "`id`, blobs, N = 4, β ≤ 2: all branches", len(diagram.branches)
    library = sorted(Path(os.environ.get("AUTO_DIR", "/usr/lib/auto-07p")).glob("lib/*.o"))
    if not (library and shutil.which("gfortran")):
        missing = "AUTO: not measured, since auto-07p or gfortran is not installed"
        yield Line(whole, seconds, missing, right=is_reference(diagram), check="the known diagram")
        return
    start = diagram.best(_FIRST_BETA)
    (end,) = next(b for b in diagram.branches if b.id == start.branch).at(2.0)
    rows, sizes = np.unique(start.q, axis=0, return_counts=True)
    cases = [
        (whole, seconds, "one S3 branch in logits", start.q, np.ones(4), 3),
        ("The same, per branch", seconds / count, "reduced to the S3 subspace", rows, sizes, 10),
    ]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(__file__).with_name("auto_branch.f90")
        compiler = ["gfortran", "-O3", "-fopenmp", source, *library, "-o", "branch"]
        subprocess.run(compiler, cwd=folder, check=True)  # type: ignore[arg-type]
        for work, ours, formulation, q, multiplicities, target in cases:
            for steps, limit in _STEP_LIMITS.items():
                theirs, beta, D = _run(Path(folder), q, multiplicities, limit)
                yield Line(
                    work,
                    ours,
                    f"AUTO, {formulation}, {steps}",
                    theirs,
                    faster=target,
                    right=is_reference(diagram) and abs(beta - 2) + abs(D - end.D) < 1e-6,
                    check=f"the known {count} branches; AUTO ends at the same D",
                )


def _run(folder: Path, q: Array, sizes: Array, longest_step: float) -> tuple[float, float, float]:
    """AUTO's time from q on, and the β and D at which it ended."""
    table, logits = contsym.four_blobs(), np.log(q[:-1] / q[-1])
    header = f"{table.shape[0]} {table.shape[1]} {len(sizes)} {_FIRST_BETA}"
    numbers = np.r_[sizes, table.T.ravel(), logits.ravel()]
    np.savetxt(folder / "problem.txt", numbers, header=header, comments="")
    constants = _CONSTANTS.format(unknowns=logits.size, longest_step=longest_step).encode()
    seconds, _ = timed(
        lambda: subprocess.run(
            folder / "branch", input=constants, cwd=folder, capture_output=True, check=True
        )
    )
    last = (folder / "fort.7").read_text().splitlines()[-1].split()
    return seconds, float(last[4]), float(last[-1])
