"""No work is lost: checkpoints, a killed run, Ctrl-C, and earlier files."""

import os
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from saved_cases import CASES, diagram_of, every_bit, outline, potts, traced

import contsym
from contsym.diagram import archive, checkpoints

STARTS = [(np.eye(2)[:, labels], 20) for labels in ([0, 1, 0, 1, 1, 1], [1, 0, 0, 1, 1, 1])]


@pytest.fixture
def at_every_safe_point(monkeypatch):
    monkeypatch.setattr(checkpoints, "SHORTEST_INTERVAL", 0.0)
    monkeypatch.setattr(checkpoints, "LONGEST_INTERVAL", 0.0)
    monkeypatch.setattr(checkpoints, "LARGEST_SHARE", np.inf)


def stop_after(calls, error=KeyboardInterrupt):
    numbers = count(1)

    def progress(explorer):
        if next(numbers) == calls:
            raise error

    return progress


def resume_from_every_checkpoint(run, path, monkeypatch):
    expected, versions, write = every_bit(run(None)), [], archive.write

    def write_and_keep(*arguments):
        write(*arguments)
        versions.append(path.read_bytes())

    monkeypatch.setattr(archive, "write", write_and_keep)
    assert every_bit(run(path)) == expected
    monkeypatch.undo()
    assert len(versions) > 1
    for version in versions[:-1]:
        path.write_bytes(version)
        assert not contsym.load(path).complete
        resumed = run(path)
        assert resumed.resumed
        assert every_bit(resumed) == expected


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("id", {}),
        ("id", {"budget": 2}),
        ("id", {"isotropy": "S2", "beta_min": 3}),
        ("id-face", {"explore": "best"}),
        ("id-search", {}),
        ("id-search", {"search": False, "starts": STARTS}),
        ("ib", {}),
        ("square", {}),
    ],
)
def test_every_checkpoint_resumes_to_the_same_bits(
    name, changes, tmp_path, at_every_safe_point, monkeypatch
):
    def run(output):
        return traced(name, output=output, **changes)

    resume_from_every_checkpoint(run, tmp_path / "run.npz", monkeypatch)


def test_an_extension_resumes_too(tmp_path, at_every_safe_point, monkeypatch):
    short = traced("id", beta_max=2)

    def run(output):
        return contsym.extend(short, beta_max=5, output=output)

    resume_from_every_checkpoint(run, tmp_path / "run.npz", monkeypatch)


KILLED = """
import os, signal, sys
import contsym
from contsym.diagram import checkpoints
checkpoints.SHORTEST_INTERVAL, checkpoints.LARGEST_SHARE = 0, 1

def progress(explorer):
    if len(explorer.atlas.curves) == 20:
        os.kill(os.getpid(), signal.SIGKILL)

problem = contsym.problem("id", "four-blobs", classes=4)
contsym.trace(problem, 2, output=sys.argv[1], progress=progress)
"""


def test_a_killed_run_resumes(tmp_path):
    path, problem = tmp_path / "run.npz", contsym.problem("id", "four-blobs", classes=4)
    assert subprocess.run([sys.executable, "-c", KILLED, path]).returncode == -signal.SIGKILL
    kept = len(contsym.load(path).branches)
    seen = []
    resumed = contsym.trace(
        problem, 2, output=path, progress=lambda explorer: seen.append(len(explorer.atlas.curves))
    )
    assert 1 < kept < seen[0] <= 20
    assert every_bit(resumed) == every_bit(contsym.trace(problem, 2))
    assert every_bit(contsym.load(path)) == every_bit(resumed)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("calls", [1, 3, 6])
def test_ctrl_c_saves_a_partial_diagram_that_resumes(calls, tmp_path, at_every_safe_point):
    path = tmp_path / "run.npz"
    partial = traced("id", output=path, progress=stop_after(calls))
    assert len(partial.branches) == calls
    assert partial.interrupted and not partial.complete
    assert every_bit(contsym.load(path)) == every_bit(partial)
    assert every_bit(traced("id", output=path)) == every_bit(diagram_of("id"))


