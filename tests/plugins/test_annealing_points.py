"""`da` and `da-mass` do not depend on how the points are written down."""

from functools import cache

import numpy as np
import pytest
import tables
from contsym_plugins.annealing import _mass_term, _negative_distortion
from pytest import approx

import contsym
from contsym.problems.derivatives import Cost

POINTS = tables.random_points(1)
EMBEDDING = np.linalg.qr(np.random.default_rng(0).normal(size=(60, 2)))[0].T
# The points, their weights, their scale, and the way back to the original coordinates.
FORMS = {
    "tiny": (POINTS * 1e-8, None, 1e-8, lambda c: c * 1e8),
    "huge": (POINTS * 1e8, None, 1e8, lambda c: c * 1e-8),
    "far away": (POINTS + 1e6, None, 1, lambda c: c - 1e6),
    "a constant coordinate": (np.c_[POINTS, np.full(30, 1e9 / 7)], None, 1, lambda c: c[:, :2]),
    "every point twice": (np.r_[POINTS, POINTS], None, 1, lambda c: c),
    "a weight of zero": (np.r_[POINTS, [[1e9, 0]]], np.r_[np.ones(30), 0], 1, lambda c: c),
    "more dimensions than points": (POINTS @ EMBEDDING, None, 1, lambda c: c @ EMBEDDING.T),
}


@cache
def original(name):
    return contsym.trace(contsym.problem(name, POINTS, classes=3))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["da", "da-mass"])
def test_the_same_diagram_and_centroids(name, form):
    points, weights, scale, back = FORMS[form]
    expected = original(name)
    diagram = contsym.trace(contsym.problem(name, points, weights=weights, classes=3))
    assert diagram.complete
    assert diagram.beta_max * scale**2 == approx(expected.beta_max)
    assert [p.beta * scale**2 for p in diagram.points] == approx([p.beta for p in expected.points])
    assert [t.order for t in diagram.transitions] == [t.order for t in expected.transitions]
    centroids = np.sort(back(diagram.best(diagram.beta_max).centroids), axis=0)
    assert centroids == approx(np.sort(expected.best(expected.beta_max).centroids, 0), abs=1e-7)


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("name", ["da", "da-mass"])
def test_a_single_place(name, copies):
    diagram = contsym.trace(contsym.problem(name, [[0.1, 7e5]] * copies, classes=2))
    assert diagram.complete
    assert not diagram.points
    assert diagram.best(1).centroids[0].tolist() == [0.1, 7e5]


def test_a_newborn_cluster_has_its_centroid_from_the_start():
    centroids = original("da-mass").branches[1]["centroids"]
    assert centroids.shape[1:] == (2, 2)
    assert centroids[0, 0] == approx(POINTS.mean(axis=0))
    assert centroids[0, 1] == approx(centroids[1, 1], abs=0.2)


def test_a_spread_whose_square_overflows_is_refused():
    with pytest.raises(contsym.InputError, match="rescale"):
        contsym.problem("da", POINTS * 1e200, classes=2)


@pytest.mark.parametrize(
    ("by_hand", "formula"),
    [
        (_negative_distortion(1.7), lambda np, a: 1.7 * (np.sum(a[1:] ** 2) / a[0] - a[0])),
        (_mass_term(1.0), lambda np, a: a[0] * np.log(a[0])),
    ],
)
def test_the_derivatives_by_hand_agree_with_autodiff(by_hand, formula):
    import autograd.numpy

    stack, v = np.array([[0.3, 0.2, -0.5], [0.6, -0.1, 0.4]]), np.array([0.7, -0.2, 0.9])
    ours = Cost(by_hand, stack[0], None)
    exact = Cost(contsym.Function(lambda a: formula(autograd.numpy, a)), stack[0], None)
    for name in ("value", "gradient", "hessian"):
        assert getattr(ours, name)(stack) == approx(getattr(exact, name)(stack))
    for name in ("third", "fourth"):
        assert getattr(ours, name)(stack[0], v) == approx(getattr(exact, name)(stack[0], v))
