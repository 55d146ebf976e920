"""Information Distortion in the fast form."""

import numpy as np
from scipy import sparse

import contsym


@contsym.hookimpl
def contsym_problems() -> dict[str, object]:
    return {"id": information_distortion}


def information_distortion(table: contsym.Table, classes: int) -> contsym.Problem:
    """Information Distortion: H(T|Y) + β·I(X;T), in bits."""
    # A class's statistics are p(x, t) for each x, then its mass p(t).
    p_y = table.joint.sum(axis=0)
    stack = sparse.vstack if sparse.issparse(table.joint) else np.vstack
    # I(X;T) = Σ p(x, t) log p(t|x) − Σ p(t) log p(t)
    relevance = np.append(np.ones(table.joint.shape[0]), -1.0)
    return contsym.entropic(
        p_y,
        stack([table.joint, p_y[None]]),
        contsym.LogTerms(d=relevance),
        classes=classes,
        units="bits",
        **contsym.table_declaration(table),
    )
