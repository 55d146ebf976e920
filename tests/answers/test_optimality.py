from itertools import pairwise

import autograd.numpy as anp
import dense
import numpy as np
import pytest
import tables
from traced import blobs, without_problem

import contsym

BLOBS = dense.TableCost(contsym.four_blobs())


def inside(stretch, share=0.5):
    return stretch.mark("position", stretch.start + share * (stretch.stop - stretch.start)).solution


def test_the_four_statements_about_the_first_bifurcation():
    """Section VIII-A of Parker, Dimitrov and Gedeon (2010)."""
    standings = contsym.optimality(blobs()).branches
    before, after = standings[0].stretches[:2]
    winner = standings[blobs().best(1.05).branch]
    backward, turned = winner.stretches[:2]
    assert [s.solves for s in (before, after, backward, turned)] == [
        "both",
        "neither",
        "constrained",
        "both",
    ]
    assert [before.beta[-1], backward.beta[0], turned.beta[0]] == pytest.approx(
        [1.0387060, 1.0387060, 1.0379220], abs=1e-7
    )
    for stretch in (before, after, backward, turned):
        solution = inside(stretch)
        assert (dense.index(BLOBS, solution.q, solution.beta) == 0) == stretch.annealing
        held = dense.index(BLOBS, solution.q, solution.beta, hold_D=True)
        assert (held == 0) == stretch.constrained


@pytest.mark.parametrize("seed", range(5))
def test_the_index_at_fixed_D_agrees_with_a_dense_projection(seed):
    table = tables.random_table(seed, 4, 5)
    diagram = contsym.trace(contsym.problem("id", table, classes=3), 25.0)
    cost = dense.TableCost(table)
    stretches = [s for s in contsym.optimality(diagram).stretches if s.branch and len(s.beta) > 2]
    assert stretches
    for stretch in stretches:
        for share in (0.3, 0.9):
            solution = inside(stretch, share)
            spectrum = dense.spectrum(cost, solution.q, solution.beta, hold_D=True)
            if abs(spectrum).min() > 1e-7:
                assert (spectrum > 0).sum() == stretch.constrained_index


def test_the_answer_changes_inside_an_edge_where_D_turns():
    turns = [
        (first, second)
        for standing in contsym.optimality(blobs()).branches.values()
        for first, second in pairwise(standing.stretches)
        if first.stop % 1
    ]
    assert turns
    for first, second in turns:
        assert first.index == second.index
        assert abs(first.constrained_index - second.constrained_index) == 1
        solution = first.last.solution
        assert abs(dense.spectrum(BLOBS, solution.q, solution.beta, hold_D=True)).min() < 1e-6


def test_the_best_intervals_meet_at_the_transitions():
    standings = contsym.optimality(blobs()).branches.values()
    best = sorted(interval for standing in standings for interval in standing.best)
    ends = [0, 1.0380039, 1.1114618, 1.3219282, 2]
    assert np.array(best) == pytest.approx(np.array(list(pairwise(ends))), abs=1e-7)
    for standing in standings:
        for low, high in standing.best:
            assert any(a <= low + 1e-12 and high <= b + 1e-12 for a, b in standing.local)
    assert sum(standing.wins for standing in standings) == 4


def test_the_gap_is_to_the_converged_best():
    standings = contsym.optimality(blobs()).branches
    for branch in blobs().branches[::4]:
        best = [blobs().best(beta).F for beta in branch.beta]
        assert standings[branch.id].gap == pytest.approx(best - branch.F, abs=1e-10)
        assert standings[branch.id].gap.min() >= 0


def test_copies_under_a_symmetry_of_the_data_all_win():
    diagram = contsym.trace(contsym.problem("id", tables.TERNARY_CHANNEL, classes=2), 4.0)
    best = diagram.best(4.0)
    copies = {s.branch for s in diagram.at(4.0) if abs(s.F - best.F) < 1e-10}
    standings = contsym.optimality(diagram).branches
    assert len(copies) == 3 and all(standings[k].best[-1][1] == 4.0 for k in copies)


def test_a_cluster_past_its_stability_limit_solves_nothing():
    standing = contsym.optimality(blobs("ib", None)).branches[0]
    assert np.array(standing.local) == pytest.approx(np.array([[0, 1.0387060]]), abs=1e-7)
    assert np.array(standing.best) == pytest.approx(np.array([[0, 1.0364427]]), abs=1e-7)


def test_a_cost_that_is_not_linear_in_beta_has_no_constrained_problem():
    def f(q, beta):
        return anp.sum(-q * anp.log(q) + beta**2 * q**2 / 2)

    diagram = contsym.trace(contsym.separable(f, size=1, classes=2), 2.0, search=False)
    assert {s.solves for s in contsym.optimality(diagram).stretches} == {"annealing", "neither"}
    with pytest.raises(contsym.InputError, match="no constrained problem"):
        contsym.rate_curve(diagram, level=1.0)


def test_stored_points_give_the_same_answers(tmp_path):
    live = contsym.optimality(blobs())
    stored = contsym.optimality(without_problem(blobs(), tmp_path))
    assert str(stored) == str(live)
    for number, standing in live.branches.items():
        assert stored.branches[number].gap == pytest.approx(standing.gap, abs=1e-4)


def test_beta_min_crops_the_stretches():
    verdicts = contsym.optimality(blobs("id", 2, beta_min=1.5))
    assert min(stretch.beta.min() for stretch in verdicts.stretches) == pytest.approx(1.5)
    assert [s.best for s in verdicts.branches.values() if s.wins] == [[(1.5, 2.0)]]
