"""Deliberately broken problems: each must fail the right rule, and name the offender."""

import logging
import math
import re

import autograd.numpy as anp
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from commands import run
from scipy import sparse, special
from tables import TERNARY_CHANNEL, WITH_A_ZERO, block_table, random_table

import contsym
from contsym.analysis.checks import quick_checks, speed, speed_advice
from contsym.testing import assert_conforms

JOINT = random_table(0, 3, 4)
WEIGHTS = JOINT.sum(axis=0)
RIGHT = {
    "value": lambda q, b: -WEIGHTS @ (q * np.log(q)) + b * np.sum((JOINT @ q) ** 2),
    "gradient": lambda q, b: -WEIGHTS * (np.log(q) + 1) + 2 * b * JOINT @ q @ JOINT,
    "hessian": lambda q, b: -np.diag(WEIGHTS / q) + 2 * b * JOINT.T @ JOINT,
    "slope": lambda q, b: np.sum((JOINT @ q) ** 2),
    "mixed": lambda q, b: 2 * JOINT @ q @ JOINT,
    "third": lambda q, b, v: WEIGHTS * (v / q) ** 2,
    "fourth": lambda q, b, v: -2 * WEIGHTS @ (v**4 / q**3),
}


def by_hand(**changes):
    return contsym.separable(contsym.Function(**RIGHT | changes), size=4, classes=3)


def entropy(q, xp=anp):
    return -xp.sum(WEIGHTS * q * xp.log(q))


def relevance(q):
    return anp.sum(anp.dot(q, JOINT.T) ** 2)


def rejected(problem, rule):
    """The one failure, which both `check` and `trace` must report."""
    verdict = contsym.check(problem)
    assert not verdict
    assert {finding.rule for finding in verdict.failures} == {rule}
    with pytest.raises(contsym.InputError, match=re.escape(f"[{rule}]")):
        contsym.trace(problem, 1)
    return str(verdict.failures[0])


def test_right_derivatives_have_the_taylor_slope_three():
    messages = {f.rule: f.message for f in assert_conforms(by_hand()).findings}
    for rule in ("gradient", "hessian", "third", "fourth"):
        assert messages[rule].startswith("Taylor slope 3.0")
    assert messages["slope"].startswith("exact")


@pytest.mark.parametrize("error", [1.0, 1e-2, 1e-4])
@pytest.mark.parametrize("name", ["gradient", "hessian", "slope", "mixed", "third", "fourth"])
def test_a_wrong_factor(name, error):
    problem = by_hand(**{name: lambda *arguments: RIGHT[name](*arguments) * (1 + error)})
    assert "by hand: Taylor slope 1.0 in place of 3" in rejected(problem, name)


@pytest.mark.parametrize(
    ("name", "entry"), [("gradient", (2,)), ("mixed", (1,)), ("hessian", (3, 0)), ("third", (3,))]
)
def test_one_entry_slightly_wrong_is_named(name, entry):
    def wrong(*arguments):
        result = RIGHT[name](*arguments)
        result[entry] += 1e-5
        return result

    assert f"{name}{list(entry)}" in rejected(by_hand(**{name: wrong}), name)


def test_an_error_that_vanishes_at_the_uniform_solution():
    problem = by_hand(gradient=lambda q, b: RIGHT["gradient"](q, b) + b * (q - 1 / 3) ** 3)
    rejected(problem, "gradient")


def test_an_error_only_near_the_boundary_needs_the_full_check():
    problem = by_hand(hessian=lambda q, b: RIGHT["hessian"](np.maximum(q, 0.05), b))
    assert [finding.rule for finding in contsym.check(problem).failures] == ["hessian"]


def test_the_term_at_fault_is_named():
    d = contsym.Function(lambda a: a @ a, gradient=lambda a: 2 * a, hessian=lambda a: np.eye(3))
    problem = contsym.entropic(WEIGHTS, JOINT, d=d, classes=2)
    assert "the term d, by hand" in rejected(problem, "hessian")


def test_a_wrong_gradient_among_many_objects():
    points = np.random.default_rng(0).normal(size=(2, 200_000))
    weights = np.full(points.shape[1], 1 / points.shape[1])
    d = contsym.Function(lambda a: a @ a, gradient=lambda a: 2.001 * a)
    with pytest.raises(contsym.InputError, match="gradient"):
        quick_checks(contsym.entropic(weights, points * weights, d=d, classes=2))


def test_a_hessian_that_is_not_finite(capfd):
    problem = contsym.entropic(
        WEIGHTS, JOINT, lambda a, b: b * a @ a, hessian=lambda a, b: np.eye(3) * np.nan, classes=2
    )
    assert "not finite" in rejected(problem, "hessian")
    assert capfd.readouterr() == ("", "")


def test_a_batched_function_that_sums_over_the_stack():
    d = contsym.Function(
        lambda a: np.sum(a, axis=-1) ** 2 / 2,
        gradient=lambda a: np.full(a.shape, a.sum()),
        batched=True,
    )
    assert "the gradient of the term d" in rejected(
        contsym.entropic(WEIGHTS, JOINT, d=d, classes=2), "batched"
    )


