"""What `contsym trace` prints for a reader. The verdict comes last, where a terminal leaves it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise

import numpy as np

from contsym.cli.records import problem_options
from contsym.cli.tree import Tree, branch_count, type_name
from contsym.data import Distortion, Points, Table
from contsym.data.messages import counted, listed
from contsym.diagram.diagram import Diagram
from contsym.diagram.solution import Solution
from contsym.symmetry.naming import short_name
from contsym.symmetry.partitions import PartitionProduct

# A diagram of more branches than the first number is cut down to the second.
_MOST_BRANCHES, _SAMPLE_OF_BRANCHES = 40, 14
_MOST_SOLUTIONS = 8
_MOST_REASONS = 10
_MOST_COORDINATES = 6
_ROUND_OFF = 1e-13


def summary(diagram: Diagram, full: bool) -> str:
    solutions = diagram.at(diagram.beta_max)
    fits = full or len(diagram.branches) <= _MOST_BRANCHES
    sections = (
        _heading(diagram),
        _branches(diagram, None if fits else _SAMPLE_OF_BRANCHES),
        _solutions(diagram, solutions, None if full else _MOST_SOLUTIONS),
        _best_clustering(diagram),
        _transitions(diagram),
        _verdict(diagram, None if full else _MOST_REASONS),
    )
    return "\n\n".join(filter(None, map("\n".join, sections)))


def _heading(diagram: Diagram) -> Iterator[str]:
    problem = diagram.problem
    options = [
        f"{'N' if name == 'classes' else name} = {value}"
        for name, value in problem_options(diagram).items()
    ]
    units = f", in {problem.units}" if problem.has_objective and problem.units else ""
    low = max(diagram.beta_min, diagram.settings.beta_start)
    title = ", ".join([problem.name, *options])
    yield f"{title}{units}; β from {low:.8g} to {diagram.beta_max:.8g}"
    if problem.data is not None:
        yield problem.data.summary()


def _branches(diagram: Diagram, most: int | None) -> Iterator[str]:
    kinds = Counter(point.kind for point in diagram.points)
    tally = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
    yield (
        f"{branch_count(len(diagram.branches))} and "
        f"{counted(len(diagram.points), 'special point')}{f' ({tally})' if tally else ''}, "
        "up to relabelling"
    )
    tree = Tree(diagram, most)
    yield from tree.lines()
    if hidden := len(diagram.branches) - len(tree.shown):
        yield f"… and {hidden:,} more; --full lists them"


def _solutions(diagram: Diagram, solutions: list[Solution], most: int | None) -> Iterator[str]:
    order = ", highest F first" if diagram.problem.has_objective and len(solutions) > 1 else ""
    yield f"{counted(len(solutions), 'solution')} traced to β = {diagram.beta_max:.8g}{order}"
    rows = [_columns(solution) for solution in solutions[:most]]
    if rows:
        yield from _aligned([list(rows[0]), *(list(row.values()) for row in rows)])
    if len(solutions) > len(rows):
        yield f"  … and {len(solutions) - len(rows):,} more; --full lists them"


def _columns(solution: Solution) -> dict[str, str]:
    problem = solution.chart.problem
    numbers = {name: solution[name] for name in "FGD"} if problem.has_objective else {}
    numbers |= solution.observables
    numbers |= {name: x for name, x in solution.details.items() if name in ("clusters", "growth")}
    # D, and what is like it, is in units of 1/β.
    noise = _ROUND_OFF / max(abs(solution.beta), 1.0)
    return {
        "branch": str(solution.branch),
        "isotropy": short_name(solution.isotropy),
        "orbit": f"{Decimal(solution.orbit_size):.9g}",
        "index": str(solution.index),
        **{name: "0" if abs(x) < noise else f"{x:.8g}" for name, x in numbers.items()},
        "connected": {True: "yes", False: "no", None: "unknown"}[solution.connected],
        **({"x": _vector(solution.state)} if problem.state_name == "x" else {}),
    }


def _vector(values: np.ndarray) -> str:
    shown = [f"{x:.8g}" for x in np.ravel(values)[:_MOST_COORDINATES] + 0.0]
    return f"({', '.join(shown + ['…'] * (np.size(values) > len(shown)))})"


def _best_clustering(diagram: Diagram) -> Iterator[str]:
    """The classes of the optimum at the end of the range, in the user's labels."""
    data, beta = diagram.problem.data, diagram.beta_max
    if data is None or not diagram.problem.has_objective or not diagram.envelope.run_at(beta):
        return
    best = diagram.best(beta)
    match data:
        case Table():
            labels, weights = data.column_labels, data.joint.sum(axis=0)
        case Points():
            labels, weights = data.labels, data.weights  # type: ignore[assignment]
        case Distortion():
            labels, weights = data.source_labels, data.source
    q = best.state
    if isinstance(best.isotropy, PartitionProduct) or np.shape(q)[1:] != weights.shape:
        return
    centroids = best.centroids if "centroids" in diagram.problem.declaration.features else None
    yield f"The optimum at β = {beta:.8g} (branch {best.branch}), objects by likeliest class"
    rows, masses, owners = [], q @ weights, q.argmax(axis=0)
    starts = np.flatnonzero(np.r_[True, (q[1:] != q[:-1]).any(axis=1)])
    for first, end in pairwise([*starts, len(q)]):
        if isinstance(data, Distortion):
            name = listed(data.letter_labels[first:end])
        else:
            name = f"class {end}" if end == first + 1 else f"classes {first + 1}-{end}, each"
        members = np.flatnonzero(owners == first)
        held = counted(len(members), "object")
        if centroids is not None and first < len(centroids):
            held += f", centroid {_vector(centroids[first])}"
        elif len(members):
            held += f": {listed([labels[k] for k in members[:9]])}"
        if masses[first] > 0:
            rows.append([name, f"mass {masses[first]:.4g}", held])
    yield from _aligned(rows)


