"""A plugin file with options of several types, an observable, and a habit of printing."""

from typing import Annotated, Literal

import numpy as np

import contsym

print("loading")


@contsym.hookimpl
def contsym_problems():
    return {"potts": potts}


def potts(
    classes: int,
    *,
    coupling_strength: Annotated[float, "the factor on β"] = 1.0,
    doubled: bool = False,
    units: Literal["nats", "bits"] = "nats",
    seed: int = 0,
):
    """The mean-field Potts model."""
    print("building")
    factor = coupling_strength * (2 if doubled else 1)
    square = contsym.Function(
        lambda a, beta: factor * beta * a[0] ** 2 / 2,
        gradient=lambda a, beta: factor * beta * a,
        hessian=lambda a, beta: np.array([[factor * beta]]),
        third=lambda a, beta, v: np.zeros(1),
        fourth=lambda a, beta, v: 0.0,
    )
    observables = {"largest": lambda q, beta: q.max(), "undefined": lambda q, beta: np.nan}
    return contsym.entropic(
        [1.0], [[1.0]], square, classes=classes, units=units, observables=observables
    )
