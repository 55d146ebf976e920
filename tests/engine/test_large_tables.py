"""Hundreds of objects: too many to start a search from each, or to factorise a Jacobian."""

import dense
import numpy as np
import pytest
from diagrams import entries, mismatches
from engine_checks import assert_agrees_with_dense, traced
from iterations import Iteration
from scipy.special import rel_entr
from tables import blurred_table, count_table, random_points

from contsym.problems import coupling, fast_form


@pytest.mark.parametrize("name", ["id", "ib"])
def test_the_preconditioner_changes_no_result(monkeypatch, name):
    made = []

    class Counted(coupling.SlowModes):
        def __init__(self, *arguments):
            made.append(super().__init__(*arguments))

    settings = name, blurred_table(0, 60, 40), 3, 1.5
    direct = traced(*settings, explore="best", search=False)
    monkeypatch.setattr(coupling, "LARGEST_DENSE_SOLVE", 0)
    monkeypatch.setattr(coupling, "SlowModes", Counted)
    iterative = traced(*settings, explore="best", search=False)
    assert made and len(direct.transitions) >= 2
    assert [t.beta for t in iterative.transitions] == pytest.approx(
        [t.beta for t in direct.transitions], abs=1e-8
    )


def test_a_smooth_table_is_never_below_blahut_arimoto():
    table, betas = blurred_table(0, 130, 60), np.linspace(1, 3, 12)
    diagram = traced("ib", table, 4, 3, explore="best")
    swept = Iteration(table, homogeneous=True).sweep(4, betas[::-1], most=300)[::-1]
    assert (swept - [diagram.best(beta).F for beta in betas]).max() <= 1e-9
    assert_agrees_with_dense(dense.TableCost(table, homogeneous=True), diagram.best(3))


def test_the_first_birth_comes_before_any_lone_object_can_grow():
    table = count_table(0, 30, 6000)
    joint = table / table.sum()
    weights = joint.sum(axis=0)
    # Against the single cluster, one that holds a single object grows at β·KL + ln p(y).
    divergences = rel_entr(joint / weights, joint.sum(axis=1)[:, None]).sum(axis=0)
    earliest = (-np.log(weights) / divergences).min()
    diagram = traced("ib", table, 2, 1.02 * earliest, explore="best", search=False)
    assert 0.5 * earliest < diagram.transitions[0].beta <= earliest


def test_where_objects_change_sides_there_are_folds_and_no_branch_points():
    diagram = traced("ib", count_table(13, 40, 250), 4, 8, explore="best")
    kinds = {node.kind for node in diagram.atlas.nodes}
    assert "fold" in kinds and "branch-point" not in kinds


def test_a_range_that_ends_exactly_at_a_corner():
    diagram = traced("ib", count_table(24, 35, 90), 4, 4.5, explore="best")
    assert any(p.kind == "boundary" and p.beta == pytest.approx(4.5) for p in diagram.points)
    (jump,) = (t for t in diagram.transitions if t.order == 1)
    assert jump.hysteresis[1] is None


def test_the_optimum_is_found_among_flat_saddles():
    table = blurred_table(419, 154, 63)
    diagram = traced("id", table, 7, 1.05, explore="best", search=False)
    assert [str(t.after) for t in diagram.transitions] == ["S6×S1", "S5×S2", "S4×S3"]
    best = diagram.best(1.042)
    assert_agrees_with_dense(dense.TableCost(table), best)
    assert best.index == 0


@pytest.mark.parametrize("name", ["da", "da-mass"])
def test_objects_in_parts_give_the_diagram_of_all_at_once(monkeypatch, name):
    settings = name, random_points(0, 5000), 3, 0.3
    whole = traced(*settings, explore="best")
    monkeypatch.setattr(fast_form, "_CACHED_ENTRIES", 0)
    in_parts = traced(*settings, explore="best")
    assert len(in_parts.problem.form.chunks(3)) == 3 and whole.transitions
    assert mismatches(entries(in_parts), entries(whole)) == []
