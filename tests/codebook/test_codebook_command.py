"""`contsym codebook`, and the example on real recordings."""

import ast
import csv
import re
import runpy
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from commands import run
from neurons import WAVEFORMS, planted
from scipy.signal import find_peaks

import contsym

CUT = "--unit", "s", "--sampling", "1kHz", "--silence", "25ms", "--window", "-30ms", "-1ms"
QUICK = "--folds", 2, "--shuffles", 1, "--components", 2


@pytest.fixture
def files(tmp_path):
    spikes, stimulus = planted(events=300)
    np.savetxt(tmp_path / "spikes.txt", spikes / 1e3)
    np.save(tmp_path / "stimulus.npy", stimulus)
    return tmp_path / "spikes.txt", tmp_path / "stimulus.npy"


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_from_files_to_codebook_pictures_and_diagram(files, tmp_path):
    out = tmp_path / "new" / "results"
    names = "--channels", "=1+1,across"
    outcome = run("codebook", *files, "-N", 3, *CUT, *QUICK, *names, "-o", out, "--json")
    assert outcome.status == 0, outcome.err
    result = outcome.json
    assert result["complete"] and result["supported"] == 3
    assert result["model"]["epsilon"] == 0.05
    assert result["classes"][2]["patterns"] == ["single"]
    assert abs(np.array([c["mean"] for c in result["classes"]]) - WAVEFORMS).max() < 0.4

    assert (out / "codebook.png").read_bytes().startswith(b"\x89PNG")
    assert sum(int(row["count"]) for row in rows(out / "patterns.csv")) == 300
    waveform = rows(out / "waveforms.csv")[0]
    assert float(waveform["mean"]) == result["classes"][0]["mean"][0][0]
    assert not waveform["channel"].startswith("=")

    best = contsym.load(out / "diagram.npz").best(2.0)
    data = "gaussian-stimulus", out / "data.csv", "--weights", "count"
    again = run("trace", *data, "-N", 3, "--beta-max", 2, "--explore", "best", "--json")
    assert again.json["solutions"][0]["F"] == pytest.approx(best.F, rel=1e-9)


def test_the_table_route_from_one_file_of_counts(tmp_path):
    spikes, stimulus = planted(events=300)
    counts = np.bincount(spikes.round().astype(int), minlength=len(stimulus))
    np.savez(tmp_path / "cell.npz", rho=counts, air=stimulus)
    outcome = run(
        "codebook", tmp_path / "cell.npz", "--spikes-key", "rho", "--stimulus-key", "air",
        "--unit", "counts", *CUT[2:], *QUICK, "-N", 2, "--cells", 6, "--beta", 2.5,
        "-o", tmp_path, "--format", "svg",
    )  # fmt: skip
    assert outcome.status == 0, outcome.err
    assert "2 distinct classes at β = 2.5" in outcome.out
    saved = contsym.load(tmp_path / "diagram.npz").problem.data
    assert np.allclose(contsym.read_table(tmp_path / "data.csv").joint, saved.joint)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--limit", "20"), "with its unit"),
        (("--silence", "1s"), "too few patterns"),
        (("--cells", 8, "--epsilon", 0.1), "--epsilon does not apply"),
        (("--beta", 9, "--beta-max", 3), "above beta_max"),
        (("--format", "gif"), "picture format"),
        (("-N", 0), "at least 1"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(files, tmp_path, options, cause):
    outcome = run("codebook", *files, "-N", 3, *CUT, "-o", tmp_path / "out", *options)
    assert outcome.status == 2 and cause in outcome.err
    assert not list(tmp_path.glob("out/*"))


def test_an_input_is_never_overwritten(files, tmp_path):
    spikes = files[0].rename(tmp_path / "data.csv")
    outcome = run("codebook", spikes, files[1], "-N", 3, *CUT, "-o", tmp_path)
    assert outcome.status == 2 and "would replace the input" in outcome.err


def test_a_numerical_failure_is_one_line(files, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise np.linalg.LinAlgError("no\nconvergence")

    monkeypatch.setattr(contsym, "trace", fail)
    outcome = run("codebook", *files, "-N", 3, *CUT, *QUICK, "-o", tmp_path / "out")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert outcome.err.startswith("error: unexpected LinAlgError: no convergence")


def test_the_codebook_and_the_plugins_import_only_public_names():
    root = Path(__file__).parents[2]
    for path in [*root.glob("contsym/codebook/*.py"), *root.glob("plugins/*/*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and re.match(
                r"contsym\b(?!.codebook)", node.module
            ):
                assert node.module in ("contsym", "contsym.toolkit"), path
                assert {name.name for name in node.names} <= {*import_module(node.module).__all__}


def test_the_grasshopper_example(tmp_path):
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "grasshopper_codebook.py")
    study, boundary = example["main"](tmp_path)
    book = study.codebook
    assert len(book.patterns) == 866 and not study.reasons
    assert study.held_out.peak(3)[0] == pytest.approx(0.35, abs=0.02)
    assert study.held_out.control(3) < 0.02
    # Spikes 6 ms apart follow two peaks of the sound's level that are 6 ms apart.
    peaks, _ = find_peaks(book.means[book.class_of("6 ms"), 0], height=-14)
    assert np.diff(book.patterns.lags[peaks]) == pytest.approx([6], abs=0.5)
    assert ((boundary.values > 6) & (boundary.values < 12)).all()
