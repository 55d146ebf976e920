from itertools import combinations

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from pictured import drawn, legend_of, three_clouds, two_sided, z2
from traced import BERGER, blobs, without_problem

import contsym
from contsym import plots
from contsym.views.style import palette

STROKES = "best", "local", "constrained", "saddle"
CRITICAL, FOLD, JUMP = 1.0387060, (1.0379220, 0.0176041), 1.0380039


def in_view(ax, rows):
    """Rows in the coordinates of the axes, and which of them are visible."""
    square = (ax.transScale + ax.transLimits).transform(rows)
    return square, ((square >= 0) & (square <= 1)).all(axis=1)


@pytest.mark.parametrize("half_width", [0.6, 1e-2, 1e-4, 1e-6])
def test_a_curve_lies_on_the_closed_form_and_has_no_corner_at_any_zoom(ax, half_width):
    plots.diagram(z2(), "|x|", ax=ax)
    x = 0.9
    ax.set(xlim=x**4 - x**2 + np.array([-1, 1]) * half_width)
    ax.set(ylim=x + np.array([-1, 1]) * half_width)
    ax.figure.draw_without_rendering()
    rows = [line for line in ax.lines if line.get_gid() == "stable"][-1].get_xydata()[:-1]
    # The middles of the chords are as far from the curve as the line gets.
    for share in (0.0, 0.5):
        beta, height = (rows[:-1] + share * np.diff(rows, axis=0)).T
        near = abs(height - x) <= max(half_width, abs(height - x).min())
        miss = abs(beta - height**4 + height**2) / np.hypot(1, 4 * height**3 - 2 * height)
        assert miss[near].max() < 1e-3 * half_width


def test_the_first_transition_is_drawn_with_the_right_stroke_on_each_stretch(ax):
    diagram = blobs()
    assert plots.zoom(diagram, diagram.points[1], ax=ax) is ax
    constrained, jump = drawn(ax, "constrained"), drawn(ax, "jump")
    assert constrained[[0, -1]] == pytest.approx(np.array([(CRITICAL, 0), FOLD]), abs=1e-7)
    assert drawn(ax, "fold") == pytest.approx(np.array([FOLD]), abs=1e-7)
    assert jump == pytest.approx(np.array([(JUMP, 0), (JUMP, 0.0317834)]), abs=1e-6)
    best = drawn(ax, "best")
    assert best[best[:, 1] < 1e-9, 0].max() == pytest.approx(JUMP, abs=1e-7)
    assert drawn(ax, "saddle")[:, 0].min() == pytest.approx(CRITICAL, abs=1e-7)
    square, visible = in_view(ax, constrained)
    headings = np.unwrap(np.angle(np.diff(square @ [1, 1j])))
    assert visible.all() and np.degrees(abs(np.diff(headings))).max() < 5


@pytest.mark.parametrize("live", [True, False])
def test_every_solution_lies_on_a_drawn_curve(ax, live, tmp_path):
    diagram = blobs() if live else without_problem(blobs(), tmp_path)
    plots.diagram(diagram, "I(Y;T)", ax=ax)
    ax.figure.draw_without_rendering()
    lines = np.concatenate([line.get_xydata() for line in ax.lines if line.get_gid() in STROKES])
    start, stop = lines[:-1], lines[1:]
    for beta in (1.05, 1.2, 1.45, 1.7, 1.97):
        crossed = (start[:, 0] - beta) * (stop[:, 0] - beta) < 0
        (b0, y0), (b1, y1) = start[crossed].T, stop[crossed].T
        heights = y0 + (y1 - y0) * (beta - b0) / (b1 - b0)
        exact = np.array([solution["I(Y;T)"] for solution in blobs().at(beta)])
        misses = abs(heights[:, None] - exact)
        assert max(misses.min(axis=0).max(), misses.min(axis=1).max()) < 3e-3
    assert len(drawn(ax, "symmetry-breaking")) == 23 and len(drawn(ax, "fold")) == 12
    assert ax.get_ylabel() == "I(Y;T) (bits)"


