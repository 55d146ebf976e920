"""`trace` and `extend`."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from copy import deepcopy
from typing import Any

from attrs import evolve

from contsym.diagram.atlas import Atlas
from contsym.diagram.diagram import Diagram
from contsym.diagram.settings import Settings, finite_number
from contsym.errors import InputError
from contsym.exploration.explorer import Explorer
from contsym.exploration.workers import numerical_context
from contsym.problems.base import Problem

Starts = Iterable[tuple[Any, float]]
Progress = Callable[[Explorer], None]


def trace(
    problem: Problem,
    beta_max: float | None = None,
    *,
    beta_min: float | None = None,
    explore: str = "all",
    search: bool | str = True,
    isotropy: Any = None,
    descendants: bool = False,
    depth: int | None = None,
    budget: int | None = None,
    seed: int = 0,
    starts: Starts = (),
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Diagram:
    """The bifurcation diagram of `problem`, from where it starts up to `beta_max`.

    `explore="best"` follows only what the optimum needs. `search` looks for better local maxima
    that no branch leads to; "all" looks for every stationary point, and `starts` gives (q, β)
    pairs of your own. `isotropy` (one or a list) keeps those branches and their ancestors, with
    `descendants` theirs too; `depth` limits the branchings from the start. `budget` is the most
    branches to trace in full. `beta_min` only crops the output.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"trace needs a problem, not {type(problem).__name__}")
    if explore == "best" and not problem.has_objective:
        raise InputError(f"explore='best' needs an F to maximise; {problem.name} is a vector field")
    with numerical_context():
        settings = Settings(
            beta_start=problem.beta_start,
            beta_min=problem.beta_start if beta_min is None else beta_min,
            beta_max=problem.beta_max if beta_max is None else beta_max,
            explore=explore,
            search=search,
            isotropy=_isotropy_names(problem, isotropy),
            descendants=descendants,
            depth=depth,
            budget=budget,
            seed=seed,
        )
    explorer = Explorer(problem, settings, Atlas(), executor, progress)
    return explorer.run(_checked(problem, settings, starts))


def extend(
    diagram: Diagram,
    node: int | None = None,
    *,
    starts: Starts = (),
    executor: Executor | None = None,
    progress: Progress | None = None,
    **changes: Any,
) -> Diagram:
    """A new diagram that goes on from `diagram`, which stays as it is.

    With `node`, everything that leaves that node is traced. Otherwise the exploration resumes,
    under the settings of `trace` as far as `changes` do not replace them.
    """
    problem = diagram.problem
    if unknown := set(changes) - set(Settings.__annotations__) - {"beta_start"}:
        raise InputError(f"extend has no option {', '.join(sorted(unknown))}")
    if "isotropy" in changes:
        changes["isotropy"] = _isotropy_names(problem, changes["isotropy"])
    settings = evolve(diagram.settings, **changes)
    if settings.beta_max < diagram.beta_max:
        raise InputError(f"beta_max cannot fall below the {diagram.beta_max:g} already traced")
    atlas = deepcopy(diagram.atlas, {id(problem): problem})
    if diagram.left:
        atlas.work = 0.0
    if (settings.search, settings.seed) != (diagram.settings.search, diagram.settings.seed):
        atlas.searched.clear()
    if node is not None:
        diagram.point(node)
        unfiltered = {"explore": "all", "isotropy": (), "depth": None, "budget": None}
        atlas.work = 0.0
        below = Explorer(
            problem, evolve(settings, **unfiltered | changes), atlas, executor, progress
        )
        result = below.run(only=node)
        left = {n for n in (*diagram.left, *result.left) if not atlas.nodes[n].expanded}
        return Diagram(problem, settings, atlas, sorted(left), result.shortfalls)
    return Explorer(problem, settings, atlas, executor, progress).run(
        _checked(problem, settings, starts)
    )


def _isotropy_names(problem: Problem, given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    single = (
        isinstance(given, str)
        or hasattr(given, "orbit_size")
        or (len(given) and isinstance(given[0], int))
    )
    chart: Any = problem.start().chart
    return tuple(str(chart.isotropy.like(name)) for name in ([given] if single else given))


def _checked(problem: Problem, settings: Settings, starts: Starts) -> Starts:
    pairs = [(problem.rough_state(q), finite_number(beta, "a start's β")) for q, beta in starts]
    if not all(settings.beta_start <= beta <= settings.beta_max for _, beta in pairs):
        raise InputError("each start's β must lie within the range that is traced")
    return pairs
