"""Axes, legends and notes, as every plot makes them."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from contsym.diagram.diagram import Diagram
from contsym.errors import InputError
from contsym.output import FilePath, as_path, atomic_output
from contsym.views import style

FIGURE_SIZE = (7.0, 4.3)
_FORMATS = ("png", "pdf", "svg", "eps", "jpg", "jpeg", "tif", "tiff", "webp")
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def new_axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=FIGURE_SIZE, layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be matplotlib axes, not {type(ax).__name__}")
    return ax


def label_axes(ax: Axes, x: str, y: str) -> None:
    ax.set(xlabel=style.plain(x), ylabel=style.plain(y))
    ax.spines[["top", "right"]].set_visible(False)
    for axis in (ax.xaxis, ax.yaxis):
        if isinstance(formatter := axis.get_major_formatter(), ScalarFormatter):
            formatter.set_useOffset(False)


def add_key(ax: Axes, label: str, **look: Any) -> None:
    """A legend entry, once. It is an empty line, so that `ax.legend()` finds it too."""
    # matplotlib leaves out labels that start with an underscore.
    label = "\N{ZERO WIDTH SPACE}" * label.startswith("_") + label
    if label not in ax.get_legend_handles_labels()[1]:
        ax.plot([], [], label=label, scalex=False, scaley=False, **look)


def add_legend(ax: Axes, heading: str = "") -> None:
    """Beside the axes, where it hides nothing."""
    earlier = ax.get_legend()
    heading = heading or (earlier.get_title().get_text() if earlier else "")
    if count := len(ax.get_legend_handles_labels()[1]):
        ax.legend(
            loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, borderaxespad=0,
            fontsize="small", title=heading, title_fontsize="small", alignment="left",
            labelspacing=0.4 if count <= 16 else 0.2, ncols=1 + (count - 1) // 23,
        )  # fmt: skip


def add_numbers(ax: Axes, spots: Mapping[int, Any], kinds: Mapping[int, str]) -> None:
    """Each special point's id beside it; a fold's on the other side from its neighbour's."""
    for node, kind in kinds.items():
        offset, side = ((-3, 3), "right") if kind == "fold" else ((3, -8), "left")
        ax.annotate(
            str(node), tuple(spots[node]), offset, textcoords="offset points", ha=side,
            fontsize="x-small",
        )  # fmt: skip


def note_shortfall(ax: Axes, diagram: Diagram, name: str = "") -> None:
    """Write under the axes that the diagram is incomplete, below any such note already there."""
    if not (reason := style.shortfall(diagram)):
        return
    lines = textwrap.wrap(f"{name}: {reason}" if name else reason, 64)
    earlier = [text for text in ax.texts if text.get_gid() == "incomplete"]
    above: Any = earlier[-1] if earlier else ax.xaxis.label if ax.axison else "axes fraction"
    ax.annotate(
        "\n".join(map(style.plain, lines)), (0, 0), (0, -4), ("axes fraction", above),
        "offset points", va="top", fontsize="small", color=style.ALARM, gid="incomplete",
        annotation_clip=False,
    )  # fmt: skip


def picture_format(path: FilePath) -> str:
    extension = as_path(path).suffix[1:].lower()
    if extension not in _FORMATS:
        raise InputError(
            f"cannot tell the format of {path}: end the name in .png, .pdf, .svg or .eps"
        )
    return extension


def save(picture: Axes | Figure, path: FilePath, dpi: float = 200) -> Path:
    """Write the figure whole or not at all, in the format that the name's ending gives."""
    figure: Any = picture.figure.figure  # type: ignore[union-attr]
    extension = picture_format(path)
    # TrueType fonts are what journals ask for; the salt makes an SVG the same every time.
    settings: Any = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.hashsalt": "contsym"}
    with matplotlib.rc_context(settings), atomic_output(path) as file:
        undated = {"metadata": _UNDATED[extension]} if extension in _UNDATED else {}
        figure.savefig(file, format=extension, dpi=dpi, **undated)
    return as_path(path)
