"""`ib` and `da-mass`: clusters with masses."""

import dense
import numpy as np
import pytest
from engine_checks import assert_agrees_with_dense, critical_betas, examples, seeds, traced
from hypothesis import given
from hypothesis import strategies as st
from iterations import Iteration
from scipy.special import softmax
from tables import BINARY_CHANNEL, TERNARY_CHANNEL, random_points, random_table

import contsym

names = st.sampled_from(["ib", "da-mass"])


def seeded_case(name, seed):
    """Data on six objects, their dense cost, and a β well past the first transition."""
    if name == "ib":
        table = random_table(seed)
        return table, dense.TableCost(table, homogeneous=True), 3 * critical_betas(table)[0]
    points = random_points(seed, 6)
    return points, dense.PointCost(points, homogeneous=True), 4 / points.var(axis=0).sum()


@examples(20)
@given(names, seeds, st.floats(0.01, 0.99))
def test_homogeneity_and_splitting_a_cluster_into_copies(name, seed, share):
    data, cost, beta = seeded_case(name, seed)
    problem = contsym.problem(name, data, classes=4)
    q = np.random.default_rng(seed).dirichlet(np.ones(3), 6).T
    F, D, logits = problem.evaluate(np.log(q), beta)
    assert (F, D) == pytest.approx((cost.F(q, beta), cost.D(q)), abs=1e-9)
    scaled = problem.evaluate(np.log(share * q), beta)
    assert scaled[:2] == pytest.approx((share * F, share * D), abs=1e-9)
    # The gradient is w·(logits − ln q), so it does not change along q: the perpetual kernel.
    assert scaled[2] - np.log(share) == pytest.approx(logits, abs=1e-9)
    split = np.vstack([share * q[0], (1 - share) * q[0], q[1:]])
    assert problem.evaluate(np.log(split), beta)[:2] == pytest.approx((F, D), abs=1e-9)


@examples(10)
@given(names, seeds)
def test_solutions_agree_with_a_dense_computation(name, seed):
    data, cost, beta_max = seeded_case(name, seed)
    diagram = traced(name, data, 3, beta_max)
    assert diagram.transitions
    for beta in np.linspace(0.4, 1, 4) * beta_max:
        for solution in diagram.at(beta):
            assert_agrees_with_dense(cost, solution)
            for row in solution.q[solution.q.any(axis=1)]:
                assert abs(cost.block(row, beta) @ np.sqrt(row * cost.weights)).max() < 1e-9


@examples(10)
@given(names, seeds)
def test_dG_by_dD_is_minus_beta_along_branches(name, seed):
    data, _, beta_max = seeded_case(name, seed)
    branches = traced(name, data, 3, beta_max).branches
    assert len(branches) > 1
    for branch in branches:
        beta = (branch.beta.min() + branch.beta.max()) / 2
        h = 1e-4 * np.ptp(branch.beta)
        for below, above in zip(branch.at(beta - h), branch.at(beta + h), strict=True):
            assert above.G - below.G == pytest.approx(
                -beta * (above.D - below.D), rel=1e-6, abs=1e-11
            )


def assert_is_the_information_curve(table, betas):
    diagram = traced("ib", table, None, betas[-1])
    F, G, D = np.array([(s.F, s.G, s.D) for s in map(diagram.best, betas)]).T
    classes = min(table.shape[1], 8)
    # Downwards, clusters only merge and die, so the iteration follows them without delay.
    swept = Iteration(table, homogeneous=True).sweep(classes, betas[::-1], most=1000)[::-1]
    assert (swept - F).max() <= 1e-9
    assert min(np.diff(-G).min(), np.diff(D).min()) >= -1e-10
    # Concave: every point lies below the tangent at every other.
    assert (G + betas[:, None] * D - F[:, None]).max() <= 1e-9


def test_ib_on_the_blobs_is_never_below_blahut_arimoto():
    assert_is_the_information_curve(contsym.four_blobs(), np.linspace(1, 5, 200))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("zeros", [0.0, 0.4])
def test_ib_on_random_tables_is_never_below_blahut_arimoto(seed, zeros):
    assert_is_the_information_curve(random_table(seed, 5, 7, zeros), np.linspace(1, 30, 200))


def test_the_births_of_ib_on_the_blobs(blobs):
    diagram = blobs("ib", 4)
    assert diagram.reasons == []
    births = [1.0364427, 1.1095835, 1.3229392]
    assert [t.beta for t in diagram.transitions] == pytest.approx(births, abs=1e-7)
    assert [t.order for t in diagram.transitions] == [2, 2, 2]
    best = diagram.best(2.0)
    assert (-best.G, best.D) == pytest.approx((1.8758662, 1.5788586), abs=1e-7)


def test_a_true_split_on_the_binary_channel():
    diagram = traced("ib", BINARY_CHANNEL, 2, 10.0)
    assert [t.beta for t in diagram.transitions] == pytest.approx([6.25], abs=1e-9)
    best = diagram.best(8.28148549943253)
    assert (-best.G, best.D) == pytest.approx((0.531004406410719, 0.075181295026970), abs=1e-9)


def test_simultaneous_births_on_the_ternary_channel():
    diagram = traced("ib", TERNARY_CHANNEL, None, 3.0)
    assert diagram.transitions[0].beta == pytest.approx(2.0133564, abs=1e-7)
    assert diagram.best(3.0).masses == pytest.approx([1 / 3] * 3)


@examples(6)
@given(names, seeds)
def test_no_further_cluster_can_grow_beside_the_optimum(name, seed):
    data, cost, beta = seeded_case(name, seed)
    best = traced(name, data, None, beta).best(beta)
    q = best.q[best.q.any(axis=1)]
    for seeded in np.eye(6):
        grown = np.vstack([q * (1 - 0.3 * seeded), 0.3 * seeded]) + 1e-9
        for _ in range(300):
            grown = softmax(cost.logits(grown, beta), axis=0) + 1e-300
        assert cost.F(grown, beta) <= best.F + 1e-9
