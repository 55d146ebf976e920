"""Tables with a symmetry of their own, whose kernels the class symmetry does not explain."""

import dense
import numpy as np
import pytest
from engine_checks import assert_agrees_with_dense, assert_slices_hold, traced
from iterations import Iteration
from tables import BINARY_CHANNEL, TERNARY_CHANNEL, block_table, circulant_table


def test_the_ternary_channel_with_two_classes():
    diagram = traced("id", TERNARY_CHANNEL, 2, 2.5)
    assert [solution.connected for solution in diagram.at(2.5)] == [True] * 7
    assert_slices_hold(diagram, dense.TableCost(TERNARY_CHANNEL), [2.2, 2.5])


def test_the_ternary_channel_with_three_classes():
    diagram = traced("id", TERNARY_CHANNEL, 3, 2.5)
    solutions = sorted(diagram.at(2.5), key=lambda solution: solution.D)
    counts = [1, 3, 3, 1, 3, 1]
    expected = np.repeat([0, 0.0712570, 0.0987440, 0.1144663, 0.2410094, 0.4934883], counts)
    assert [s.D for s in solutions] == pytest.approx(expected, abs=1e-7)
    assert [s.index for s in solutions] == list(np.repeat([4, 3, 2, 1, 1, 0], counts))
    assert all(s.connected for s in solutions)
    assert_slices_hold(diagram, dense.TableCost(TERNARY_CHANNEL), [2.2, 2.5])
    (double,) = (point for point in diagram.points if point.isotropy == [3])
    assert (double.beta, double.unresolved) == (pytest.approx(1 / 0.49, abs=1e-8), True)


def test_the_binary_channel_has_a_stable_branch_that_keeps_no_symmetry():
    diagram = traced("id", BINARY_CHANNEL, 3, 10.0, search=False)
    assert_slices_hold(diagram, dense.TableCost(BINARY_CHANNEL), [6.5, 10.0])
    best = diagram.best(7.0)
    assert (best.isotropy, best.index, best.connected) == ([1, 1, 1], 0, True)
    # It leaves along (v, −v, 0).
    low, middle, high = np.sort(best.q[:, 0] - best.q[:, 1])
    assert (low + high, middle) == pytest.approx((0, 0), abs=1e-7)


@pytest.mark.parametrize("noise", [0, 1e-10, 1e-6, 1e-3])
@pytest.mark.parametrize(("classes", "count"), [(2, 5), (3, 21)])
def test_a_full_search_finds_every_solution_of_the_circulant_table(classes, count, noise):
    table = circulant_table(noise)
    diagram = traced("id", table, classes, 5.0, search="all")
    assert len(diagram.at(5.0)) == count
    assert_slices_hold(diagram, dense.TableCost(table), [5.0])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("shapes", [((1, 1), (1, 1)), ((2, 2), (2, 3)), ((1, 2), (2, 2), (2, 1))])
def test_a_table_that_falls_into_blocks(shapes, classes):
    table = block_table(0, shapes)
    diagram = traced("id", table, classes, 8.0)
    assert [p.beta for p in diagram.points if p.kind == "continuum"][:1] == pytest.approx([1])
    assert diagram.best(0.9).isotropy == [classes]
    for beta in (1.1, 3.0, 8.0):
        for solution in diagram.at(beta):
            assert_agrees_with_dense(dense.TableCost(table), solution)
        polished = Iteration(table).best_polished_partition(classes, beta)
        assert polished - 1e-9 <= diagram.best(beta).F
