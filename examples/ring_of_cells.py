"""A ring of n bistable cells, each coupled to its two neighbours, so with the symmetry D_n.

python examples/ring_of_cells.py
contsym trace examples/ring_of_cells.py --cells 8
"""

from typing import Annotated

import autograd.numpy as np

import contsym


@contsym.hookimpl
def contsym_problems():
    return {"ring": ring}


def field(x, beta):
    diffusion = np.roll(x, 1, axis=-1) - 2 * x + np.roll(x, -1, axis=-1)
    return beta * x + 0.4 * x**2 - x**3 + 0.3 * diffusion


def ring(*, cells: Annotated[int, "the number of cells"] = 6) -> contsym.Problem:
    """A ring of cells: ẋ_i = βx_i + 0.4x_i² − x_i³ + 0.3(x_{i−1} − 2x_i + x_{i+1})."""
    group = contsym.dihedral(cells)
    return contsym.equivariant(field, group, np.zeros(cells), beta_start=-1.0, beta_max=1.0)


if __name__ == "__main__":
    diagram = contsym.trace(ring())
    for point in diagram.points:
        print(f"{point.kind} at β = {point.beta:z.7f} on {point.isotropy}")
    solutions = diagram.at(1.0)
    print(f"{sum(s.orbit_size for s in solutions)} equilibria at β = 1:")
    for s in solutions:
        print(f"  {s.orbit_size} of type {s.isotropy}, index {s.index}: {s.x.round(3)}")
