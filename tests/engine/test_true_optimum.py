"""The best solution, also where no branch from the uniform solution leads to it."""

import numpy as np
import pytest
from engine_checks import traced
from iterations import Iteration
from scipy.optimize import brentq
from tables import DISCONNECTED_OPTIMUM, random_table, small_table

import contsym

explorations = pytest.mark.parametrize("explore", ["all", "best"])


def blobs_with(blobs, name, classes, explore):
    settings = {"explore": "best"} if explore == "best" else {"search": True}
    return blobs(name, classes, **settings)


@explorations
def test_a_disconnected_optimum_is_found(explore):
    best = traced("id", DISCONNECTED_OPTIMUM, 2, 20.0, explore=explore).best(20.0)
    assert best.F == pytest.approx(3.4531494, abs=1e-7)
    assert not best.connected


def test_without_the_search_the_best_solution_is_connected():
    best = traced("id", DISCONNECTED_OPTIMUM, 2, 20.0, search=False).best(20.0)
    assert (best.F, best.connected) == (pytest.approx(2.6772252, abs=1e-7), True)


@explorations
def test_the_transitions_of_the_blobs(blobs, explore):
    transitions = blobs_with(blobs, "id", 4, explore).transitions
    betas = [1.0380039, 1.1114618, 1.3219282]
    assert [t.beta for t in transitions] == pytest.approx(betas, abs=1e-7)
    assert [t.order for t in transitions] == [1, 1, 2]


@explorations
def test_the_optimum_of_six_classes_follows_no_chain_of_subgroups(blobs, explore):
    diagram = blobs_with(blobs, "id", 6, explore)
    assert diagram.reasons == []
    optima = [diagram.best(beta) for beta in (1.2, 1.3, 1.4)]
    assert [s.isotropy for s in optima] == [[3, 1, 1, 1], [3, 2, 1], [2, 2, 1, 1]]
    assert [s.F for s in optima[1:]] == pytest.approx([2.797340, 2.922774], abs=1e-6)


@explorations
def test_ib_jumps_when_the_cap_binds(blobs, explore):
    """From setting the last blob apart to setting the middle two apart."""
    iteration = Iteration(contsym.four_blobs(), homogeneous=True)

    def F(first, last, beta):
        inside = np.isin(np.arange(52), range(first, last))
        q = iteration.converge(np.array([inside, ~inside], dtype=float), beta)
        return iteration.energies(q, beta)[0]

    tie = brentq(lambda beta: F(36, 52, beta) - F(11, 36, beta), 1.5, 2.0)
    assert tie == pytest.approx(1.9086204, abs=1e-7)
    transitions = blobs_with(blobs, "ib", 2, explore).transitions
    assert [t.beta for t in transitions if t.order == 1] == pytest.approx([tie], abs=1e-8)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("seed", range(20))
def test_best_is_never_below_a_polished_hard_partition(seed, classes):
    table = small_table(seed)
    polished = Iteration(table).best_polished_partition(classes, 20.0)
    for explore in ("all", "best"):
        assert polished - 1e-9 <= traced("id", table, classes, 20.0, explore=explore).best(20.0).F


@pytest.mark.parametrize("name", ["id", "ib"])
def test_bounds_in_place_of_solves_give_the_same_optimum(monkeypatch, name):
    table = random_table(1, 6, 9, zeros=0.2)
    solved = traced(name, table, 4, 30, explore="best")
    expected = solved.transitions
    for run in solved.envelope.runs:
        for beta in 0.3 * run.betas[1:] + 0.7 * run.betas[:-1]:
            low, high = run.curve.bracket(run.segment_at(beta), beta)
            assert low <= run.energies(beta).F <= high
    monkeypatch.setattr("contsym.diagram.run.DEAR", 0)
    assert expected and traced(name, table, 4, 30, explore="best").transitions == expected


@explorations
@pytest.mark.parametrize("beta_max", [5.0, 5.000002])
def test_a_poorer_branch_that_starts_at_the_end_of_the_range_is_not_best(explore, beta_max):
    rows = ["11101", "02204", "22021", "33110", "02200", "12122"]
    table = np.array([list(map(float, row)) for row in rows])  # it has a corner at β = 5
    diagram = traced("ib", table, 2, beta_max, explore=explore)
    polished = Iteration(table, homogeneous=True).best_polished_partition(2, beta_max)
    assert diagram.best(beta_max).F == pytest.approx(polished, abs=1e-9)
