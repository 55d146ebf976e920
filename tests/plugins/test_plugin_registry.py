"""Finding plugins, reading their signatures, and surviving broken ones."""

import subprocess
import sys
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pytest
from commands import run
from contsym_plugins.distortion import information_distortion
from pytest import approx

import contsym
from contsym.problems.registry import rebuild

POTTS = Path(__file__).parents[1] / "potts_plugin.py"
TABLE = [[5, 1, 2], [1, 4, 2]]
OFFER = """
import contsym
from contsym_plugins.bottleneck import information_bottleneck as build

@contsym.hookimpl
def contsym_problems():
    return {}
"""
BROKEN = {
    "import not_a_module": r"ModuleNotFoundError.*line 1",
    "def f(:": "SyntaxError",
    "raise SystemExit(4)": "SystemExit",
    "x = 1": "no function contsym_problems",
    OFFER.replace("contsym_problems", "contsym_problem"): "unknown hook",
    OFFER.format("[build]"): "must return a dict",
    OFFER.format("1 / 0"): r"ZeroDivisionError.*line 7",
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a module visible as an installed plugin."""
    modules = []

    def install(name, source):
        modules.append(f"plugin_{name}")
        (tmp_path / f"plugin_{name}.py").write_text(source)
        record = tmp_path / f"plugin_{name}-1.dist-info"
        record.mkdir()
        (record / "METADATA").write_text(f"Name: plugin_{name}\nVersion: 1\n")
        (record / "entry_points.txt").write_text(f"[contsym]\n{name} = plugin_{name}\n")
        monkeypatch.syspath_prepend(tmp_path)

    yield install
    for module in modules:
        sys.modules.pop(module, None)


def test_the_built_in_problems_all_load():
    registry = contsym.registered_problems()
    assert {"id", "ib", "da", "da-mass", "rd", "z2"} <= set(registry)
    assert not registry.broken


def test_naming_one_problem_imports_one_plugin():
    script = (
        "import contsym, sys; contsym.problem('da-mass', [0., 3., 4.]);"
        "print(*(name for name in sys.modules if name.startswith('contsym_plugins.')))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "contsym_plugins.annealing"
    ]


@pytest.mark.parametrize(("source", "cause"), BROKEN.items())
def test_a_broken_plugin_is_reported_and_the_others_load(install, source, cause):
    install("bad", source)
    install("good", OFFER.format("{'other-name': build}"))
    assert contsym.problem("other-name", TABLE).name == "other-name"
    with pytest.raises(contsym.InputError, match=cause):
        contsym.problem("bad", TABLE)
    listing = run("problems")
    assert listing.status == 0
    assert "other-name" in listing.out
    assert "the plugin bad (plugin_bad) cannot be loaded" in listing.err


def test_a_plugin_cannot_take_a_built_in_name(install):
    install("id", OFFER.format("{'id': build}"))
    registry = contsym.registered_problems()
    assert registry["id"].builder is information_distortion
    assert any("plugin_id offers 'id'" in reason for reason in registry.broken)
    assert contsym.problem("id", TABLE, classes=2).auditable


def test_a_file_is_a_plugin():
    diagram = contsym.trace(contsym.problem(POTTS, classes=3, coupling_strength=2), 2)
    assert diagram.problem.name == "potts"
    assert diagram.transitions[0].beta == approx(2 * np.log(2))


def test_a_file_with_several_problems_needs_a_name(tmp_path):
    file = tmp_path / "two.py"
    file.write_text(OFFER.format("{'a': build, 'b': build}"))
    assert contsym.problem(f"{file}:b", TABLE).name == "b"
    with pytest.raises(contsym.InputError, match=r"offers a, b: name one, as in .*two.py:a"):
        contsym.problem(file, TABLE)


def test_a_saved_diagram_never_runs_its_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("cost.py").write_text("print('ran')" + OFFER.format("{'id': build}"))
    diagram = contsym.trace(contsym.problem("cost.py", TABLE), 5)
    diagram.save("run.npz")
    assert capsys.readouterr().out == "ran\n"
    assert len(contsym.load("run.npz").points) == len(diagram.points)
    with pytest.raises(contsym.InputError, match="no installed problem"):
        rebuild(diagram.problem.recipe, diagram.problem.data)
    assert not capsys.readouterr().out


def test_a_builder_function_gets_its_data_read_and_its_options_checked():
    seen = {}

    def mine(
        table: contsym.Table,
        classes: int = 2,
        *,
        sizes: tuple[int, ...] = (),
        mode: Literal["a", "b"] = "a",
        alpha: Annotated[float | None, "an order"] = None,
        prior: np.ndarray | None = None,
        anything=0,
    ):
        seen.update(sizes=sizes, mode=mode, alpha=alpha, prior=prior.tolist(), anything=anything)
        return contsym.separable(
            lambda q, beta: q.sum(), size=table.joint.shape[1], classes=classes
        )

    options = {"sizes": "2,3", "mode": "b", "alpha": 2, "prior": [1, 2], "anything": "1.5"}
    problem = contsym.problem(mine, TABLE, cluster="rows", **options)
    assert seen == {"sizes": (2, 3), "mode": "b", "alpha": 2.0, "prior": [1, 2], "anything": 1.5}
    assert (problem.name, problem.data.joint.shape) == ("mine", (3, 2))
    assert problem.recipe.options["classes"] == 2
    for wrong in ({"mode": "c"}, {"alpha": np.nan}, {"alpha": True}, {"sizes": [1.5]}):
        with pytest.raises(contsym.InputError, match="must be"):
            contsym.problem(mine, TABLE, **wrong)


def test_a_recipe_builds_the_problem_again():
    problem = contsym.problem("id", TABLE, classes=2, cluster="rows")
    again = rebuild(problem.recipe, problem.data)
    assert (again.classes, again.size) == (2, 2)


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (("ibb", TABLE), {}, "no installed problem is named 'ibb'; there are da, "),
        (("id", TABLE), {}, r"needs classes \(-N\)"),
        (("id",), {"classes": 2}, "needs data: a table"),
        (("id", TABLE), {"classes": 2.5}, "whole number"),
        (("id", TABLE), {"classes": 0}, "at least 1"),
        (("id", TABLE), {"classes": 2, "weights": [1]}, "no option 'weights'"),
        ((POTTS, TABLE), {"classes": 2}, "takes no data"),
        (("absent.py",), {}, "no such file"),
        ((TABLE,), {}, "by its name"),
        ((lambda: 3,), {}, "must return a problem"),
        ((lambda: 1 / 0,), {}, r"ZeroDivisionError.*test_plugin_registry.py, line"),
    ],
)
def test_bad_requests_name_their_cause(arguments, options, cause):
    with pytest.raises(contsym.InputError, match=cause):
        contsym.problem(*arguments, **options)
