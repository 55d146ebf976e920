"""The mean-field Potts model with N states: one object, whose q is the share of each state.

python examples/potts.py
contsym trace examples/potts.py -N 4
"""

import autograd.numpy as np

import contsym


@contsym.hookimpl
def contsym_problems():
    return {"potts": potts}


def potts(classes: int) -> contsym.Problem:
    """The mean-field Potts model: entropy + β·Σq²/2."""

    def f(q, beta):
        return -q * np.log(q) + beta * q**2 / 2

    return contsym.separable(f, size=1, classes=classes, beta_max=classes + 1)


if __name__ == "__main__":
    diagram = contsym.trace(potts(3))
    for point in diagram.points:
        print(f"{point.kind} at β = {point.beta:.7f} on {point.isotropy}")
    print(f"the optimum jumps at β = {diagram.transitions[0].beta:.7f}, which is 4 ln 2")
