"""The example costs, against closed forms and computations that share no code with them."""

import re
import runpy
import tomllib
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from commands import run
from scipy.optimize import minimize
from scipy.special import xlogy

import contsym
from contsym.testing import assert_conforms

EXAMPLES = Path(__file__).parents[2] / "examples"
PACKAGE = EXAMPLES / "chi_squared_plugin"
CHI_SQUARED = PACKAGE / "contsym_chi_squared.py"
POTTS, TSALLIS = EXAMPLES / "potts.py", EXAMPLES / "tsallis_entropy.py"
RENYI = EXAMPLES / "renyi_information.py"
JOINT = np.array([[8, 2, 1, 1], [2, 7, 3, 1], [1, 2, 4, 9]]) / 41
P_X, P_Y = JOINT.sum(axis=1), JOINT.sum(axis=0)
SIGMA = np.linalg.svd(JOINT / np.sqrt(np.outer(P_X, P_Y)))[1][1:]


@cache
def script(path):
    """The diagram that an example traces when it is run."""
    diagram = runpy.run_path(str(path), run_name="__main__")["diagram"]
    assert diagram.reasons == []
    return diagram


def traced(name, classes, beta_max, data=JOINT, search=False, **options):
    problem = contsym.problem(name, data, classes=classes, **options)
    diagram = contsym.trace(problem, beta_max, search=search)
    assert diagram.reasons == []
    return diagram


def uniform_points(diagram):
    return [point.beta for point in diagram.points if len(point.isotropy) == 1]


@pytest.mark.parametrize("path", [POTTS, TSALLIS, RENYI, CHI_SQUARED], ids=lambda path: path.stem)
def test_each_passes_the_checks(path):
    problem = contsym.problem(path, None if path == POTTS else JOINT, classes=3)
    assert assert_conforms(problem, 1.0).notes == []


@pytest.mark.parametrize(("n", "fold"), [(3, 2.7456436), (4, 3.2187411), (5, 3.5645018)])
def test_potts(n, fold):
    diagram = script(POTTS) if n == 3 else traced(POTTS, n, None, data=None)
    assert (diagram.points[0].kind, diagram.points[0].isotropy) == ("fold", [n - 1, 1])
    assert diagram.points[0].beta == pytest.approx(fold, abs=1e-7)
    assert uniform_points(diagram) == pytest.approx([n], abs=1e-9)
    (jump,) = diagram.transitions
    assert jump.order == 1
    assert jump.beta == pytest.approx(2 * (n - 1) * np.log(n - 1) / (n - 2), abs=1e-9)
    # Transcritical: the branch with one class apart leaves on both sides of β = N.
    for beta in (n - 0.01, n + 0.01):
        near = [s for s in diagram.at(beta) if s.isotropy == [n - 1, 1] and np.ptp(s.q) < 0.05]
        assert len(near) == 1


def test_chi_squared_is_annealing_of_the_whitened_conditionals():
    diagram = traced(CHI_SQUARED, 3, 3)
    points = (JOINT / P_Y).T / np.sqrt(P_X)
    annealing = traced("da", 3, 3, data=None, points=contsym.read_points(points, weights=P_Y))
    assert uniform_points(diagram) == pytest.approx(0.5 / SIGMA**2, abs=1e-9)
    assert [(p.kind, p.isotropy) for p in diagram.points] == [
        (p.kind, p.isotropy) for p in annealing.points
    ]
    assert [p.beta for p in diagram.points] == pytest.approx([p.beta for p in annealing.points])
    # The total χ² is that between the classes plus the distortion within them.
    assert pytest.approx(np.sum(SIGMA**2), abs=1e-9) == diagram.best(3).D - annealing.best(3).D


