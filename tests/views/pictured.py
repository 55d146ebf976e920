"""Diagrams for the tests of the views, and reading back what was drawn."""

from functools import cache

import numpy as np

import contsym

AWKWARD_LABELS = ["<script>", "=1+1", "$x_", "$a^$ & b", "</svg>"]
AWKWARD_TABLE = [[9, 1, 2, 7, 1], [1, 8, 3, 1, 6], [2, 2, 9, 1, 3]]
CENTRES = np.array([[0.0, 0.0], [6.0, 1.0], [2.0, 5.0]])


@cache
def z2():
    return contsym.trace(contsym.problem("z2"))


@cache
def three_clouds():
    points = CENTRES.repeat(20, axis=0) + 0.3 * np.random.default_rng(0).normal(size=(60, 2))
    return contsym.trace(contsym.problem("da-mass", points, classes=3), 1.0)


@cache
def two_sided():
    table = [[9, 8, 1, 1], [8, 9, 1, 2], [1, 1, 9, 7]]
    return contsym.trace(contsym.problem("joint", np.array(table), classes=2), 12.0)


def drawn(ax, *kinds):
    """The vertices, as rows, of the lines or markers of these kinds, once the axes are drawn."""
    ax.figure.draw_without_rendering()
    found = [line.get_xydata() for line in ax.lines if line.get_gid() in kinds]
    rows = np.concatenate([np.empty((0, 2)), *found])
    return rows[np.isfinite(rows).all(axis=1)]


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]
