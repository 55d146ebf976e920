"""Branches that reach the boundary of the simplex and go on along a face."""

import dense
import numpy as np
import pytest
from engine_checks import assert_agrees_with_dense, assert_slices_hold, traced
from iterations import Iteration
from tables import WITH_A_ZERO, random_table


def test_a_branch_meets_the_boundary_and_follows_the_face():
    diagram = traced("id", WITH_A_ZERO, 2, 3.0)
    points = {point.kind: point.beta for point in diagram.points}
    assert points["symmetry-breaking"] == pytest.approx(2, abs=1e-8)
    assert points["boundary"] == pytest.approx(1.5, abs=1e-8)
    best = diagram.best(3.0)
    assert (best.F, best.connected) == (pytest.approx(1.4069793, abs=1e-7), True)
    assert np.count_nonzero(best.q == 0) == 1
    assert_slices_hold(diagram, dense.TableCost(WITH_A_ZERO), [1.2, 1.7, 3.0])


@pytest.mark.parametrize(("seed", "classes"), [(seed, 2 + (seed >= 14)) for seed in range(20)])
def test_tables_with_zeros_are_complete(seed, classes):
    table = random_table(seed, zeros=0.3)
    diagram = traced("id", table, classes, 20.0)
    assert_slices_hold(diagram, dense.TableCost(table), [4.3, 20.0])
    assert Iteration(table).best_polished_partition(classes, 20.0) - 1e-9 <= diagram.best(20.0).F


def test_a_tiny_q_is_no_boundary():
    table = np.array([[3, 1], [1e-12, 2]])
    diagram = traced("id", table, 2, 6.0)
    assert "boundary" not in {point.kind for point in diagram.points}
    best = diagram.best(6.0)
    assert 0 < best.q.min() < 1e-12
    assert_agrees_with_dense(dense.TableCost(table), best)
