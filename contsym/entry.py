"""`trace` and `extend`."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from numbers import Integral
from typing import Any

from attrs import evolve

from contsym.analysis.checks import quick_checks, with_speed_advice
from contsym.diagram.atlas import Atlas
from contsym.diagram.atlas_format import pack_atlas, plain_fields
from contsym.diagram.checkpoints import Checkpoints
from contsym.diagram.diagram import INTERRUPTED, Diagram, require_diagram
from contsym.diagram.settings import Settings, finite_number
from contsym.diagram.special_point import SpecialPoint
from contsym.diagram.standin import StoredProblem
from contsym.diagram.trimming import copied, mark_lower_bound, mended, unmark_lower_bound
from contsym.errors import InputError, ProblemMissing
from contsym.exploration.explorer import Explorer
from contsym.memory import require_memory
from contsym.numerics import numerical_context
from contsym.output import FilePath, require_writable
from contsym.problems.base import Problem

Starts = Iterable[tuple[Any, float]]
Progress = Callable[[Explorer], None]

# In units of `beta_scale`.
_WIDEST_RANGE = 1e9
_TO_REDUCE = "use fewer classes or fewer objects"
_FROM_A_NODE: dict[str, Any] = {
    "explore": "all",
    "isotropy": (),
    "depth": None,
    "budget": None,
    "search": False,
}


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
    output: FilePath | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Diagram:
    """The bifurcation diagram of `problem`, from where it starts up to `beta_max`.

    `explore="best"` follows only what the optimum needs. `search` looks for better local maxima
    that no branch leads to; "all" looks for every stationary point, and `starts` gives (q, β)
    pairs of your own. `isotropy` (one or a list) keeps those branches and their ancestors, with
    `descendants` theirs too; `depth` limits the branchings from the start. `budget` is the most
    branches to trace in full. `beta_min` only crops the output.

    With `output` the diagram is saved to that file as the run goes, and the same call resumes a
    run that was stopped. Ctrl-C gives the diagram so far.
    """
    _require_traceable(problem, explore, output)
    quick_checks(problem)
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
    nothing = Diagram(problem, settings, Atlas())
    return _run(nothing, settings, None, starts, output, executor, progress)


def extend(
    diagram: Diagram,
    node: int | SpecialPoint | None = None,
    *,
    starts: Starts = (),
    output: FilePath | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **changes: Any,
) -> Diagram:
    """A new diagram that goes on from `diagram`, which stays as it is.

    With `node`, everything that leaves that node is traced, whatever the diagram's filters and
    budget; `changes` then limit this exploration alone. Otherwise the exploration resumes, under
    the settings of `trace` as far as `changes` do not replace them.
    """
    require_diagram(diagram)
    problem, before = diagram.problem, diagram.settings
    if unknown := set(changes) - set(plain_fields(before, "beta_start")):
        raise InputError(f"extend has no option {', '.join(sorted(unknown))}")
    _require_traceable(problem, changes.get("explore"), output)
    if "isotropy" in changes:
        with numerical_context():
            changes["isotropy"] = _isotropy_names(problem, changes["isotropy"])
    if changes.get("beta_min", 0) is None:
        changes["beta_min"] = before.beta_start
    settings = evolve(before, **changes)
    if settings.beta_max < before.beta_max:
        raise InputError(f"beta_max cannot fall below the {before.beta_max:g} already traced")
    atlas = copied(diagram.atlas)
    unmark_lower_bound(atlas)
    if diagram.left or node is not None:
        atlas.work = 0.0
    if (settings.search, settings.seed) != (before.search, before.seed):
        atlas.searched.clear()
    if node is None:
        base = Diagram(problem, settings, atlas)
        return _run(base, settings, None, starts, output, executor, progress)
    node = diagram.point(node).id
    if fixed := sorted({"beta_min", "beta_max", "search", "seed"} & set(changes)):
        raise InputError(f"{fixed[0]} applies to the whole diagram: change it without a node")
    base = Diagram(problem, before, atlas, diagram.left, diagram.shortfalls)
    below = evolve(before, **_FROM_A_NODE | changes)
    return _run(base, below, node, starts, output, executor, progress)


def _run(
    base: Diagram,
    settings: Settings,
    node: int | None,
    starts: Starts,
    output: FilePath | None,
    executor: Executor | None,
    progress: Progress | None,
) -> Diagram:
    """Explore under `settings`. The result has those of `base`, and what it left undone."""
    problem, atlas, files, state = base.problem, base.atlas, None, None
    pairs = _checked(problem, settings, starts)
    with numerical_context():
        most = problem.beta_start + _WIDEST_RANGE * problem.beta_scale
    if settings.beta_max > most:
        raise InputError(
            f"beta_max = {settings.beta_max:g} is above the limit of {most:.3g} for this problem, "
            "beyond which F has no digits left for G"
        )
    if output is not None:
        asked = {"settings": plain_fields(settings), "node": node, "starts": pairs}
        files = Checkpoints(output, problem, asked | {"atlas": pack_atlas(atlas)})
        problem, atlas, state = files.problem, files.atlas or atlas, files.resume["state"]
    explorer = Explorer(problem, settings, atlas, executor, with_speed_advice(problem, progress))
    if files is not None:
        explorer.on_safe_point = lambda: files.offer(explorer.snapshot, explorer.state)
    stopped = [INTERRUPTED]
    try:
        if not explorer.run(pairs, node, state).interrupted:
            _crop(atlas, base.settings)
            stopped = []
    except KeyboardInterrupt:
        pass
    except MemoryError:
        stopped = [f"the run ran out of memory: {_TO_REDUCE}"]
    if stopped:
        atlas = _crop(mended(atlas), base.settings)
    still_left = (n for n in base.left if not atlas.nodes[n].expanded)
    left = sorted(n for n in {*still_left, *explorer.left} if n < len(atlas.nodes))
    shortfalls = list(dict.fromkeys([*base.shortfalls, *explorer.shortfalls, *stopped]))
    diagram = Diagram(problem, base.settings, atlas, left, shortfalls)
    diagram.resumed = state is not None
    if files is not None:
        files.finish(diagram, bool(stopped))
    return diagram


def _crop(atlas: Atlas, settings: Settings) -> Atlas:
    if settings.beta_min > settings.beta_start:
        with numerical_context():
            mark_lower_bound(atlas, settings.beta_min)
    return atlas


def _require_traceable(problem: Problem, explore: str | None, output: FilePath | None) -> None:
    if isinstance(problem, StoredProblem):
        raise ProblemMissing(problem.explanation("tracing"))
    if not isinstance(problem, Problem):
        raise InputError(f"trace needs a problem, not {type(problem).__name__}")
    if explore == "best" and not problem.has_objective:
        raise InputError(f"explore='best' needs an F to maximise; {problem.name} is a vector field")
    if output is not None:
        require_writable(output)
    require_memory(problem.memory_estimate(), f"tracing {problem.name}", _TO_REDUCE)


def _isotropy_names(problem: Problem, given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    if isinstance(given, str) or hasattr(given, "orbit_size"):
        given = [given]
    elif not isinstance(given, Iterable):
        raise InputError(f"cannot read the isotropy {given!r}: write it as 'S3xS1' or [3, 1]")
    names = list(given)
    if names and isinstance(names[0], Integral):
        names = [names]
    chart: Any = problem.start().chart
    try:
        return tuple(str(chart.isotropy.like(name)) for name in names)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot read the isotropy {given!r}") from error


def _checked(problem: Problem, settings: Settings, starts: Starts) -> list[tuple[Any, float]]:
    try:
        given = [(state, beta) for state, beta in starts]
    except (TypeError, ValueError):
        raise InputError(f"starts must be a list of ({problem.state_name}, β) pairs") from None
    pairs = [(problem.rough_state(q), finite_number(beta, "a start's β")) for q, beta in given]
    if not all(settings.beta_start <= beta <= settings.beta_max for _, beta in pairs):
        raise InputError("each start's β must lie within the range that is traced")
    return pairs
