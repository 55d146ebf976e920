"""The bifurcation diagram at N = 4, and parts of it."""

import numpy as np
from blobs import (
    INFORMATION,
    chain,
    critical_points,
    critical_values,
    diagram,
    first_fold,
    leaving,
    second_break,
    start_of,
    with_descendants,
)
from plate import Plate, Value

import contsym
from contsym import plots

S3, S2_S2, S2 = [3, 1], [2, 2], [2, 1, 1]


def _on(branch: contsym.Branch, *betas: float) -> list[contsym.Solution]:
    return [branch.at(beta)[-1] for beta in betas]


def _with_panels(
    original: str, values: list[Value], branches: list, solutions: list, **options: object
) -> Plate:
    plate = Plate(original, values, 5.2)
    ax = plate.with_panels(solutions)
    plots.diagram(diagram(), INFORMATION, ax=ax, branches=[chain()[0], *branches], **options)
    return plate


def whole_diagram() -> Plate:
    plate = Plate("Figure 6", critical_values(), 4.6)
    plots.diagram(diagram(), INFORMATION, ax=plate.body.subplots())
    return plate


def chain_of_subgroups() -> Plate:
    solutions = [diagram().best(beta) for beta in (1.02, 1.07, 1.13, 1.27, 1.8)]
    values = [*critical_values(slice(1)), second_break()]
    return _with_panels("Figure 10", values, with_descendants(chain()[1:2]), solutions, lone=True)


def two_pairs() -> Plate:
    first, second, third = (leaving(point, S2_S2)[0] for point in critical_points())
    solutions = _on(first, 1.1, 1.9) + _on(second, 1.3, 1.9) + _on(third, 1.9)
    return _with_panels("Figure 11", critical_values(), [first, second, third], solutions)


def between_second_and_third_break() -> Plate:
    second, third = map(start_of, chain()[2:])
    kinds = [
        contsym.classify(diagram(), point.id).half_branches[0].kind for point in (second, third)
    ]
    values = [
        second_break(),
        Value("S3 to S2 is", "a pitchfork", kinds[0]),
        Value("S2 to S1 is", "a pitchfork", f"a {kinds[1]}"),
    ]
    plate = Plate("Figure 12", values, 3.6)
    wide, close = plate.body.subplots(1, 2, width_ratios=[1.15, 1])
    family = [*chain()[1:], *leaving(second, S2)]
    plots.diagram(diagram(), INFORMATION, ax=wide, branches=family, beta=(1.07, 1.37), legend=False)
    plots.diagram(
        diagram(), INFORMATION, ax=close, branches=family, beta=(1.1113, 1.1122), legend=False
    )
    close.set(ylabel="", xticks=[1.1114, 1.1120])
    entries = wide.get_legend_handles_labels()
    plate.body.legend(*entries, loc="outside right upper", frameon=False, fontsize="small")
    return plate


def first_break() -> Plate:
    point, fold, branch = critical_points()[0], first_fold(), chain()[1]
    half = contsym.classify(diagram(), point.id).of(branch.id)
    values = [
        *critical_values(slice(1)),
        Value("(β, D) at the fold", "(1.0375, 0.0302)", f"({fold.beta:.6f}, {fold.D:.4f})"),
        Value("the S3 branch is", "a subcritical pitchfork", half.kind),
        Value("|β′(0)| on it", "0", f"{abs(half.slope):.4e}"),
    ]
    plate = Plate("Figure 13", values)
    plots.zoom(diagram(), point, INFORMATION, ax=plate.body.subplots(), beta=(1.0376, 1.0392))
    return plate


def losing_s2_branch() -> Plate:
    losing = leaving(start_of(chain()[2]), S2)[1]
    family = with_descendants(leaving(critical_points()[0], S3))
    branches = [branch for branch in family if branch.isotropy in (S3, S2)]
    solutions = _on(losing, 1.17, 1.25, 1.4, 1.6, 1.95)
    return _with_panels("Figure 15", critical_values(slice(1)), branches, solutions)


def later_s3_branches() -> Plate:
    second, third = (leaving(point, S3) for point in critical_points()[1:])
    solutions = _on(second[0], 1.2, 1.95) + _on(second[1], 1.95) + _on(third[0], 1.6, 1.95)
    return _with_panels("Figure 16", critical_values(slice(1, 3)), second + third, solutions)


def subcritical_branch() -> Plate:
    values = [
        *critical_values(slice(1)),
        Value("the S3 branch leaves towards", "smaller β", _heading(chain()[1])),
    ]
    plate = Plate("Figure 1", values, year=2002)
    ax = plots.diagram(
        diagram(),
        lambda solution: np.linalg.norm(solution.q - 1 / 4),
        ax=plate.body.subplots(),
        branches=chain()[:2],
        beta=(1.036, 1.044),
    )
    ax.set_ylabel("‖q − 1/N‖")
    return plate


def _heading(branch: contsym.Branch) -> str:
    half = contsym.classify(diagram(), branch.nodes[0]).of(branch.id)
    return "larger β" if half.forward else "smaller β"
