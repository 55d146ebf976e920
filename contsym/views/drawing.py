"""Spans of branches as matplotlib lines that resample themselves when the view changes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from contsym.arrays import Array
from contsym.views import style
from contsym.views.axes import add_key
from contsym.views.quantities import Quantity
from contsym.views.selection import Selection, Span
from contsym.views.tracks import Tracks, refine

# Steps on a small chart that one redraw may spend on solving.
_BUDGET = 4000
_GAP = np.full((1, 2), np.nan)


class Drawing:
    """One diagram in the plane of two quantities. `colour` replaces the colours by isotropy."""

    def __init__(
        self, ax: Axes, selection: Selection, plane: Sequence[Quantity], colour: Any = None
    ) -> None:
        self.ax, self.selection, self.colour = ax, selection, colour
        self.colours = style.isotropy_colours(selection.diagram)
        self.tracks = Tracks(selection.diagram, plane)
        self.lines: list[SmoothLine] = []
        self._view: Any = None

    def colour_of(self, branch: int) -> Any:
        isotropy = self.selection.diagram.all_branches[branch].isotropy
        return self.colours[isotropy] if self.colour is None else self.colour

    def point(self, branch: int, position: float) -> Array:
        return self.tracks[branch].at(position)[1:3]

    def add_spans(self, spans: Iterable[Span], **look: Any) -> None:
        """One line for each colour and stroke, the more optimal ones on top."""
        parts = defaultdict(list)
        for span in spans:
            if cropped := self.tracks.cropped(span):
                parts[span.stroke, self.colour_of(span.branch)].append(cropped)
        for (name, colour), chosen in parts.items():
            height = 2.5 - list(style.STROKES).index(name) / 20
            options = stroke_look(name) | {"color": colour, "zorder": height, "gid": name} | look
            self.lines.append(SmoothLine(self, _joined(chosen), **options))
            self.ax.add_line(self.lines[-1])
        self.ax.autoscale_view()
        self._view = None

    def add_points(self) -> None:
        places = defaultdict(list)
        unresolved = {point.id for point in self.selection.diagram.points if point.unresolved}
        for node, kind in self.selection.kinds.items():
            places[kind].append(self.point(*self.selection.nodes[node]))
        crowded = len(self.selection.kinds) > 80
        for kind in style.in_legend_order(places):
            add_markers(self.ax, kind, np.array(places[kind]), 3.0 if crowded else 4.5)
        left = set(self.selection.diagram.left)
        for label, nodes, colour in (
            ("unresolved", unresolved, style.GREY),
            ("not explored", left, style.ALARM),
        ):
            if found := [self.point(*at) for n, at in self.selection.nodes.items() if n in nodes]:
                look: dict[str, Any] = {
                    "ls": "",
                    "marker": "o",
                    "ms": 9,
                    "mfc": "none",
                    "mec": colour,
                    "mew": 0.8,
                }
                self.ax.plot(*np.transpose(found), zorder=3, gid=label, **look)
                add_key(self.ax, label, **look)

    def add_keys(self) -> None:
        """Legend entries for the isotropies and strokes in use."""
        if self.colour is None:
            drawn = {span.branch for line in self.lines for span in line.spans}
            shown = style.by_symmetry(self.selection.branches[number].isotropy for number in drawn)
            # Many isotropies share an ordered scale, which a few entries explain.
            for k in np.unique(np.linspace(0, len(shown) - 1, min(len(shown), 12)).round()):
                group = shown[int(k)]
                label = style.typeset(group) + style.cluster_count(self.selection.diagram, group)
                add_key(self.ax, label, color=self.colours[group], lw=3)
        add_stroke_keys(self.ax, {line.get_gid() for line in self.lines})

    def follow_view(self) -> None:
        ax = self.ax
        view = (*ax.viewLim.extents, ax.get_xscale(), ax.get_yscale())
        if view == self._view:
            return
        self._view, to_square = view, ax.transScale + ax.transLimits

        def seen(values: Array) -> Array:
            return to_square.transform(values[:, 1:3])

        with np.errstate(all="ignore"):
            refine(list(self.tracks.values()), [seen], _BUDGET)
            for line in self.lines:
                line.resample(seen)


class SmoothLine(Line2D):
    """Pieces of branch, with NaN between them."""

    def __init__(self, drawing: Drawing, spans: list[Span], **look: Any) -> None:
        super().__init__([], [], **look)
        self.drawing, self.spans = drawing, spans
        self.resample(None)

    def resample(self, view: Any) -> None:
        tracks = self.drawing.tracks
        pieces = [tracks[s.branch].polyline(s.start, s.stop, view)[:, 1:3] for s in self.spans]
        self.set_data(*np.concatenate([rows for piece in pieces for rows in (piece, _GAP)]).T)

    def draw(self, renderer: Any) -> None:
        self.drawing.follow_view()
        super().draw(renderer)


def stroke_look(name: str) -> dict[str, Any]:
    stroke = style.STROKES[name]
    dashes = (0, stroke.dashes) if stroke.dashes else "-"
    return {"lw": stroke.width, "ls": dashes, "solid_capstyle": "butt"}


def add_stroke_keys(ax: Axes, used: set[Any]) -> None:
    for name in filter(used.__contains__, style.STROKES):
        add_key(ax, style.STROKES[name].label, color=style.GREY, **stroke_look(name))


def add_markers(ax: Axes, kind: str, places: Array, size: float = 4.5) -> None:
    shape = style.marker(kind)
    edge = style.ALARM if kind == "stall" else "black"
    look: dict[str, Any] = {
        "ls": "",
        "marker": shape.matplotlib,
        "mfc": "white",
        "mec": edge,
        "mew": 0.7,
    }
    size *= 1.4 if shape.matplotlib in "PXx*" else 1
    look["mew"] = 1.6 if kind == "stall" else 0.7
    # A fold often lies next to the point where its branch starts, and must not hide it.
    height = {"lone": 2.9, "fold": 3.0}.get(kind, 3.1)
    ax.plot(*places.T, ms=size, zorder=height, gid=kind, **look)
    add_key(ax, style.plain(shape.label), ms=max(size, 5), **look)


def _joined(spans: list[Span]) -> list[Span]:
    """Spans that continue each other become one, so that dashes run on across nodes."""
    joined = spans[:1]
    for span in spans[1:]:
        if (joined[-1].branch, joined[-1].stop) == (span.branch, span.start):
            joined[-1] = joined[-1]._replace(stop=span.stop)
        else:
            joined.append(span)
    return joined
