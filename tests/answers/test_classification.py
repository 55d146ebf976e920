from pathlib import Path

import autograd.numpy as anp
import dense
import numpy as np
import pytest
import tables
from traced import blobs, without_problem

import contsym

EXAMPLES = Path(__file__).parents[2] / "examples"


def first_point(diagram):
    return contsym.classify(diagram).at(
        next(p.id for p in diagram.points if p.kind == "symmetry-breaking")
    )


def near(diagram, beta):
    (point,) = [p for p in diagram.points if abs(p.beta - beta) < 1e-7]
    return contsym.classify(diagram, point.id).half_branches


def numbers(halves):
    ordered = sorted(halves, key=lambda h: (round(h.beta, 7), h.m, h.side))
    return np.array([(h.beta, h.kappa, h.slope, h.zeta, h.curvature) for h in ordered])


@pytest.mark.parametrize(
    ("classes", "zeta"),
    [(2, 6.00944e-4), (3, 1.78841e-3), (4, 3.83324e-3), (5, 7.08425e-3), (6, 1.18411e-2)],
)
def test_the_discriminator_of_the_blobs(classes, zeta):
    halves = first_point(blobs("id", classes, 1.05, search=False))
    assert len(halves) == classes - 1
    assert halves[0].zeta == pytest.approx(zeta, rel=5e-6)
    assert (classes > 2) == any(not half.forward for half in halves)


def test_the_first_point_of_the_blobs_is_transcritical():
    plus, minus, even = first_point(blobs())
    assert (plus.kind, plus.m, plus.n, minus.side) == ("transcritical", 1, 3, -1)
    assert abs(plus.slope) == pytest.approx(9.9361e-3, abs=5e-8) and minus.slope == -plus.slope
    assert (even.kind, even.slope) == ("supercritical pitchfork", 0)
    assert even.curvature == pytest.approx(1.5817e-2, abs=5e-7)
    assert not any(half.stable for half in (plus, minus, even))


def test_secondary_points_of_the_blobs():
    (half,) = near(blobs(), 1.3093913)
    assert half.parent == [2, 2] and half.curvature == pytest.approx(5.4571e-2, abs=5e-7)
    assert near(blobs(), 1.8807015)[0].kappa == pytest.approx(-0.1600, abs=5e-5)
    (last,) = near(blobs(), 1.3219282)
    assert (last.kind, last.stable) == ("supercritical pitchfork", True)


def dense_branch(cost, point, vector, half, ts):
    """β at each t along u, by Newton's method on all the unknowns."""
    q0, size = point.solution.q, half.m + half.n
    scale = cost.scale(q0)
    residuals = [
        np.linalg.norm(cost.block(r, point.beta) @ (vector / s)) for r, s in zip(q0, scale)
    ]
    rows = np.sort(np.argsort(residuals, kind="stable")[:size])
    u = np.zeros_like(q0)
    u[rows] = half.side * np.outer([half.n / half.m] * half.m + [-1] * half.n, vector)
    u /= (reach := abs(u / q0).max())
    betas = []
    for t in ts:
        q, beta = q0 + t * u, point.beta
        for _ in range(8):
            scale, zeros = cost.scale(q), np.zeros(q.shape[1])
            mixed = cost.gradient(q, beta + 1) - cost.gradient(q, beta)
            column, row, right = (
                np.r_[(a * scale).ravel(), zeros] for a in (mixed, u, cost.gradient(q, beta))
            )
            matrix = np.block(
                [[dense.lagrangian_hessian(cost, q, beta), column[:, None]], [row, 0]]
            )
            step = -np.linalg.solve(matrix, np.append(right, 0))
            q, beta = q + scale * step[: q.size].reshape(q.shape), beta + step[-1]
        betas.append(beta)
    return np.array(ts) / reach, np.array(betas)


@pytest.mark.parametrize(
    ("name", "data", "classes", "beta_max"),
    [
        ("id", tables.random_table(1, 4, 5), 4, 12.0),
        ("id", tables.random_table(2, 3, 4), 5, 15.0),
        ("id", contsym.four_blobs(9), 4, 1.3),
        ("da", tables.random_points(0, 10), 4, None),
    ],
)
def test_slope_and_curvature_agree_with_a_dense_branch(name, data, classes, beta_max):
    diagram = contsym.trace(contsym.problem(name, data, classes=classes), beta_max, depth=2)
    cost = dense.TableCost(data) if name == "id" else dense.PointCost(data)
    halves = contsym.classify(diagram).half_branches
    secondary = [half for half in halves if len(half.parent) > 1 and half.slope][:4]
    assert secondary
    for half in halves[:3] + secondary + [h for h in halves if len(h.parent) > 2][:2]:
        point, vector = diagram.point(half.node), diagram.graph.nodes[half.node]["kernel"]
        ts, betas = dense_branch(cost, point, vector, half, np.r_[-3:0, 1:4] * 2e-3)
        _, slope, bend = np.polynomial.polynomial.polyfit(ts / ts[-1], betas, 5)[:3]
        assert half.slope * ts[-1] == pytest.approx(slope, rel=1e-5, abs=1e-4 * abs(bend))
        assert half.curvature * ts[-1] ** 2 == pytest.approx(2 * bend, rel=1e-3)


