from functools import cache

import pytest

import contsym


@pytest.fixture(scope="session")
def blobs():
    """The diagram of the four blobs up to β = 2 for a problem, N and settings, traced once."""

    @cache
    def traced(name, classes, **settings):
        problem = contsym.problem(name, contsym.four_blobs(), classes=classes)
        return contsym.trace(problem, beta_max=2.0, **settings)

    return traced
