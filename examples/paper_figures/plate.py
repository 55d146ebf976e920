"""A figure with a footer that names its original and compares the values."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

import contsym
from contsym import plots

RECONSTRUCTED = "Made on a reconstruction of the four blobs, not on the authors' table."
_AUTHORS = {2010: "Parker, Dimitrov and Gedeon", 2002: "Parker, Gedeon and Dimitrov"}
_LINE = 0.17  # inches


class Value(NamedTuple):
    quantity: str
    published: str
    ours: str


class Plate:
    """Draw on `body`. The size is that of the body, in inches."""

    def __init__(
        self,
        original: str,
        values: Sequence[Value],
        height: float = 4.2,
        *,
        year: int = 2010,
        data: str = RECONSTRUCTED,
    ) -> None:
        self.values = values
        self._rows = [Value("", "published", "ours"), *values] if values else []
        self.stem = f"{year}-{original.lower().replace(' ', '-')}"
        self.credit = f"After {original} of {_AUTHORS[year]} ({year}). {data}"
        self.lines = 1.4 + (len(values) + 1.3) * bool(values)
        self.figure = Figure(figsize=(7.5, height + _LINE * self.lines), layout="constrained")
        self.figure.get_layout_engine().set(w_pad=0.08, h_pad=0.06)
        ratios = [height, _LINE * self.lines]
        self.body, self._footer = self.figure.subfigures(2, 1, height_ratios=ratios)

    def with_panels(self, solutions: Sequence[contsym.Solution]) -> Axes:
        """Axes above a row of heat maps. The solutions are numbered in both, with D against β."""
        upper, lower = self.body.subfigures(2, 1, height_ratios=[3, 1.05])
        ax = upper.subplots()
        panels = lower.subplots(1, len(solutions), sharey=True)
        for number, (panel, solution) in enumerate(zip(panels, solutions), 1):
            plots.heat_map(solution, ax=panel, colorbar=False)
            panel.set_title(f"{number}:  β = {solution.beta:.4g}", fontsize="small")
            panel.set_xticks([0, 25, 51], ["1", "26", "52"])
            panel.tick_params(labelsize="small")
            panel.label_outer()
            pointer = {"arrowstyle": "-", "lw": 0.6, "shrinkA": 0, "shrinkB": 0}
            ax.annotate(
                str(number), (solution.beta, solution.D), (-10, 12), textcoords="offset points",
                ha="center", va="center", fontsize="small", arrowprops=pointer, zorder=5,
                bbox={"boxstyle": "square,pad=0.15", "fc": "white", "lw": 0.6},
            )  # fmt: skip
        return ax

    def finished(self) -> Figure:
        for number, row in enumerate(self._rows):
            for left, text in zip((0.015, 0.42, 0.68), row):
                style = "normal" if number else "italic"
                self._footer.text(left, 1 - (number + 1) / self.lines, text, size=8, style=style)
        self._footer.text(0.015, 0.4 / self.lines, self.credit, size=7, color="#555555")
        return self.figure
