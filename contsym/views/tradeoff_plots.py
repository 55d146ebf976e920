"""The planes in which β is only a parameter: R(I₀), R(D) and the information plane."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from contsym.analysis.curves import RATE, RELEVANCE
from contsym.analysis.frontier import BOUND, STRAIGHT, constrained_arcs
from contsym.analysis.stretches import is_linear_in_beta
from contsym.data import Table
from contsym.diagram.diagram import Diagram
from contsym.errors import InputError
from contsym.problems.base import Problem
from contsym.views import style
from contsym.views.axes import add_key, add_legend, label_axes, new_axes, note_shortfall
from contsym.views.diagram_plots import Several, common_labels, overlay_width, with_names
from contsym.views.drawing import Drawing, stroke_look
from contsym.views.quantities import Quantity, quantity
from contsym.views.selection import Selection, Span
from contsym.views.tracks import is_cheap


def information_plane(
    subject: Diagram | Several,
    *,
    ax: Axes | None = None,
    every_branch: bool | None = None,
    points: bool = False,
    legend: bool = True,
    **filters: Any,
) -> Axes:
    """I(X;T) against I(Y;T), with the best known solution at each level of D stressed.

    `every_branch` is the default for one diagram, and not for several. Filters as for `diagram`.
    """
    named = _named(subject)
    planes = [[quantity(d.problem, RATE), quantity(d.problem, RELEVANCE)] for d in named.values()]
    ax = _draw(named, planes, ax, every_branch, points, legend, filters)
    tables = [one.problem.data for one in named.values() if isinstance(one.problem.data, Table)]
    if len(bounds := {round(table.mutual_information, 9) for table in tables}) == 1:
        bound = bounds.pop()
        # A bound far above the curves would flatten them.
        if bound < 2 * ax.dataLim.y1:
            ax.axhline(bound, color=style.GREY, lw=0.6)
            ax.annotate(
                "I(X;Y)", (1, bound), (0, -3), ax.get_yaxis_transform(), "offset points",
                ha="right", va="top", color=style.GREY, fontsize="small",
            )  # fmt: skip
            ax.update_datalim([(0, bound)], updatex=False)
            ax.autoscale_view()
    return ax


def rate_curve(
    subject: Diagram | Several,
    *,
    ax: Axes | None = None,
    distortion: bool | None = None,
    every_branch: bool | None = None,
    points: bool = False,
    legend: bool = True,
    **filters: Any,
) -> Axes:
    """G against the level I₀ = D on every branch, and their envelope R(I₀).

    With `distortion` the axes are −D and −G, as in R(D); that is the default where neither G nor
    D is ever positive. The other options are those of `information_plane`.
    """
    named = _named(subject)
    if distortion is None:
        branches = [branch for one in named.values() for branch in one.branches]
        distortion = all(max(b.G.max(initial=0), b.D.max(initial=0)) < 1e-9 for b in branches)

    def plane(problem: Problem) -> list[Quantity]:
        level, gain = quantity(problem, "D"), quantity(problem, "G")
        if not distortion:
            return [Quantity("D", f"I₀ = {level.label}", level.of), gain]
        return [
            Quantity("", "distortion −D", lambda solution: -level.of(solution)),
            Quantity("", f"rate −{gain.label}", lambda solution: -gain.of(solution)),
        ]

    planes = [plane(one.problem) for one in named.values()]
    return _draw(named, planes, ax, every_branch, points, legend, filters)


def _named(subject: Diagram | Several) -> dict[str, Diagram]:
    named = {"": subject} if isinstance(subject, Diagram) else with_names(subject)
    for one in named.values():
        if one.problem.state_name != "q":
            raise InputError(f"{one.problem.name} is a vector field and has no such curve")
    return named


def _draw(
    named: dict[str, Diagram],
    planes: list[list[Quantity]],
    ax: Axes | None,
    every_branch: bool | None,
    points: bool,
    legend: bool,
    filters: dict[str, Any],
) -> Axes:
    alone = list(named) == [""]
    selections = [Selection(one, **filters) for one in named.values()]
    ax = new_axes(ax)
    for rank, (name, colour) in enumerate(zip(named, style.class_colours(len(named)))):
        drawing = Drawing(ax, selections[rank], planes[rank], None if alone else colour)
        if alone if every_branch is None else every_branch:
            drawing.add_spans(selections[rank].spans)
        _add_envelope(drawing, planes[rank], lw=overlay_width(rank, len(named)))
        if alone:
            drawing.add_keys()
        else:
            add_key(ax, style.plain(name), color=colour, lw=3)
        if points:
            drawing.add_points()
        note_shortfall(ax, named[name], name)
    label_axes(ax, *common_labels(planes))
    if legend:
        add_legend(ax, selections[0].tally() if alone else "")
    return ax


def _add_envelope(drawing: Drawing, plane: list[Quantity], **look: Any) -> None:
    selection, diagram = drawing.selection, drawing.selection.diagram
    if not (diagram.envelope.pieces and is_linear_in_beta(diagram)):
        drawing.add_spans(selection.best_spans, **look)
        return
    spans = []
    exact = all(is_cheap(branch) for branch in diagram.all_branches)
    arcs = constrained_arcs(diagram, exact)
    if any(arc.status == BOUND for arc in arcs):
        add_key(drawing.ax, "in a gap, the best was not traced", lw=0)
    for arc in arcs:
        start, stop = sorted((arc.span.start, arc.span.stop))
        span = Span(arc.span.branch, start, stop, "envelope", 0, selection.window)
        if arc.status == BOUND or not selection.admits(span):
            continue
        if arc.status == STRAIGHT and start == stop:
            ends = np.array(
                [[q.of(mark) for mark in (arc.span.first, arc.span.last)] for q in plane]
            )
            colour = drawing.colour_of(span.branch)
            drawing.ax.plot(*ends, color=colour, gid="envelope", **stroke_look("envelope") | look)
        else:
            spans.append(span)
    drawing.add_spans(spans, **look)
