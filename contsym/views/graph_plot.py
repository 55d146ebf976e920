"""The graph of a diagram, laid out by isotropy."""

from __future__ import annotations

from collections import defaultdict
from itertools import accumulate
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from contsym.diagram.diagram import Diagram
from contsym.views import style
from contsym.views.axes import add_legend, add_numbers, new_axes, note_shortfall
from contsym.views.drawing import add_markers, add_stroke_keys, stroke_look
from contsym.views.selection import Selection

Spot = tuple[float, float]


class Layout:
    """β sets a node's column by its rank. A branch has a row, and steps down at each fold."""

    def __init__(self, selection: Selection) -> None:
        self.branches, self.nodes = selection.shown, selection.diagram.atlas.nodes
        low, high = selection.window
        betas = {n: self.nodes[n].beta for branch in self.branches for n in branch.nodes}
        self.betas = np.unique(np.clip([low, high, *betas.values()], low, high))
        self.places = np.arange(len(self.betas), dtype=float)
        self.places[[0, -1]] += np.array([-1, 1]) * len(self.betas) / 25
        self.columns = {
            node: np.interp(beta, self.betas, self.places, -2 * len(betas), 3 * len(betas))
            for node, beta in betas.items()
        }
        self.levels: dict[int, list[float]] = {}
        self.bands: dict[Any, Spot] = {}
        top = 0.0
        for group in style.by_symmetry(branch.isotropy for branch in self.branches):
            self.bands[group] = top, self._fill_band(group, top)
            top = self.bands[group][1]
        self.spots = self._spots()

    def _fill_band(self, group: Any, top: float) -> float:
        """Put each branch as high as those already placed allow; return the band's bottom."""
        margin = max(1.0, len(self.branches) / 40)
        taken: list[tuple[float, float, float, float]] = []
        members = [branch for branch in self.branches if branch.isotropy == group]
        for branch in sorted(members, key=lambda b: (min(self.columns[n] for n in b.nodes), b.id)):
            columns = [self.columns[node] for node in branch.nodes]
            left, right = min(columns) - 1, max(columns) + 1
            folds = [self.nodes[node].kind == "fold" for node in branch.nodes[1:-1]]
            steps = list(accumulate((0.6 * fold for fold in folds), initial=0.0))
            depth = margin
            for upper, lower, *_ in sorted(t for t in taken if t[2] < right and left < t[3]):
                if upper < depth + steps[-1] + 1 and depth < lower + 1:
                    depth = lower + 1
            taken.append((depth, depth + steps[-1], left, right))
            self.levels[branch.id] = [top - depth - step for step in steps]
        return top - max(lower for _, lower, *_ in taken) - margin

    def _spots(self) -> dict[int, Spot]:
        """A node sits on the most symmetric branch that meets it."""
        claims = sorted(
            (branch.orbit_size, k in (0, len(branch.nodes) - 1), branch.id, k, node)
            for branch in self.branches
            for k, node in enumerate(branch.nodes)
        )
        return {
            node: (self.columns[node], float(np.mean(self.levels[number][max(k - 1, 0) : k + 1])))
            for *_, number, k, node in reversed(claims)
        }

    def edge(self, branch: Any, k: int) -> Path:
        """From one node round a corner to the edge's level, along it, and round to the next."""
        (x0, y0), (x1, y1) = (self.spots[node] for node in branch.nodes[k : k + 2])
        level = self.levels[branch.id][k]
        turn = np.clip((x1 - x0) / 2, *np.array([-1, 1]) * np.ptp(self.places) / 50)
        corners = [(x0, y0), (x0, level), (x0 + turn, level), (x1 - turn, level), (x1, level)]
        codes = [Path.MOVETO, Path.CURVE3, Path.CURVE3, Path.LINETO, Path.CURVE3, Path.CURVE3]
        return Path([*corners, (x1, y1)], codes)


def graph(
    diagram: Diagram,
    *,
    ax: Axes | None = None,
    ids: bool = False,
    legend: bool = True,
    **filters: Any,
) -> Axes:
    """The nodes from left to right in order of β, with a band for each isotropy.

    Nodes are evenly spaced, so that those close in β come apart. Filters as for `diagram`.
    """
    selection = Selection(diagram, **filters)
    layout, colours, ax = Layout(selection), style.isotropy_colours(diagram), new_axes(ax)
    thinning = min(1.0, (70 / max(len(layout.branches), 1)) ** 0.5)
    paths, drawn = defaultdict(list), set()
    for span in selection.spans:
        branch = selection.branches[span.branch]
        k = next(k for k, (_, last) in enumerate(branch.curve.edges()) if span.start < last)
        if (branch.id, k) not in drawn:
            drawn.add((branch.id, k))
            # Being a constrained maximum can change within an edge, so the graph does not show it.
            stroke = "saddle" if span.stroke == "constrained" else span.stroke
            paths[stroke, branch.isotropy].append(layout.edge(branch, k))
    for (stroke, group), found in paths.items():
        look = stroke_look(stroke)
        width = look["lw"] * (1.6 if stroke == "local" else thinning)
        path = Path.make_compound_path(*found)
        ax.add_artist(
            PathPatch(path, fill=False, ec=colours[group], ls=look["ls"], lw=width, gid=stroke)
        )
    add_stroke_keys(ax, {stroke for stroke, _ in paths})
    for kind in style.in_legend_order(selection.kinds.values()):
        spots = [layout.spots[node] for node, its in selection.kinds.items() if its == kind]
        add_markers(ax, kind, np.array(spots), 4.5 * thinning)
    if ids:
        add_numbers(ax, layout.spots, selection.kinds)
    _add_frame(ax, layout)
    note_shortfall(ax, diagram)
    if legend:
        add_legend(ax, selection.tally())
    return ax


def _add_frame(ax: Axes, layout: Layout) -> None:
    bands = list(layout.bands.values())
    for top, bottom in bands[1::2]:
        ax.axhspan(bottom, top, color="#F2F2F2", lw=0, zorder=0)
    ax.set_yticks([sum(band) / 2 for band in bands], list(map(style.typeset, layout.bands)))
    ticks = np.arange(len(layout.betas))[:: -(-len(layout.betas) // 6)]
    ax.set_xticks(layout.places[ticks], [f"{beta:.4g}" for beta in layout.betas[ticks]])
    ax.set(xlim=layout.places[[0, -1]], ylim=(bands[-1][1] if bands else -1, 0))
    ax.set_xlabel("β (nodes evenly spaced)")
    ax.tick_params(axis="y", length=0, labelsize="small" if len(bands) > 8 else "medium")
    ax.spines[["top", "right", "left"]].set_visible(False)
