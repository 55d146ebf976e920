"""Several problems, several N or a sweep of an option, side by side on the same data."""

from __future__ import annotations

import inspect
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import Any

import numpy as np
from attrs import frozen

from contsym.analysis.curves import Tradeoff, finite_numbers, information_curve, rate_curve
from contsym.analysis.text import text_table
from contsym.diagram.diagram import Diagram
from contsym.diagram.envelope import Transition
from contsym.diagram.export import write_csv
from contsym.diagram.settings import finite_number
from contsym.entry import trace
from contsym.errors import InputError
from contsym.problems.base import Problem
from contsym.problems.registry import RegisteredProblem, find

MOST_RUNS = 500
_CURVE_POINTS, _PRINTED_POINTS = 101, 5


@frozen(eq=False)
class Run:
    """One traced problem. `curve` holds its best known solution at each β of the comparison."""

    label: str
    diagram: Diagram
    curve: Tradeoff

    @property
    def transitions(self) -> list[Transition]:
        return self.diagram.transitions

    @property
    def chain(self) -> list[Any]:
        """The isotropy of the optimum at first, and after each transition."""
        return [solution.isotropy for solution in self._stages()]

    def _stages(self) -> list[Any]:
        # A transition's own β may lie a round-off before the piece that it starts.
        starts = np.array([p.low for p in self.diagram.envelope.pieces])
        betas = [starts[starts <= t.beta + 1e-6 * abs(t.beta)].max() for t in self.transitions]
        low = self.diagram.beta_min
        return [self.diagram.best(max(beta, low)) for beta in (starts[0], *betas)]

    def rows(self, every: int = 1) -> list[dict[str, Any]]:
        """The transitions, each with the solution just after it, and the curve, in order of β."""
        changes = zip(self.transitions, self._stages()[1:])
        rows = [self._row(solution, change) for change, solution in changes]
        rows += [self._row(solution, None) for solution in self.curve.solutions[::every]]
        return sorted(rows, key=lambda row: row["beta"])

    def _row(self, solution: Any, change: Transition | None) -> dict[str, Any]:
        problem = self.diagram.problem
        return {
            "run": self.label,
            "kind": "transition" if change else "curve",
            "beta": (change or solution).beta,
            "order": change and change.order,
            "jump": change and change.jump,
            "isotropy": str(solution.isotropy),
            "clusters": len(solution.chart.key) if problem.state_name == "q" else None,
            "F": solution.F,
            "G": solution.G,
            "D": solution.D,
            "units": problem.units,
        } | solution.observables


class Comparison:
    """`runs` in the order given; `comparison[label]` is one of them."""

    def __init__(self, runs: list[Run], printed_every: int) -> None:
        self.runs, self._printed_every = runs, printed_every

    def __getitem__(self, label: str) -> Run:
        return {run.label: run for run in self.runs}[label]

    @property
    def complete(self) -> bool:
        return all(run.diagram.complete for run in self.runs)

    def table(self, every: int = 1) -> dict[str, list[Any]]:
        """Columns, as `pandas.DataFrame` takes them. `every` thins the curves."""
        rows = [row for run in self.runs for row in run.rows(every)]
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: [row.get(name) for row in rows] for name in names}

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        write_csv(path, self.table())

    def __str__(self) -> str:
        def chain(run: Run) -> str:
            stages = run._stages()
            if run.diagram.problem.auditable:
                return " → ".join(str(solution.isotropy) for solution in stages)
            return " → ".join(str(len(solution.chart.key)) for solution in stages) + " clusters"

        overview = ((run.label, run.diagram.complete, chain(run)) for run in self.runs)
        columns = self.table(self._printed_every)
        return "\n\n".join(
            [
                text_table(("run", "complete", "chain of the best known solution"), overview),
                text_table(list(columns), zip(*columns.values())),
            ]
        )


def compare(
    problems: Any,
    data: Any = None,
    *,
    classes: Any = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    options: Mapping[str, Any] | None = None,
    beta: Any = None,
    beta_max: float | None = None,
    **settings: Any,
) -> Comparison:
    """Trace each problem for each number of `classes` and each value in `sweep`.

    `problems` holds names, as for `contsym.problem`, built problems or diagrams; as a mapping, it
    labels them. `sweep` and the fixed `options` go to those problems that take them. The curves
    are read at `beta`. Other keywords are those of `trace`, with `explore="best"` as the default.
    """
    if unknown := set(settings) - set(inspect.signature(trace).parameters) | {"output"} & set(
        settings
    ):
        raise InputError(
            f"compare has no option {sorted(unknown)[0]!r}; those of a problem go in `options`"
        )
    betas = None if beta is None else finite_numbers(beta, "beta")
    subjects = _built(problems, data, classes, sweep or {}, options or {})
    untraced = [subject for subject in subjects.values() if isinstance(subject, Problem)]
    end = common_end(untraced, betas, beta_max)
    settings.setdefault("explore", "best")
    diagrams = {
        label: trace(subject, end, **settings) if isinstance(subject, Problem) else subject
        for label, subject in subjects.items()
    }
    every = 1
    if betas is None:
        low = max(max(d.beta_min, d.settings.beta_start) for d in diagrams.values())
        high = min(d.beta_max for d in diagrams.values())
        if low >= high:
            raise InputError("the diagrams have no range of β in common")
        betas = np.linspace(low, high, _CURVE_POINTS)
        every = (_CURVE_POINTS - 1) // (_PRINTED_POINTS - 1)
    return Comparison([_run(label, d, betas) for label, d in diagrams.items()], every)


