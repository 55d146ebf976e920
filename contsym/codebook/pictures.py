"""Pictures of a codebook, of matched boundaries and of held-out information."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from contsym import plots
from contsym.codebook.book import Codebook
from contsym.codebook.held_out import HeldOut
from contsym.codebook.matching import Boundary
from contsym.codebook.spelling import Intervals

MOST_CHANNELS_SHOWN = 8
MOST_WORDS_SHOWN = 300


def plot_codebook(codebook: Codebook, bands: bool = True) -> Figure:
    """Each channel's mean waveforms, beside the patterns coloured by their most probable class."""
    patterns, colours = codebook.patterns, plots.class_colours(len(codebook))
    names = patterns.channels[:MOST_CHANNELS_SHOWN]
    figure = Figure(figsize=(11, max(4.8, 1.5 * len(names))), layout="constrained")
    grid = figure.add_gridspec(len(names), 2, width_ratios=(1.25, 1))
    low, high = codebook.bands
    for channel, name in enumerate(names):
        axes = figure.add_subplot(grid[channel, 0], sharex=figure.axes[0] if channel else None)
        for k, (colour, mass) in enumerate(zip(colours, codebook.masses)):
            label = None if channel else f"class {k} ({mass:.0%})"
            axes.plot(patterns.lags, codebook.means[k, channel], color=colour, label=label)
            if bands:
                limits = low[k, channel], high[k, channel]
                axes.fill_between(patterns.lags, *limits, color=colour, alpha=0.25, linewidth=0)
        if patterns.lags[0] <= 0 <= patterns.lags[-1]:
            axes.axvline(0, color=plots.GREY, linewidth=0.6)
        axes.set_ylabel(plots.plain(name, 24))
        axes.margins(x=0)
        axes.tick_params(labelbottom=channel == len(names) - 1)
    axes.set_xlabel("time from the first spike (ms)")
    title = "Mean stimulus" + (f", with {codebook.level:.0%} bands" if bands else "")
    if len(names) < len(patterns.channels):
        title += f" (the first {len(names)} of {len(patterns.channels)} channels)"
    figure.axes[0].set_title(title)
    draw = _draw_plane if isinstance(patterns.spelling, Intervals) else _draw_words
    draw(figure.add_subplot(grid[:, 1]), codebook, np.array(colours))
    figure.legend(loc="outside lower center", ncols=min(len(codebook), 7), frameon=False)
    return figure


def _draw_plane(axes: Axes, codebook: Codebook, colours: np.ndarray) -> None:
    """A square for each pattern. Those that end early stand in a margin marked "none"."""
    patterns, spelling = codebook.patterns, codebook.patterns.spelling
    assert isinstance(spelling, Intervals)
    codes, step = patterns.vocabulary.codes, spelling.resolution
    top = (spelling.absent - 0.5) * step
    margin = top + 0.02 * top + step / 2
    centres = np.where(codes == spelling.absent, margin, codes * step)
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * step / 2
    sides = 0.3 + 0.65 * (patterns.counts / patterns.counts.max()) ** 0.25
    squares = centres[:, None] + sides[:, None, None] * corners
    faces = colours[codebook.assignments]
    axes.add_collection(PolyCollection(list(squares), color=list(faces), linewidths=0.5))
    has_margin = (codes == spelling.absent).any(axis=0)
    ticks = [t for t in MaxNLocator(5, steps=[1, 2, 5]).tick_values(0, top) if 0 <= t < 0.97 * top]
    for axis, rule, shown in zip(
        (axes.xaxis, axes.yaxis), (axes.axvline, axes.axhline), has_margin
    ):
        labels = [f"{tick:g}" for tick in ticks]
        axis.set_ticks(
            [*ticks, margin][: len(ticks) + shown], [*labels, "none"][: len(ticks) + shown]
        )
        if shown:
            rule(1.01 * top, color=plots.GREY, linewidth=0.6)
    ends = np.where(has_margin, margin + step / 2 + 0.01 * top, top)
    axes.set(xlim=(-step / 2, ends[0]), ylim=(-step / 2, ends[1]), aspect="equal")
    axes.set(xlabel="first interval (ms)", ylabel="second interval (ms)")
    axes.set_title(f"Patterns at β = {codebook.solution.beta:.3g} (larger: more frequent)")


