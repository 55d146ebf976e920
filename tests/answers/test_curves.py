import dense
import numpy as np
import pytest
import tables
from matplotlib.figure import Figure
from scipy.special import entr
from traced import BERGER, blobs, without_problem

import contsym
from contsym.analysis.curves import convexity_changes

BLOBS = dense.TableCost(contsym.four_blobs())


def binary_entropy(p):
    return entr(p) + entr(1 - p)


def test_values_at_beta_are_the_converged_optimum_in_the_order_asked():
    betas = np.random.default_rng(0).permutation(np.r_[np.linspace(0, 2, 200), 1.5, 1.5])
    curve = contsym.information_curve(blobs(), betas)
    assert np.array_equal(curve.beta, betas)
    best = [blobs().best(beta) for beta in betas]
    for name in ("F", "D", "I(Y;T)"):
        assert curve[name] == pytest.approx([solution[name] for solution in best], abs=1e-9)
    assert max(dense.residual(BLOBS, s.q, s.beta) for s in curve.solutions) < 1e-9


def test_many_values_stay_converged():
    curve = contsym.rate_curve(blobs(), np.linspace(1, 2, 3000))
    assert max(dense.residual(BLOBS, s.q, s.beta) for s in curve.solutions[::13]) < 1e-9


def test_the_binary_channel_by_beta_rate_and_relevance():
    diagram = contsym.trace(contsym.problem("ib", tables.BINARY_CHANNEL), 12.0)
    known = {"beta": 8.28148549943253, "rate": 0.531004406410719, "relevance": 0.075181295026970}
    for keyword, value in known.items():
        curve = contsym.information_curve(diagram, **{keyword: value})
        assert {name: getattr(curve, name)[0] for name in known} == pytest.approx(known, abs=1e-9)
    # Mrs. Gerber's lemma, down to the point where the cluster splits.
    flips = np.array([0.4999, 0.499, 0.49, 0.45, 0.3, 0.1, 0.05])
    curve = contsym.information_curve(diagram, rate=1 - binary_entropy(flips) / np.log(2))
    exact = 1 - binary_entropy(0.3 + 0.4 * flips) / np.log(2)
    assert curve.relevance == pytest.approx(exact, abs=1e-10)


def test_the_bottleneck_curve_of_the_blobs_is_monotone_and_concave():
    diagram = blobs("ib", None)
    end = contsym.information_curve(diagram, 2.0)
    assert [*end.rate, *end.relevance] == pytest.approx([1.8758662, 1.5788586], abs=1e-7)
    curve = contsym.information_curve(diagram, rate=np.linspace(0, 1.87, 150))
    assert curve.rate == pytest.approx(np.linspace(0, 1.87, 150), abs=1e-9)
    assert np.all(np.diff(curve.relevance) > 0) and np.all(np.diff(curve.relevance, 2) < 0)
    assert set(curve.status) == {"optimum"} and not convexity_changes(diagram)


def test_bernoulli_rate_distortion():
    diagram = contsym.trace(contsym.problem("rd", ([0.2, 0.8], 1 - np.eye(2))), 8.0)
    distortions = np.linspace(0.001, 0.2, 40)
    rates = binary_entropy(0.2) - binary_entropy(distortions)
    assert contsym.rate_curve(diagram, distortion=distortions).rate == pytest.approx(
        rates, abs=1e-9
    )
    assert contsym.rate_curve(diagram, rate=rates).distortion == pytest.approx(
        distortions, abs=1e-9
    )
    assert contsym.rate_curve(diagram, distortion=0.5).rate == pytest.approx([0], abs=1e-12)


def test_bergers_straight_piece():
    diagram = contsym.trace(contsym.problem("rd", BERGER), 4.0)
    whole = contsym.rate_curve(diagram)
    straight = whole.status == "straight"
    assert whole.beta[straight] == pytest.approx(1.80107177538854, abs=1e-9)
    levels = np.linspace(whole.D[straight].min(), whole.D[straight].max(), 9)[1:-1]
    assert np.ptp(levels) > 0.05
    curve = contsym.rate_curve(diagram, level=levels)
    assert np.diff(curve.G) / np.diff(levels) == pytest.approx(-1.80107177538854, abs=1e-8)
    source, matrix = map(np.array, BERGER)
    for level, solution in zip(levels, curve.solutions):
        assert source @ (solution.q.T * matrix).sum(axis=1) == pytest.approx(-level, abs=1e-10)


def test_the_envelope_runs_through_the_jumps_without_a_break():
    curve = contsym.rate_curve(blobs())
    assert len(curve) >= 200 and set(curve.status) == {"optimum", "constrained"}
    assert np.diff(curve.D).min() > -1e-9 and np.diff(curve.D).max() < 0.02
    # dG/dD = −β
    mean_beta = 0.5 * (curve.beta[1:] + curve.beta[:-1])
    assert np.diff(curve.G) == pytest.approx(-mean_beta * np.diff(curve.D), abs=2e-5)


def test_no_stationary_point_lies_above_the_envelope():
    D, G = (np.concatenate([branch[name] for branch in blobs().branches]) for name in "DG")
    curve = contsym.rate_curve(blobs(), level=D)
    assert pytest.approx(D, abs=1e-9) == curve.D
    assert np.all(curve.G >= G - 1e-9)


