"""The gaussian-stimulus plugin against its definition."""

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from commands import run
from contsym_plugins.gaussian_stimulus import Gain

import contsym

SIZE, EPSILON = 2, 0.1


@pytest.fixture(scope="module")
def groups():
    """The stimuli of five patterns. The last was seen once, so its covariance is zero."""
    random = np.random.default_rng(1)
    return [
        random.normal(size=(count, SIZE)) @ random.normal(size=(SIZE, SIZE)) + random.normal(size=2)
        for count in (40, 25, 60, 10, 1)
    ]


def moments(groups):
    upper = np.triu_indices(SIZE)
    return np.array([[*x.mean(axis=0), *np.cov(x.T, bias=True)[upper]] for x in groups])


def build(groups, classes=3, epsilon=EPSILON):
    counts = [len(x) for x in groups]
    return contsym.problem(
        "gaussian-stimulus", moments(groups), weights=counts, classes=classes, epsilon=epsilon
    )


def from_windows(groups, q):
    """G and D straight from the stimuli."""
    windows = np.concatenate(groups)
    shares = np.repeat(q, [len(x) for x in groups], axis=1)
    total = np.cov(windows.T, bias=True)
    gain = np.log2(np.linalg.det((1 + EPSILON) * total)) / 2
    for row in shares:
        own = np.cov(windows.T, aweights=row, bias=True) + EPSILON * total
        gain -= row.mean() * np.log2(np.linalg.det(own)) / 2
    return -(shares * np.log2(shares + 1e-300)).sum(axis=0).mean(), gain


def test_derivatives_agree_with_autodiff():
    random = np.random.default_rng(0)
    gain = Gain(4)

    def term(a):
        first = a[gain.place][0, 1:] / a[0]
        covariance = a[gain.place][1:, 1:] / a[0] - anp.outer(first, first)
        return -a[0] * anp.log(anp.linalg.det(covariance)) / (2 * np.log(2))

    factors = random.normal(size=(3, 4, 9))
    stack = (factors @ factors.mT)[:, gain.rows, gain.columns] / 20
    assert gain.value(stack) == pytest.approx([term(a) for a in stack])
    assert np.allclose(gain.gradient(stack), [autograd.grad(term)(a) for a in stack])
    assert np.allclose(gain.hessian(stack), [autograd.hessian(term)(a) for a in stack])

    a, v = stack[0], random.normal(size=10)

    def along(function):
        return lambda a: autograd.grad(function)(a) @ v

    assert np.allclose(gain.third(a, v), autograd.grad(along(along(term)))(a))
    assert gain.fourth(a, v) == pytest.approx(along(along(along(along(term))))(a))


def test_solutions_are_stationary_for_the_cost_of_the_windows(groups):
    diagram = contsym.trace(build(groups, classes=2), 4.0)
    assert diagram.complete
    best = diagram.best(4.0)
    assert best.D > 0.1
    for solution in diagram.at(4.0):
        assert pytest.approx(from_windows(groups, solution.q), abs=1e-10) == (
            solution.G,
            solution.D,
        )
    for pattern in range(len(groups)):
        change = np.outer([1, -1], np.arange(len(groups)) == pattern) * best.q.prod(axis=0) * 1e-4
        up, down = (np.dot(from_windows(groups, best.q + c), [1, 4.0]) for c in (change, -change))
        assert abs(up - down) < 1e-11


def test_first_split_of_two_shifted_patterns_has_a_closed_form():
    # Means ±m with variance s: the split is at β = (1 + ε)(m² + s)/m².
    problem = contsym.problem("gaussian-stimulus", [[1.0, 3.0], [-1.0, 3.0]], classes=2)
    assert problem.recipe.options["epsilon"] == 0.05
    assert contsym.trace(problem, 6.0).points[0].beta == pytest.approx(1.05 * 4, rel=1e-9)


def test_epsilon_bounds_the_gain_of_a_class_that_holds_one_window():
    problem = contsym.problem("gaussian-stimulus", [[1.0, 0], [-1.0, 0]], classes=2, epsilon=0.01)
    gain = contsym.trace(problem, 30.0, explore="best").best(30.0).D
    assert gain == pytest.approx(np.log2(1.01 / 0.01) / 2)


def test_units_and_mixing_of_the_stimulus_do_not_matter(groups):
    mixed = [x @ np.array([[1e6, 2e-5], [3e5, -1e-5]]) + [5e6, 0] for x in groups]
    first, second = (
        contsym.trace(build(g), 4.0, explore="best").best(4.0) for g in (groups, mixed)
    )
    assert pytest.approx(second.F, rel=1e-9) == first.F


def test_plugin_checks_pass(groups, tmp_path):
    np.save(tmp_path / "moments.npy", moments(groups))
    outcome = run("check", "gaussian-stimulus", tmp_path / "moments.npy", "-N", 3)
    assert outcome.status == 0, outcome.out + outcome.err


def test_a_saved_diagram_loads_and_extends(groups, tmp_path):
    problem = build(groups)
    contsym.trace(problem, 2.0, explore="best").save(tmp_path / "run.npz")
    longer = contsym.extend(contsym.load(tmp_path / "run.npz"), beta_max=5.0)
    direct = contsym.trace(problem, 5.0, explore="best")
    assert pytest.approx(direct.best(5.0).F, rel=1e-10) == longer.best(5.0).F


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([[1.0, 2, 3], [2, 2, 1]], {}, "2, 5, 9, 14"),
        ([[1.0, 2], [2, -0.5]], {}, "row 2 holds no covariance"),
        ([[1.0, 0], [1, 0]], {}, "singular"),
        ([[1.0, 2], [2, 1]], {"epsilon": 0}, "epsilon"),
    ],
)
def test_bad_moments_are_named(rows, options, cause):
    with pytest.raises(contsym.InputError, match=cause):
        contsym.problem("gaussian-stimulus", rows, classes=2, **options)