def test_chi_squared_is_found_through_its_entry_point(tmp_path, monkeypatch):
    project = tomllib.loads((PACKAGE / "pyproject.toml").read_text())["project"]
    ((name, module),) = project["entry-points"]["contsym"].items()
    metadata = tmp_path / "contsym_chi_squared-0.1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0.1.0\n")
    (metadata / "entry_points.txt").write_text(f"[contsym]\n{name} = {module}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(PACKAGE)
    np.save(tmp_path / "table.npy", JOINT)
    outcome = run("trace", "chi2", tmp_path / "table.npy", "-N", 2, "--beta-max", 1.5, "--json")
    assert [point["beta"] for point in outcome.json["points"]] == pytest.approx(
        [0.5 / SIGMA[0] ** 2]
    )


def test_tsallis_at_order_two_has_exact_zeros():
    def loss(row, beta=3):
        q = np.array([row, 1 - row])
        joint = q @ JOINT.T
        information = np.sum(xlogy(joint, joint) - xlogy(joint, np.outer(q @ P_Y, P_X)))
        return -(np.sum((q - q**2) @ P_Y) + beta * information) / np.log(2)

    options = {"bounds": [(0, 1)] * 4, "jac": "3-point", "tol": 1e-15}
    ends = [minimize(loss, start, **options) for start in product([0.2, 0.7], repeat=4)]
    direct, best = min(ends, key=lambda end: end.fun), script(TSALLIS).best(3)
    assert pytest.approx(-direct.fun, abs=1e-10) == best.F
    assert min(abs(row - direct.x).max() for row in best.q) < 1e-6
    assert best["zeros"] == np.sum(direct.x * (1 - direct.x) == 0) > 0


@pytest.mark.parametrize("alpha", [0.5, 1, 1 + 1e-5, 3])
def test_tsallis_breaks_symmetry_at_its_closed_form(alpha):
    critical = alpha * 2 ** (1 - alpha) / SIGMA[0] ** 2
    diagram = traced(TSALLIS, 2, 1.02 * critical, alpha=alpha)
    assert uniform_points(diagram) == pytest.approx([critical], abs=1e-8)


def test_tsallis_tends_to_id():
    shannon = traced("id", 2, 4).best(4)
    gaps = [traced(TSALLIS, 2, 4, alpha=1 + e).best(4).D - shannon.D for e in (1e-3, 1e-4, 0)]
    assert gaps[0] / gaps[1] == pytest.approx(10, rel=0.01)
    assert abs(gaps[1]) < 1e-4
    assert abs(gaps[2]) < 1e-10


def test_tsallis_takes_its_option_from_the_command(tmp_path):
    np.save(tmp_path / "table.npy", JOINT)
    words = "trace", TSALLIS, tmp_path / "table.npy", "-N", 2, "--beta-max", 2, "--json"
    (point,) = run(*words, "--alpha", 0.5, "--no-search").json["points"]
    assert point["beta"] == pytest.approx(0.5**0.5 / SIGMA[0] ** 2)
    assert run(*words, "--alpha", -1).status == 2


def test_renyi_of_order_two_has_the_solutions_of_chi_squared():
    """D = log(1 + χ²), so each is stationary for χ² at β / (1 + χ²)."""
    diagram = script(RENYI)
    assert uniform_points(diagram) == pytest.approx([0.5 / SIGMA[0] ** 2], abs=1e-9)
    solutions = diagram.at(2)
    assert len(solutions) > 2
    for solution in solutions:
        decoders = solution.q @ JOINT.T / (solution.q @ P_Y)[:, None]
        chi_squared = (solution.q @ P_Y) @ (decoders**2 @ (1 / P_X)) - 1
        scores = 2 * (decoders / P_X) @ (JOINT / P_Y) - (decoders**2 @ (1 / P_X))[:, None]
        weights = np.exp(2 / (1 + chi_squared) * scores)
        assert solution.q == pytest.approx(weights / weights.sum(axis=0), abs=1e-9)
        assert pytest.approx(np.log2(1 + chi_squared), abs=1e-10) == solution.D


def test_renyi_of_another_order():
    diagram = traced(RENYI, 2, 5.1, alpha=0.5)
    assert uniform_points(diagram) == pytest.approx([2 / SIGMA[0] ** 2], abs=1e-8)


def test_the_tutorial_shows_what_its_code_prints(tmp_path, monkeypatch, capsys):
    page = (EXAMPLES.parent / "docs" / "tutorial.md").read_text("utf-8")
    table, code, output, plugin, _, project, _ = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text(table)
    Path("first.py").write_text(code, "utf-8")
    runpy.run_path("first.py")
    lines, shown = capsys.readouterr().out.splitlines(), output.splitlines()
    assert lines[:3] == shown[:3]
    assert sorted(line.strip("[] ") for line in lines) == sorted(s.strip("[] ") for s in shown)
    assert plugin == CHI_SQUARED.read_text("utf-8")
    assert project == (PACKAGE / "pyproject.toml").read_text("utf-8")