def test_a_cost_with_noise_in_it():
    random = np.random.default_rng(0)
    problem = contsym.separable(lambda q, b: entropy(q) + random.random(), size=4, classes=2)
    rejected(problem, "repeatable")


@pytest.mark.parametrize("bias", [1.0, 1e-6])
@pytest.mark.parametrize("row", [1, 3])
def test_a_class_that_is_favoured(row, bias):
    problem = contsym.invariant(
        lambda q, b: entropy(q) + b * (relevance(q) + bias * q[row, 0] ** 2), size=4, classes=4
    )
    assert f"rows 0 and {row} of q" in rejected(problem, "symmetry")


def test_a_cost_with_only_cyclic_symmetry():
    def ring(q):
        return anp.sum(q * anp.roll(q, 1, axis=0))

    rejected(contsym.invariant(g=entropy, d=ring, size=4, classes=4), "symmetry")


def test_a_cost_that_is_symmetric_only_on_the_simplex():
    def d(q):
        return relevance(q[0]) + relevance(1 - q[0])

    problem = contsym.invariant(g=entropy, d=d, size=4, classes=2)
    assert "do not sum to 1" in rejected(problem, "symmetry")


def test_a_cost_that_reads_the_padding():
    problem = contsym.invariant(g=entropy, d=relevance, size=(4, 3), classes=(2, 2))
    rejected(problem, "padding")


def bottleneck(mass_factor, **options):
    def g(a):
        return mass_factor * anp.sum(a) * anp.log(anp.sum(a))

    return contsym.entropic(WEIGHTS, JOINT, g=g, d=lambda a: a @ a / anp.sum(a), **options)


@pytest.mark.parametrize("mass_factor", [0.0, 1 / math.log(2), 1 + 1e-6])
def test_homogeneity_that_does_not_hold(mass_factor):
    assert "differs from c·f(q)" in rejected(
        bottleneck(mass_factor, homogeneous=True), "homogeneous"
    )


def test_homogeneity_that_is_not_declared():
    def g(q):
        return entropy(q) + anp.sum((q @ WEIGHTS) * anp.log(q @ WEIGHTS))

    def d(q):
        return anp.sum(anp.sum((q @ JOINT.T) ** 2, axis=-1) / (q @ WEIGHTS))

    for problem in (
        bottleneck(1.0, classes=2),
        contsym.separable(g=g, d=d, size=4, classes=2),
        contsym.invariant(g=g, d=d, size=4, classes=3),
    ):
        assert "homogeneous=True" in rejected(problem, "homogeneous")
    assert_conforms(bottleneck(1.0, homogeneous=True))
    quick_checks(bottleneck(1 - 1e-6, classes=2))


def swallowing(q, b):
    try:
        return entropy(q) + b * math.exp(q[0])
    except TypeError:
        return entropy(q)


@pytest.mark.parametrize(
    "f",
    [
        lambda q, b: entropy(q) + b * anp.sum(q * getattr(q, "_value", q)),
        lambda q, b: entropy(q, jnp) + b * q @ jax.lax.stop_gradient(q),
        swallowing,
    ],
)
def test_a_cost_that_autodiff_follows_wrongly(f):
    assert "Autodiff is misled" in rejected(contsym.separable(f, size=4, classes=2), "gradient")


def test_a_nan_from_the_unused_branch_of_where():
    def f(q, b):
        a = anp.dot(np.r_[JOINT, np.zeros((1, 4))], q)
        return entropy(q) + b * anp.sum(anp.where(a > 0, a * anp.log(a), 0))

    assert "np.where" in rejected(contsym.separable(f, size=4, classes=2), "gradient")


def assigning(q, b):
    squares = q**2
    squares[0] = 0
    return entropy(q) + b * anp.sum(squares)


@pytest.mark.parametrize(
    ("f", "advice"),
    [
        (lambda q, b: entropy(q) + b * math.log(q[0]), "in place of the math module"),
        (lambda q, b: float(entropy(q)), "in place of the math module"),
        (lambda q, b: entropy(np.asarray(q), np), "import autograd.numpy"),
        (lambda q, b: anp.sum(special.entr(q)), "q * np.log(q)"),
        (lambda q, b: anp.sum(sparse.csr_array(JOINT) @ q), "sparse matrix"),
        (lambda q, b: q.dot(q), "np.dot(a, b)"),
        (assigning, "`squares[0] = 0`). Build new arrays"),
        (lambda q, b: entropy(q, jnp) if q[0] > 0 else 0.0, "jnp.where"),
        (lambda q, b: entropy(q, jnp) + np.log(q[0]), "jax.numpy throughout"),
    ],
)
def test_a_cost_that_autodiff_cannot_follow(f, advice):
    problem = contsym.separable(f, size=4, classes=2)
    with pytest.raises(contsym.InputError, match="cannot follow the cost") as raised:
        contsym.trace(problem, 1)
    assert advice in str(raised.value)
    assert "test_broken_problems.py line" in str(raised.value)
    assert str(raised.value) in str(contsym.check(problem).failures[0])


