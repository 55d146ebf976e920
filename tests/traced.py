"""Diagrams that several test modules read, traced once."""

from functools import cache

import contsym

BERGER = ([0.4, 0.6], [[1, 0, 0.3], [0, 1, 0.3]])


@cache
def blobs(name="id", classes=4, beta_max=2.0, **options):
    return contsym.trace(contsym.problem(name, "four-blobs", classes=classes), beta_max, **options)


def without_problem(diagram, folder):
    """The diagram as it opens where its plugin is not installed."""
    recipe, diagram.problem.recipe = diagram.problem.recipe, None
    try:
        diagram.save(folder / "run.npz")
    finally:
        diagram.problem.recipe = recipe
    loaded = contsym.load(folder / "run.npz")
    assert not loaded.is_live
    return loaded
