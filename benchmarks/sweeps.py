"""Many seeded tables against the classical iterations. The tests run the first few of each."""

from collections.abc import Callable, Iterable, Iterator
from itertools import product

import numpy as np

import contsym
from benchmarks.harness import Line, Options, cpu_time
from benchmarks.tracing import SLACK
from contsym.arrays import Array
from tests.iterations import Iteration
from tests.tables import random_table, small_table

# A name, the problem, the values of β, and the baseline's F there.
Case = tuple[str, contsym.Problem, Array, Callable[[], Array]]


def _swept(work: str, baseline: str, cases: Iterable[Case]) -> Line:
    ours = theirs = 0.0
    faults, count = [], 0
    for name, problem, betas, challenge in cases:
        count += 1
        start = cpu_time()
        values = challenge()
        theirs += cpu_time() - start
        start = cpu_time()
        try:
            diagram = contsym.trace(problem, betas[-1])
            if max(values - [diagram.best(beta).F for beta in betas]) > SLACK:
                faults.append(f"{name} is lower")
            elif not diagram.complete:
                faults.append(f"{name} is incomplete")
        except (ArithmeticError, ValueError) as error:
            faults.append(f"{name} raises {type(error).__name__}")
        ours += cpu_time() - start
    check = f"{count - len(faults)} of {count} diagrams are complete and never lower"
    return Line(work, ours, baseline, theirs, right=not faults, check="; ".join([check, *faults]))


def _against_partitions(work: str, tables: list[Array]) -> Line:
    def case(seed: int, classes: int) -> Case:
        return (
            f"seed {seed} at N = {classes}",
            contsym.problem("id", tables[seed], classes=classes),
            np.array([20.0]),
            lambda: np.array([Iteration(tables[seed]).best_polished_partition(classes, 20.0)]),
        )

    cases = (case(*pair) for pair in product(range(len(tables)), (2, 3)))
    work = f"`id`, {len(tables)} {work}, N = 2 and 3, β ≤ 20"
    return _swept(work, "every hard partition, polished at β = 20", cases)


def hard_partitions(options: Options) -> Iterator[Line]:
    seeds = range(10 if options.quick else 200)
    yield _against_partitions("positive tables", [small_table(seed) for seed in seeds])


def zeros(options: Options) -> Iterator[Line]:
    seeds = range(5 if options.quick else 100)
    yield _against_partitions("tables with 30% zeros", [random_table(s, zeros=0.3) for s in seeds])


def blahut_arimoto(options: Options) -> Iterator[Line]:
    seeds, betas = range(2 if options.quick else 50), np.linspace(1, 30, 200)

    def case(seed: int, share: float) -> Case:
        table = random_table(seed, 5, 7, share)
        return (
            f"seed {seed} with {share:.0%} zeros",
            contsym.problem("ib", table),
            betas,
            lambda: Iteration(table, homogeneous=True).sweep(7, betas[::-1], most=3000)[::-1],
        )

    cases = (case(*pair) for pair in product(seeds, (0.0, 0.4)))
    work = f"`ib`, {2 * len(seeds)} tables, half of them sparse, no cap, 200 β in [1, 30]"
    yield _swept(work, "warm-started Blahut–Arimoto", cases)