def _transitions(diagram: Diagram) -> Iterator[str]:
    if not diagram.problem.has_objective:
        return
    yield f"{counted(len(diagram.transitions), 'transition')} of the optimum"
    edges = [diagram.beta_min, *(change.beta for change in diagram.transitions), diagram.beta_max]
    runs = [diagram.envelope.run_at((low + high) / 2) for low, high in pairwise(edges)]
    yield from _aligned(
        [
            f"β = {change.beta:.8g}",
            " → ".join(
                type_name(run.curve)
                if run and run.curve.chart.isotropy == isotropy
                else short_name(isotropy)
                for run, isotropy in zip(beside, (change.before, change.after))
            ),
            f"jump (order 1), D changes by {change.jump:.6g}"
            if change.order == 1
            else "continuous (order 2)",
        ]
        for change, beside in zip(diagram.transitions, pairwise(runs))
    )
    if not diagram.complete:
        yield "The diagram is incomplete, so the true optimum may lie on a branch that is missing."
    elif diagram.settings.search or diagram.optimality.startswith("proven"):
        yield f"The optimum is {diagram.optimality}."
    else:
        yield "The optimum is the best of the branches traced; there was no search for others."


def _verdict(diagram: Diagram, most: int | None) -> Iterator[str]:
    if diagram.complete:
        scope = "every branch met was finished"
        if diagram.settings.explore == "best" or diagram.settings.is_filtered:
            scope = "all that was asked for is finished"
        yield f"Complete: {scope}{', and the index audit passed' if diagram.audit else ''}."
        return
    yield "Incomplete:"
    yield from (f"  {reason}" for reason in diagram.reasons[:most])
    if most is not None and len(diagram.reasons) > most:
        yield f"  … and {len(diagram.reasons) - most:,} more; --full lists them"
    if diagram.left:
        yield "Raise --budget, or narrow the run with --explore best, --isotropy or --depth."


def _aligned(rows: Iterator[list[str]] | Sequence[list[str]]) -> Iterator[str]:
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        yield ("  " + "  ".join(map(str.ljust, row, widths))).rstrip()
