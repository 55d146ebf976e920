"""`contsym plot`."""

import inspect
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import contsym
from contsym.cli.arguments import opened
from contsym.errors import InputError

_KINDS = ("diagram", "information", "rate", "clustering", "graph", "lattice")
_LARGEST_SIDE, _MOST_PIXELS = 100, 200_000_000


@dataclass(kw_only=True)
class Filters:
    isotropy: Annotated[
        list[str] | None, Option(metavar="S3xS1", help="Only these branches; may be repeated.")
    ] = None
    branch: Annotated[
        list[int] | None, Option(metavar="ID", help="Only this branch; may be repeated.")
    ] = None
    max_index: Annotated[
        int | None, Option(metavar="I", help="The largest index shown; 0 leaves the local maxima.")
    ] = None
    depth: Annotated[
        int | None, Option(metavar="D", help="The most branchings from the start.")
    ] = None
    connected: Annotated[
        bool | None,
        Option("--connected/--disconnected", help="Only what is, or is not, joined to the start."),
    ] = None
    beta_min: Annotated[float | None, Option(metavar="B", help="Crop below B.")] = None
    beta_max: Annotated[float | None, Option(metavar="B", help="Crop above B.")] = None

    def keywords(self) -> dict[str, Any]:
        window = self.beta_min, self.beta_max
        return _given(
            isotropy=self.isotropy or None,
            branches=self.branch or None,
            max_index=self.max_index,
            depth=self.depth,
            connected=self.connected,
            beta=None if window == (None, None) else window,
        )


@dataclass(kw_only=True)
class _Choices:
    """Named as the keywords of the plots. None leaves one at its default."""

    y: Annotated[
        str | None,
        Option("--y", "-y", metavar="NAME", help="F, G, D, norm, x[i] or an observable."),
    ] = None
    x: Annotated[
        str | None, Option("--x", "-x", metavar="NAME", help="The same.  [default: beta]")
    ] = None
    width: Annotated[
        float | None, Option(metavar="W", help="With --node: how far in β to look each way.")
    ] = None
    ids: Annotated[bool | None, Option("--ids", help="Number the special points.")] = None
    lone: Annotated[bool | None, Option("--lone", help="Mark singular lone blocks.")] = None
    points: Annotated[bool | None, Option(help="Mark the special points.")] = None
    legend: Annotated[bool | None, Option(help="Add the legend.")] = None
    every_branch: Annotated[
        bool | None, Option(help="Beside the optimum of several diagrams, or of a curve.")
    ] = None
    sort: Annotated[bool | None, Option("--sort", help="Order a heat map by class.")] = None
    top: Annotated[
        int | None, Option(metavar="K", help="Keep a heat map's K most probable objects.")
    ] = None
    coordinates: Annotated[
        str | None, Option(metavar="A,B", help="The coordinates in which points are shown.")
    ] = None