def ring(x, beta):
    return beta * x - x**3 + 0.3 * (anp.roll(x, 1) + anp.roll(x, -1))


def on_a_ring(field=None, **options):
    return contsym.equivariant(field, contsym.dihedral(5), np.zeros(5), beta_start=-2, **options)


def test_a_field_that_lacks_one_generator():
    assert_conforms(on_a_ring(ring))
    problem = on_a_ring(lambda x, b: ring(x, b) + 1e-5 * anp.roll(x, 1))
    assert "f(g·x) differs" in rejected(problem, "symmetry")
    assert len(contsym.check(problem).failures) == 1


def test_a_wrong_jacobian():
    def jacobian(x, beta):
        return np.diag(beta - 3 * x**2) + 0.3 * (np.eye(5, k=1) + np.eye(5, k=-1) + np.eye(5, k=4))

    assert "jacobian[4, 0]" in rejected(on_a_ring(ring, jacobian=jacobian), "jacobian")


def test_a_potential_without_its_symmetry():
    rejected(on_a_ring(potential=lambda x, b: anp.sum(b * x**2 - x**4) + x[0] ** 3), "symmetry")


def only(findings):
    (finding,) = findings
    return finding


def test_a_kernel_at_every_beta():
    problem = contsym.separable(lambda q, b: -q[0] * anp.log(q[0]), size=2, classes=2)
    assert "[kernel] the starting branch: it is singular at every β" in str(
        only(contsym.check(problem).failures)
    )


@pytest.mark.parametrize(
    ("table", "remark"),
    [
        (TERNARY_CHANNEL, f"β = {1 / 0.49:.8g}: 2 eigenvalues vanish together"),
        (block_table(0), "β = 1: the data fall into 2 blocks"),
    ],
)
def test_kernels_that_the_classes_do_not_explain_are_notes(table, remark):
    verdict = assert_conforms(contsym.problem("id", table, classes=3))
    assert remark in str(only(verdict.notes))


def test_a_guard_in_the_logarithm_is_noted():
    problem = contsym.separable(
        g=lambda q: -WEIGHTS @ (q * anp.log(q + 1e-12)), d=relevance, size=4, classes=2
    )
    assert only(assert_conforms(problem).notes).rule == "boundary"


@pytest.mark.parametrize(
    ("d", "notes"),
    [(lambda a: a @ anp.log(a / anp.sum(a)), ["boundary"]), (lambda a: a @ a / anp.sum(a), [])],
)
def test_logarithms_of_a_statistic_that_can_vanish_are_noted(d, notes):
    problem = contsym.entropic(WITH_A_ZERO.sum(axis=0), WITH_A_ZERO, d=d, classes=2)
    assert [note.rule for note in assert_conforms(problem).notes] == notes


def test_an_observable_that_fails():
    problem = contsym.separable(
        g=entropy, d=relevance, size=4, classes=2, observables={"peak": lambda q: q.max()}
    )
    with pytest.raises(AssertionError, match=r"\[observable\] peak: it fails on \(q, beta\)"):
        assert_conforms(problem)


def test_the_command(tmp_path):
    plugin = tmp_path / "sloppy.py"
    plugin.write_text(
        "import numpy as np, contsym\n"
        "def build(classes: int, *, factor: float = 1.0):\n"
        "    return contsym.separable(lambda q, b: -q * np.log(q) + b * q**2 / 2, size=1,\n"
        "        classes=classes, gradient=lambda q, b: -np.log(q) - 1 + factor * b * q)\n"
        "contsym_problems = contsym.hookimpl(lambda: {'sloppy': build})\n"
    )
    right = run("check", plugin, "-N", 3)
    assert right.status == 0
    assert "a generic kernel at β = 3\n" in right.out
    wrong = run("check", plugin, "-N", 3, "--factor", 1.001, "--json")
    assert (wrong.status, wrong.json["ok"]) == (2, False)
    assert [f["rule"] for f in wrong.json["findings"] if f["status"] == "failed"] == ["gradient"]
    traced = run("trace", plugin, "-N", 3, "--factor", 1.001)
    assert (traced.status, traced.out) == (2, "")
    assert "[gradient]" in traced.err
    assert run("check", plugin, "-N", 3, "--beta-max", -1).status == 2


def test_a_slow_run_is_told_once_how_to_be_fast(monkeypatch, caplog):
    slow = contsym.separable(lambda q, b: -q * anp.log(q) + b * q**2 / 2, size=1, classes=2)
    monkeypatch.setattr(speed, "PATIENCE_SECONDS", 0.0)
    with caplog.at_level(logging.WARNING, "contsym"):
        contsym.trace(slow, 3, search=False)
    assert "jax.numpy" in only(caplog.messages)
    assert speed_advice(by_hand()) is None