def interrupted_at_line(number, run):
    """Ctrl-C at the given line executed in the code that changes the atlas; and the line count."""
    watched = ("explorer.py", "joining.py", "atlas.py", "search.py", "trimming.py")
    lines = count(1)

    def on_line(frame, event, _):
        if event == "line" and next(lines) == number:
            raise KeyboardInterrupt
        return on_line

    def on_call(frame, *_):
        running.append(frame.f_code.co_name == "_explore" or running[-1])
        return on_line if running[-1] and frame.f_code.co_filename.endswith(watched) else None

    running, before = [False], sys.gettrace()
    sys.settrace(on_call)
    try:
        return run(), next(lines)
    finally:
        sys.settrace(before)


@pytest.mark.parametrize(("name", "first"), [("id", None), ("id", 3.5), ("rd", None)])
def test_ctrl_c_anywhere_gives_a_diagram_that_extends_to_the_whole(name, first, tmp_path):
    problem, beta_max = CASES[name][0](), diagram_of(name).beta_max
    short = first and contsym.trace(problem, first, search=False)

    def run():
        if short:
            return contsym.extend(short, beta_max=beta_max)
        return contsym.trace(problem, beta_max, search=False)

    _, lines = interrupted_at_line(0, run)
    for number in np.linspace(1, lines - 12, 20).astype(int):
        partial, _ = interrupted_at_line(number, run)
        assert partial.interrupted
        assert partial.graph.number_of_edges() >= len(partial.branches)
        partial.save(tmp_path / "run.npz")
        whole = contsym.extend(contsym.load(tmp_path / "run.npz"))
        assert whole.complete
        assert outline(whole) == outline(diagram_of(name))


@pytest.mark.parametrize("error", [KeyboardInterrupt, RuntimeError])
def test_an_unfinished_run_leaves_an_earlier_file_alone(error, tmp_path, at_every_safe_point):
    path = tmp_path / "run.npz"
    diagram_of("rd").save(path)
    earlier = path.read_bytes()
    if error is RuntimeError:
        with pytest.raises(error):
            traced("id", output=path, progress=stop_after(5, error))
    else:
        assert traced("id", output=path, progress=stop_after(5)).path != path
    assert path.read_bytes() == earlier
    (beside,) = tmp_path.glob("run.partial-*.npz")
    assert 1 < len(contsym.load(beside).branches) < len(diagram_of("id").branches)
    assert traced("id", output=path).resumed
    assert every_bit(contsym.load(path)) == every_bit(diagram_of("id"))
    assert list(tmp_path.iterdir()) == [path]


def test_a_checkpoint_of_another_run_is_not_resumed(tmp_path, at_every_safe_point):
    path = tmp_path / "run.npz"
    contsym.trace(potts(), 4, search=False, output=path, progress=stop_after(2))
    checkpoint = path.read_bytes()
    for coupling, beta_max in ((1.0, 5), (1.25, 4)):
        path.write_bytes(checkpoint)
        diagram = contsym.trace(potts(coupling=coupling), beta_max, search=False, output=path)
        assert not diagram.resumed
        assert diagram.transitions[0].beta == pytest.approx(4 * np.log(2) / coupling)


def test_running_out_of_memory_keeps_the_work(tmp_path):
    partial = traced("id", output=tmp_path / "run.npz", progress=stop_after(3, MemoryError))
    assert "ran out of memory" in partial.reasons[0]
    assert len(contsym.load(tmp_path / "run.npz").branches) == 3


@pytest.mark.parametrize("name", ["", "absent/run.npz", "file/run.npz", "x" * 300])
def test_an_unwritable_path_fails_before_the_work(name, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(contsym.InputError, match="cannot write"):
        traced("id", output=tmp_path / name, progress=stop_after(1, AssertionError))


def test_a_full_disk_costs_neither_the_run_nor_the_earlier_file(
    tmp_path, at_every_safe_point, monkeypatch
):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "run.npz"
    path.write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    with (
        pytest.warns(UserWarning, match="without a checkpoint"),
        pytest.raises(contsym.InputError, match="No space left") as failure,
    ):
        traced("rd", output=path)
    assert every_bit(failure.value.diagram) == every_bit(diagram_of("rd"))
    assert {file: file.read_text() for file in tmp_path.iterdir()} == {path: "earlier"}


def test_a_link_and_the_permissions_survive(tmp_path):
    real, link = tmp_path / "real.npz", tmp_path / "link.npz"
    real.touch(mode=0o600)
    link.symlink_to(real)
    diagram_of("rd").save(link)
    assert Path(os.readlink(link)) == real
    assert real.stat().st_mode & 0o777 == 0o600
    assert contsym.load(real).complete