def test_a_level_within_a_jump_is_served_by_a_saddle_of_the_annealing_problem():
    curve = contsym.rate_curve(blobs(), level=0.01)
    (solution,) = curve.solutions
    assert curve.status[0] == "constrained" and 1.0379220 < solution.beta < 1.0387060
    assert BLOBS.D(solution.q) == pytest.approx(0.01, abs=1e-10)
    assert dense.residual(BLOBS, solution.q, solution.beta) < 1e-9
    assert dense.index(BLOBS, solution.q, solution.beta) == 1
    assert dense.index(BLOBS, solution.q, solution.beta, hold_D=True) == 0


def test_convexity_changes_at_the_first_fold():
    first = convexity_changes(blobs())[0]
    assert first.kind == "inflection"
    assert [first.beta, first.D] == pytest.approx([1.0379220, 0.0176041], abs=1e-7)
    for side in (-1, 1):
        G = contsym.rate_curve(blobs(), level=first.D + side * np.array([0.002, 0.004, 0.006])).G
        assert side * np.diff(G, 2)[0] < 0


def test_two_branches_cross_in_a_kink_within_the_second_jump():
    (kink,) = [bend for bend in convexity_changes(blobs()) if bend.kind == "kink"]
    left, right = contsym.rate_curve(blobs(), level=kink.D + np.array([-1e-9, 1e-9])).solutions
    assert left.isotropy == [3, 1] and right.isotropy == [2, 1, 1]
    assert left.beta - right.beta > 1e-5
    for solution in (left, right):
        assert BLOBS.G(solution.q) == pytest.approx(kink.G, abs=1e-8)
        assert dense.index(BLOBS, solution.q, solution.beta, hold_D=True) == 0


def test_a_table_of_blocks_starts_with_a_straight_piece():
    diagram = contsym.trace(contsym.problem("ib", tables.block_table(0)), 3.0)
    curve = contsym.information_curve(diagram, rate=[0.1, 0.3])
    assert curve.relevance == pytest.approx([0.1, 0.3], abs=1e-8)
    assert list(curve.status) == ["straight"] * 2


@pytest.mark.parametrize(
    ("name", "table", "beta_max"),
    [("ib", tables.random_table(105, 4, 5, 0.3), 8.0), ("id", tables.circulant_table(), 5.0)],
    ids=["through a face", "from a degenerate point"],
)
def test_the_curve_can_be_read_right_beside_a_node(name, table, beta_max):
    diagram = contsym.trace(contsym.problem(name, table, classes=3), beta_max, explore="best")
    whole = contsym.rate_curve(diagram)
    assert set(whole.status) == {"optimum"}
    levels = np.geomspace(1e-8, 1, 60) * whole.D[-1]
    curve = contsym.rate_curve(diagram, level=levels)
    cost = dense.TableCost(table)
    assert [cost.D(solution.q) for solution in curve.solutions] == pytest.approx(levels, abs=1e-10)
    assert contsym.rate_curve(diagram, rate=curve.rate).D == pytest.approx(levels, abs=1e-10)


def test_levels_that_need_a_wider_range_are_marked_as_bounds():
    with pytest.warns(UserWarning, match="only a bound"):
        short = contsym.rate_curve(blobs("ib", 2, 2.0), level=0.7539)
    wide = contsym.rate_curve(blobs("ib", 2, 6.0), level=0.7539)
    assert "bounds" in repr(short) and "bounds" not in repr(wide)
    for end, has_gap in ((2.0, True), (1.5, False)):
        ax = contsym.plots.rate_curve(blobs("ib", 2, end), ax=Figure().subplots())
        assert any("not traced" in key for key in ax.get_legend_handles_labels()[1]) == has_gap
    assert (short.status[0], wide.status[0]) == ("bound", "constrained")
    assert wide.beta[0] > 2 and short.G[0] < wide.G[0] and short.D[0] > 0.7539 - 1e-12


def test_beta_min_crops_the_curve():
    diagram = blobs("id", 2, beta_min=1.5)
    assert contsym.rate_curve(diagram).beta.min() == pytest.approx(1.5)
    with pytest.raises(contsym.InputError, match="outside the traced range"):
        contsym.rate_curve(diagram, 1.2)


def test_the_whole_curve_needs_no_problem(tmp_path):
    loaded = without_problem(blobs(), tmp_path)
    curve = contsym.information_curve(loaded)
    exact = contsym.information_curve(blobs(), relevance=curve.relevance)
    assert curve.rate == pytest.approx(exact.rate, abs=1e-3)
    assert "constrained" in curve.status
    with pytest.raises(contsym.InputError, match="needs the problem"):
        contsym.rate_curve(loaded, 1.5)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"beta": 2.5}, "outside the traced range 0 to 2"),
        ({"level": 1.9}, "outside the traced range"),
        ({"beta": [1, np.nan]}, "finite"),
        ({"beta": "high"}, "finite"),
        ({"beta": 1, "level": 1}, "only one"),
    ],
)
def test_bad_requests(asked, message):
    with pytest.raises(contsym.InputError, match=message):
        contsym.rate_curve(blobs(), **asked)


def test_points_have_no_information_curve():
    diagram = contsym.trace(contsym.problem("da", tables.random_points(0), classes=2))
    with pytest.raises(contsym.InputError, match="use rate_curve"):
        contsym.information_curve(diagram)
