"""`id` and `ib`, written as a user would write them, give the diagrams of the built-in ones."""

import autograd.numpy as anp
import jax.numpy as jnp
import numpy as np
import pytest
from diagrams import blob_entries, entries, mismatches
from tables import WITH_A_ZERO, random_table

import contsym

BLOBS, SMALL = contsym.four_blobs(), random_table(3, 3, 4)


def information(p_xt, joint, xp):
    mass = xp.sum(p_xt, axis=-1, keepdims=True)
    return xp.sum(p_xt * xp.log2(p_xt / (joint.sum(axis=1) * mass)))


def plain(constructor, joint, xp, classes):
    def f(q, beta):
        entropy = -xp.sum(joint.sum(axis=0) * q * xp.log2(q))
        return entropy + beta * information(xp.dot(q, joint.T), joint, xp)

    return constructor(f, size=joint.shape[1], classes=classes, units="bits")


def fast(joint, xp, **options):
    return contsym.entropic(
        joint.sum(axis=0), joint, d=lambda a: information(a, joint, xp), units="bits", **options
    )


def assert_same(problem, name, joint, classes, beta_max, **options):
    diagram = contsym.trace(problem, beta_max, **options)
    built_in = contsym.trace(contsym.problem(name, joint, classes=classes), beta_max, **options)
    assert diagram.reasons == []
    assert len(built_in.points) >= 2
    assert mismatches(entries(diagram), entries(built_in), 1e-7) == []
    assert pytest.approx(built_in.best(beta_max).F, abs=1e-10) == diagram.best(beta_max).F


def test_a_bare_f_gives_the_reference_diagram_of_the_blobs():
    diagram = contsym.trace(plain(contsym.separable, BLOBS, jnp, 3), 2)
    assert diagram.reasons == []
    assert mismatches(entries(diagram), blob_entries(3)) == []


def test_phi_by_autodiff_gives_the_reference_diagram_of_the_blobs():
    diagram = contsym.trace(fast(BLOBS, jnp, classes=3), 2)
    assert diagram.reasons == []
    assert mismatches(entries(diagram), blob_entries(3)) == []


@pytest.mark.parametrize("xp", [anp, jnp], ids=["autograd", "jax"])
@pytest.mark.parametrize("constructor", [contsym.separable, contsym.invariant])
def test_both_backends_and_constructors_agree(constructor, xp):
    assert_same(plain(constructor, SMALL, xp, 3), "id", SMALL, 3, 10, search=False)


def test_a_bare_f_reaches_the_face_of_a_table_with_a_zero():
    diagram = contsym.trace(plain(contsym.separable, WITH_A_ZERO, jnp, 2), 3)
    assert diagram.reasons == []
    betas = {point.kind: point.beta for point in diagram.points if point.connected}
    assert (betas["symmetry-breaking"], betas["boundary"]) == pytest.approx((2, 1.5), abs=1e-7)
    assert pytest.approx(1.4069793, abs=1e-7) == diagram.best(3).F


def test_a_homogeneous_phi_by_autodiff():
    def g(a):
        return jnp.sum(a) * jnp.log2(jnp.sum(a))

    assert_same(fast(SMALL, jnp, g=g, homogeneous=True), "ib", SMALL, None, 30)


def test_phi_on_a_table_of_low_rank_by_autograd():
    joint = np.repeat(SMALL, 3, axis=0) / 3
    assert_same(fast(joint, anp, classes=3), "id", joint, 3, 10, search=False)