def test_every_half_branch_of_the_blobs_leaves_as_traced():
    result = contsym.classify(blobs())
    assert len(result.half_branches) == 33 - 1 + 7 and len(result.folds) == 12
    for half in result.half_branches:
        branch = blobs().all_branches[half.branch]
        betas = branch.beta if branch.nodes[0] == half.node else branch.beta[::-1]
        assert half.forward == (betas[1] > betas[0])


def test_untraced_half_branches_get_the_same_verdicts():
    partial = first_point(blobs(explore="best"))
    assert any(half.branch is None for half in partial)
    assert [(h.kind, h.index, h.forward) for h in partial] == [
        (h.kind, h.index, h.forward) for h in first_point(blobs())
    ]


@pytest.mark.parametrize(
    ("name", "data", "classes", "beta_max", "depth"),
    [
        ("id", "four-blobs", 5, 1.45, 1),
        ("da", tables.random_points(1, 30), 4, None, 1),
        (EXAMPLES / "potts.py", None, 6, 7.0, 0),
        (EXAMPLES / "speciation.py", None, 6, None, 0),
    ],
)
def test_the_index_of_a_normal_form_is_that_of_the_traced_branch(
    name, data, classes, beta_max, depth
):
    problem = contsym.problem(name, data, classes=classes)
    whole, outline = (contsym.trace(problem, beta_max, search=False, depth=d) for d in (2, depth))
    traced = [half for half in contsym.classify(whole).half_branches if half.branch is not None]
    predicted = [half for half in contsym.classify(outline).half_branches if half.branch is None]
    assert predicted
    for half in predicted:
        alike = (
            h for h in traced if (h.isotropy, h.m, h.side) == (half.isotropy, half.m, half.side)
        )
        assert half.index in [h.index for h in alike if abs(h.beta - half.beta) < 1e-7]


def test_untraced_half_branches_can_be_skipped():
    diagram = blobs(explore="best")
    every, some = (contsym.classify(diagram, untraced=flag).half_branches for flag in (True, False))
    assert some == [half for half in every if half.branch is not None] != every


def information_distortion(table):
    weights, marginal = table.sum(axis=0), table.sum(axis=1)

    def f(q, beta):
        shares, mass = anp.dot(q, table.T), anp.dot(q, weights)
        relevance = anp.sum(shares * anp.log(shares / marginal)) - anp.sum(mass * anp.log(mass))
        return (beta * relevance - anp.sum(weights * q * anp.log(q))) / np.log(2)

    return f


@pytest.mark.parametrize("constructor", [contsym.separable, contsym.invariant])
def test_plain_costs_agree_with_the_fast_form(constructor):
    table = np.array([[9, 1, 1], [1, 8, 1], [1, 2, 10]]) / 34
    problems = (
        constructor(information_distortion(table), size=3, classes=3, units="bits"),
        contsym.problem("id", table, classes=3),
    )
    plain, fast = (contsym.classify(contsym.trace(p, 3.2, search=False)) for p in problems)
    assert any(len(half.parent) > 1 for half in fast.half_branches) and fast.folds
    assert numbers(plain.half_branches) == pytest.approx(numbers(fast.half_branches), rel=1e-6)
    assert [f.coefficient for f in plain.folds] == pytest.approx(
        [f.coefficient for f in fast.folds], rel=1e-5
    )


def test_the_iterative_solver_agrees_with_the_dense_one(monkeypatch):
    expected = contsym.classify(blobs("id", 3, 1.2))
    diagram = blobs("id", 3, 1.2)
    monkeypatch.setattr("contsym.problems.coupling.LARGEST_DENSE_SOLVE", 0)
    found = contsym.classify(diagram)
    assert numbers(found.half_branches) == pytest.approx(numbers(expected.half_branches), rel=1e-6)
    assert found.folds[0].coefficient == pytest.approx(expected.folds[0].coefficient, rel=1e-5)


@pytest.mark.parametrize("power", [1, 2])
def test_the_potts_model_in_closed_form(power):
    """With q = (1 + 2s, 1 − s, 1 − s)/3 and s = 3t, β^power = ln((1 + 2s)/(1 − s))/s."""

    def f(q, beta):
        return anp.sum(-q * anp.log(q) + beta**power * q**2 / 2)

    diagram = contsym.trace(contsym.separable(f, size=1, classes=3), 4 ** (1 / power), search=False)
    half = first_point(diagram)[0]
    beta, first, second = 3 ** (1 / power), -4.5, 54
    slope = first / (power * beta ** (power - 1))
    curvature = (second - 2 * (power - 1) * slope**2) / (power * beta ** (power - 1))
    assert [half.slope, half.curvature] == pytest.approx([slope, curvature], rel=1e-7)
    assert half.kappa == pytest.approx(power * beta ** (power - 1))


