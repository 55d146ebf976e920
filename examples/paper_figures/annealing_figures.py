"""The optimum: hard clusterings, annealing, and the curve R(I₀)."""

import numpy as np
from blobs import INFORMATION, diagram, first_fold, problem
from plate import Plate, Value

import contsym
from contsym import plots


def blobs_and_hard_limit() -> Plate:
    limit, table = contsym.hard_limit(problem(), 8), problem().data
    share = limit[INFORMATION][3] / table.mutual_information

    def class_ends(classes: int) -> str:
        return ", ".join(str(y + 1) for y in np.flatnonzero(np.diff(limit.labels[classes - 1])))

    values = [
        Value("N = 2: the classes part after y =", "37", class_ends(2)),
        Value("N = 3: the classes part after y =", "11, 37", class_ends(3)),
        Value("N = 4: share of I(X;Y) recovered", "about 90%", f"{share:.1%}"),
    ]
    plate = Plate("Figure 3", values, 3.2)
    axes = plate.body.subplot_mosaic("abe;ace;ade", width_ratios=[1.25, 1, 1])
    axes["a"].imshow(table.joint, cmap="gray_r", extent=(0.5, 52.5, 52.5, 0.5), aspect="auto")
    axes["a"].set(title="(a) p(x, y)", xlabel="Y", ylabel="X")
    for name, classes in zip("bcd", (2, 3, 4)):
        extent = 0.5, 52.5, classes + 0.5, 0.5
        axes[name].imshow(limit.q(classes), cmap="gray_r", aspect="auto", extent=extent)
        axes[name].set(title=f"({name}) N = {classes}", ylabel="class", yticks=[1, classes])
        axes[name].tick_params(labelbottom=name == "d")
    axes["d"].set_xlabel("Y")
    axes["e"].plot(limit.classes, limit[INFORMATION], "o-", color="#0072B2", ms=4)
    axes["e"].axhline(table.mutual_information, ls="--", color="grey", lw=1, label="I(X;Y)")
    axes["e"].set(title="(e)", xlabel="N", ylabel="I(X;T) (bits)", xticks=limit.classes)
    axes["e"].legend(frameon=False, loc="lower right")
    return plate


def basic_annealing() -> Plate:
    path = contsym.anneal(problem(), 2.0, step=0.02)
    breaks = sum(a.isotropy != b.isotropy for a, b in zip(path.solutions, path.solutions[1:]))
    plate = Plate("Figure 4", [Value("symmetry breakings met", "3", str(breaks))], 5.0)
    steps = [abs(path.beta - beta).argmin() for beta in (0.9, 1.08, 1.14, 1.2, 1.3, 1.8)]
    ax = plate.with_panels([path.solutions[k] for k in steps])
    plots.annealing(path, diagram(), INFORMATION, ax=ax, max_index=0, beta=(0.8, 2), points=False)
    return plate


def _inflection() -> Value:
    fold = first_fold()
    ours = f"({fold.D:.4f}, {fold.G:.4f})"
    return Value("(I₀, R) where the convexity changes", "(0.0302, 1.9687)", ours)


def rate_curve() -> Plate:
    plate = Plate("Figure 5", [_inflection()], 3.4)
    whole, close = plate.body.subplots(1, 2)
    plots.rate_curve(diagram(), ax=whole, every_branch=False, legend=False)
    whole.set(xlabel="I₀ (bits)", ylabel="R(I₀) (bits)")
    whole.legend(frameon=False, fontsize="small")
    # Against the tangent at the fold, the change of convexity can be seen.
    fold, levels = first_fold(), np.linspace(0, 0.045, 200)
    curve = contsym.rate_curve(diagram(), level=levels)
    close.plot(levels, 1e6 * (curve.G + fold.beta * levels - fold.F), color="#0072B2", lw=2)
    close.plot(fold.D, 0, "^", mfc="white", mec="black", label="fold")
    close.axhline(0, color="grey", lw=0.6)
    close.set(xlabel="I₀ (bits)", ylabel="R less its tangent at the fold (10⁻⁶ bits)")
    close.spines[["top", "right"]].set_visible(False)
    close.legend(frameon=False)
    return plate


def all_stationary_points() -> Plate:
    plate = Plate("Figure 17", [_inflection()], 6.0)
    upper, lower = plate.body.subplots(2, 1, sharex=True)
    plots.rate_curve(diagram(), ax=upper)
    upper.set(xlabel="", ylabel="H(T|Y) (bits)")
    # Adding I₀ takes away most of the slope that the curves share.
    plots.diagram(diagram(), lambda s: s.G + s.D, x="D", ax=lower, points=False, legend=False)
    lower.set(xlabel="I₀ = I(X;T) (bits)", ylabel="H(T|Y) + I₀ (bits)")
    return plate
