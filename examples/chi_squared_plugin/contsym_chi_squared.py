"""Information Distortion with Pearson's χ² in place of I(X;T), in the fast form."""

import autograd.numpy as np

import contsym


@contsym.hookimpl
def contsym_problems():
    return {"chi2": chi_squared}


def chi_squared(table: contsym.Table, classes: int) -> contsym.Problem:
    """H(T|Y) + β·χ²(X;T), in nats."""
    p_x, p_y = table.joint.sum(axis=1), table.joint.sum(axis=0)

    def phi(p_xt, beta):
        p_t = np.sum(p_xt)
        return beta * (np.sum(p_xt**2 / p_x) / p_t - p_t)

    declared = contsym.table_declaration(table)
    return contsym.entropic(p_y, table.joint, phi, classes=classes, **declared)
