"""Bifurcation diagrams: whole, around one node, several together, and with an annealing path."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes

import contsym
from contsym.diagram.diagram import Diagram
from contsym.diagram.settings import finite_number
from contsym.diagram.special_point import SpecialPoint
from contsym.errors import InputError
from contsym.views import style
from contsym.views.axes import (
    add_key,
    add_legend,
    add_numbers,
    label_axes,
    new_axes,
    note_shortfall,
)
from contsym.views.drawing import Drawing, add_markers, add_stroke_keys
from contsym.views.quantities import Choice, Quantity, quantity
from contsym.views.selection import Selection

Several = Iterable[Diagram] | Mapping[str, Diagram]


def diagram(
    diagram: Diagram,
    y: Choice | None = None,
    *,
    x: Choice = "beta",
    ax: Axes | None = None,
    optimum: bool = True,
    points: bool = True,
    lone: bool = False,
    ids: bool = False,
    color: Any = None,
    legend: bool = True,
    **filters: Any,
) -> Axes:
    """The branches as `y` against `x`: colour by isotropy, line style by optimality.

    `y` and `x` are "beta", "F", "G", "D", "norm", "x[i]", an observable's name, or a function of
    a solution. `lone` marks where a lone block is singular; `ids` numbers the special points.
    Filters: `isotropy`, `branches`, `max_index`, `depth`, `connected` and `beta=(low, high)`.
    """
    selection = Selection(diagram, **filters)
    plane = [quantity(diagram.problem, choice) for choice in (x, y)]
    drawing = Drawing(ax := new_axes(ax), selection, plane, color)
    drawing.add_spans(selection.spans)
    if optimum:
        _add_optimum(drawing)
    drawing.add_keys()
    if points:
        drawing.add_points()
    if lone:
        found = [p.solution for p in contsym.lone_points(diagram) if selection.shows(p.solution)]
        if places := [[q.of(solution) for q in plane] for solution in found]:
            add_markers(ax, "lone", np.array(places))
    if ids:
        spots = {node: drawing.point(*place) for node, place in selection.nodes.items()}
        add_numbers(ax, spots, selection.kinds)
    label_axes(ax, plane[0].label, plane[1].label)
    if plane[0].name == "beta":
        _frame_beta(ax, [selection])
    note_shortfall(ax, diagram)
    if legend:
        add_legend(ax, selection.tally())
    return ax


_whole = diagram


def zoom(
    diagram: Diagram,
    node: int | SpecialPoint,
    y: Choice | None = None,
    *,
    width: float | None = None,
    **options: Any,
) -> Axes:
    """The branches around a node, for β within `width` of it. The options are those of `diagram`.

    By default the view takes in the nearest special point along those branches.
    """
    selection = Selection(diagram)
    centre = diagram.point(node)
    neighbours: dict[int, set[int]] = {number: set() for number in diagram.curves_at}
    for first, second in (pair for b in diagram.branches for pair in pairwise(b.nodes)):
        neighbours[first].add(second)
        neighbours[second].add(first)

    def distance(number: int) -> float:
        return abs(diagram.atlas.nodes[number].beta - centre.beta)

    if width is None:
        widest = 0.03 * (selection.window[1] - selection.window[0])
        gaps = [gap for gap in map(distance, neighbours[centre.id]) if gap > 1e-6 * widest]
        width = min(widest, 1.6 * min(gaps, default=widest))
    if finite_number(width, "the width") <= 0:
        raise InputError(f"the width must be positive, not {width:g}")
    near = [centre.id]
    for number in near:
        near += [n for n in sorted(neighbours[number]) if n not in near and distance(n) <= width]
    branches = sorted({branch for number in near for branch, _ in diagram.curves_at[number]})
    window = centre.beta - width, centre.beta + width
    options = {"branches": branches, "beta": window} | options
    ax = _whole(diagram, y, **options)
    ax.locator_params(axis="x", nbins=5, min_n_ticks=3)
    return ax


def together(
    diagrams: Several,
    y: Choice | None = None,
    *,
    x: Choice = "beta",
    ax: Axes | None = None,
    every_branch: bool = False,
    legend: bool = True,
    **filters: Any,
) -> Axes:
    """The optimum of several diagrams, a colour each; a mapping gives their names.

    `y` is by default I(X;T) if all of them have it. `every_branch` adds the other branches.
    """
    named = with_names(diagrams)
    if y is None and all("I(X;T)" in d.problem.declaration.observables for d in named.values()):
        y = "I(X;T)"
    selections = [Selection(one, **filters) for one in named.values()]
    planes = [[quantity(one.problem, choice) for choice in (x, y)] for one in named.values()]
    ax, strokes = new_axes(ax), set()
    for rank, (name, colour) in enumerate(zip(named, style.class_colours(len(named)))):
        selection = selections[rank]
        drawing = Drawing(ax, selection, planes[rank], colour)
        has_optimum = selection.diagram.problem.state_name == "q"
        if every_branch or not has_optimum:
            drawing.add_spans(selection.spans)
            strokes |= {span.stroke for span in selection.spans} | (
                {"best"} if has_optimum else set()
            )
        if has_optimum:
            _add_optimum(drawing, lw=overlay_width(rank, len(named)))
        add_key(ax, style.plain(name), color=colour, lw=3)
        note_shortfall(ax, selection.diagram, name)
    add_stroke_keys(ax, strokes)
    label_axes(ax, *common_labels(planes))
    if planes[0][0].name == "beta":
        _frame_beta(ax, selections)
    if legend:
        add_legend(ax)
    return ax


def annealing(
    path: Any,
    over: Diagram | None = None,
    y: Choice | None = None,
    *,
    ax: Axes | None = None,
    label: str = "annealing",
    color: Any = style.ALARM,
    legend: bool = True,
    **options: Any,
) -> Axes:
    """The steps of a path from `contsym.anneal`, laid over a diagram if one is given."""
    if not getattr(path, "solutions", None):
        raise InputError(f"expected a path from contsym.anneal, not {type(path).__name__}")
    plane = [quantity(path.solutions[0].chart.problem, c) for c in (options.get("x", "beta"), y)]
    ax = new_axes(ax) if over is None else diagram(over, y, ax=ax, legend=legend, **options)
    places = np.array([[q.of(solution) for q in plane] for solution in path.solutions])
    if window := options.get("beta"):
        low, high = (
            bound if given is None else given for given, bound in zip(window, (-np.inf, np.inf))
        )
        inside = (low <= path.beta) & (path.beta <= high)
        places = places[inside]
    look = {"color": color, "lw": 0.6, "marker": "o", "ms": 2.6, "mec": "white", "mew": 0.3}
    ax.plot(*places.T, zorder=2.8, gid="annealing", **look)
    add_key(ax, style.plain(label), **look | {"ms": 4})
    label_axes(ax, plane[0].label, plane[1].label)
    if legend:
        add_legend(ax)
    return ax


def with_names(diagrams: Several) -> dict[str, Diagram]:
    """Diagrams by name: the given keys, or each one's problem and N."""
    if not isinstance(diagrams, Iterable):
        raise InputError(f"expected several diagrams, not {type(diagrams).__name__}")
    given = list(diagrams.values() if isinstance(diagrams, Mapping) else diagrams)
    if not given or not all(isinstance(one, Diagram) for one in given):
        raise InputError("expected a list of diagrams, or a mapping from names to diagrams")
    if isinstance(diagrams, Mapping):
        return dict(zip(map(str, diagrams), given))
    names = [style.title(one) for one in given]
    distinct = len(set(names)) == len(names)
    return {n if distinct else f"{n} ({k + 1})": d for k, (n, d) in enumerate(zip(names, given))}


