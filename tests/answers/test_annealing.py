import dense
import numpy as np
import pytest
import tables
from traced import blobs

import contsym


@pytest.mark.parametrize("continuation", ["parameter", "tangent", "arclength"])
@pytest.mark.parametrize("method", ["basic", "improved"])
def test_annealing_follows_the_optimum_of_the_blobs_and_jumps_twice(method, continuation):
    diagram = blobs()
    path = contsym.anneal(diagram.problem, 2.0, method=method, continuation=continuation, step=0.05)
    assert path.beta[0] == 0 and path.beta[-1] == 2
    assert 0 < np.diff(path.beta).min() and np.diff(path.beta).max() < 0.06
    assert path.F[-1] == pytest.approx(diagram.best(2.0).F, abs=1e-10)
    (first, second) = path.jumps
    assert first[0] < 1.0387060 < first[1] and second[0] < 1.1118609 < second[1]
    cost = dense.TableCost(contsym.four_blobs())
    assert max(dense.residual(cost, s.q, s.beta) for s in path.solutions[::5]) < 1e-9
    overlay = path.against(diagram)
    assert overlay.gap.min() == 0 and None not in overlay.branch


def test_annealing_stays_behind_until_the_stability_limit():
    diagram = blobs("id", 6, 1.05, explore="best")
    jump = diagram.transitions[0].beta
    path = contsym.anneal(diagram.problem, 1.05, method="improved", step=1.0375 / 400)
    ((low, high),) = path.against(diagram).behind
    assert jump < low <= high < 1.0387060
    assert path.jumps[0][0] == high


def test_annealing_misses_a_disconnected_optimum():
    problem = contsym.problem("id", tables.DISCONNECTED_OPTIMUM, classes=2)
    path = contsym.anneal(problem, 20.0, step=0.5)
    overlay = path.against(contsym.trace(problem, 20.0))
    assert path.F[-1] == pytest.approx(2.6772252, abs=1e-7)
    assert overlay.gap[-1] == pytest.approx(3.4531494 - 2.6772252, abs=1e-6)
    assert overlay.behind[-1][1] == 20 and not path.jumps


@pytest.mark.parametrize("method", ["basic", "improved"])
def test_annealing_the_bottleneck_finds_each_cluster(method):
    path = contsym.anneal(contsym.problem("ib", "four-blobs"), 2.0, method=method, step=0.1)
    assert [path["I(Y;T)"][-1], path["I(X;T)"][-1]] == pytest.approx([1.8758662, 1.5788586], 1e-7)


@pytest.mark.parametrize("method", ["basic", "improved"])
def test_annealing_onto_a_face(method):
    problem = contsym.problem("id", tables.WITH_A_ZERO, classes=2)
    path = contsym.anneal(problem, 3.0, method=method, step=0.13)
    assert path.F[-1] == pytest.approx(1.4069793, abs=1e-7)


def test_the_same_seed_gives_the_same_path():
    problem = contsym.problem("da", tables.random_points(0), classes=3)
    one, other = (contsym.anneal(problem, step=problem.beta_max / 12) for _ in range(2))
    assert np.array_equal(one.solutions[-1].q, other.solutions[-1].q)
    assert one.solutions[-1].isotropy != [3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "fast"}, "method"),
        ({"continuation": "secant"}, "continuation"),
        ({"step": 0}, "step must be at least"),
        ({"perturbation": -1}, "negative"),
        ({"beta_max": -1}, "beta_max"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(contsym.InputError, match=message):
        contsym.anneal(blobs().problem, **options)


def test_a_path_is_laid_only_over_its_own_problem():
    path = contsym.anneal(contsym.problem("id", "four-blobs", classes=2), 3.0, step=0.6)
    gap = path.against(blobs("id", 2)).gap
    assert np.all(gap[:4] == 0) and np.isnan(gap[4:]).all()
    with pytest.raises(contsym.InputError, match="different problems"):
        path.against(blobs())
    with pytest.raises(contsym.InputError, match="clustering problem"):
        contsym.anneal(contsym.problem("z2"))