def command(
    saved: Annotated[list[str], Argument(metavar="RUN.npz...", help="Saved diagrams.")],
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="A .png, .pdf, .svg or .eps file.")
    ],
    choices: _Choices,
    filters: Filters,
    kind: Annotated[str, Option("--kind", metavar="KIND", help=", ".join(_KINDS))] = "diagram",
    node: Annotated[
        int | None, Option(metavar="ID", help="Zoom on this node, or show its clustering.")
    ] = None,
    beta: Annotated[
        float | None,
        Option(metavar="B", help="Show the best clustering at B.  [default: the largest]"),
    ] = None,
    anneal: Annotated[
        str | None, Option(metavar="basic|improved", help="Lay this annealing over the diagram.")
    ] = None,
    label: Annotated[
        list[str] | None, Option(metavar="TEXT", help="The name of each of several diagrams.")
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="Above the picture.")] = None,
    size: Annotated[tuple[float, float], Option(metavar="W H", help="In inches.")] = (7.0, 4.3),
    dpi: Annotated[int, Option("--dpi", min=20, metavar="DPI", help="Dots per inch.")] = 200,
) -> None:
    """Draw saved diagrams, or a clustering from one.

    For example: contsym plot run.npz -y "I(X;T)" --max-index 1 -o diagram.pdf
    """
    from matplotlib.figure import Figure

    from contsym.views.axes import note_shortfall, picture_format
    from contsym.views.style import plain

    picture_format(output)
    if kind not in _KINDS:
        raise InputError(f"--kind must be one of {', '.join(_KINDS)}, not {kind!r}")
    if not all(1 <= side <= _LARGEST_SIDE for side in size):
        raise InputError(f"--size takes a width and a height from 1 to {_LARGEST_SIDE} inches")
    if size[0] * size[1] * dpi**2 > _MOST_PIXELS:
        raise InputError(f"that is more than {_MOST_PIXELS:,} pixels: lower --dpi or --size")
    diagrams = opened(saved, output)
    keywords = _given(**vars(choices))
    if choices.coordinates:
        keywords["coordinates"] = choices.coordinates.split(",")
    unused = _given(node=node, beta=beta, anneal=anneal, label=label or None)
    draw, subjects = _picture(kind, diagrams, saved, unused)
    wrong = [*unused, *set(keywords) - _options_of(draw)]
    wrong += list(filters.keywords()) if kind in ("clustering", "lattice") else []
    if wrong:
        raise InputError(f"--{min(wrong).replace('_', '-')} does not apply to this picture")
    ax = Figure(figsize=size, layout="constrained").subplots()
    draw(*subjects, ax=ax, **keywords, **filters.keywords())
    if kind == "clustering":
        note_shortfall(ax, diagrams[0])
    if title is not None:
        ax.set_title(plain(title, 200))
    contsym.plots.save(ax, output, dpi)


def _picture(
    kind: str, diagrams: list["contsym.Diagram"], saved: list[str], unused: dict[str, Any]
) -> tuple[Any, tuple[Any, ...]]:
    """A plot and its arguments. The options that went into them are taken out of `unused`."""
    plots, one = contsym.plots, diagrams[0]
    of_several = {"information": plots.information_plane, "rate": plots.rate_curve}
    if len(diagrams) > 1:
        if kind not in ("diagram", *of_several):
            raise InputError(f"--kind {kind} shows one diagram at a time")
        named = dict(zip(_names(diagrams, saved, unused.pop("label", None)), diagrams))
        return of_several.get(kind, plots.together), (named,)
    if kind == "clustering":
        from contsym.views.clustering_plots import picture_for

        if "node" in unused:
            return picture_for(one.problem), (one.point(unused.pop("node")),)
        if not one.problem.has_objective:
            raise InputError(f"{one.problem.name} has no best solution: choose one with --node")
        return picture_for(one.problem), (one.best(unused.pop("beta", one.beta_max)),)
    if kind != "diagram":
        return (of_several | {"graph": plots.graph, "lattice": plots.lattice})[kind], (one,)
    if "node" in unused:
        return plots.zoom, (one, unused.pop("node"))
    if "anneal" in unused:
        path = contsym.anneal(one.problem, one.beta_max, method=unused.pop("anneal"))
        return plots.annealing, (path, one)
    return plots.diagram, (one,)


def _names(diagrams: list[Any], saved: list[str], labels: list[str] | None) -> list[str]:
    from contsym.views.style import title

    if labels and not len(labels) == len(set(labels)) == len(diagrams):
        raise InputError(f"give a different --label for each of the {len(diagrams)} diagrams")
    numbered = [f"{path} ({k + 1})" for k, path in enumerate(saved)]
    stems = [Path(path).stem for path in saved]
    candidates = labels or [], list(map(title, diagrams)), stems, saved, numbered
    return next(names for names in candidates if len(set(names)) == len(diagrams))


def _options_of(draw: Any) -> set[str]:
    plots = contsym.plots
    passes_on = [plots.diagram] if draw in (plots.zoom, plots.annealing) else []
    return {name for plot in (draw, *passes_on) for name in inspect.signature(plot).parameters}


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
