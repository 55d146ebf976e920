"""Stating a vector field or a potential with a finite symmetry group."""

from __future__ import annotations

from typing import Any

import numpy as np

from contsym.errors import InputError
from contsym.problems.base import Declaration, Problem
from contsym.problems.derivatives import make_cost
from contsym.problems.field_problems import CellProblem, SubgroupProblem, real_array
from contsym.problems.fields import GivenField, GradientField
from contsym.symmetry.groups import BlockPermutations, SymmetryGroup, generated

_MOST_VARIABLES = 4000


def equivariant(
    field: Any = None,
    group: SymmetryGroup | None = None,
    start: Any = None,
    *,
    jacobian: Any = None,
    potential: Any = None,
    x_scale: float | None = None,
    **options: Any,
) -> Problem:
    """The equilibria of ẋ = field(x, β), or of ẋ = ∇F for a `potential` F(x, β) to be maximised.

    `start` is an equilibrium at `beta_start`, or near one, and gives x its shape. The group acts on
    the cells of x: its rows, or equal stretches of a flat x. `jacobian(x, β)` spares autodiff, as
    does a potential given as a `Function`. `x_scale` is a change in x over which the field is far
    from linear, estimated if left out. The other options are those of `Declaration`.
    """
    if unknown := set(options) - set(Declaration.__annotations__):
        raise InputError(f"equivariant has no option {', '.join(sorted(unknown))}")
    declaration = Declaration(**{"units": "", **options})
    if (field is None) == (potential is None):
        raise InputError("give either a vector field or a potential, as a function of (x, beta)")
    if potential is not None and jacobian is not None:
        raise InputError(
            "give a potential's derivatives as contsym.Function(f, gradient=, hessian=)"
        )
    if x_scale is not None and not (isinstance(x_scale, int | float) and 0 < x_scale < np.inf):
        raise InputError(f"x_scale must be a positive number, not {x_scale!r}")
    group = generated([[0]]) if group is None else group
    if not isinstance(group, SymmetryGroup):
        raise InputError(
            f"the group must come from contsym.block_permutations, cyclic, dihedral, product or "
            f"generated, and not be a {type(group).__name__}"
        )
    x = real_array(start, "the start")
    if x.size > _MOST_VARIABLES:
        raise InputError(f"x has {x.size:,} variables, above the limit of {_MOST_VARIABLES:,}")
    if group.degree not in np.cumprod(x.shape) and (x.ndim > 1 or x.size % group.degree):
        raise InputError(
            f"the group acts on {group.degree} cells, but the start has shape {x.shape}: "
            "give it one row for each cell"
        )
    beta = declaration.beta_start
    cost = None if potential is None else make_cost(potential, None, None, x, beta)
    flow = GivenField(field, jacobian, x, beta) if cost is None else GradientField(cost)
    kind = CellProblem if isinstance(group, BlockPermutations) else SubgroupProblem
    return kind(declaration, flow, cost, group, x, x_scale)
