"""Split a space so that every matrix that commutes with a group falls into small blocks."""

from typing import NamedTuple

import numpy as np

from contsym.arrays import Array
from contsym.symmetry.finite import Subgroup


class IsotypicPart(NamedTuple):
    """A commuting matrix acts on the part as `copies` copies of its action on `basis`.

    `commutant` is 1, 2 or 4 for a representation of real, complex or quaternionic type. That
    many real eigenvalues of the block always vanish together.
    """

    basis: Array
    copies: int
    commutant: int


def isotypic_parts(subgroup: Subgroup) -> list[IsotypicPart]:
    """The parts other than the fixed-point space, in an order that round-off does not change.

    No character table is needed. The eigenspaces of a random symmetric matrix in the centre of
    the group algebra are the isotypic parts, and those of one from the whole algebra cut each
    part into its copies.
    """
    group, elements = subgroup.group, subgroup.elements
    random = np.random.default_rng(0)
    weights = np.zeros(group.order)
    for members in group.table.classes(elements):
        weights[members] = random.standard_normal() / len(members)
    central = group.action.combination(elements, weights[elements])
    samples = [
        group.action.combination(elements, random.standard_normal(len(elements))) for _ in range(6)
    ]
    fixed = subgroup.fixed_basis
    moving = np.linalg.qr(fixed, mode="complete")[0][:, fixed.shape[1] :]
    parts = []
    for space in _eigenspaces(central, moving):
        basis, *others = _eigenspaces(samples[0], space)
        # On one copy the group algebra is the reals, the complex numbers or the quaternions.
        algebra = np.array([(basis.T @ sample @ basis).ravel() for sample in samples])
        commutant = int(np.linalg.matrix_rank(algebra, rtol=1e-6))
        parts.append(IsotypicPart(basis, 1 + len(others), commutant))
    return parts


def _eigenspaces(matrix: Array, space: Array) -> list[Array]:
    """Those of the symmetric part of `matrix`, within the span of the columns of `space`."""
    if not space.size:
        return []
    values, vectors = np.linalg.eigh(space.T @ (matrix + matrix.T) @ space)
    cuts = np.flatnonzero(np.diff(values) > 1e-8 * max(abs(values).max(), 1.0)) + 1
    return np.split(space @ vectors, cuts, axis=1)