def common_labels(planes: list[list[Quantity]]) -> list[str]:
    return [", ".join(dict.fromkeys(q.label for q in axis)) for axis in zip(*planes)]


def overlay_width(rank: int, count: int) -> float:
    """Each curve is thinner than the last, so that all show where they coincide."""
    return style.STROKES["best"].width if count == 1 else 3.4 - 2.0 * rank / (count - 1)


def _add_optimum(drawing: Drawing, **look: Any) -> None:
    """The best known solution, with a hairline across each jump."""
    spans = drawing.selection.best_spans
    drawing.add_spans(spans, **look)
    jumps = [t.beta for t in drawing.selection.diagram.transitions if t.order == 1]
    for before, after in pairwise(spans):
        if before.window[1] == after.window[0] in jumps:
            ends = [
                drawing.point(
                    s.branch, drawing.tracks[s.branch].position_of(after.window[0], *s[1:3])
                )
                for s in (before, after)
            ]
            colour = drawing.colour or style.GREY
            drawing.ax.plot(*np.transpose(ends), color=colour, lw=0.6, zorder=2, gid="jump")


def _frame_beta(ax: Axes, selections: list[Selection]) -> None:
    """Fit the β axis to the range, and to what earlier plots have put there."""
    ends = [end for one in selections for end in (one.opening_beta, one.window[1])]
    ends += [] if ax.get_autoscalex_on() else ax.get_xlim()
    ax.set_xlim(min(ends), max(ends))
