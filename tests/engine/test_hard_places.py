"""Places where a step, a probe or a search can go astray without any sign of it."""

import dense
import numpy as np
import pytest
from engine_checks import assert_agrees_with_dense, assert_slices_hold, critical_betas, traced
from iterations import Iteration
from scipy import sparse
from tables import random_points, random_table

import contsym
from contsym.continuation import krylov, stepper
from contsym.problems import interior

CHANNEL = np.ones((3, 3)) + 7 * np.eye(3)
ERASURE = np.array([[3.0, 1, 0], [0, 1, 3]])


def test_a_branch_does_not_slip_onto_the_symmetric_one_that_it_meets():
    table = np.array([[80.0, 167, 0], [0, 565, 11], [28, 44, 105]])
    diagram = traced("id", table, 3, 20.0)
    for branch in diagram.branches:
        q = branch.solutions()[len(branch.beta) // 2].q
        assert len(np.unique(q, axis=0)) == len(branch.isotropy)


def test_two_crossings_within_a_few_per_cent_are_both_found():
    problem = contsym.problem("id", random_table(1), classes=4)
    for beta in (3.0, 4.5, 6.0):
        widened = contsym.extend(contsym.trace(problem, beta), beta_max=15)
        pair = [p.beta for p in widened.points if 8 < p.beta < 8.7 and p.isotropy == [2, 1, 1]]
        assert pair == pytest.approx([8.1736, 8.6076], abs=1e-4)


def test_a_loop_through_branch_points_is_traced_once():
    diagram = traced("id", CHANNEL, 3, 5.0)
    assert_slices_hold(diagram, dense.TableCost(CHANNEL), [3.9, 4.2, 4.4, 5.0])


def test_the_corners_of_a_square():
    corners = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    diagram = traced("da", corners, 3, 5.0)
    assert_slices_hold(diagram, dense.PointCost(corners), [2.1, 2.22827, 2.845, 5.0])


@pytest.mark.parametrize("name", ["id", "ib"])
def test_the_erasure_channel_names_its_continuum_and_keeps_the_optimum(name):
    diagram = contsym.trace(contsym.problem(name, ERASURE, classes=3), 5.0)
    assert not diagram.complete
    assert any("continuum" in reason for reason in diagram.reasons)
    assert diagram.transitions[0].beta == pytest.approx(critical_betas(ERASURE)[0], abs=1e-8)
    betas = np.linspace(1, 5, 30)
    iterated = Iteration(ERASURE, homogeneous=name == "ib").sweep(3, betas)
    assert np.all([diagram.best(beta).F for beta in betas] >= iterated - 1e-9)


def test_a_birth_just_below_the_stability_limit():
    table = random_table(7201)
    diagram = traced("ib", table, 3, 3.5)
    first, limit = diagram.transitions[0].beta, critical_betas(table)[0]
    assert 5e-5 < limit - first < 1e-4
    cost = dense.TableCost(table, homogeneous=True)
    between = diagram.best(0.5 * (first + limit))
    assert between.clusters == 2
    assert_agrees_with_dense(cost, between)


def test_many_classes_move_between_groups_one_at_a_time():
    table = random_table(0, 4, 5)
    beta = 1.3 * critical_betas(table)[0]
    diagram = traced("id", table, 24, beta, explore="best")
    sizes = [t.after[1] for t in diagram.transitions if len(t.after) == 2]
    assert len(sizes) > 3
    assert set(abs(np.diff(sizes))) == {1}


def test_a_search_on_a_sample_finds_the_same_optimum(monkeypatch):
    points = random_points(0, 2000, dimension=2, centres=5)
    whole = traced("da", points, 4, 0.4, explore="best")
    monkeypatch.setattr(interior, "_SAMPLE", 400)
    sampled = traced("da", points, 4, 0.4, explore="best")
    for beta in (0.1, 0.2, 0.4):
        assert sampled.best(beta).F == pytest.approx(whole.best(beta).F, abs=1e-10)


def test_as_many_statistics_as_objects():
    """The logits are then the coordinates."""
    places = np.linspace(0, 1, 110) ** 1.3
    table = np.exp(-abs(places[:, None] - places) * 12)
    diagram = traced("id", table, 2, 1.3 * critical_betas(table)[0], search=False)
    assert diagram.points[0].beta == pytest.approx(critical_betas(table)[0], abs=1e-8)
    assert_slices_hold(diagram, dense.TableCost(table), [diagram.beta_max])


@pytest.mark.parametrize("seed", range(3))
def test_the_iterative_solvers_agree_with_dense_ones(seed):
    random = np.random.default_rng(seed)
    spectrum = 1 - np.r_[1.4, 1.4, 1.01, 0.9 * 0.8 ** np.arange(147)]
    mixing = np.eye(150) + 0.3 * sparse.random(150, 150, 0.02, random_state=seed).toarray()
    matrix = mixing @ np.diag(spectrum) @ np.linalg.inv(mixing)
    right = random.standard_normal(150)
    solved = krylov.gmres(matrix.dot, right, 1e-10)
    assert solved == pytest.approx(np.linalg.solve(matrix, right), abs=1e-7)
    values, _ = krylov.lowest_pairs(krylov.Operator(150, lambda rows: rows @ matrix.T), None)
    assert values[values < 0] == pytest.approx(spectrum[:3], rel=1e-2)


def test_a_range_beyond_the_digits_of_F_is_refused():
    problem = contsym.problem("id", random_table(1), classes=2)
    assert contsym.trace(problem, 1e6).complete
    with pytest.raises(contsym.InputError, match="above the limit"):
        contsym.trace(problem, 1e300)


def test_two_folds_that_nearly_touch_are_no_branch_point():
    diagram = traced("id", random_table(42, zeros=0.3), 3, 20.0)
    assert "branch-point" not in {point.kind for point in diagram.points}


@pytest.mark.parametrize(
    ("seed", "zeros", "classes"), [(235, 0.3, 3), (239, 0.3, 3), (246, 0, 4), (266, 0, 4)]
)
def test_crossings_that_cancel_within_a_step(monkeypatch, seed, zeros, classes):
    def betas():
        diagram = traced("id", random_table(seed, zeros=zeros), classes, 20.0, search=False)
        return [point.beta for point in diagram.points]

    found = betas()
    monkeypatch.setattr(stepper, "_LONGEST_STEP", 0.1)
    assert found == pytest.approx(betas(), abs=1e-7)
