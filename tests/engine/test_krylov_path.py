"""Large problems use Krylov solves and a few eigenpairs, which must change no result."""

import dense
import numpy as np
import pytest
from diagrams import entries, mismatches
from engine_checks import assert_agrees_with_dense, critical_betas, traced
from scipy import sparse
from tables import blurred_table, random_table

import contsym
from contsym.continuation.krylov import Operator, lowest_pairs
from contsym.problems import constructors, coupling


def is_matrix_free(diagram):
    solution = diagram.best(diagram.beta_max)
    return isinstance(solution.chart.linearize(solution.y).jacobian, Operator)


@pytest.mark.parametrize("name", ["id", "ib"])
@pytest.mark.parametrize(
    "table", [contsym.four_blobs(), random_table(3, 12, 15)], ids=["blobs", "random"]
)
def test_krylov_iterations_give_the_same_diagram(monkeypatch, name, table):
    beta_max = 1.4 * critical_betas(table)[0]
    direct = traced(name, table, 3, beta_max, search=False)
    expected = entries(direct)
    assert direct.points and not is_matrix_free(direct)
    monkeypatch.setattr(coupling, "LARGEST_DENSE_SOLVE", 0)
    monkeypatch.setattr(coupling, "LARGEST_DENSE_SPECTRUM", 0)
    iterative = traced(name, table, 3, beta_max, search=False)
    assert is_matrix_free(iterative)
    assert mismatches(entries(iterative), expected) == []


@pytest.mark.parametrize("name", ["id", "ib"])
def test_a_sparse_table_gives_the_diagram_of_its_dense_copy(monkeypatch, name):
    table = random_table(0, 12, 20, zeros=0.3)
    beta_max = 1.3 * critical_betas(table)[0]
    expected = entries(traced(name, table, 2, beta_max, search=False))
    monkeypatch.setattr(constructors, "_LARGEST_DENSIFIED", 0)
    diagram = traced(name, sparse.csr_array(table), 2, beta_max, search=False)
    assert is_matrix_free(diagram)
    assert mismatches(entries(diagram), expected) == []


def test_krylov_iterations_cope_with_tiny_eigenvalues(monkeypatch):
    # Close to blocks, so that clusters are born with eigenvalues of about 1e-6.
    settings = "ib", blurred_table(1, 40, 80), 3, 1.02
    direct = traced(*settings, explore="best", search=False)
    monkeypatch.setattr(coupling, "LARGEST_DENSE_SOLVE", 0)
    monkeypatch.setattr(coupling, "LARGEST_DENSE_SPECTRUM", 0)
    iterative = traced(*settings, explore="best", search=False)

    assert len(iterative.atlas.curves) == len(direct.atlas.curves) == 3
    assert "branch-point" not in {node.kind for node in iterative.atlas.nodes}
    assert [t.order for t in iterative.transitions] == [2, 2]
    assert [t.beta for t in iterative.transitions] == pytest.approx(
        [t.beta for t in direct.transitions], abs=1e-9
    )
    # A curve that fails to recognise its own solutions gets traced twice.
    curve, twin = iterative.atlas.curves[1], direct.atlas.curves[1]
    inner = [s.y for s in twin.stations[2:] if s.beta < curve.betas[-1]]
    assert inner and all(curve.find(curve.chart, y) for y in inner)


def test_the_index_is_exact_on_a_table_of_high_rank():
    random = np.random.default_rng(0)
    table = np.kron(random_table(0, 4, 4), np.ones((35, 35))) * random.gamma(5, size=(140, 140))
    diagram = traced("id", table, 3, 1.5 * critical_betas(table)[0], search=False)
    assert is_matrix_free(diagram)
    for solution in diagram.at(diagram.beta_max):
        assert_agrees_with_dense(dense.TableCost(table), solution)


@pytest.mark.parametrize("seed", range(5))
def test_an_eigenvalue_that_falls_past_converged_warm_starts_is_found(seed):
    random = np.random.default_rng(seed)
    values = 1 - 0.8 * random.random(3000) ** 8
    hidden, *known = random.choice(3000, 3, replace=False)
    values[[hidden, *known]] = -0.02, 0.15, 0.18
    warm = 1.0 * (np.arange(3000) == np.array(known)[:, None])
    found, _ = lowest_pairs(Operator(3000, lambda rows: rows * values), warm)
    assert found[:2] == pytest.approx([-0.02, 0.15], rel=0.05)
