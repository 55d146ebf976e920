"""The kind of every half-branch and the coefficient of every fold."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from attrs import astuple, evolve, fields, frozen

from contsym.analysis.text import text_table
from contsym.arrays import Array
from contsym.continuation.chart import DEGENERATE_RADIUS, norm
from contsym.continuation.switching import leave_along
from contsym.diagram.atlas import Node
from contsym.diagram.diagram import Diagram, require_diagram
from contsym.diagram.special_point import SpecialPoint
from contsym.numerics import numerical_context
from contsym.problems.groups import GroupChart
from contsym.problems.normal_form import NormalForm, fold_curvature, normal_form
from contsym.problems.normal_form_terms import expansion

_MULTIPLE = "no single critical direction fixes this branch, so κ and ζ do not apply"
_NO_MASS = "a cluster has zero mass here and no eigenvalue crosses, so κ and ζ do not apply"
# For the kinds of node that have no normal form: the half-branch's kind, and why.
_UNEXPANDED = {
    "symmetry-breaking": ("degenerate", _MULTIPLE),
    "birth": ("birth", _NO_MASS),
    "death": ("death", _NO_MASS),
    "stability-limit": ("split", "the parts of a cluster can trade mass, so κ and ζ do not apply"),
    "branch-point": ("branch-point", "the symmetry is kept, so κ and ζ do not apply"),
    "boundary": ("boundary", "the branch has a corner at a face of the simplex"),
    "continuum": ("continuum", "the branch leaves a continuum of solutions"),
}


@frozen(kw_only=True)
class HalfBranch:
    """A branch as it leaves a node: β = beta + slope·t + curvature·t²/2 for t > 0.

    `branch` is None if it was not traced. It is `forward` if β rises, and `stable` if it starts as
    a local optimum. A quantity that does not apply is None, and `note` says why.
    """

    node: int
    beta: float
    parent: Any
    isotropy: Any
    branch: int | None
    m: int | None = None
    n: int | None = None
    side: int = 0
    kind: str
    forward: bool | None
    index: int | None
    stable: bool | None
    kappa: float | None = None
    slope: float | None = None
    zeta: float | None = None
    curvature: float | None = None
    note: str = ""


@frozen
class Fold:
    """β = beta + coefficient·t² near the fold, where t is the distance from it in q or x."""

    node: int
    beta: float
    isotropy: Any
    D: float
    coefficient: float

    @property
    def curvature(self) -> float:
        return 2 * self.coefficient


@frozen(eq=False)
class Classification:
    half_branches: list[HalfBranch]
    folds: list[Fold]

    def at(self, node: int) -> list[HalfBranch]:
        return [half for half in self.half_branches if half.node == node]

    def of(self, branch: int) -> HalfBranch | None:
        """The half-branch of this branch with the lowest β; one that joins two nodes has two."""
        return next((half for half in self.half_branches if half.branch == branch), None)

    def __str__(self) -> str:
        tables = (
            text_table(
                [f.name for f in fields(type(rows[0]))], [astuple(r, recurse=False) for r in rows]
            )
            for rows in (self.half_branches, self.folds)
            if rows
        )
        return "\n\n".join(tables) or "no half-branches and no folds"


def classify(
    diagram: Diagram, node: int | SpecialPoint | None = None, *, untraced: bool = True
) -> Classification:
    """Classify the half-branches and folds of every special point, or of one `node`.

    `untraced=False` skips the half-branches that were not traced, which saves time on large data.
    """
    require_diagram(diagram, "classify")
    points = diagram.points if node is None else [diagram.point(node)]
    halves, folds = [], []
    with numerical_context():
        for point in points:
            if point.kind == "fold":
                number, k = diagram.curves_at[point.id][0]
                curve = diagram.atlas.curves[number]
                bend = fold_curvature(curve.chart, curve.stations[k].y, curve.stations[k].tangent)
                folds.append(Fold(point.id, point.beta, point.isotropy, point.D, bend / 2))
            elif point.kind in _UNEXPANDED:
                halves += _half_branches(diagram, diagram.atlas.nodes[point.id], untraced)
    return Classification(halves, folds)


@frozen(eq=False)
class _Traced:
    """The end of a traced branch at a node: the node on its chart, and the next point."""

    half: HalfBranch
    chart: Any
    origin: Array
    beside: Array


def _half_branches(diagram: Diagram, node: Node, untraced: bool) -> list[HalfBranch]:
    traced = list(_traced_ends(diagram, node))
    if node.kind != "symmetry-breaking" or not node.chart.is_generic(node.event):
        return [end.half for end in traced]
    if isinstance(node.chart, GroupChart):
        return list(_two_way_splits(node, traced, _parent_index(diagram, node), untraced))
    return [_along_axis(end) for end in traced]


def _traced_ends(diagram: Diagram, node: Node) -> Iterator[_Traced]:
    kind, note = _UNEXPANDED[node.kind]
    for number, k in diagram.curves_at[node.id]:
        curve = diagram.atlas.curves[number]
        chart, stations = curve.chart, curve.stations
        is_parent = chart.signature == node.chart.signature and node.kind != "branch-point"
        if is_parent or 0 < k < len(stations) - 1:
            continue
        beside, counts = stations[k - 1 if k else 1], stations[max(k - 1, 0)].counts
        rise = beside.beta - stations[k].beta
        split, side = chart.split_from(node.event, beside.y) if kind == "degenerate" else ((), 0)
        m, n = split if len(split) == 2 else (None, None)
        half = HalfBranch(
            node=node.id, beta=node.beta, parent=node.chart.isotropy, isotropy=chart.isotropy,
            branch=number, m=m, n=n, side=side, kind=kind, note=note,
            forward=rise > 0 if abs(rise) > 1e-14 * abs(node.beta) else None,
            index=chart.index(counts), stable=chart.is_stable(counts),
        )  # fmt: skip
        yield _Traced(half, chart, stations[k].y, beside.y)


def _parent_index(diagram: Diagram, node: Node) -> int | None:
    """The unstable directions at a node beside the critical ones, if they are beyond doubt."""
    for number, k in diagram.curves_at[node.id]:
        curve = diagram.atlas.curves[number]
        runs_through = (
            curve.chart.signature == node.chart.signature and 0 < k < len(curve.stations) - 1
        )
        if runs_through and node.event.radius < DEGENERATE_RADIUS:
            return min(curve.index(k - 1), curve.index(k))
    return None


def _critical_index(form: NormalForm, m: int, n: int, side: int, slanted: bool) -> int | None:
    """How many of the m + n − 1 critical directions are unstable; None if that needs more terms.

    A quadratic term (`slanted`) gives the splits of the two groups opposite signs, and the
    smaller group the sign of the direction along the branch.
    """
    lead = side * form.slope or form.curvature
    if not lead or (n > 1 and not slanted):
        return None
    return m if form.kappa * lead < 0 else n - 1


def _two_way_splits(
    node: Node, traced: list[_Traced], parent_index: int | None, untraced: bool
) -> Iterator[HalfBranch]:
    """Every S_m×S_n half-branch; then any other that was traced."""
    host, event = node.chart, node.event
    part = event.crossings.index(1)
    i = host.watched[part - 1]
    change = host.block_kernel(event, part, 1)[0]
    moved = host.row_change(event.y, i, change)
    change = change * (host.kernel_vector(event) @ moved) / (moved @ moved)
    unmatched, size = [end.half for end in traced], host.groups[i].size
    sources = [*range(len(host.groups)), i]
    slanted = False
    for m in range(1, size // 2 + 1):
        n = size - m
        if not untraced and all(half.m != m for half in unmatched):
            continue
        groups = [*host.groups, host.groups[i]._replace(size=n)]
        groups[i] = groups[i]._replace(size=m)
        chart, origin = host.regrouped(event.y, sources, groups)
        contrast = np.zeros(len(groups))
        contrast[[i, -1]] = n / m, -1
        direction = np.append(np.outer(contrast, change), 0.0)
        form = normal_form(expansion(chart, origin, direction))
        slanted = bool(form.slope) if m < n else slanted
        for side in (1, -1) if m < n else (1,):
            half = next((h for h in unmatched if (h.m, h.side) == (m, side)), None)
            if half is not None:
                unmatched.remove(half)
            elif not untraced:
                continue
            # From a nearly degenerate node, the first point traced is too far out to go by.
            if half is None or event.radius >= DEGENERATE_RADIUS:
                index, forward = _critical_index(form, m, n, side, slanted), None
                if index is not None and parent_index is not None:
                    index += parent_index
                elif first := leave_along(chart, origin, side * direction):
                    index = chart.index(first.point.counts)
                    forward = bool(first.point.beta > node.beta)
                else:
                    index = None
                half = HalfBranch(
                    node=node.id, beta=node.beta, parent=host.isotropy, isotropy=chart.isotropy,
                    branch=half.branch if half else None, m=m, n=n, side=side, kind="",
                    forward=forward, index=index, stable=None if index is None else index == 0,
                )  # fmt: skip
            yield _described(half, form, side, n**4 / m**3 + n)
    yield from unmatched


def _along_axis(end: _Traced) -> HalfBranch:
    """For any finite group: the branch has a normal form if its isotropy fixes one direction."""
    chart, origin = end.chart, end.origin
    _, singular, rows = np.linalg.svd(chart.linearize(origin).jacobian)
    if len(singular) > 1 and singular[-2] < 1e-6:
        return end.half
    axis = rows[-1] * np.sign(rows[-1] @ (end.beside - origin)[:-1])
    direction = np.append(axis / norm(chart.embedding @ axis), 0.0)
    return _described(end.half, normal_form(expansion(chart, origin, direction)), 1, 1.0)


def _described(half: HalfBranch, form: NormalForm, side: int, quartic: float) -> HalfBranch:
    """`quartic` is Σ c⁴ for u = (c_ν v), by which ζ is scaled."""
    slope = side * form.slope + 0.0
    kind, note = "transcritical", ""
    if not slope and form.curvature:
        kind = f"{'super' if form.curvature > 0 else 'sub'}critical pitchfork"
    elif not slope:
        kind, note = "degenerate", "slope and curvature both vanish; higher terms decide"
    lead = slope or form.curvature
    return evolve(
        half, kind=kind, note=note, forward=lead > 0 if lead else half.forward, kappa=form.kappa,
        slope=slope, zeta=0.0 - form.cubic / quartic, curvature=form.curvature,
    )  # fmt: skip
