"""What holds for `id` and `da` on any generic positive table or set of points."""

from itertools import pairwise

import dense
import numpy as np
import pytest
from diagrams import entries, mismatches
from engine_checks import (
    assert_agrees_with_dense,
    assert_slices_hold,
    critical_betas,
    examples,
    seeds,
    traced,
)
from hypothesis import assume, example, given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import softmax
from tables import random_points, random_table, small_table

import contsym
from contsym.problems.groups import Group

class_counts = st.integers(2, 4)
partitions = st.lists(st.integers(1, 3), min_size=1, max_size=4)
betas = st.floats(0.5, 10)


def generic_diagram(table, classes):
    """To well past the first transition."""
    return traced("id", table, classes, 3 * critical_betas(table)[0], search=False)


@examples(40)
@given(seeds, partitions, betas, st.sampled_from(["id", "ib"]))
def test_F_is_invariant_and_its_gradient_equivariant(seed, sizes, beta, name):
    table, random = small_table(seed), np.random.default_rng(seed)
    cost = dense.TableCost(table, homogeneous=name == "ib")
    problem = contsym.problem(name, table, classes=sum(sizes))
    q = softmax(np.repeat(random.normal(size=(len(sizes), table.shape[1])), sizes, axis=0), axis=0)
    order = random.permutation(len(q))
    F, D, logits = problem.evaluate(np.log([q, q[order]]), beta)
    assert F == pytest.approx([cost.F(q, beta)] * 2, abs=1e-11)
    assert D == pytest.approx([cost.D(q)] * 2, abs=1e-11)
    assert logits[1] == pytest.approx(logits[0][order], abs=1e-11)
    assert softmax(logits[0], axis=0) == pytest.approx(softmax(cost.logits(q, beta), axis=0))


@examples(40)
@given(seeds, partitions, betas, st.sampled_from(["id", "ib", "da", "da-mass"]))
def test_derivatives_agree_with_differences(seed, sizes, beta, name):
    random = np.random.default_rng(seed)
    data = random_points(seed, 6) / 3 if name.startswith("da") else random_table(seed)
    q = random.dirichlet(np.ones(len(sizes)), 6).T / np.c_[sizes]
    problem = contsym.problem(name, data, classes=sum(sizes))
    chart, y = problem.guess(np.log(q), [Group(size) for size in sizes], beta)
    linear = chart.linearize(y)
    shifts = 1e-6 * np.eye(len(y))
    differences = [
        chart.linearize(y + h).residual - chart.linearize(y - h).residual for h in shifts
    ]
    derivatives = np.c_[linear.jacobian, linear.beta_column]
    assert abs(np.transpose(differences) / 2e-6 - derivatives).max() < 1e-6 * abs(derivatives).max()


@examples(10)
@given(seeds, st.booleans(), st.booleans())
def test_the_dense_derivatives_agree_with_differences(seed, of_points, homogeneous):
    cost = (
        dense.PointCost(random_points(seed, 6), homogeneous=homogeneous)
        if of_points
        else dense.TableCost(random_table(seed), homogeneous)
    )
    random = np.random.default_rng(seed)
    q, direction = random.dirichlet([3, 3, 3], 6).T, random.normal(size=(3, 6))
    h = 1e-6 * direction * cost.scale(q)
    rise = cost.F(q + h, 2) - cost.F(q - h, 2)
    assert rise == pytest.approx(2 * np.sum(cost.gradient(q, 2) * h), abs=1e-12)
    bend = cost.scale(q) * (cost.gradient(q + h, 2) - cost.gradient(q - h, 2)) / 2e-6
    assert bend.ravel() == pytest.approx(dense.hessian(cost, q, 2) @ direction.ravel(), abs=1e-6)


@examples(10)
@given(seeds, class_counts)
def test_reordering_rows_and_columns_changes_no_special_point(seed, classes):
    table, random = small_table(seed), np.random.default_rng(seed)
    shuffled = random.permutation(random.permutation(table), axis=1)
    first, second = (entries(generic_diagram(t, classes)) for t in (table, shuffled))
    assert mismatches(first, second) == []


