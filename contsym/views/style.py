"""Colours, line styles, markers and wording that the plots and the report share."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from contsym.data.messages import counted
from contsym.diagram.diagram import Diagram
from contsym.problems.base import Problem
from contsym.symmetry.naming import with_powers
from contsym.symmetry.partitions import Partition

# Okabe and Ito's colours without the pale yellow, and Paul Tol's "muted" ones with black and grey.
_FEW = "#000000", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
_MANY = (
    "#000000", "#332288", "#CC6677", "#117733", "#88CCEE", "#882255",
    "#DDCC77", "#44AA99", "#AA4499", "#999933", "#BBBBBB",
)  # fmt: skip
GREY, ALARM = "#777777", "#B2182B"


class Stroke(NamedTuple):
    """Widths in points; dashes in line widths, empty for a solid line."""

    label: str
    width: float
    dashes: tuple[float, ...] = ()


STROKES = {
    "best": Stroke("best known", 2.8),
    "envelope": Stroke("envelope", 2.8),
    "local": Stroke("local maximum", 1.3),
    "stable": Stroke("stable", 1.8),
    "constrained": Stroke("constrained only", 1.3, (4, 1.8)),
    "saddle": Stroke("no maximum", 1.0, (1.2, 1.6)),
    "unstable": Stroke("unstable", 1.2, (1.2, 1.6)),
}


class Marker(NamedTuple):
    label: str
    matplotlib: str
    bokeh: str


_MARKERS = {
    "symmetry-breaking": Marker("symmetry breaking", "o", "circle"),
    "fold": Marker("fold", "^", "triangle"),
    "branch-point": Marker("branch point", "D", "diamond"),
    "birth": Marker("birth", "P", "plus"),
    "death": Marker("death", "X", "square_pin"),
    "stability-limit": Marker("stability limit", "v", "inverted_triangle"),
    "boundary": Marker("boundary", "s", "square"),
    "hopf": Marker("Hopf", "h", "hex"),
    "continuum": Marker("continuum", "p", "triangle_pin"),
    "lone": Marker("singular lone block", "*", "star"),
    "stall": Marker("stalled", "x", "x"),
}


def marker(kind: str) -> Marker:
    return _MARKERS.get(kind, Marker(kind, "8", "circle_dot"))


def in_legend_order(kinds: Iterable[str]) -> list[str]:
    kinds = set(kinds)
    return [kind for kind in _MARKERS if kind in kinds] + sorted(kinds - set(_MARKERS))


def palette(count: int) -> list[str]:
    """Colours that stay apart for colour-blind readers; past eleven, an ordered scale."""
    for colours in (_FEW, _MANY):
        if count <= len(colours):
            return list(colours[:count])
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    return [to_hex(colour) for colour in colormaps["viridis"](np.linspace(0, 0.92, count))]


def class_colours(count: int) -> list[str]:
    """As `palette`, with black left for the centroids."""
    return palette(count + 1)[1:]


def by_symmetry(isotropies: Iterable[Any]) -> list[Any]:
    """The distinct isotropies, the largest group first."""
    return sorted(
        set(isotropies), key=lambda group: (group.orbit_size, len(str(group)), str(group))
    )


def isotropy_colours(diagram: Diagram) -> dict[Any, str]:
    """The same whatever a picture leaves out, so that pictures of one diagram agree."""
    groups = by_symmetry(branch.isotropy for branch in diagram.all_branches)
    return dict(zip(groups, palette(len(groups))))


def typeset(isotropy: Any) -> str:
    """An isotropy's name for matplotlib, with subscripts where it is a product of named groups."""
    name = with_powers(isotropy)
    if name == "1":
        return "trivial"
    if not re.fullmatch(r"([A-Z]\d+(\^\d+)?(\([a-z0-9,^]+\))?(×| \| )?)+", name):
        return plain(name, 40)
    name = re.sub(r"\^(\d+)", r"^{\1}", re.sub(r"([A-Z])(\d+)", r"\1_{\2}", name))
    return "$" + name.replace("×", r"{\times}").replace(" | ", r"\;|\;") + "$"


def cluster_count(diagram: Diagram, isotropy: Any) -> str:
    """For a homogeneous cost, " (3 clusters)": a 1 stands for a cluster, or for one spare class."""
    problem = diagram.problem
    if problem.auditable or problem.state_name != "q" or not isinstance(isotropy, Partition):
        return ""
    count = isotropy.count(1)
    if count > 1 and count == class_count(problem):
        return f" ({count - 1} or {count} clusters)"
    return f" ({counted(count, 'cluster')})"


def class_count(problem: Problem) -> int | None:
    """N, or for a homogeneous cost its cap."""
    return getattr(problem, "cap", getattr(problem, "classes", None))


def plain(text: Any, most: int = 80) -> str:
    """A user's text, on one line, in a form that matplotlib prints as it stands."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return (line if len(line) <= most else line[: most - 1] + "…").replace("$", r"\$")


def shortfall(diagram: Diagram) -> str:
    """One line on why a diagram is incomplete; empty if it is complete."""
    if diagram.complete:
        return ""
    first, *others = diagram.reasons
    more = f" (and {len(others)} more)" if others else ""
    return f"Incomplete: {textwrap.shorten(first, 100, placeholder=' …')}{more}"


def title(diagram: Diagram) -> str:
    """The problem's name and its number of classes."""
    classes = class_count(diagram.problem)
    sides = getattr(diagram.problem, "sides", ())
    count = " and ".join(str(number) for number, _ in sides) if len(sides) > 1 else classes
    return diagram.problem.name + (f", N = {count}" if count else "")
