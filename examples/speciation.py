"""A speciation model: N populations with traits x, all coupled alike, so with the symmetry S_N.

python examples/speciation.py
contsym trace examples/speciation.py -N 6
"""

import autograd.numpy as np

import contsym


@contsym.hookimpl
def contsym_problems():
    return {"speciation": speciation}


def field(x, beta):
    return beta * x + x**2 - x**3 - np.sum(x, axis=-1, keepdims=True)


def speciation(classes: int) -> contsym.Problem:
    """Speciation among N populations: ẋ_i = βx_i + x_i² − x_i³ − Σ_j x_j."""
    group = contsym.block_permutations(classes)
    return contsym.equivariant(field, group, np.zeros(classes), beta_start=-1.0, beta_max=1.5)


if __name__ == "__main__":
    diagram = contsym.trace(speciation(5))
    for point in diagram.points:
        print(f"{point.kind} at β = {point.beta:z.7f} on {point.isotropy}")
    solutions = diagram.at(1.5)
    print(f"{sum(s.orbit_size for s in solutions)} equilibria at β = 1.5; the stable ones:")
    for solution in solutions:
        if solution.index == 0:
            print(f"  {solution.orbit_size} of type {solution.isotropy}: {solution.x.round(4)}")
