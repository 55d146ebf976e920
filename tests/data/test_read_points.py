"""Point data and distortion matrices."""

import numpy as np
import pandas as pd
import pytest

from contsym.data import read_distortion, read_points
from contsym.errors import InputError

XY = [[0.5, -1], [2, 3.5], [-4, 0]]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "points.csv"
        path.write_text(text, encoding="utf-8")
        return path

    return save


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("0.5,-1\n2,3.5\n-4,0\n", "123"),
        ("x;y\n0,5;-1\n2;3,5\n-4;0\n", "123"),
        ("x,y\n0.5,−1\n2,3.5\n−4,0\n", "123"),
        ("ID,x,y\n7,0.5,-1\n3,2,3.5\n9,-4,0\n", "739"),
        (",0,1\n0,0.5,-1\n1,2,3.5\n2,-4,0\n", "012"),
        ("x,y,kind\n0.5,-1,a\n2,3.5,b\n-4,0,a\n", "aba"),
        ("name,x,id,y,remark\na,0.5,5,-1,\nb,2,6,3.5,\nc,-4,8,0,\n", "abc"),
        ("name,x,y\na,0.5,-1\nb,2,3.5\nc,-4,0\nTotal,-1.5,2.5\n", "abc"),
    ],
)
def test_only_coordinates_become_coordinates(saved, text, labels):
    points = read_points(saved(text))
    assert points.coordinates.tolist() == XY
    assert list(points.labels) == list(labels)
    np.testing.assert_allclose(points.weights, 1 / 3)


def test_unnamed_running_number_needs_a_decision(saved):
    path = saved("1,0.5,-1\n2,2,3.5\n3,-4,0\n")
    with pytest.raises(InputError, match="--row-labels"):
        read_points(path)
    assert read_points(path, row_labels=True).coordinates.tolist() == XY
    assert read_points(path, columns="2,3").coordinates.tolist() == XY
    assert read_points(path, row_labels=False).coordinates.shape == (3, 3)


def test_running_number_in_an_array_is_kept_with_a_note():
    points = read_points([[1, 0.5], [2, 2], [3, -4]])
    assert points.coordinates.shape == (3, 2)
    assert "may number the rows" in points.summary()


def test_numbers_with_units_are_not_skipped(saved):
    with pytest.raises(InputError, match="'5 cm', which is not a number"):
        read_points(saved("x,y\n0.5,5 cm\n2,6 cm\n"))


def test_points_on_a_line_with_a_zero_weight():
    points = read_points([-1, 0, 1], weights=[1, 0, 3])
    assert points.coordinates.tolist() == [[-1], [1]]
    assert (points.weights.tolist(), points.labels) == ([0.25, 0.75], ("1", "3"))
    assert points.notes == ("dropped 1 point of weight zero: '2'",)


def test_weights_and_columns_by_name():
    frame = pd.DataFrame(XY, columns=["x", "y"], index=list("abc")).assign(prior=[1, 1, 2])
    points = read_points(frame, weights="Prior", columns="y,x")
    assert points.coordinates[:, ::-1].tolist() == XY
    assert points.weights.tolist() == [0.25, 0.25, 0.5]
    assert (points.labels, points.coordinate_names) == (("a", "b", "c"), ("y", "x"))
    assert "--weights prior" in read_points(frame).summary()


def test_weights_from_a_file(saved):
    assert read_points(XY, weights=str(saved("1\n1\n2\n"))).weights.tolist() == [0.25, 0.25, 0.5]


def test_a_million_points():
    points = read_points(np.linspace(-1, 1, 10**6))
    assert (len(points.labels), points.labels[-1]) == (10**6, "1000000")


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, 2], "each of 3 rows"),
        ([1, -1, 1], "weights: row 2, column 1 is negative"),
        ([0, 0, 0], "all zero"),
        ("mass", "no column 'mass'"),
    ],
)
def test_bad_weights(weights, cause):
    with pytest.raises(InputError, match=cause):
        read_points(XY, weights=weights)


def test_distortion_from_a_pair_or_a_file(saved):
    matrix = [[1, 0, 0.3], [0, 1, 0.3]]
    from_file = read_distortion(saved(",p,a,b,?\nu,2,1,0,0.3\nv,3,0,1,0.3\n"), weights="p")
    for distortion in (read_distortion(([0.4, 0.6], matrix)), from_file):
        assert distortion.matrix.tolist() == matrix
        np.testing.assert_allclose(distortion.source, [0.4, 0.6])
    assert (from_file.source_labels, from_file.letter_labels) == (("u", "v"), ("a", "b", "?"))


def test_distance_matrix_with_a_uniform_source(saved):
    matrix = abs(np.subtract.outer(range(9), range(9))).tolist()
    distortion = read_distortion(saved("\n".join(",".join(map(str, row)) for row in matrix)))
    assert distortion.matrix.tolist() == matrix
    np.testing.assert_allclose(distortion.source, 1 / 9)
    assert "uniform" in distortion.summary()


def test_two_rows_are_a_matrix_not_a_pair():
    assert read_distortion(((0, 1), (1, 0))).matrix.tolist() == [[0, 1], [1, 0]]


def test_negative_distortion():
    with pytest.raises(InputError, match="row 2, column 1 is negative"):
        read_distortion([[0, 1], [-1, 0]])
