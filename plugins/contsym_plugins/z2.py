"""A subcritical pitchfork that turns back in two folds."""

import numpy as np

import contsym


@contsym.hookimpl
def contsym_problems() -> dict[str, object]:
    return {"z2": subcritical_pitchfork}


def subcritical_pitchfork() -> contsym.Problem:
    """The vector field ẋ = βx + x³ − x⁵, with the symmetry x → −x."""
    return contsym.equivariant(
        lambda x, beta: beta * x + x**3 - x**5,
        contsym.generated([-np.eye(1)]),
        start=[0.0],
        jacobian=lambda x, beta: beta + 3 * x**2 - 5 * x**4,
        beta_start=-1.0,
        beta_max=1.0,
        observables={"|x|": lambda x, beta: abs(x[0])},
    )
