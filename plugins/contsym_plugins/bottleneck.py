"""The Information Bottleneck: a homogeneous cost in the fast form."""

import numpy as np
from scipy import sparse

import contsym


@contsym.hookimpl
def contsym_problems() -> dict[str, object]:
    return {"ib": information_bottleneck}


def information_bottleneck(table: contsym.Table, classes: int | None = None) -> contsym.Problem:
    """Information Bottleneck: −I(Y;T) + β·I(X;T), in bits."""
    # A class's statistics are p(x, t) for each x, then its mass p(t).
    p_y = table.joint.sum(axis=0)
    stack = sparse.vstack if sparse.issparse(table.joint) else np.vstack
    is_mass = np.append(np.zeros(table.joint.shape[0]), 1.0)
    # −I(Y;T) = H(T|Y) + Σ p(t) log p(t);  I(X;T) = Σ p(x, t) log p(t|x) − Σ p(t) log p(t)
    return contsym.entropic(
        p_y,
        stack([table.joint, p_y[None]]),
        contsym.LogTerms(g=is_mass, d=1 - 2 * is_mass),
        classes=classes,
        homogeneous=True,
        units="bits",
        **contsym.table_declaration(table),
    )