def test_z2():
    result = contsym.classify(contsym.trace(contsym.problem("z2")))
    (half,) = result.half_branches
    assert (half.kind, half.stable, half.forward) == ("subcritical pitchfork", False, False)
    assert [half.kappa, half.slope, half.curvature] == pytest.approx([1, 0, -2], abs=1e-8)
    # β = x⁴ − x² has the second derivative 4 at x² = ½.
    assert [fold.curvature for fold in result.folds] == pytest.approx([4], abs=1e-7)
    assert "subcritical pitchfork" in str(result)


def test_a_field_without_a_potential_and_a_moving_parent():
    """y follows β + x², which leaves ẋ = 2x(β + x²)."""

    def field(z, beta):
        return anp.array([z[0] * (3 * z[1] - beta - z[0] ** 2), beta + z[0] ** 2 - z[1]])

    group = contsym.generated([np.diag([-1.0, 1.0])])
    problem = contsym.equivariant(field, group, start=[0.0, -1.0], beta_start=-1.0)
    (half,) = contsym.classify(contsym.trace(problem, 1.0)).half_branches
    assert [half.kappa, half.curvature] == pytest.approx([2, -2], abs=1e-7)


def test_a_field_has_the_same_normal_form_under_either_statement_of_its_group():
    """On x = t·(2, −1, −1), β = −t/2 + 3t²."""

    def field(x, beta):
        odd = beta * x + 0.5 * x**2 - x**3
        return odd - anp.mean(odd) - anp.mean(x)

    for group, length in ((contsym.block_permutations(3), 1), (contsym.dihedral(3), 6**0.5)):
        problem = contsym.equivariant(field, group, start=np.zeros(3), beta_start=-1.0)
        halves = sorted(first_point(contsym.trace(problem, 0.5)), key=lambda half: half.slope)
        assert [h.slope * length for h in halves] == pytest.approx([-0.5, 0.5])
        assert [h.curvature * length**2 for h in halves] == pytest.approx([6, 6])


def test_fold_coefficients_agree_with_the_traced_branch():
    for fold in contsym.classify(blobs()).folds[:6]:
        point = blobs().point(fold.node)
        t = 1e-3
        solutions = (
            blobs().all_branches[point.solution.branch].at(fold.beta + fold.coefficient * t**2)
        )
        distances = sorted(np.linalg.norm(s.q - point.solution.q) for s in solutions)[:2]
        assert np.mean(distances) == pytest.approx(t, rel=1e-3)


def test_degenerate_points_say_so():
    binary = first_point(
        contsym.trace(contsym.problem("id", tables.BINARY_CHANNEL, classes=3), 8.0)
    )
    assert {half.kind for half in binary if half.m} == {"supercritical pitchfork"}
    (three_way,) = [half for half in binary if half.m is None]
    assert (three_way.kind, three_way.zeta, three_way.stable) == ("degenerate", None, True)
    double = first_point(
        contsym.trace(contsym.problem("id", tables.TERNARY_CHANNEL, classes=2), 2.5)
    )
    assert double and all(h.kind == "degenerate" and h.kappa is None and h.note for h in double)


def test_births_have_no_normal_form():
    births = contsym.classify(blobs("ib", None)).half_branches
    assert births[0].beta == pytest.approx(1.0364427, abs=1e-7)
    assert (births[0].kind, births[0].forward, births[0].stable) == ("birth", True, True)
    assert births[0].zeta is None and "zero mass" in births[0].note


def test_lone_points_are_where_a_dense_block_changes_its_count():
    cost, diagram = dense.TableCost(contsym.four_blobs()), blobs()
    points = contsym.lone_points(diagram)
    for point in points:
        q = point.solution.q
        assert abs(np.linalg.eigvalsh(cost.block(q[point.row], point.beta))).min() < 1e-8
        assert (abs(q - q[point.row]).max(axis=1) < 1e-9).sum() == 1
    changes = 0
    for branch in diagram.branches:
        lone = slice(sum(size for size in branch.isotropy if size > 1), None)
        counts = [
            [(np.linalg.eigvalsh(cost.block(row, s.beta)) > 0).sum() for row in s.q[lone]]
            for s in branch.solutions()[1 : None if branch.beta[-1] == 2 else -1]
        ]
        changes += abs(np.diff(counts, axis=0)).sum()
    assert len(points) == changes > 0


def test_refusals(tmp_path):
    with pytest.raises(contsym.InputError, match="stability-limit"):
        contsym.lone_points(blobs("ib", None))
    with pytest.raises(contsym.InputError, match="no node"):
        contsym.classify(blobs(), 10_000)
    with pytest.raises(contsym.InputError, match="needs the problem"):
        contsym.classify(without_problem(blobs("id", 2), tmp_path))


def test_a_point_stands_for_its_id():
    outline = blobs(depth=0)
    point = outline.points[0]
    assert contsym.classify(outline, point).half_branches == first_point(outline)
    by_point, by_id = (contsym.extend(outline, node, depth=1) for node in (point, point.id))
    assert len(by_point.branches) == len(by_id.branches) > len(outline.branches)
    with pytest.raises(contsym.InputError, match="no node"):
        outline.point([point.id])
