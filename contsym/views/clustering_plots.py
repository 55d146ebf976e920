"""One solution: as a heat map, as points with centroids, or as a vector."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.colors import to_rgba_array
from matplotlib.ticker import MaxNLocator

from contsym.data import Points
from contsym.diagram.solution import Solution
from contsym.diagram.special_point import SpecialPoint
from contsym.errors import InputError
from contsym.problems.base import Problem, whole_number
from contsym.views import style
from contsym.views.axes import add_key, add_legend, label_axes, new_axes
from contsym.views.clusterings import (
    Clustered,
    centroids,
    clustered_variables,
    has_centroids,
    leading_classes,
    plane_of,
    sample_of,
)
from contsym.views.quantities import sides

_MOST_LABELS, _MOST_COLUMNS, _MOST_POINTS = 50, 1000, 20_000


def clustering(
    solution: Solution | SpecialPoint, *, ax: Axes | None = None, **options: Any
) -> Axes:
    """A solution in the form that suits it: `scatter` for point data, otherwise `heat_map`.

    A vector field's x is drawn entry by entry.
    """
    return picture_for(_solution(solution).chart.problem)(solution, ax=ax, **options)


def picture_for(problem: Problem) -> Callable[..., Axes]:
    if problem.state_name != "q":
        return _bars
    return scatter if has_centroids(problem) else heat_map


def _bars(solution: Solution | SpecialPoint, *, ax: Axes | None = None) -> Axes:
    solution = _solution(solution)
    x, ax = np.ravel(solution.state), new_axes(ax)
    ax.bar(np.arange(len(x)), x, color=style.class_colours(1))
    ax.axhline(0, color="black", lw=0.6)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    label_axes(ax, "i", "x[i]")
    ax.set_title(_caption(solution))
    return ax


def heat_map(
    solution: Solution | SpecialPoint,
    *,
    ax: Axes | None = None,
    sort: bool | None = None,
    top: int | None = None,
    side: int | None = None,
    colorbar: bool = True,
) -> Axes:
    """q(t|y) from white (0) to black (1): a row per class, a column per object.

    `sort` orders the objects by class, as is the default past 1,000; `top` keeps that many of the
    most probable. Where two variables are clustered both are drawn, unless `side` picks 0 or 1.
    """
    solution = _solution(solution)
    if solution.chart.problem.state_name != "q":
        raise InputError(f"{solution.chart.problem.name} is a vector field and has no clustering")
    panels = list(zip(sides(solution.state), clustered_variables(solution)))
    if side not in (None, *range(len(panels))):
        raise InputError(f"side must be from 0 to {len(panels) - 1}, not {side!r}")
    panels = panels if side is None else [panels[side]]
    ax = new_axes(ax)
    frames = [ax]
    if len(panels) > 1:
        ax.set_axis_off()
        share = 1 / len(panels)
        frames = [ax.inset_axes((k * share, 0, 0.8 * share, 1)) for k in range(len(panels))]
    for frame, (q, variable) in zip(frames, panels):
        image = _add_cells(frame, q, variable, sort, top)
    if colorbar:
        edge = 1.02 if len(panels) == 1 else 0.93
        bar = ax.figure.colorbar(image, cax=ax.inset_axes((edge, 0, 0.025, 1)))
        bar.set_label("q(class | object)" if len(panels) > 1 else "q(t | y)")
    ax.set_title(_caption(solution))
    return ax


def _add_cells(ax: Axes, q: Any, variable: Clustered, sort: bool | None, top: int | None) -> Any:
    count = q.shape[1]
    shown = variable.heaviest(count if top is None else whole_number(top, "top", 10**9))
    crowded = len(shown) > _MOST_COLUMNS
    if sort := crowded if sort is None else sort:
        shown = shown[np.lexsort((-q[:, shown].max(axis=0), leading_classes(q[:, shown])))]
    # More objects than a page has room for are averaged with their neighbours.
    edges = np.linspace(0, len(shown), min(len(shown), _MOST_COLUMNS) + 1).round().astype(int)
    cells = np.add.reduceat(q[:, shown], edges[:-1], axis=1) / np.diff(edges)
    image = ax.imshow(
        cells, cmap="gray_r", vmin=0, vmax=1, aspect="auto", interpolation="nearest",
        extent=(-0.5, len(shown) - 0.5, len(q) - 0.5, -0.5),
    )  # fmt: skip
    classes = variable.classes or [str(number + 1) for number in range(len(q))]
    _name_ticks(ax.yaxis, classes, np.arange(len(q)))
    if sort and crowded:
        ax.set_xticks([])
    else:
        _name_ticks(ax.xaxis, variable.labels, shown)
    cut = f" (the {len(shown)} most probable of {count:,})" if len(shown) < count else ""
    ax.set(
        xlabel=style.plain(variable.name) + cut + ", in order of class" * bool(sort), ylabel="class"
    )
    return image


def _name_ticks(axis: Axis, labels: Sequence[str], shown: Any) -> None:
    """Every label if there is room, and else some; running numbers are thinned to round ones."""
    count = len(shown)
    probes = np.unique(np.linspace(0, count - 1, min(count, _MOST_LABELS)).astype(int))
    if count > 12 and all(labels[shown[k]] == str(k + 1) for k in probes):
        ticks = np.array(MaxNLocator(6, integer=True, steps=[1, 2, 5]).tick_values(1, count), int)
        places = np.unique(np.r_[1, ticks[(ticks > 1) & (ticks <= count)]]) - 1
    else:
        most = _MOST_LABELS if isinstance(axis, XAxis) else _MOST_LABELS // 2
        places = np.arange(0, count, -(-count // most))
    names = [style.plain(labels[shown[k]], 24) for k in places]
    upright = isinstance(axis, XAxis) and len(names) * max(map(len, names)) > 48
    look: dict[str, Any] = {"fontsize": "x-small"} if upright or len(names) > 16 else {}
    axis.set_ticks(places, names, rotation=90 * upright, **look)


def scatter(
    solution: Solution | SpecialPoint,
    *,
    ax: Axes | None = None,
    coordinates: Sequence[str | int] | None = None,
    legend: bool = True,
) -> Axes:
    """The points in the colour of their most probable class, paler where that is unsure.

    `coordinates` names the one or two to show; beyond two dimensions the default is the first two
    principal components. Points on a line are drawn against their probabilities.
    """
    solution = _solution(solution)
    points = solution.chart.problem.data
    if not isinstance(points, Points) or not has_centroids(solution.chart.problem):
        raise InputError(f"{solution.chart.problem.name} has no point data: draw a heat map")
    plane, chosen = plane_of(points, coordinates), sample_of(points, _MOST_POINTS)
    places, centres = plane(points.coordinates[chosen]), plane(centroids(points, solution.state))
    q, ax = solution.state[:, chosen], new_axes(ax)
    # Equal classes share a centroid, and count as one cluster.
    firsts = np.array([next(k for k, row in enumerate(q) if np.array_equal(row, r)) for r in q])
    clusters = [np.flatnonzero(firsts == k) for k in np.unique(firsts) if q[k].any()]
    shares = np.array([q[members].sum(axis=0) for members in clusters])
    colours, leading = style.class_colours(len(clusters)), leading_classes(shares)
    sureness = shares.max(axis=0).clip(0, 1)
    tints = to_rgba_array(colours)[leading]
    tints[:, :3] = 1 - (1 - tints[:, :3]) * (0.25 + 0.75 * sureness[:, None] ** 2)
    on_line = places.shape[1] == 1
    ax.scatter(
        places[:, 0], sureness if on_line else places[:, 1], c=tints, linewidths=0,
        s=np.clip(6000 / len(chosen), 2, 24), rasterized=len(chosen) > 2000, gid="points",
    )  # fmt: skip
    for members, colour in zip(clusters, colours):
        names = (
            ", ".join(str(k + 1) for k in members)
            if len(members) < 5
            else f"{members[0] + 1}, … ({len(members)} equal)"
        )
        add_key(ax, f"class {names}", ls="", marker="o", color=colour)
    look: dict[str, Any] = {"ls": "", "marker": "X", "ms": 9, "mfc": "black", "mec": "white"}
    centres = centres[[members[0] for members in clusters]]
    ax.plot(centres[:, 0], 0 * centres[:, 0] if on_line else centres[:, 1], gid="centroids", **look)
    add_key(ax, "centroid", **look)
    label_axes(ax, plane.names[0], "probability of the class" if on_line else plane.names[1])
    ax.set_title(_caption(solution))
    if legend:
        total = len(points.weights)
        add_legend(ax, f"{len(chosen):,} of {total:,} points" if len(chosen) < total else "")
    return ax


def _solution(given: Any) -> Solution:
    solution = given.solution if isinstance(given, SpecialPoint) else given
    if not isinstance(solution, Solution):
        raise InputError(
            f"expected a solution, such as diagram.best(beta), not {type(given).__name__}"
        )
    return solution


def _caption(solution: Solution) -> str:
    return f"β = {solution.beta:.6g},  {style.typeset(solution.isotropy)}"