def test_filters_narrow_the_picture_and_keep_its_colours(ax):
    whole = plots.diagram(blobs(), ax=ax.figure.add_subplot())
    plots.diagram(blobs(), ax=ax, isotropy="S2xS2")
    assert ax.get_legend().get_title().get_text() == "3 of 33 branches"
    assert not len(drawn(ax, "best", "local"))
    label = legend_of(ax)[0]
    colours = {
        line.get_color() for a in (ax, whole) for line in a.lines if line.get_label() == label
    }
    assert label == r"$S_{2}{\times}S_{2}$" and len(colours) == 1


def test_the_local_maxima_of_six_classes_are_few_enough_to_read(ax):
    plots.diagram(blobs(classes=6), ax=ax, max_index=0, beta=(1.1, 1.5))
    shown, total = map(int, ax.get_legend().get_title().get_text().split()[:3:2])
    assert total == 207 and 5 < shown < 15
    assert not len(drawn(ax, "saddle", "constrained"))
    assert drawn(ax, "best")[:, 0].min() == pytest.approx(1.1) == ax.get_xlim()[0]


def test_an_incomplete_diagram_says_so_in_every_picture(ax):
    partial = blobs(budget=4)
    for draw in (plots.diagram, plots.graph, plots.lattice, plots.rate_curve):
        notes = [t.get_text() for t in draw(partial, ax=ax.figure.add_subplot()).texts]
        assert any(note.startswith("Incomplete: the budget ran out") for note in notes)
    assert "not explored" in legend_of(plots.diagram(partial, ax=ax))
    assert not plots.diagram(blobs(), ax=ax.figure.add_subplot()).texts


def test_several_diagrams_show_each_optimum(ax):
    plots.together({"_first": blobs(), "$x_": blobs("ib")}, ax=ax)
    assert [text.lstrip("\u200b") for text in legend_of(ax)] == ["_first", r"\$x_"]
    best = drawn(ax, "best")
    ends = best[best[:, 0] > 2 - 1e-12, 1]
    assert ends == pytest.approx([blobs().best(2.0).D, 1.5788586], abs=1e-7)


def test_the_envelope_of_g_over_d_has_no_gap_where_the_optimum_jumps(ax):
    plots.rate_curve(blobs(), ax=ax)
    ax.set(xlim=(0, 0.04), ylim=(1.95, 2))
    level, gain = drawn(ax, "envelope").T
    order = level.argsort()
    assert np.interp(FOLD[1], level[order], gain[order]) == pytest.approx(1.981717, abs=2e-5)
    assert np.any((level > 0.005) & (level < 0.03))


def test_the_rate_distortion_curve_of_a_coin(ax):
    diagram = contsym.trace(contsym.problem("rd", ([0.3, 0.7], 1 - np.eye(2))), 6.0)
    distortion, rate = drawn(plots.rate_curve(diagram, ax=ax), "envelope").T

    def entropy(p):
        return -p * np.log(p) - (1 - p) * np.log(1 - p)

    assert rate == pytest.approx(entropy(0.3) - entropy(distortion), abs=1e-3)
    assert distortion.max() == pytest.approx(0.3) and distortion.min() < 0.003


def test_a_stretch_of_constant_beta_is_vertical(ax):
    plots.diagram(contsym.trace(contsym.problem("rd", BERGER), 4.0), "distortion", ax=ax)
    beta, distortion = drawn(ax, "local").T
    assert np.ptp(distortion[abs(beta - 1.80107177538854) < 1e-9]) > 0.1


def test_the_information_plane_ends_at_the_known_point(ax):
    plots.information_plane(blobs("ib"), ax=ax)
    assert drawn(ax, "envelope").max(axis=0) == pytest.approx([1.8758662, 1.5788586], abs=1e-7)
    assert any("(2 clusters)" in label for label in legend_of(ax))


