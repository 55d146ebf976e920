import subprocess
import sys
from pathlib import Path

import pytest
from commands import run
from matplotlib.image import imread
from pictured import three_clouds
from traced import blobs

EXAMPLE = Path(__file__).parents[2] / "examples" / "paper_figures"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    blobs(classes=3).save(folder / "id.npz")
    blobs("ib").save(folder / "ib.npz")
    blobs(budget=4).save(folder / "partial.npz")
    three_clouds().save(folder / "points.npz")
    return folder


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("id.npz -y I(Y;T) --max-index 0 --title $x_", ["I(Y;T) (bits)", "$x_", "branches"]),
        ("id.npz --node 1 --width 0.001", ["1.039", "fold"]),
        ("id.npz --anneal basic --lone", ["annealing", "singular lone block"]),
        ("id.npz ib.npz", ["id, N = 3", "ib, N = 4"]),
        ("id.npz ib.npz --kind information --label a --label =1+1", ["=1+1", "I(Y;T) (bits)"]),
        ("id.npz --kind rate", ["envelope"]),
        ("id.npz --kind graph --isotropy 2,1", ["nodes evenly spaced"]),
        ("id.npz --kind lattice", ["a branch takes this step"]),
        ("points.npz --kind clustering --beta 0.5 --coordinates 2,1", ["centroid", "β = 0.5"]),
        ("partial.npz --kind clustering", ["Incomplete: the budget ran out"]),
    ],
)
def test_each_kind_of_picture(runs, monkeypatch, words, expected):
    monkeypatch.chdir(runs)
    outcome = run("plot", *words.split(), "-o", "out.svg")
    assert outcome.status == 0, outcome.err
    # matplotlib writes each string in a comment before its outlines.
    picture = Path("out.svg").read_text("utf-8").replace("\\$", "$")
    assert [text for text in expected if text not in picture] == []


def test_size_and_resolution(runs, tmp_path):
    run("plot", runs / "ib.npz", "-o", tmp_path / "a.png", "--size", 6, 4, "--dpi", 50)
    assert imread(tmp_path / "a.png").shape[:2] == (200, 300)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("plot id.npz -o kept.docx", "end the name in .png"),
        ("plot missing.npz -o kept.png", "missing.npz"),
        ("plot id.npz -o kept.png -y nothing", "no quantity 'nothing'"),
        ("plot id.npz -o kept.png --node 999", "no node 999"),
        ("plot id.npz -o kept.png --beta 1.5", "--beta does not apply"),
        ("plot id.npz -o kept.png --kind lattice --max-index 0", "--max-index does not apply"),
        ("plot id.npz -o kept.png --dpi 100000", "lower --dpi"),
        ("plot id.npz ib.npz -o kept.png --kind graph", "one diagram at a time"),
        ("plot id.npz -o nowhere/kept.png", "no directory"),
        ("report id.npz -o id.npz", "would replace the input"),
        ("report id.npz -o kept.png --isotropy S7", "no partition of 3"),
    ],
)
def test_bad_input_is_one_line_and_loses_nothing(runs, monkeypatch, words, message):
    monkeypatch.chdir(runs)
    Path("kept.png").write_text("earlier")
    before = {path: path.read_bytes() for path in runs.iterdir()}
    outcome = run(*words.split())
    assert outcome.status == 2 and message in outcome.err and outcome.err.count("\n") == 1
    assert {path: path.read_bytes() for path in runs.iterdir()} == before


def test_the_report_command_applies_its_filters(runs, tmp_path):
    outcome = run("report", runs / "partial.npz", "-o", tmp_path / "a.html", "--isotropy", "S4")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert outcome.status == 0 and "incomplete: the budget ran out" in outcome.err
    assert "This diagram is incomplete" in page and "<dd>1 of " in page


def test_one_command_redraws_the_papers_figures(tmp_path):
    command = [sys.executable, EXAMPLE, tmp_path, "--format", "svg"]
    subprocess.run(command, check=True, capture_output=True)
    on_blobs = [f"2010-figure-{n}" for n in (3, 4, 5, 6, 9, 10, 11, 12, 13, 15, 16, 17)]
    on_blobs += ["2010-table-i", "2002-figure-1"]
    pictures = {path.stem: path.read_text("utf-8") for path in tmp_path.glob("*.svg")}
    assert set(pictures) == {*on_blobs, "2010-figure-7", "2010-figure-8"}
    assert all("a reconstruction of the four blobs" in pictures[name] for name in on_blobs)
    values = (tmp_path / "values.csv").read_text("utf-8")
    for pair in (
        '"(1.0375, 0.0302)","(1.037922, 0.0176)"',
        "on it,0,9.9361e-03",
        "N = 2,0.0006,0.000601",
        "N = 4,−0.0075,0.003833",
        "N = 6,−0.0391,0.011841",
        "symmetry breakings met,3,3",
        "(0.707107, -0.250000)",
    ):
        assert pair in values
