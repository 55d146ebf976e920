"""What autodiff costs: `id` on the four blobs at N = 3, stated in ways that need it.

Every run builds its problem afresh, so jax compiles within the time shown. Imports are left out.
"""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import contsym
from benchmarks.harness import Line, Options, timed

CLASSES = 3


def bare(joint: np.ndarray, xp: Any, **by_hand: Any) -> contsym.Problem:
    """`xp` is the numpy that the cost is written with."""
    p_x, p_y = joint.sum(axis=1), joint.sum(axis=0)

    def f(q: Any, beta: Any) -> Any:
        p_xt = xp.dot(joint, q)
        information = xp.dot(p_xt, xp.log2(p_xt / (p_x * xp.dot(p_y, q))))
        return beta * information - xp.dot(p_y, q * xp.log2(q))

    return contsym.separable(f, size=len(p_y), classes=CLASSES, units="bits", **by_hand)


def by_hand(joint: np.ndarray) -> contsym.Problem:
    p_x, p_y = joint.sum(axis=1), joint.sum(axis=0)

    def mixed(q: np.ndarray, beta: float) -> np.ndarray:
        return np.log2(joint @ q / (p_x * (p_y @ q))) @ joint

    def gradient(q: np.ndarray, beta: float) -> np.ndarray:
        return beta * mixed(q, beta) - p_y * np.log2(np.e * q)

    def hessian(q: np.ndarray, beta: float) -> np.ndarray:
        information = (joint.T / (joint @ q)) @ joint - np.outer(p_y, p_y / (p_y @ q))
        return (beta * information - np.diag(p_y / q)) / np.log(2)

    return bare(joint, np, gradient=gradient, hessian=hessian, mixed=mixed)


def fast_form(joint: np.ndarray, xp: Any) -> contsym.Problem:
    p_x = joint.sum(axis=1)

    def phi(p_xt: Any, beta: Any) -> Any:
        return beta * xp.dot(p_xt, xp.log2(p_xt / (p_x * xp.sum(p_xt))))

    return contsym.entropic(joint.sum(axis=0), joint, phi, classes=CLASSES, units="bits")


def autodiff(options: Options) -> Iterator[Line]:
    import autograd.numpy as anp
    import jax.numpy as jnp

    logging.getLogger("contsym").setLevel(logging.ERROR)
    joint = contsym.four_blobs()

    def run(build: Callable[[], contsym.Problem], beta_max: float) -> tuple[float, Any]:
        return timed(lambda: contsym.trace(build(), beta_max))

    def lines(
        baseline: str, build: Callable[[], contsym.Problem], beta_max: float, *works: Any
    ) -> Iterator[Line]:
        base_seconds, expected = run(build, beta_max)
        for work, state, within in works:
            seconds, diagram = run(state, beta_max)
            yield Line(
                f"{work}, blobs, N = {CLASSES}, β ≤ {beta_max:g}",
                seconds,
                baseline,
                base_seconds,
                within=within,
                right=_same_points(diagram, expected),
                check="the same special points",
            )

    yield from lines(
        "id",
        partial(contsym.problem, "id", joint, classes=CLASSES),
        2.0,
        ("φ by jax, with compiling", partial(fast_form, joint, jnp), 5),
        ("φ by autograd", partial(fast_form, joint, anp), None),
    )
    hand, short = partial(by_hand, joint), 1.05 if options.quick else 2.0
    with_jax = ("bare f by jax, with compiling", partial(bare, joint, jnp), 5)
    yield from lines("dense hand derivatives", hand, 2.0, with_jax)
    yield from lines(
        "dense hand derivatives",
        hand,
        short,
        ("bare f by autograd", partial(bare, joint, anp), None),
    )


def _same_points(diagram: contsym.Diagram, expected: contsym.Diagram) -> bool:
    found, wanted = ([p.beta for p in d.points if p.connected] for d in (diagram, expected))
    return diagram.complete and len(found) == len(wanted) and np.allclose(found, wanted, 1e-7)
