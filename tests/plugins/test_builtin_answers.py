"""Known answers of the built-in problems, reached through `contsym.problem`."""

import numpy as np
import pytest
import tables
from pytest import approx
from scipy import sparse
from scipy.stats import entropy

import contsym

BERGER = [0.4, 0.6], [[1, 0, 0.3], [0, 1, 0.3]]


def betas(diagram, kind):
    return [point.beta for point in diagram.points if point.kind == kind]


@pytest.mark.parametrize("classes", [None, 4, 6])
def test_ib_on_the_blobs(classes):
    diagram = contsym.trace(contsym.problem("ib", "four-blobs", classes=classes), 2, explore="best")
    assert [t.beta for t in diagram.transitions] == approx(
        [1.0364427, 1.1095835, 1.3229392], abs=1e-7
    )
    assert [t.order for t in diagram.transitions] == [2, 2, 2]
    best = diagram.best(2)
    assert best.observables == approx({"I(Y;T)": 1.8758662, "I(X;T)": 1.5788586}, abs=1e-7)
    assert best.clusters == len(best.decoders) == 4


def test_ib_on_the_blobs_jumps_with_two_classes():
    """Blahut–Arimoto from every split of the four blobs puts the crossing of F there."""
    diagram = contsym.trace(contsym.problem("ib", "four-blobs", classes=2), 2, explore="best")
    assert [t.beta for t in diagram.transitions if t.order == 1] == approx([1.9086204], abs=1e-7)


def test_ib_splits_on_the_binary_channel():
    diagram = contsym.trace(contsym.problem("ib", [[7, 3], [3, 7]]), 9)
    assert [t.beta for t in diagram.transitions] == approx([6.25], abs=1e-9)
    assert diagram.best(8.28148549943253).observables == approx(
        {"I(Y;T)": 0.531004406410719, "I(X;T)": 0.075181295026970}, abs=1e-9
    )


def test_ib_has_joint_births_on_the_ternary_channel():
    diagram = contsym.trace(contsym.problem("ib", tables.TERNARY_CHANNEL), 2.1)
    assert diagram.transitions[0].beta == approx(2.0133564, abs=1e-7)
    assert diagram.best(2.0134).clusters == 3
    assert any(beta == approx(1 / 0.49, abs=1e-9) for beta in betas(diagram, "stability-limit"))


@pytest.mark.parametrize("name", ["id", "ib"])
def test_observables_and_decoders_of_a_table_with_zeros(name):
    joint = tables.random_table(3, zeros=0.3)
    best = contsym.trace(contsym.problem(name, joint, classes=3), 8, explore="best").best(8)
    p_y = joint.sum(axis=0)
    masses = best.q @ p_y
    assert best["I(X;T)"] == approx(best.D, abs=1e-12)
    assert best["I(Y;T)"] == approx(entropy(masses, base=2) - p_y @ entropy(best.q, base=2))
    assert masses[:, None] * best.decoders == approx(best.q @ joint.T)


@pytest.mark.parametrize("name", ["id", "ib"])
def test_a_sparse_table_stays_sparse(name):
    counts = sparse.random_array((300, 4000), density=0.01, rng=np.random.default_rng(0))
    problem = contsym.problem(name, counts, classes=3)
    assert sparse.issparse(problem.form.statistics)
    uniform = np.full((3, problem.size), 1 / 3)
    decoders = problem.declaration.features["decoders"](uniform, 1.0)
    assert decoders == approx(np.tile(counts.sum(axis=1) / counts.sum(), (3, 1)))


def test_da_breaks_at_the_eigenvalues_of_the_covariance():
    points, weights = tables.random_points(0), np.random.default_rng(0).random(30)
    expected = np.sort(0.5 / np.linalg.eigvalsh(np.cov(points.T, aweights=weights, ddof=0)))
    problem = contsym.problem("da", points, weights=weights, classes=2)
    diagram = contsym.trace(problem, 1.1 * expected[-1])
    assert [p.beta for p in diagram.points if p.isotropy == [2]] == approx(expected, rel=1e-9)
    best = diagram.best(diagram.beta_max)
    joint = best.q * weights / weights.sum()
    assert best.centroids == approx(joint @ points / joint.sum(axis=1, keepdims=True))
    squares = np.square(points - best.centroids[:, None]).sum(axis=-1)
    assert best.D == approx(-np.sum(joint * squares))


def test_da_mass_has_two_births_beside_a_heavy_point():
    diagram = contsym.trace(contsym.problem("da-mass", [-1, 0, 1], weights=[0.05, 0.9, 0.05]), 6)
    assert [t.beta for t in diagram.transitions] == approx([2.93645], abs=5e-6)
    assert betas(diagram, "stability-limit") == approx([5], abs=1e-9)
    left, middle, right = np.sort(diagram.best(3).centroids.ravel())
    assert (left, middle) == approx((-right, 0), abs=1e-9)


@pytest.mark.parametrize("p", [0.1, 0.3])
def test_rd_of_a_bernoulli_source(p):
    diagram = contsym.trace(contsym.problem("rd", ([1 - p, p], 1 - np.eye(2))))
    assert [t.beta for t in diagram.transitions] == approx([np.log((1 - p) / p)], abs=1e-9)
    best = diagram.best(4)
    error = 1 / (1 + np.exp(4))
    assert best.distortion == approx(error, abs=1e-9)
    assert best.rate == approx(entropy([p, 1 - p]) - entropy([error, 1 - error]), abs=1e-9)
    assert best.decoders == approx(np.array([[1 - error, error], [error, 1 - error]]))


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-8, 0), (1e8, 0), (1, 100)])
def test_rd_of_bergers_example(scale, offset):
    source, matrix = BERGER
    diagram = contsym.trace(contsym.problem("rd", scale * np.add(matrix, offset), weights=source))
    found = [scale * t.beta for t in diagram.transitions]
    assert found == approx([0.91123336277238, 1.80107177538854], abs=1e-9)
    assert [t.order for t in diagram.transitions] == [2, 1]
    assert (diagram.best(1.8 / scale).masses > 0).tolist() == [True, False, True]
    assert (diagram.best(1.81 / scale).masses > 0).tolist() == [True, True, False]
