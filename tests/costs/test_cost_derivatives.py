"""However a cost is stated, its derivatives are those of a closed form."""

import math

import autograd.numpy as anp
import cloudpickle
import jax.numpy as jnp
import numpy as np
import pytest

import contsym
from contsym.problems.derivatives import Function, make_cost

MATRIX = np.random.default_rng(0).random((2, 3))
XS = np.random.default_rng(1).uniform(0.1, 0.9, (40, 3))
V, BETA = np.array([0.3, -0.5, 0.2]), 1.7


def g(x, xp):
    return -xp.sum(x * xp.log(x))


def d(x, xp):
    return xp.sum(xp.exp(MATRIX @ x))


def gradient(x, b):
    return -np.log(x) - 1 + b * np.exp(MATRIX @ x) @ MATRIX


def hessian(x, b):
    return -np.diag(1 / x) + b * (MATRIX.T * np.exp(MATRIX @ x)) @ MATRIX


def cost(f=None, g=None, d=None, **by_hand):
    return make_cost(f, g, d, np.full(3, 0.5), 0.0, **by_hand)


def opaque(x, b):
    return math.fsum([g(x, np), b * d(x, np)])


WAYS = {
    "autograd": lambda: cost(lambda x, b: g(x, anp) + b * d(x, anp)),
    "jax": lambda: cost(lambda x, b: g(x, jnp) + b * d(x, jnp)),
    "a term each": lambda: cost(g=lambda x: g(x, anp), d=lambda x: d(x, jnp)),
    "gradient by hand": lambda: cost(lambda x, b: g(x, anp) + b * d(x, anp), gradient=gradient),
    "hessian by hand": lambda: cost(lambda x, b: g(x, anp) + b * d(x, anp), hessian=hessian),
    "no autodiff": lambda: cost(opaque, gradient=gradient, hessian=hessian),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_derivative(way):
    stated, growth = WAYS[way](), np.exp(XS @ MATRIX.T)
    value, slope = [opaque(x, BETA) for x in XS], growth.sum(axis=1)
    gradients, hessians = (np.array([f(x, BETA) for x in XS]) for f in (gradient, hessian))
    expected = {"value": value, "slope": slope, "gradient": gradients, "mixed": growth @ MATRIX}
    for name, result in (expected | {"hessian": hessians}).items():
        np.testing.assert_allclose(getattr(stated, name)(XS, BETA), result, atol=1e-12, rtol=0)
    together = (*stated.first_order(XS, BETA), *stated.second_order(XS, BETA, along=MATRIX))
    wanted = value, slope, gradients, gradients, MATRIX @ hessians, growth @ MATRIX
    for result, right in zip(together, wanted, strict=True):
        np.testing.assert_allclose(result, right, atol=1e-12, rtol=0)
    x, moves = XS[0], MATRIX @ V
    third = (V / x) ** 2 + BETA * (growth[0] * moves**2) @ MATRIX
    fourth = -2 * np.sum(V**4 / x**3) + BETA * growth[0] @ moves**4
    tolerance = 1e-7 if way == "no autodiff" else 1e-12
    assert stated.third(x, V, BETA) == pytest.approx(third, rel=tolerance)
    assert stated.fourth(x, V, BETA) == pytest.approx(fourth, rel=tolerance)


@pytest.mark.parametrize("beta", [0.0, 1e-13, 2.0, 1e4])
@pytest.mark.parametrize("power", [1, 3])
def test_the_beta_derivatives_of_a_hand_written_cost(beta, power):
    stated = cost(
        lambda x, b: opaque(x, (1 + b) ** power),
        gradient=lambda x, b: gradient(x, (1 + b) ** power),
    )
    rate = power * (1 + beta) ** (power - 1)
    assert stated.slope(XS[:1], beta)[0] == pytest.approx(rate * d(XS[0], np), rel=1e-9)


def test_d_alone():
    alone = cost(d=lambda x: d(x, anp))
    assert alone.second_order(XS[:1], BETA)[1][0] == pytest.approx(
        hessian(XS[0], BETA) - hessian(XS[0], 0)
    )
    assert alone.first_order(XS[:1], BETA)[0][0] == pytest.approx(BETA * d(XS[0], np))


def test_a_function_may_overwrite_its_argument_and_reuse_its_result():
    buffer = np.empty(3)

    def careless(x, b):
        buffer[:] = gradient(x, b)
        x[:] = 0
        return buffer

    xs = XS.copy()
    results = cost(opaque, gradient=careless).gradient(xs, BETA)
    assert (xs == XS).all()
    assert (results == [gradient(x, BETA) for x in XS]).all()


def test_jax_traces_a_cost_once_for_all_stack_heights_and_copies():
    original = WAYS["jax"]()
    whole = original.gradient(XS, BETA)
    copy = cloudpickle.loads(cloudpickle.dumps(original))
    copy.autodiff.value = None
    for height in (1, 7, 33):
        assert (copy.gradient(XS[:height], BETA) == whole[:height]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"f": lambda q, b: q}, r"one number, not an array of shape \(3,\)"),
        ({"f": lambda q, b: jnp.log(q)}, r"one number, not an array of shape \(3,\)"),
        ({"f": lambda q, b: None}, "finite real number, but gave None"),
        ({"f": lambda q, b: q @ q / b}, "gave inf at the start, where β = 0"),
        ({"f": lambda q: q @ q}, r"fails when called with an array of shape \(3,\) and beta"),
        ({"d": lambda q, b: q @ q}, r"the term d fails when called with .* alone"),
        ({"f": 3.0}, "must be a function"),
        ({"g": np.sum}, "either as one function"),
        ({"f": opaque, "d": np.sum}, "either as one function"),
        ({"f": Function(opaque), "gradient": gradient}, "into the contsym.Function"),
        ({"f": opaque, "gradient": gradient, "hessian": gradient}, r"have the shape \(3, 3\)"),
        ({"f": opaque, "gradient": lambda q: q}, "the gradient of the cost fails: TypeError"),
        ({"f": lambda q, b: jnp.ones(3, "float32") @ q**2}, "single-precision"),
    ],
)
def test_a_cost_that_cannot_be_used(options, message):
    with pytest.raises(contsym.InputError, match=message):
        contsym.trace(contsym.separable(size=3, classes=2, **options), 1)