@examples(15)
@given(seeds, st.integers(2, 5))
def test_the_kernel_where_symmetry_breaks(seed, classes):
    """Theorem 5.3: v on one class of the group, −v on another, and nothing on the multipliers."""
    table = small_table(seed)
    diagram, cost = generic_diagram(table, classes), dense.TableCost(table)
    breakings = [point for point in diagram.points if point.kind == "symmetry-breaking"]
    assert breakings
    for point in breakings:
        q, v = point.solution.q, diagram.graph.nodes[point.id]["kernel"]
        weakest = [abs(np.linalg.eigvalsh(cost.block(row, point.beta))).min() for row in q]
        group = np.flatnonzero((q == q[np.argmin(weakest)]).all(axis=1))
        hessian = dense.lagrangian_hessian(cost, q, point.beta)
        assert np.sum(abs(np.linalg.eigvalsh(hessian)) < 1e-7) == len(group) - 1 > 0
        scaled = v / cost.scale(q[group[0]])
        for other in group[1:]:
            vector = np.zeros((classes + 1, len(v)))
            vector[[group[0], other]] = scaled, -scaled
            assert np.linalg.norm(hessian @ vector.ravel()) < 1e-7 * np.linalg.norm(scaled)


def singular_lone_blocks(diagram, cost):
    """Solutions at which the block of a class that equals no other is singular."""

    def determinant(solution):
        rows, counts = np.unique(solution.q, axis=0, return_counts=True)
        return np.prod([np.linalg.det(cost.block(r, solution.beta)) for r in rows[counts == 1]])

    special = [point.beta for point in diagram.points]
    for branch in diagram.branches:
        for a, b in pairwise(branch.solutions()):
            beside_a_node = abs(np.subtract.outer(special, [a.beta, b.beta])).min() < 1e-6
            if beside_a_node or determinant(a) * determinant(b) > 0:
                continue

            def between(beta, branch=branch, a=a):
                same_side = (s for s in branch.at(beta) if s.index == a.index)
                return min(same_side, key=lambda s: abs(s.q - a.q).max())

            yield between(brentq(lambda beta: determinant(between(beta)), a.beta, b.beta))


@examples(8)
@given(seeds, st.integers(3, 4))
def test_a_singular_lone_block_leaves_the_hessian_regular(seed, classes):
    """Corollary 5.4."""
    table = random_table(seed)
    diagram, cost = generic_diagram(table, classes), dense.TableCost(table)
    solutions = list(singular_lone_blocks(diagram, cost))
    assume(solutions)
    for solution in solutions:
        q, beta = solution.q, solution.beta
        assert abs(np.linalg.eigvalsh(dense.hessian(cost, q, beta))).min() < 1e-8
        assert abs(np.linalg.eigvalsh(dense.lagrangian_hessian(cost, q, beta))).min() > 1e-6


@examples(6)
@given(seeds, st.integers(2, 3))
@example(2474, 3)
def test_solutions_at_and_beside_special_points_are_converged(seed, classes):
    table = random_table(seed)
    diagram, cost = generic_diagram(table, classes), dense.TableCost(table)
    for point in diagram.points:
        for offset in (-1e-7, -1e-10, 0, 1e-12, 1e-10, 1e-8, 1e-6):
            for solution in diagram.at(point.beta * (1 + offset)):
                assert_agrees_with_dense(cost, solution)
    for branch in diagram.branches:
        assert_agrees_with_dense(cost, branch.solutions()[-1])


def assert_branches_hold(diagram, cost):
    assert diagram.audit.passed
    ends = [diagram.beta_min, *(point.beta for point in diagram.points), diagram.beta_max]
    between = [(a + b) / 2 for a, b in pairwise(ends) if b - a > 1e-6 * b]
    assert_slices_hold(diagram, cost, between[:: 1 + len(between) // 6])
    for branch in diagram.branches:
        for solution in branch.solutions()[::3]:
            assert_agrees_with_dense(cost, solution)


@examples(15)
@given(seeds, class_counts)
def test_id_agrees_with_a_dense_computation_and_passes_the_audit(seed, classes):
    table = small_table(seed)
    assert_branches_hold(generic_diagram(table, classes), dense.TableCost(table))


@examples(8)
@given(seeds, class_counts, st.integers(1, 3))
def test_da_agrees_with_a_dense_computation_and_passes_the_audit(seed, classes, dimension):
    points = random_points(seed, 12, dimension)
    first = 0.5 / np.linalg.eigvalsh(np.atleast_2d(np.cov(points.T, bias=True)))[-1]
    diagram = traced("da", points, classes, 4 * first)
    uniform = [point.beta for point in diagram.points if point.isotropy == [classes]]
    assert uniform[0] == pytest.approx(first, rel=1e-8)
    assert_branches_hold(diagram, dense.PointCost(points))
