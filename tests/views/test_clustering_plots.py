from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from pictured import AWKWARD_LABELS, CENTRES, drawn, three_clouds, two_sided, z2
from traced import BERGER, blobs

import contsym
from contsym import plots


def printed(ax, path):
    """Every piece of text that was set as one plain string."""
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        plots.save(ax, path)
    return {node.text for node in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")}


def test_a_heat_map_shows_q_under_labels_that_stay_text(ax, labelled, tmp_path):
    best = labelled.best(6.0)
    assert plots.clustering(best, ax=ax) is ax
    assert ax.images[0].get_array().data == pytest.approx(best.q)
    assert {*AWKWARD_LABELS, "$y_ <b>"} <= printed(ax, tmp_path / "q.svg")


def test_the_names_of_problems_and_observables_stay_text(ax, labelled, tmp_path):
    plots.together([labelled], "$$x_$$ <i>", ax=ax)
    assert {"$$x_$$ <i>", f"{labelled.problem.name}, N = 2"} <= printed(ax, tmp_path / "d.svg")


def test_labels_follow_their_columns_past_an_empty_one_and_through_sorting(ax):
    table = np.array([[8, 0, 1, 9, 1], [1, 0, 9, 1, 2]])
    best = contsym.trace(contsym.problem("id", table, classes=2), 8.0).best(8.0)
    plots.heat_map(best, ax=ax, sort=True, top=3)
    columns = [int(label.get_text()) - 1 for label in ax.get_xticklabels()]
    assert sorted(columns) == [0, 2, 3] and columns[1] != 2
    assert ax.images[0].get_array().data == pytest.approx(best.q[:, columns])
    assert "the 3 most probable of 4" in ax.get_xlabel()


def test_thousands_of_objects_are_sorted_and_averaged(ax):
    kinds = np.random.default_rng(0).permutation(3000) < 1200
    table = np.where(kinds, [[9], [1]], [[1], [9]])
    best = contsym.trace(contsym.problem("id", table, classes=2), 8.0, search=False).best(8.0)
    cells = plots.heat_map(best, ax=ax).images[0].get_array().data
    assert cells.shape == (2, 1000) and cells.mean(axis=1) == pytest.approx(best.q.mean(axis=1))
    assert np.count_nonzero(np.diff(cells[0].round())) == 1


def test_points_take_the_colour_of_their_cloud(ax):
    plots.clustering(three_clouds().best(1.0), ax=ax)
    centroids = drawn(ax, "centroids")
    assert centroids[centroids[:, 0].argsort()] == pytest.approx(CENTRES[[0, 2, 1]], abs=0.2)
    colours = ax.collections[0].get_facecolors().reshape(3, 20, 4)
    assert np.ptp(colours, axis=1).max() < 0.02 and len(np.unique(colours[:, 0], axis=0)) == 3


def test_equal_classes_share_one_centroid_and_points_on_a_line_are_drawn(ax):
    diagram = contsym.trace(contsym.problem("da", np.array([0, 0.1, 0.3, 5, 5.2]), classes=3), 1.0)
    plots.scatter(diagram.best(1.0), ax=ax)
    assert sorted(drawn(ax, "centroids")[:, 0]) == pytest.approx([0.4 / 3, 5.1], abs=1e-6)


def test_both_sides_of_a_joint_quantization(ax):
    best = two_sided().best(12.0)
    plots.clustering(best, ax=ax)
    for frame, q, name in zip(ax.child_axes, best.q, "XY"):
        assert frame.images[0].get_array().data == pytest.approx(q)
        assert frame.get_xlabel() == name


def test_a_fixed_alphabet_and_a_vector_field(ax):
    best = contsym.trace(contsym.problem("rd", BERGER), 4.0).best(4.0)
    assert plots.clustering(best, ax=ax).images[0].get_array().data == pytest.approx(best.q)
    bars = plots.clustering(z2().points[0], ax=ax.figure.add_subplot()).patches
    assert [abs(bar.get_height()) for bar in bars] == pytest.approx([0.5**0.5])


def test_the_wrong_subject_is_named(ax):
    with pytest.raises(contsym.InputError, match="expected a solution"):
        plots.clustering(blobs(), ax=ax)
    with pytest.raises(contsym.InputError, match="no point data"):
        plots.scatter(blobs().best(2.0), ax=ax)
    with pytest.raises(contsym.InputError, match="one or two coordinates"):
        plots.scatter(three_clouds().best(1.0), ax=ax, coordinates=["depth"])


@pytest.mark.parametrize("ending", ["png", "pdf", "svg"])
def test_the_same_picture_gives_the_same_file(ax, tmp_path, ending):
    plots.diagram(z2(), ax=ax)
    first, second = (plots.save(ax, tmp_path / f"{name}.{ending}", 50) for name in "ab")
    assert first.read_bytes() == second.read_bytes()
