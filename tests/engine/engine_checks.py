"""What the engine's tests share."""

import dense
import numpy as np
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

import contsym

seeds = st.integers(0, 10**6)


def examples(count):
    return settings(
        max_examples=count,
        derandomize=True,
        database=None,
        phases=[Phase.explicit, Phase.generate],  # a smaller seed is no simpler a case
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )


def traced(name, data, classes, beta_max, **options):
    """A diagram that must be complete."""
    diagram = contsym.trace(contsym.problem(name, data, classes=classes), beta_max, **options)
    assert diagram.complete, diagram.reasons
    return diagram


def critical_betas(table):
    """Where the uniform solution of `id` breaks its symmetry."""
    joint = table / table.sum()
    singular = np.linalg.svd(joint / np.sqrt(np.outer(joint.sum(1), joint.sum(0))))[1][1:]
    return 1 / singular[singular > 1e-7] ** 2


def assert_agrees_with_dense(cost, solution):
    q, beta = solution.q, solution.beta
    if cost.homogeneous:
        q = q[q.any(axis=1)]
    assert abs(q.sum(axis=0) - 1).max() < 1e-9
    assert dense.residual(cost, q, beta) < 1e-8, solution
    assert abs(solution.G - cost.G(q)) < 1e-9, solution
    assert abs(solution.D - cost.D(q)) < 1e-9 * max(1, abs(solution.D)), solution
    # At a special point, an eigenvalue is zero and may count either way.
    values = dense.spectrum(cost, q, beta)
    assert (values > 1e-7).sum() <= solution.index <= (values > -1e-7).sum(), solution


def assert_slices_hold(diagram, cost, betas):
    """At each β every solution agrees with the dense computation, and their indices add up."""
    for beta in betas:
        solutions = diagram.at(beta)
        for solution in solutions:
            assert_agrees_with_dense(cost, solution)
        assert sum(s.orbit_size * (-1) ** s.index for s in solutions) == 1, beta