def common_end(problems: Sequence[Problem], betas: Any, beta_max: float | None) -> float:
    """`beta_max`, checked; by default a β that covers `betas` and each problem's own range."""
    for problem in problems:
        if not problem.has_objective:
            raise InputError(f"{problem.name} is a vector field, with no optimum to compare")
    asked = [] if betas is None else betas.tolist()
    if beta_max is None:
        return max([*asked, *(problem.beta_max for problem in problems)], default=0.0)
    if max(asked, default=-np.inf) > finite_number(beta_max, "beta_max"):
        raise InputError(f"beta = {max(asked):g} lies above beta_max = {beta_max:g}")
    return beta_max


def _run(label: str, diagram: Diagram, betas: Any) -> Run:
    informative = {"I(X;T)", "I(Y;T)"} <= set(diagram.problem.declaration.observables)
    pieces = diagram.envelope.pieces
    # An interrupted trace knows the optimum only in part.
    if not diagram.complete:
        betas = [beta for beta in betas if any(p.low <= beta <= p.high for p in pieces)]
    return Run(label, diagram, (information_curve if informative else rate_curve)(diagram, betas))


def _built(
    problems: Any, data: Any, classes: Any, sweep: Mapping[str, Any], options: Mapping[str, Any]
) -> dict[str, Problem | Diagram]:
    labelled = (
        problems.items()
        if isinstance(problems, Mapping)
        else [(None, p) for p in _listed(problems)]
    )
    entries = [(label, p if isinstance(p, Problem | Diagram) else find(p)) for label, p in labelled]
    registered = [p for _, p in entries if isinstance(p, RegisteredProblem)]
    if not entries:
        raise InputError("there is no problem to compare")
    if data is not None and not registered:
        raise InputError("built problems and diagrams have their own data: give none")
    axes = sweep_axes(registered, classes, sweep)
    _require_taken(options, [_accepted(p) for p in registered])
    built: dict[str, Problem | Diagram] = {}
    for label, subject in entries:
        if not isinstance(subject, RegisteredProblem):
            problem = subject.problem if isinstance(subject, Diagram) else subject
            count = problem.recipe and problem.recipe.options.get("classes")
            name = f"{problem.name} N={count}" if count else problem.name
            built[unused_label(str(label or name), built)] = subject
            continue
        fixed = {name: value for name, value in options.items() if name in _accepted(subject)}
        for suffix, choice in variants(subject, axes):
            name = unused_label(f"{label or subject.name}{suffix}", built)
            built[name] = subject.build(data, **fixed | choice)
    return built


def sweep_axes(
    problems: Sequence[RegisteredProblem], classes: Any, sweep: Mapping[str, Any]
) -> dict[str, list[Any]]:
    """The values of each option that is varied, checked."""
    if not isinstance(sweep, Mapping):
        raise InputError("sweep must map the name of an option to its values")
    if classes is not None and "classes" in sweep:
        raise InputError("give the numbers of classes once, not in the sweep as well")
    given = dict(sweep) if classes is None else {"classes": classes, **sweep}
    _require_taken(given, [list(problem.options) for problem in problems])
    axes = {name: _listed(values) for name, values in given.items()}
    if empty := [name for name, values in axes.items() if not values]:
        raise InputError(f"no values were given for {empty[0]}")
    if sum(len(list(islice(variants(p, axes), MOST_RUNS + 1))) for p in problems) > MOST_RUNS:
        raise InputError(f"the comparison has more runs than the limit of {MOST_RUNS}")
    return axes


def variants(
    problem: RegisteredProblem, axes: Mapping[str, list[Any]]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each choice of the varied options that the problem takes, with the end of its label."""
    own = {name: values for name, values in axes.items() if name in problem.options}
    for values in product(*own.values()):
        choice = dict(zip(own, values))
        names = ("N" if name == "classes" else name for name in choice)
        yield "".join(f" {n}={v}" for n, v in zip(names, values) if v is not None), choice


def unused_label(label: str, taken: Mapping[str, Any]) -> str:
    numbered = (f"{label} ({number})" for number in range(2, len(taken) + 3))
    return next(name for name in (label, *numbered) if name not in taken)


def _accepted(problem: RegisteredProblem) -> list[str]:
    return [*problem.options, *(problem.data.reader_options if problem.data else ())]


def _require_taken(given: Mapping[str, Any], accepted: list[list[str]]) -> None:
    known = list(dict.fromkeys(name for names in accepted for name in names))
    if unknown := [name for name in given if name not in known]:
        raise InputError(
            f"no problem given by name has the option {unknown[0]!r}"
            + (f"; they take {', '.join(known)}" if known else "")
        )


def _listed(given: Any) -> list[Any]:
    if isinstance(given, str | Problem | Diagram) or not np.iterable(given):
        return [given]
    return list(islice(given, MOST_RUNS + 1))
