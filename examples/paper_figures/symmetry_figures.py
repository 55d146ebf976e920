"""How symmetry breaks: the Z2 example, the lattice, one direction, and the discriminator."""

from itertools import permutations

import numpy as np
from blobs import chain, problem, second_break, start_of
from plate import Plate, Value

import contsym
from contsym import plots

_NO_DATA = "It depends on no data."


def z2_example() -> Plate:
    diagram = contsym.trace(contsym.problem("z2"), 0.5, beta_min=-0.5)
    fold, fork = diagram.points
    values = [
        Value("β of the pitchfork", "0", f"{round(fork.beta, 6) + 0:g}"),
        Value(
            "(|x|, β) at the folds", "(√½, −¼)", f"({fold.solution['|x|']:.6f}, {fold.beta:.6f})"
        ),
    ]
    plate = Plate("Figure 7", values, 3.8, data=_NO_DATA)
    ax = plots.diagram(diagram, "x", ax=plate.body.subplots())
    # A diagram holds one branch of each orbit; the other one is its mirror image.
    plots.diagram(diagram, lambda s: -s.x[0], ax=ax, isotropy=fold.isotropy, legend=False)
    ax.set_ylabel("x")
    return plate


def subgroup_lattice() -> Plate:
    plate = Plate("Figure 8", [], 3.8, data=_NO_DATA)
    kinds, conjugates = plate.body.subplots(1, 2, width_ratios=[1, 3.4])
    plots.lattice(4, ax=kinds)
    kinds.set_title("up to conjugacy", fontsize="medium")
    conjugates.set_title(
        "each chain of $S_M$, with the directions that it takes", fontsize="medium"
    )
    conjugates.set_axis_off()

    def box(x: float, y: float, lines: list[str], above: list[tuple[float, float]]) -> None:
        for x_above, y_above in above:
            conjugates.plot([x, x_above], [y, y_above], color="#AAAAAA", lw=0.8)
        frame = {"boxstyle": "round,pad=0.3", "fc": "white", "lw": 1}
        conjugates.text(x, y, "\n".join(lines), ha="center", va="center", size=8, bbox=frame)

    def direction(split: int, idle: int | None = None) -> list[str]:
        size = 3 if idle is None else 2
        return ["0" if k == idle else f"{size}v" if k == split else "−v" for k in range(4)]

    box(5.5, 3, ["$S_4$"], [])
    for first in range(4):
        box(3 * first + 1, 2.15, ["$S_3$", *direction(first)], [(5.5, 3)])
    for place, (first, second) in enumerate(permutations(range(4), 2)):
        box(place, 0.95, ["$S_2$", *direction(second, first)], [(3 * first + 1, 1.85)])
    box(5.5, 0, ["$S_1$"], [(place, 0.65) for place in range(12)])
    return plate


def bifurcating_direction() -> Plate:
    branch = chain()[2]
    point = start_of(branch)
    q = point.solution.q
    (equal,) = {
        tuple(rows) for row in q if len(rows := np.flatnonzero((q == row).all(axis=1))) == 3
    }
    direction = np.zeros_like(q)
    direction[list(equal)] = branch.side * np.outer([-1, 2, -1], point.kernel)
    # Most of the way to the edge of the simplex.
    t = 0.9 * (q[direction < 0] / -direction[direction < 0]).min()
    plate = Plate("Figure 9", [second_break()], 2.4)
    axes = plate.body.subplots(1, 3, sharey=True)
    cells = {"aspect": "auto", "extent": (0.5, 52.5, 4.5, 0.5)}
    axes[0].imshow(q, cmap="gray_r", vmin=0, vmax=1, **cells)
    reach = abs(direction).max()
    signed = axes[1].imshow(direction, cmap="RdBu_r", vmin=-reach, vmax=reach, **cells)
    shares = axes[2].imshow(q + t * direction, cmap="gray_r", vmin=0, vmax=1, **cells)
    titles = "q, fixed by $S_3$", "û, fixed by $S_2$", f"q + {t:.2f} û, fixed by $S_2$"
    for ax, title in zip(axes, titles):
        ax.set(xlabel="Y", yticks=[1, 2, 3, 4])
        ax.set_title(title, fontsize="medium")
    axes[0].set_ylabel("class")
    plate.body.colorbar(signed, ax=axes[1])
    plate.body.colorbar(shares, ax=axes[2])
    return plate


def discriminator_table() -> Plate:
    published = {2: "0.0006", 3: "−0.0010", 4: "−0.0075", 5: "−0.0197", 6: "−0.0391"}
    columns = []
    for classes, value in published.items():
        diagram = contsym.trace(problem(classes), 1.05, search=False, depth=1)
        point = next(point for point in diagram.points if point.isotropy == [classes])
        halves = [half for half in contsym.classify(diagram, point.id).half_branches if half.m == 1]
        turns_back = not all(half.forward for half in halves)
        columns.append(
            [
                value,
                f"{halves[0].zeta:.6f}",
                f"{abs(halves[0].slope):.6f}",
                "yes" if value.startswith("−") else "no",
                "yes" if turns_back else "no",
            ]
        )
    plate = Plate("Table I", [], 1.7)
    plate.values = [Value(f"ζ at N = {n}", *column[:2]) for n, column in zip(published, columns)]
    ax = plate.body.subplots()
    ax.set_axis_off()
    headings = (
        "ζ, published",
        "ζ, ours",
        "|β′(0)|, ours",
        "turns back, published",
        "turns back, ours",
    )
    rows = [["N", *published], *([heading, *row] for heading, row in zip(headings, zip(*columns)))]
    table = ax.table(rows, colWidths=[2, 1, 1, 1, 1, 1], bbox=(0, 0, 1, 1), edges="open")
    for (row, column), cell in table.get_celld().items():
        cell.visible_edges = {0: "TB", len(headings): "B"}.get(row, "")
        cell.set_text_props(ha="right" if column else "left")
    ax.set_title("The $S_{N-1}$ branch from the first critical point", fontsize="medium")
    return plate
