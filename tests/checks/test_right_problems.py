"""The checks must pass every built-in, and any other right problem however badly scaled."""

import autograd.numpy as anp
import numpy as np
import pytest
from scipy import sparse
from tables import random_points, random_table

import contsym
from contsym.analysis.checks import quick_checks
from contsym.testing import assert_conforms

TABLE, POINTS = random_table(2), random_points(0)
MOMENTS = np.c_[POINTS[:8], np.tile([1.0, 0.2, 0.7], (8, 1))]
BUILT_IN = {
    "id": ("four-blobs", {"classes": 4}),
    "ib": ("four-blobs", {}),
    "da": (POINTS, {"classes": 3}),
    "da-mass": (POINTS, {}),
    "rd": (([0.4, 0.6], [[1, 0, 0.3], [0, 1, 0.3]]), {}),
    "z2": (None, {}),
    "joint": (TABLE, {"classes": 2}),
    "gaussian-stimulus": (MOMENTS, {"classes": 3}),
}


def test_no_built_in_is_left_out():
    registry = contsym.registered_problems()
    own = [n for n, p in registry.items() if p.builder.__module__.startswith("contsym_plugins")]
    assert (sorted(own), registry.broken) == (sorted(BUILT_IN), [])


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in(name):
    data, options = BUILT_IN[name]
    verdict = assert_conforms(contsym.problem(name, data, **options))
    assert verdict.notes == []
    assert {"start", "kernel"} <= {finding.rule for finding in verdict.findings}


def test_the_kernels_of_id_are_at_the_singular_values():
    verdict = contsym.check(contsym.problem("id", "four-blobs", classes=3), 2)
    assert verdict.findings[-1].message == "a generic kernel at β = 1.038706, 1.133929, 1.390994"


@pytest.mark.parametrize("name", ["id", "ib"])
def test_a_sparse_table(name):
    table = sparse.random_array((600, 700), density=0.02, rng=0)
    assert_conforms(contsym.problem(name, table, classes=3), 1.2)


def awkward_problems(seed):
    """Tables from nearly independent to nearly deterministic, and points of any size."""
    random = np.random.default_rng(seed)
    shape, classes = random.integers(1, 6, 2), int(random.choice([1, 2, 7]))
    joint = np.exp(random.normal(size=shape) * random.choice([0, 1e-6, 1, 20]))
    joint /= joint.sum()
    p_x, p_y = joint.sum(axis=1), joint.sum(axis=0)
    alpha = random.choice([0.5, 1 + 1e-8, 3])

    def information(a):
        return anp.sum(a * anp.log(a / (p_x * anp.sum(a))))

    yield contsym.entropic(p_y, joint, lambda a, b: b * information(a), classes=classes)
    yield contsym.separable(
        g=lambda q: p_y @ (q - q**alpha) / (alpha - 1),
        d=lambda q: information(anp.dot(joint, q)),
        size=len(p_y),
        classes=classes,
    )
    points = random.normal(size=shape) * 10.0 ** random.integers(-8, 8) + random.choice([0, 1e6])
    for name, data in (("id", joint), ("ib", joint), ("da", points), ("da-mass", points)):
        yield contsym.problem(name, data, classes=classes)


def test_awkward_but_right_problems_are_never_refused():
    refused = []
    for seed in range(40):
        for problem in awkward_problems(seed):
            try:
                quick_checks(problem)
            except contsym.InputError as error:
                refused.append((seed, error))
    assert refused == []


@pytest.mark.parametrize(
    "f",
    [
        lambda q, b: -q * anp.log(q) + b * q**2 + 1e9,
        lambda q, b: 1e-30 * (-q * anp.log(q) + b * q**2),
        lambda q, b: -q * anp.log(q) + q**2 * anp.log(0.5 - b),
        lambda q, b: -q * anp.log(q) + b * anp.maximum(q - 0.5, 0) ** 3,
    ],
    ids=["a huge constant", "tiny units", "undefined for large β", "in two pieces"],
)
def test_unusual_costs_are_traced(f):
    diagram = contsym.trace(contsym.separable(f, size=1, classes=2), 0.3, search=False)
    assert diagram.best(0.3).q == pytest.approx(np.full((2, 1), 0.5))