def test_an_annealing_path_lies_over_the_diagram(ax):
    path = contsym.anneal(blobs().problem, 1.2, step=0.05)
    plots.annealing(path, blobs(), ax=ax, max_index=0)
    assert drawn(ax, "annealing") == pytest.approx(np.c_[path.beta, path.D])
    assert len(drawn(ax, "best")) and legend_of(ax)[-1] == "annealing"


def test_the_graph_has_every_edge_and_a_band_for_each_isotropy(ax):
    plots.graph(blobs(), ax=ax)
    edges = sum(len(p.get_path().to_polygons(closed_only=False)) for p in ax.patches if p.get_gid())
    assert edges == blobs().graph.number_of_edges()
    assert len(ax.get_yticks()) == 5
    spots = drawn(ax, "fold", "symmetry-breaking")
    assert len(np.unique(spots, axis=0)) == 35


@pytest.mark.parametrize(("classes", "groups", "covers"), [(4, 5, 5), (5, 7, 9), (6, 11, 17)])
def test_the_lattice_is_that_of_the_partitions(ax, classes, groups, covers):
    plots.lattice(classes, ax=ax)
    assert (len(ax.texts), len(drawn(ax, "inclusion"))) == (groups, 2 * covers)


@pytest.mark.parametrize("traced", [z2, three_clouds, two_sided])
@pytest.mark.parametrize("live", [True, False])
def test_each_kind_of_problem_draws_with_or_without_its_plugin(ax, traced, live, tmp_path):
    diagram = traced() if live else without_problem(traced(), tmp_path)
    plots.diagram(diagram, ax=ax, ids=True)
    kinds = {point.kind for point in diagram.points}
    assert sorted(drawn(ax, *kinds)[:, 0]) == pytest.approx([p.beta for p in diagram.points])
    groups = len({branch.isotropy for branch in diagram.branches})
    assert len(plots.graph(diagram, ax=ax.figure.add_subplot()).get_yticks()) == groups
    assert len(plots.lattice(diagram, ax=ax.figure.add_subplot()).texts) == groups


# Machado, Oliveira and Fernandes (2009): full protanopia and deuteranopia, on linear RGB.
DICHROMATS = [
    [
        [0.152286, 1.052583, -0.204868],
        [0.114503, 0.786281, 0.099216],
        [-0.003882, -0.048116, 1.051998],
    ],
    [
        [0.367322, 0.860646, -0.227968],
        [0.280085, 0.672501, 0.047413],
        [-0.011820, 0.042940, 0.968881],
    ],
]


@pytest.mark.parametrize("count", [7, 11])
@pytest.mark.parametrize("eye", DICHROMATS)
def test_colours_stay_apart_for_colour_blind_readers(count, eye):
    def in_lab(colour):
        seen = (eye @ np.array(to_rgb(colour)) ** 2.2).clip(0, 1)
        to_xyz = [[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]]
        x, y, z = np.cbrt((to_xyz @ seen).clip(0.0026))
        return np.array([116 * y, 500 * (x - y), 200 * (y - z)])

    assert min(np.linalg.norm(a - b) for a, b in combinations(map(in_lab, palette(count)), 2)) > 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": "entropy"}, "no quantity 'entropy'; choose from beta, D, G, F, I"),
        ({"isotropy": "S5"}, "no partition of 4"),
        ({"isotropy": 3}, "isotropy"),
        ({"isotropy": "S2xS2", "max_index": 0}, "no branch of the diagram passes"),
        ({"branches": [99]}, "no branch 99"),
        ({"beta": (3, 4)}, "runs from 0 to 2"),
        ({"beta": 1.5}, "must be a pair"),
        ({"colour": "red"}, "no option colour"),
    ],
)
def test_a_bad_option_is_named(ax, options, message):
    with pytest.raises(contsym.InputError, match=message):
        plots.diagram(blobs(), ax=ax, **options)
