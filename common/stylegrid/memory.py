"""How much memory this process and its children may still use."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from stylegrid.errors import InputError

_PROC, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By a group's controller: its limit, its use, and the part of that use which is only file cache.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def available_bytes() -> int:
    """STYLEGRID_MEMORY, or what is free on the machine and within its container's limit."""
    if text := os.environ.get("STYLEGRID_MEMORY"):
        size = re.fullmatch(r"([0-9]*\.?[0-9]+) *([MG])B?", text.strip().upper())
        if not size:
            raise InputError(f"STYLEGRID_MEMORY must be like 500MB or 8GB, not {text!r}")
        return int(float(size[1]) * (1e6 if size[2] == "M" else 1e9))
    return min([int(psutil.virtual_memory().available), *_left_in_cgroups()])


def check_fits(needed: float, what: str) -> None:
    """Raise InputError if `what`, which takes `needed` bytes in one process, cannot run."""
    if needed > (available := min([available_bytes(), *_left_in_address_space()])):
        raise InputError(shortage(what, needed, available))


def shortage(what: str, needed: float, available: float) -> str:
    return (
        f"{what} needs about {gigabytes(needed)} of memory, and {gigabytes(available)} is "
        "available: give a larger delta or fewer descriptors"
    )


def gigabytes(size: float) -> str:
    return f"{size / 1e9:,.{1 if size >= 1e9 else 2}f} GB"


def _left_in_cgroups() -> Iterator[int]:
    """Each enclosing group's limit binds. In a container, only the outermost folder may exist."""
    for line in _PROC.read_text().splitlines() if _PROC.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        limit, use, total = _CGROUP_FILES[controller]
        own = Path(path.lstrip("/"))
        for folder in (_CGROUPS / controller / group for group in (own, *own.parents)):
            with suppress(OSError, ValueError):
                left = int((folder / limit).read_text()) - int((folder / use).read_text())
                statistics = (folder / "memory.stat").read_text()
                cached = re.findall(rf"(?m)^{total}(?:in)?active_file ([0-9]+)", statistics)
                yield max(left + sum(map(int, cached)), 0)


def _left_in_address_space() -> Iterator[int]:
    """Under `ulimit -v`, as on many shared clusters."""
    if hasattr(psutil, "RLIMIT_AS"):
        limit = psutil.Process().rlimit(psutil.RLIMIT_AS)[0]
        if limit != psutil.RLIM_INFINITY:
            yield max(limit - psutil.Process().memory_info().vms, 0)
