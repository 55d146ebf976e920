"""A job that cannot fit is refused before it starts."""

import subprocess
import sys

import pytest
from saved_cases import traced

import contsym
from contsym import memory

CAPPED = """
import resource
import numpy as np, psutil
import contsym, contsym.entry

points = np.random.default_rng(0).normal(size=(20_000, 2))
large, small = (contsym.problem("da", points, classes=classes) for classes in (1000, 2))
cap = psutil.Process().memory_info().vms + 500_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
try:
    contsym.trace(large, 1.0)
except contsym.InputError as error:
    print(error)
print(contsym.trace(small, 0.1, search=False).complete)
"""


def test_a_memory_cap_refuses_the_large_job_only():
    result = subprocess.run([sys.executable, "-c", CAPPED], capture_output=True, text=True)
    refusal, completed = result.stdout.splitlines()
    assert " GB of memory" in refusal and "ulimit" in refusal and "fewer classes" in refusal
    assert completed == "True"


@pytest.mark.parametrize(
    ("membership", "folder", "limit", "counter"),
    [
        ("0::/job/step", "job", "memory.max", "anon"),
        ("5:cpu:/other\n4:memory:/job/step", "memory/job", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_the_limit_of_a_parent_cgroup_binds(
    membership, folder, limit, counter, tmp_path, monkeypatch
):
    (tmp_path / "cgroup").write_text(membership)
    (tmp_path / folder / "step").mkdir(parents=True)
    (tmp_path / folder / "step" / limit).write_text("max\n")
    (tmp_path / folder / limit).write_text("3000100\n")
    (tmp_path / folder / "memory.stat").write_text(f"file 999\n{counter} 3000000\n")
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert memory.available_memory()[0] == 100
    with pytest.raises(contsym.InputError, match="cgroup"):
        traced("id")
