"""`id` on the four blobs, against a separate implementation and a dense computation."""

from collections import Counter

import autograd.numpy as anp
import dense
import networkx as nx
import numpy as np
import pytest
from diagrams import blob_entries, entries, exact_graph, mismatches
from engine_checks import assert_slices_hold, critical_betas, traced
from iterations import Iteration
from tables import random_table

import contsym

BLOBS = contsym.four_blobs()


@pytest.mark.parametrize("search", [False, True])
@pytest.mark.parametrize("classes", [2, 3, 4, 5])
def test_no_point_or_solution_is_missing_or_extra(blobs, classes, search):
    diagram = blobs("id", classes, search=search)
    assert diagram.reasons == []
    assert mismatches(entries(diagram), blob_entries(classes)) == []
    assert diagram.audit.total == 1


@pytest.mark.parametrize(
    ("classes", "branches", "breakings", "folds", "solutions"),
    [(4, 33, 23, 12, 26), (6, 207, 143, 147, 142)],
)
def test_sizes_of_the_diagram(blobs, classes, branches, breakings, folds, solutions):
    diagram = blobs("id", classes, search=True)
    assert diagram.reasons == []
    assert sum(branch.connected for branch in diagram.branches) == branches
    kinds = Counter(entry.kind for entry in entries(diagram))
    assert kinds == {"symmetry-breaking": breakings, "fold": folds, "solution": solutions}


def test_the_graph_joins_the_branches_at_their_points(blobs):
    diagram = blobs("id", 4, search=False)
    graph = diagram.graph
    assert nx.is_connected(graph)
    for number, node in graph.nodes(data=True):
        leaving = [edge["isotropy"] for *_, edge in graph.edges(number, data=True)]
        if node["kind"] == "fold":
            assert leaving == [node["isotropy"]] * 2
        elif node["kind"] == "symmetry-breaking":
            # The parent passes through, and a group of M classes sends out M − 1 half-branches.
            children = [isotropy for isotropy in leaving if isotropy != node["isotropy"]]
            assert len(leaving) - len(children) == 2
            assert len(children) + 1 in node["isotropy"]
            assert all(node["isotropy"].contains(child) for child in children)
    first = [b for b in diagram.branches if b.parent == 0 and b.beta[0] < 1.1]
    assert sorted((b.m, b.n) for b in first) == [(1, 3), (1, 3), (2, 2)]
    assert {b.side for b in first if b.m == 1} == {-1, 1}


def test_two_folds_beside_a_cusp_enclose_three_solutions(blobs):
    diagram, cost = blobs("id", 5, search=False), dense.TableCost(BLOBS)
    low, high = (point for point in diagram.points if abs(point.beta - 1.9844848) < 1e-5)
    beta = (low.beta + high.beta) / 2
    enclosed = diagram.all_branches[low.solution.branch].at(beta)
    polished = [dense.newton(cost, s.q, beta) for s in enclosed if abs(s.D - low.D) < 0.01]
    polished.sort(key=cost.D)
    assert [cost.D(q) for q in polished] == pytest.approx([0.793628, 0.794961, 0.796292], abs=1e-5)
    assert [dense.index(cost, q, beta) for q in polished] == [4, 5, 4]


def test_the_uniform_branch_breaks_at_the_singular_values(blobs):
    points = [point.beta for point in blobs("id", 4, search=False).points if point.isotropy == [4]]
    assert points == pytest.approx(critical_betas(BLOBS), abs=1e-8)


def test_a_plain_separable_cost_gives_the_same_diagram():
    weights, marginal = BLOBS.sum(axis=0), BLOBS.sum(axis=1)

    def f(q, beta):
        shares = anp.dot(BLOBS, q)
        relevance = anp.sum(shares * anp.log2(shares / (marginal * anp.dot(weights, q))))
        return beta * relevance - anp.dot(weights, q * anp.log2(q))

    cost = dense.TableCost(BLOBS)

    def hessian(q, beta):
        return cost.block(q, beta) / np.outer(cost.scale(q), cost.scale(q))

    problem = contsym.separable(f, size=52, classes=3, hessian=hessian, units="bits")
    diagram = contsym.trace(problem, 2.0, search=False)
    assert diagram.reasons == []
    assert mismatches(entries(diagram), blob_entries(3)) == []


def test_the_blobs_run_to_beta_200():
    diagram = traced("id", BLOBS, 4, 200.0)
    assert diagram.audit.total == 1
    assert all(np.isfinite([branch.F, branch.G, branch.D]).all() for branch in diagram.branches)
    assert_slices_hold(diagram, dense.TableCost(BLOBS), [199.0])
    annealed = Iteration(BLOBS).sweep(4, np.geomspace(1.5, 200, 10))[-1]
    assert diagram.best(200.0).F == pytest.approx(annealed, abs=1e-9)


@pytest.mark.parametrize(("name", "zeros"), [("id", 0.0), ("id", 0.3), ("ib", 0.3)])
def test_the_same_input_gives_the_same_diagram(name, zeros):
    table = random_table(5, zeros=zeros)
    first = exact_graph(traced(name, table, 3, 20.0))
    np.random.seed(1)
    assert exact_graph(traced(name, table.copy(), 3, 20.0)) == first
