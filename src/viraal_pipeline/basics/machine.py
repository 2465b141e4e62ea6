"""The cores and memory that this process may use, within its container's limits."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import joblib
import psutil

_ROOT = Path("/")
# The files of the limit and the use, and the prefix of the totals in memory.stat, in v2 and v1.
_MEMORY = [
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
]
_CPU = [["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]]


def free_memory() -> int:
    """In bytes. Cached files count as free, since the kernel gives them up."""
    free = [psutil.virtual_memory().available]
    for group in _control_groups("memory"):
        for limit, use, prefix in _MEMORY:
            with suppress(OSError, ValueError):  # of the other version, or "max"
                room = int((group / limit).read_text()) - int((group / use).read_text())
                free.append(room + _cached_files(group, prefix))
    return int(max(0, min(free)))


def cpu_count() -> int:
    counts = [joblib.cpu_count()]
    for group in _control_groups("cpu"):
        for files in _CPU:
            with suppress(OSError, ValueError):
                quota, period = map(int, " ".join((group / f).read_text() for f in files).split())
                if quota > 0:
                    counts.append(math.ceil(quota / period))
    return int(min(counts))


def _cached_files(group: Path, prefix: str) -> int:
    with suppress(OSError):
        stats = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
        return sum(int(stats.get(prefix + key, 0)) for key in ("active_file", "inactive_file"))
    return 0


def _control_groups(controller: str) -> Iterator[Path]:
    """This process's group and those above it. A container may see its own as the top one."""
    with suppress(OSError):
        for line in (_ROOT / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                mount = _ROOT / "sys/fs/cgroup" / (controller if controllers else "")
                group = PurePosixPath(name.lstrip("/"))
                yield from (mount / each for each in (group, *group.parents))
