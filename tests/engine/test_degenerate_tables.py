"""Tables and sizes at which there is little or nothing to cluster."""

import dense
import numpy as np
import pytest
from diagrams import entries, mismatches
from engine_checks import assert_slices_hold, traced
from iterations import Iteration
from tables import BINARY_CHANNEL, random_table

INDEPENDENT = np.outer([0.2, 0.3, 0.5], [0.1, 0.2, 0.3, 0.4])


@pytest.mark.parametrize("name", ["id", "ib"])
@pytest.mark.parametrize(
    ("table", "classes"),
    [(INDEPENDENT, 3), (INDEPENDENT[:1], 3), (INDEPENDENT[:, :1], 3), (random_table(0), 1)],
    ids=["independent", "one row", "one column", "one class"],
)
def test_only_the_uniform_branch(name, table, classes):
    diagram = traced(name, table, classes, 50.0)
    assert (len(diagram.branches), diagram.points, diagram.transitions) == (1, [], [])
    (solution,) = diagram.at(50.0)
    assert (solution.index, solution.D) == (0, pytest.approx(0, abs=1e-12))
    assert solution.G == pytest.approx(np.log2(classes) if name == "id" else 0, abs=1e-12)


@pytest.mark.parametrize(("columns", "classes"), [(2, 3), (2, 5), (3, 4)])
def test_more_classes_than_objects(columns, classes):
    table = random_table(1, 3, columns)
    diagram = traced("id", table, classes, 40.0)
    assert diagram.points
    assert_slices_hold(diagram, dense.TableCost(table), [20.0, 40.0])
    assert Iteration(table).best_polished_partition(classes, 40.0) - 1e-9 <= diagram.best(40.0).F


def test_ib_with_more_classes_than_objects_stops_at_one_cluster_each():
    assert traced("ib", BINARY_CHANNEL, 5, 40.0).best(40.0).clusters == 2


@pytest.mark.parametrize("name", ["id", "ib"])
def test_empty_rows_and_columns_change_nothing(name):
    table = random_table(2)
    padded = np.insert(np.insert(table, [0, 2], 0, axis=0), [3, 6], 0, axis=1)
    plain, diagram = traced(name, table, 3, 20.0), traced(name, padded, 3, 20.0)
    assert plain.points
    assert mismatches(entries(diagram), entries(plain), 1e-8) == []
    q = diagram.best(20.0).q
    assert q.sum(axis=0) == pytest.approx(np.ones(8))
    assert q[:, padded.any(axis=0)] == pytest.approx(plain.best(20.0).q, abs=1e-8)
