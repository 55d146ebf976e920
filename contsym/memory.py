"""Refuse a job that cannot fit in memory, before it starts."""

from collections.abc import Iterator
from pathlib import Path

import psutil

from contsym.errors import InputError

_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")
# By controller: the mount, the limit's file, and the line of memory.stat that cannot be reclaimed.
_LAYOUTS = {
    "": (".", "memory.max", "anon"),
    "memory": ("memory", "memory.limit_in_bytes", "total_rss"),
}


def require_memory(needed: float, job: str, advice: str = "") -> None:
    free, limit = available_memory()
    if needed > free:
        raise InputError(
            f"{job} needs about {_size(needed)} of memory, but only {_size(max(free, 0))} "
            f"is {limit}{advice and f': {advice}'}"
        )


def available_memory() -> tuple[float, str]:
    """The bytes that this process can still take, and what limits them."""
    return min(
        (psutil.virtual_memory().available + psutil.swap_memory().free, "available"),
        *((room, "left under this process's limit (ulimit)") for room in _room_in_process()),
        *((room, "left under this container's limit (cgroup)") for room in _room_in_cgroups()),
        (float("inf"), ""),
    )


def _room_in_process() -> Iterator[float]:
    if psutil.LINUX:
        process = psutil.Process()
        used = process.memory_info()
        for resource, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                yield limit - taken


def _room_in_cgroups() -> Iterator[float]:
    """A limit on any ancestor binds too. psutil reports the host's memory even in a container."""
    for line in _text(_MEMBERSHIP).splitlines():
        _, controller, name = line.split(":", 2)
        if controller in _LAYOUTS:
            mount, limit_file, counter = _LAYOUTS[controller]
            group = Path(name.lstrip("/"))
            for folder in (_CGROUPS / mount / level for level in (group, *group.parents)):
                if (limit := _text(folder / limit_file).strip()).isdigit():
                    counters = dict(map(str.split, _text(folder / "memory.stat").splitlines()))
                    yield int(limit) - int(counters.get(counter, 0))


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