def _draw_words(axes: Axes, codebook: Codebook, colours: np.ndarray) -> None:
    vocabulary, classes = codebook.patterns.vocabulary, codebook.assignments
    shown = np.argsort(-codebook.patterns.counts, kind="stable")[:MOST_WORDS_SHOWN]
    shown = shown[np.lexsort((-shown, classes[shown]))]
    rows, steps = np.nonzero(vocabulary.codes[shown])
    spelling = vocabulary.spelling
    axes.barh(
        rows + 1,
        0.9 * spelling.resolution,
        height=0.9,
        left=(steps - 0.45) * spelling.resolution,
        color=colours[classes[shown]][rows],
    )
    axes.set(xlim=(-spelling.resolution / 2, spelling.reach), ylim=(len(shown) + 0.5, 0.5))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="time from the first spike (ms)", ylabel="word")
    some = f"The {len(shown)} commonest words" if len(shown) < len(vocabulary) else "Words"
    axes.set_title(f"{some} at β = {codebook.solution.beta:.3g}")


def plot_boundaries(boundaries: Boundary | Mapping[str, Boundary]) -> Figure:
    """A panel for each boundary: the mean histogram ± 2 SD, and the mean boundary ± 1 SD."""
    panels = {"": boundaries} if isinstance(boundaries, Boundary) else boundaries
    figure = Figure(figsize=(7, 0.6 + 2.8 * len(panels)), layout="constrained")
    colour = plots.class_colours(1)[0]
    for axes, (name, boundary) in zip(
        figure.subplots(len(panels), squeeze=False)[:, 0], panels.items()
    ):
        histograms = boundary.histograms[boundary.found]
        mean = histograms.mean(axis=0)
        axes.plot(boundary.centres, mean, color=colour, label="mean histogram")
        axes.axvline(boundary.mean, color="black", label="mean boundary")
        position = f"{boundary.mean:.2f}"
        if len(histograms) > 1:
            sides = np.array([-1, 1])
            limits = mean[:, None] + 2 * histograms.std(axis=0, ddof=1)[:, None] * sides
            dashed = {"linestyle": "--", "linewidth": 0.9}
            axes.plot(boundary.centres, limits.clip(0), color=colour, **dashed)[0].set_label(
                "± 2 SD"
            )
            for side, label in zip(sides, ("± 1 SD", None)):
                axes.axvline(
                    boundary.mean + side * boundary.spread, color="black", label=label, **dashed
                )
            position += f" ± {boundary.spread:.2f}"
        first, second = boundary.classes
        axes.set_title(
            (f"{plots.plain(name, 30)}: " if name else "")
            + f"classes {first} and {second} meet at {position} ms "
            f"({len(histograms)} of {len(boundary.values)} recordings)",
            fontsize="medium",
        )
        axes.set(xlabel=f"{('first', 'second')[boundary.interval]} interval (ms)", ylabel="share")
        axes.set_ylim(bottom=0)
        axes.margins(x=0)
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    return figure


def plot_held_out(held_out: HeldOut) -> Figure:
    """Held-out information against β and against N, with the shuffled control."""
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    by_beta, by_classes = figure.subplots(1, 2, sharey=True, width_ratios=(1.4, 1))
    rows = np.flatnonzero(held_out.classes > 1)
    for row, colour in zip(rows, plots.class_colours(len(rows))):
        values, errors = held_out.information[row], held_out.standard_error[row]
        by_beta.plot(held_out.betas, values, color=colour, label=f"N = {held_out.classes[row]}")
        limits = values - errors, values + errors
        by_beta.fill_between(held_out.betas, *limits, color=colour, alpha=0.25, linewidth=0)
        shuffled = held_out.shuffled[:, row].T
        by_beta.plot(held_out.betas, shuffled, color=colour, linestyle="--", linewidth=0.6)
    by_beta.set(xscale="log", xlabel="β", ylabel="held-out information (bits a pattern)")
    by_beta.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    by_beta.xaxis.set_major_formatter("{x:g}")
    by_beta.margins(x=0)
    values, errors = np.array([held_out.peak(n) for n in held_out.classes]).T
    by_classes.errorbar(held_out.classes, values, errors, color="black", marker="o", markersize=4)
    controls = [held_out.control(n) for n in held_out.classes]
    by_classes.plot(held_out.classes, controls, color=plots.GREY, linestyle="--", label="shuffled")
    by_classes.xaxis.set_major_locator(MaxNLocator(integer=True))
    by_classes.set(xlabel="N", title=f"At the best β; the data support N = {held_out.supported}")
    by_beta.set_title("± 1 standard error")
    figure.legend(loc="outside lower center", ncols=min(len(rows) + 1, 9), frameon=False)
    return figure
