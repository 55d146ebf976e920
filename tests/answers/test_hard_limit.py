from itertools import combinations

import autograd.numpy as anp
import dense
import numpy as np
import pytest
import tables
from iterations import Iteration
from scipy import sparse

import contsym


def every_clustering(size, classes):
    labels = np.indices([classes] * (size - 1)).reshape(size - 1, -1).T
    return np.pad(labels, [(0, 0), (1, 0)])[:, None] == np.arange(classes)[:, None]


@pytest.mark.parametrize(("seed", "zeros"), [(0, 0.0), (1, 0.3), (2, 0.5)])
def test_the_search_finds_the_best_of_all_clusterings(seed, zeros, monkeypatch):

    table = tables.random_table(seed, 5, 10, zeros)
    best = [Iteration(table).energies(every_clustering(10, n) * 1.0, 0)[2].max() for n in (2, 3)]
    problem = contsym.problem("id", table, classes=3)
    tried = contsym.hard_limit(problem)
    assert tried.D[1:] == pytest.approx(best, abs=1e-12) and list(tried.proven) == [1, 1, 0]
    monkeypatch.setattr("contsym.analysis.hard_search._EXHAUSTIVE_WORK", 0)
    assert contsym.hard_limit(problem).D[1:] == pytest.approx(best, abs=1e-12)


def test_the_blobs_level_off_at_four_classes():
    limit = contsym.hard_limit(contsym.problem("ib", "four-blobs"), 6)
    cost = dense.TableCost(contsym.four_blobs())
    assert limit.D[1:] == pytest.approx([cost.D(limit.q(n)) for n in range(2, 7)], abs=1e-12)
    assert limit["I(X;T)"] == pytest.approx(limit.D, abs=1e-12)
    gains = np.diff(limit.D)
    assert gains[:3].min() > 0.3 and 0 < gains[3:].max() < 0.04
    assert np.count_nonzero(np.diff(limit.labels[3])) == 3
    assert "proven" in str(limit)


def test_points_on_a_line_are_cut_where_k_means_is_exact():
    points = np.sort(tables.random_points(3, 30, 1, 4)[:, 0])

    def distortion(cuts):
        return sum(len(part) * part.var() for part in np.split(points, cuts)) / 30

    exact = [min(map(distortion, combinations(range(1, 30), k))) for k in (1, 2)]
    limit = contsym.hard_limit(contsym.problem("da", points[:, None], classes=3))
    assert -limit.D == pytest.approx([points.var(), *exact], rel=1e-12)


def test_a_large_sparse_table_gives_back_its_blocks():
    random = np.random.default_rng(0)
    table = sparse.block_diag([sparse.random_array((200, 200), density=0.05, rng=random)] * 3)
    limit = contsym.hard_limit(contsym.problem("id", table, classes=3))
    assert limit.D[-1] == pytest.approx(np.log2(3), abs=1e-9)


def test_more_classes_than_objects_and_empty_columns():
    table = np.insert(tables.TERNARY_CHANNEL, 1, 0, axis=1)
    problem = contsym.problem("id", table, classes=5)
    limit = contsym.hard_limit(problem)
    assert limit.D[2:] == pytest.approx(problem.data.mutual_information) and limit.proven.all()
    assert limit.q(3).shape == (3, 4)


def test_a_plain_separable_cost():
    """D is the sum of squares of the classes' totals, so the signs are parted."""
    values = np.random.default_rng(0).normal(size=12)
    problem = contsym.separable(
        g=lambda q: -anp.sum(q * anp.log(q)),
        d=lambda q: anp.dot(q, values) ** 2,
        size=12,
        classes=2,
    )
    exact = values.clip(0).sum() ** 2 + values.clip(max=0).sum() ** 2
    assert contsym.hard_limit(problem).D[1] == pytest.approx(exact)


def test_refusals():
    with pytest.raises(contsym.InputError, match="no cap"):
        contsym.hard_limit(contsym.problem("ib", "four-blobs"))
    with pytest.raises(contsym.InputError, match="whole number"):
        contsym.hard_limit(contsym.problem("ib", "four-blobs"), 0)
    with pytest.raises(contsym.InputError, match="not z2"):
        contsym.hard_limit(contsym.problem("z2"))
