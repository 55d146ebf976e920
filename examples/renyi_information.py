"""Information Distortion with Rényi's information of order α in place of I(X;T).

It is the logarithm of a sum over the classes, so it couples them and needs `contsym.invariant`.

    python examples/renyi_information.py
    contsym trace examples/renyi_information.py table.csv -N 3 --alpha 2 --beta-max 2
"""

from typing import Annotated

import autograd.numpy as np
from scipy import sparse

import contsym

TABLE = [[8, 2, 1, 1], [2, 7, 3, 1], [1, 2, 4, 9]]


@contsym.hookimpl
def contsym_problems():
    return {"renyi": renyi}


def renyi(
    table: contsym.Table,
    classes: int,
    *,
    alpha: Annotated[float, "the order of the divergence"] = 2.0,
) -> contsym.Problem:
    """H(T|Y) + β·D_α[p(x, t) ‖ p(x)p(t)], in bits."""
    if not alpha > 0 or alpha == 1:
        raise contsym.InputError(f"alpha must be positive and not 1 (which is `id`), not {alpha}")
    joint = sparse.csr_array(table.joint).toarray()
    p_x, p_y = joint.sum(axis=1), joint.sum(axis=0)

    def entropy(q):
        return -np.sum(p_y * q * np.log2(q))

    def information(q):
        independent = np.outer(np.dot(q, p_y), p_x)
        ratio = np.dot(q, joint.T) / independent
        return np.log2(np.sum(independent * ratio**alpha)) / (alpha - 1)

    declared = contsym.table_declaration(table)
    return contsym.invariant(
        g=entropy, d=information, size=len(p_y), classes=classes, units="bits", **declared
    )


if __name__ == "__main__":
    diagram = contsym.trace(contsym.problem(renyi, TABLE, classes=3), beta_max=2)
    for point in diagram.points:
        print(f"{point.kind} at β = {point.beta:.7f} on {point.isotropy}")
