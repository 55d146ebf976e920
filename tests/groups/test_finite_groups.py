import pickle

import numpy as np
import pytest
from group_cases import QUATERNIONS, signed_permutations, symmetric
from hypothesis import given, settings
from hypothesis import strategies as st

import contsym
from contsym.symmetry.isotypic import isotypic_parts

FLIP = contsym.generated([[[-1]]])


def regular(group):
    return contsym.generated([group.table.times[g] for g in group.whole.generators])


@pytest.mark.parametrize(
    ("build", "order", "name", "types"),
    [
        (lambda: contsym.cyclic(1), 1, "1", 1),
        (lambda: contsym.cyclic(12), 12, "Z12", 6),
        (lambda: contsym.dihedral(5), 10, "D5", 3),
        (lambda: contsym.dihedral(6), 12, "D6", 7),
        (lambda: contsym.dihedral(600, plane=True), 1200, "D600", 4),
        (lambda: contsym.product(FLIP, FLIP), 4, "Z2×Z2", 4),
        (lambda: contsym.product(FLIP, FLIP, grid=True), 2, "Z2", 2),
        (lambda: contsym.product(contsym.block_permutations(3), FLIP), 12, "S3×Z2", 6),
        (lambda: contsym.generated(QUATERNIONS), 8, "Q8", 2),
        (lambda: contsym.generated([[1, 2, 0, 3], [0, 2, 3, 1]]), 12, "A4", 4),
        (lambda: contsym.generated([[1, 0, 2, 3, 4, 5], [0, 1, 3, 4, 5, 2]]), 8, "Z4×Z2", 6),
        (lambda: signed_permutations(3), 48, "S4×Z2", 7),
        # As many types as there are partitions of 7.
        (lambda: symmetric(7), 5040, "S7", 15),
    ],
)
def test_order_name_and_isotropy_types(build, order, name, types):
    group = build()
    assert (group.order, str(group)) == (order, name)
    found = group.isotropy_types()
    assert len(set(map(str, found))) == types
    assert all(group.whole.like(str(subgroup)) == subgroup for subgroup in found[:4])


def test_subgroups_of_one_structure_are_told_apart():
    whole = contsym.dihedral(6).whole
    assert list(map(str, whole.group.isotropy_types())) == [
        *("D6", "D3(s,r^2)", "Z2×Z2(s,r^3)", "Z2(s)", "Z2(rs)", "Z2(r^3)", "1")
    ]
    assert whole.like("Z2xZ2").orbit_size == 3
    assert whole.like("{1}").orbit_size == 12
    assert whole.like("Z2(r^2s)") == "Z2(s)"
    assert whole.like("D3").contains(whole.like("Z2(s)"))
    assert not whole.like("D3").contains(whole.like("Z2(rs)"))
    with pytest.raises(contsym.InputError, match=r"several.*Z2\(s\); Z2\(rs\); Z2\(r\^3\)"):
        whole.like("Z2")
    for name in ("Z3", "Z3(r^2)", "D3(s)", "Z2(q)", ""):
        with pytest.raises(contsym.InputError, match="no isotropy subgroup"):
            whole.like(name)


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda: contsym.dihedral(6), [(1, 1, 1), (1, 2, 1), (1, 2, 1)]),
        (lambda: contsym.cyclic(5), [(2, 1, 2), (2, 1, 2)]),
        (lambda: regular(contsym.generated(QUATERNIONS)), [(1, 1, 1)] * 3 + [(4, 1, 4)]),
        (lambda: regular(symmetric(4)), [(1, 1, 1), (2, 2, 1), (3, 3, 1), (3, 3, 1)]),
    ],
)
def test_isotypic_parts_follow_the_character_table(build, expected):
    parts = isotypic_parts(build().whole)
    assert sorted((p.basis.shape[1], p.copies, p.commutant) for p in parts) == expected


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.permutations(range(6)), min_size=1, max_size=2))
def test_the_parts_hold_the_spectrum_of_any_commuting_matrix(generators):
    group = contsym.generated(generators)
    matrices = group.whole.images(np.eye(6))
    noise = np.random.default_rng(0).standard_normal((6, 6))
    matrix = (matrices @ noise @ matrices.transpose(0, 2, 1)).mean(axis=0)
    bases = [group.whole.fixed_basis]
    bases += [part.basis for part in isotypic_parts(group.whole) for _ in range(part.copies)]
    values = np.concatenate([np.linalg.eigvals(basis.T @ matrix @ basis) for basis in bases])
    assert np.poly(values) == pytest.approx(np.poly(matrix), abs=1e-9)


def test_a_group_travels_without_its_table():
    group = symmetric(6)
    assert str(group) == "S6"
    payload = pickle.dumps(group)
    assert len(payload) < 50_000
    assert str(pickle.loads(payload)) == "S6"


@pytest.mark.parametrize(
    ("generators", "cause"),
    [
        ([[[np.cos(1), -np.sin(1)], [np.sin(1), np.cos(1)]]], "infinite"),
        ([[[1, 1], [0, 1]]], "infinite"),
        ([[[2, 1], [1, 1]]], "infinite"),
        ([[[-0.5, -0.866], [0.866, -0.5]]], "full precision"),
        ([[1, 0, *range(2, 12)], [*range(1, 12), 0]], "block_permutations"),
        ([[[1, 0], [0, 0]]], "determinant 0"),
        ([[1, 2, 3]], "permutation of 0"),
        ([[[np.nan]]], "finite numbers"),
        ([[[1j]]], "real numbers"),
        ([[1, 0], [1, 2, 0]], "one size"),
        ([], "needs a generator"),
        (5, "list of matrices"),
        ({"a,b": [1, 0]}, "name of a generator"),
    ],
)
def test_what_is_no_finite_group_is_refused(generators, cause):
    with pytest.raises(contsym.InputError, match=cause):
        contsym.generated(generators)


@pytest.mark.parametrize("build", [contsym.cyclic, contsym.dihedral, contsym.block_permutations])
@pytest.mark.parametrize("cells", [0, 2.5, "3", 10**9])
def test_a_bad_number_of_cells_is_refused(build, cells):
    with pytest.raises(contsym.InputError, match="cells"):
        build(cells)
