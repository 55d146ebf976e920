import csv
from pathlib import Path

import numpy as np
import pytest
import tables
from commands import run
from traced import blobs

import contsym

TSALLIS = Path(__file__).parents[2] / "examples" / "tsallis_entropy.py"


def test_two_problems_on_the_blobs():
    comparison = contsym.compare(["id", "ib"], "four-blobs", classes=4, beta_max=2.0)
    distortion, bottleneck = comparison["id N=4"], comparison["ib N=4"]
    assert distortion.chain == [[4], [3, 1], [2, 1, 1], [1, 1, 1, 1]]
    table = comparison.table()
    changes = [beta for beta, kind in zip(table["beta"], table["kind"]) if kind == "transition"]
    assert changes == pytest.approx(
        [1.0380039, 1.1114618, 1.3219282, 1.0364427, 1.1095835, 1.3229392], abs=1e-7
    )
    assert bottleneck.curve.relevance[-1] == pytest.approx(1.5788586, abs=1e-7)
    # The bottleneck is the best that any clustering does on its own objective.
    curve = distortion.curve
    assert np.all(curve.beta * curve.relevance - curve.rate <= bottleneck.curve.F + 1e-10)
    assert "1 → 2 → 3 → 4 clusters" in str(comparison)


def test_tsallis_tends_to_shannon():
    table, sweep = tables.random_table(0, 3, 3), {"alpha": [1.01, 1.001]}
    runs = contsym.compare(["id", TSALLIS], table, classes=2, sweep=sweep, search=False).runs
    assert [run.label.split(" ", 1)[1] for run in runs] == [
        "N=2",
        "N=2 alpha=1.01",
        "N=2 alpha=1.001",
    ]
    far, near = (abs(run.transitions[0].beta / runs[0].transitions[0].beta - 1) for run in runs[1:])
    assert near < 2e-4 and near == pytest.approx(far / 10, rel=0.2)


def test_diagrams_are_compared_as_they_are_and_labels_stay_text(tmp_path):
    comparison = contsym.compare({"=two": blobs("id", 2), "four": blobs()}, beta=[1.5])
    assert comparison["four"].diagram is blobs()
    comparison.to_csv(tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert not rows[0]["run"].startswith("=") and float(rows[-1]["F"]) == pytest.approx(
        blobs().best(1.5).F, abs=1e-12
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sweep": {"alpha": [1]}}, "has the option 'alpha'"),
        ({"options": {"alpha": 1}}, "has the option 'alpha'"),
        ({"alpha": 1}, "go in `options`"),
        ({"beta": [3], "beta_max": 2}, "lies above beta_max"),
        ({"classes": []}, "no values"),
        ({"classes": range(1, 10**9)}, "limit of 500"),
    ],
)
def test_bad_requests(arguments, message):
    with pytest.raises(contsym.InputError, match=message):
        contsym.compare("id", "four-blobs", **{"classes": 2} | arguments)


def test_the_command(tmp_path):
    words = "compare", "id,ib", "four-blobs", "-N", "2,3", "--beta-max", 1.08
    result = run(*words, "--json", "--beta", "1,1.05", "--csv", tmp_path / "out.csv")
    assert result.status == 0 and result.json["complete"]
    runs = {item["label"]: item for item in result.json["runs"]}
    assert list(runs) == ["id N=2", "id N=3", "ib N=2", "ib N=3"]
    assert runs["id N=2"]["transitions"][0]["beta"] == pytest.approx(1.0387060, abs=1e-7)
    assert runs["id N=3"]["chain"] == [[3], [2, 1]]
    assert runs["ib N=2"]["curve"]["I(X;T)"] == pytest.approx(runs["ib N=3"]["curve"]["I(X;T)"])
    assert len((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()) == 1 + 4 * 3
    assert "S2 → S1×S1" in run("compare", "id", "four-blobs", "-N", 2, "--beta-max", 1.1).out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["id,nothing", "four-blobs", "-N", 2], "no installed problem"),
        (["id", "four-blobs", "-N", 2, "--sweep", "alpha"], "NAME=A,B"),
        (["id", "four-blobs", "-N", "2,x"], "classes"),
        (["id", "four-blobs", "-N", 2, "--beta", "low"], "--beta"),
        (["z2"], "vector field"),
    ],
)
def test_the_command_refuses_bad_input(words, message):
    result = run("compare", *words)
    assert result.status == 2 and message in result.err
