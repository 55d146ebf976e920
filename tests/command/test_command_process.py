"""The command as a process: its imports, streams, signals and workers."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from commands import run

from contsym.cli import progress

POTTS = Path(__file__).parents[1] / "potts_plugin.py"
SMALL = "trace", "id", "four-blobs", "-N", "2", "--beta-max", "1.2"


def start(*arguments, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", "contsym", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
        # A test run in a shell's background would pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def test_help_imports_nothing_heavy():
    out, imports = start("--help", PYTHONPROFILEIMPORTTIME="1").communicate()
    assert b"trace" in out
    modules = {line.rpartition("|")[2].strip() for line in imports.decode().splitlines()}
    assert "typer" in modules
    assert not modules & {"numpy", "scipy", "rich", "matplotlib", "pluggy"}


def test_version():
    assert run("--version").out.startswith("contsym 0.")


def test_an_ascii_terminal():
    process = start(*SMALL, PYTHONIOENCODING="ascii")
    assert b"+- beta = 1.038706" in process.communicate()[0]
    assert process.returncode == 0


def test_a_closed_pipe():
    process = start(*SMALL)
    process.stdout.close()
    with process:
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 0


def test_ctrl_c_gives_the_partial_diagram():
    process = start("trace", "id", "four-blobs", "-N", 9, "--beta-max", 3, "--json")
    for line in process.stderr:
        if b"branches so far" in line:
            break
    process.send_signal(signal.SIGINT)
    record = json.loads(process.communicate()[0])
    assert (process.returncode, record["complete"]) == (3, False)
    assert "the run was interrupted" in record["reasons"]
    assert record["points"]


def test_progress_is_reported_before_any_branch_ends(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    with progress.reporting_progress():
        while not (streams := capsys.readouterr()).err:
            time.sleep(0.01)
    assert "tracing the first branch" in streams.err
    assert not streams.out


def test_jobs_give_the_serial_diagram_for_a_plugin_file():
    arguments = "trace", POTTS, "-N", 5, "--json"
    assert json.loads(start(*arguments, "--jobs", 2).communicate()[0]) == run(*arguments).json


def test_a_dask_scheduler():
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **local) as cluster:
        remote = run(*SMALL, "--json", "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    assert remote.json == run(*SMALL, "--json").json
