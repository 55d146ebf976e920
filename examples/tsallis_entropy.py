"""Information Distortion with Tsallis's entropy of order α in place of Shannon's.

For α > 1 the entropy has a finite slope at q = 0, so the best clusterings have exact zeros.

    python examples/tsallis_entropy.py
    contsym trace examples/tsallis_entropy.py table.csv -N 2 --alpha 2 --beta-max 3
"""

from typing import Annotated

import autograd.numpy as np
from scipy import sparse

import contsym

TABLE = [[8, 2, 1, 1], [2, 7, 3, 1], [1, 2, 4, 9]]


@contsym.hookimpl
def contsym_problems():
    return {"tsallis": tsallis}


def tsallis(
    table: contsym.Table,
    classes: int,
    *,
    alpha: Annotated[float, "the order of the entropy; 1 is Shannon's"] = 2.0,
) -> contsym.Problem:
    """Tsallis's H_α(T|Y) + β·I(X;T), in bits."""
    if not alpha > 0:
        raise contsym.InputError(f"alpha must be positive, not {alpha}")
    joint = sparse.csr_array(table.joint).toarray()
    p_x, p_y = joint.sum(axis=1), joint.sum(axis=0)

    def deformed_log(q):
        if alpha == 1:
            return np.log(q)
        if abs(alpha - 1) < 0.02:  # where the plain formula cancels
            return np.expm1((alpha - 1) * np.log(q)) / (alpha - 1)
        return (q ** (alpha - 1) - 1) / (alpha - 1)

    def entropy(q):
        return -np.dot(p_y, q * deformed_log(q)) / np.log(2)

    def information(q):
        p_xt = np.dot(joint, q)
        return np.sum(p_xt * np.log2(p_xt / (p_x * np.sum(p_xt))))

    declared = contsym.table_declaration(table)
    declared["observables"]["zeros"] = lambda q, beta: np.sum(q == 0)
    return contsym.separable(
        g=entropy, d=information, size=len(p_y), classes=classes, units="bits", **declared
    )


if __name__ == "__main__":
    diagram = contsym.trace(contsym.problem(tsallis, TABLE, classes=2, alpha=2), beta_max=3)
    print(diagram.best(3).q)
