"""The lattice of isotropy subgroups, and the part of it that a diagram visits."""

from __future__ import annotations

from collections import Counter
from itertools import permutations
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes

from contsym.diagram.diagram import Diagram
from contsym.problems.base import whole_number
from contsym.symmetry.partitions import Partition, partitions
from contsym.views import style
from contsym.views.axes import add_key, add_legend, new_axes, note_shortfall

# S_10 has 42 kinds of isotropy subgroup; more do not fit on a page.
_LARGEST_FULL_LATTICE = 10


def lattice(subject: Diagram | int, *, ax: Axes | None = None, legend: bool = True) -> Axes:
    """Isotropy subgroups up to conjugacy, each above those it contains: of S_N, or of a diagram.

    For a diagram, each has its number of branches, and heavy lines show the steps they take.
    """
    if isinstance(subject, Diagram):
        counts = Counter(branch.isotropy for branch in subject.branches)
        colours, steps = style.isotropy_colours(subject), _steps(subject)
        full = subject.all_branches[0].isotropy
        others = isinstance(full, Partition) and len(full) == 1 and subject.problem.auditable
        size = full[0] if others and full[0] <= _LARGEST_FULL_LATTICE else 0
    else:
        size = whole_number(subject, "N, for the whole lattice,", _LARGEST_FULL_LATTICE)
        counts, colours, steps = Counter(), {}, set()
    groups = style.by_symmetry([*colours, *(map(Partition, partitions(size)) if size else ())])
    order = nx.DiGraph()
    order.add_nodes_from(groups)
    order.add_edges_from((a, b) for a, b in permutations(groups, 2) if _is_above(a, b))
    covers = nx.transitive_reduction(order)
    spots, ax = _spots(covers), new_axes(ax)
    for step in [*covers.edges, *(s for s in order.edges if s in steps and s not in covers.edges)]:
        look: dict[str, Any] = (
            {"color": "black", "lw": 1.5} if step in steps else {"color": "#AAAAAA", "lw": 0.8}
        )
        ax.plot(*np.transpose([spots[group] for group in step]), gid="inclusion", **look)
        if counts:
            add_key(ax, "a branch takes this step" if step in steps else "inclusion only", **look)
    size = "medium" if len(spots) <= 12 else "x-small" if len(spots) <= 22 else "xx-small"
    gap = "  " if len(spots) <= 12 else "\n"
    for group, spot in spots.items():
        absent = bool(counts) and group not in counts
        edge = "#CCCCCC" if absent else colours.get(group, "black")
        ax.text(
            *spot, style.typeset(group) + (f"{gap}({counts[group]})" if group in counts else ""),
            ha="center", va="center", color=style.GREY if absent else "black",
            fontsize=size,
            bbox={"boxstyle": "round,pad=0.35", "fc": "white", "ec": edge, "lw": 1.5},
        )  # fmt: skip
    ax.set(xlim=(0, 1), ylim=(min(y for _, y in spots.values()) - 0.5, 0.5))
    ax.set_axis_off()
    if isinstance(subject, Diagram):
        note_shortfall(ax, subject)
    if legend:
        add_legend(ax, "(number of branches)")
    return ax


def _is_above(group: Any, other: Any) -> bool:
    """Without a cap on the clusters there is no one group, and fewer clusters count as above."""
    if isinstance(group, Partition) and sum(group) != sum(other):
        return sum(group) < sum(other)
    return bool(group.contains(other))


def _steps(diagram: Diagram) -> set[tuple[Any, Any]]:
    nodes = diagram.atlas.nodes
    return {
        (nodes[node].chart.isotropy, branch.isotropy)
        for branch in diagram.branches
        for node in (branch.nodes[0], branch.nodes[-1])
    }


def _spots(covers: nx.DiGraph) -> dict[Any, tuple[float, float]]:
    """A row for each generation, in which a group lies below the mean of those above it."""
    spots: dict[Any, tuple[float, float]] = {}
    for depth, generation in enumerate(nx.topological_generations(covers)):
        row = sorted(
            style.by_symmetry(generation),
            key=lambda group: np.mean([spots[a][0] for a in covers.predecessors(group)] or [0]),
        )
        widths = np.array([len(style.typeset(group)) + 20 for group in row])
        middles = (widths.cumsum() - widths / 2) / widths.sum()
        spots |= {group: (x, -depth) for x, group in zip(middles, row)}
    return spots
