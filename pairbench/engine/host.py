"""Facts about this machine."""

import contextlib
import math
import os
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import psutil

from pairbench.formats.contract import Host


def describe_host(environment: Mapping[str, str], root: Path = Path("/")) -> Host:
    """Returns the record of the machine as it is now. `root` holds its /proc and /sys."""
    hosted = "/".join(filter(None, map(environment.get, ("RUNNER_ENVIRONMENT", "ImageOS"))))
    groups = list(_cgroups(root))
    return Host(
        runner_class=environment.get("PAIRBENCH_RUNNER_CLASS") or hosted or "local",
        platform=f"{platform.system()}-{platform.release()}-{platform.machine()}",
        cpu_model=_cpu_model(root),
        cpu_count=_cpu_count(groups),
        available_memory=_available_memory(groups),
        load_average=round(os.getloadavg()[0], 2),
    )


def _cpu_model(root: Path) -> str | None:
    with contextlib.suppress(OSError):
        facts = (root / "proc/cpuinfo").read_text()
        if match := re.search(r"^model name\s*: (.+)", facts, re.MULTILINE):
            return match[1]
    return None


def _cpu_count(groups: Sequence[Path]) -> int:
    counts = [len(psutil.Process().cpu_affinity()) if psutil.LINUX else psutil.cpu_count() or 1]
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        counts += [math.ceil(quota / period) for quota, period in _limits(groups, *names)]
    return min(counts)


def _available_memory(groups: Sequence[Path]) -> int:
    """Returns the free memory in bytes, or a container's limit if that is lower."""
    limits = [*_limits(groups, "memory.max"), *_limits(groups, "memory.limit_in_bytes")]
    return min([int(psutil.virtual_memory().available), *(limit for (limit,) in limits)])


def _cgroups(root: Path) -> Iterator[Path]:
    """Yields the folders of this process's cgroups, of either version, and of all above them."""
    with contextlib.suppress(OSError):
        for line in os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines():
            _, controllers, path = line.split(":", 2)
            own = Path(path.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / g for g in (own, *own.parents))


def _limits(groups: Sequence[Path], *names: str) -> Iterator[list[int]]:
    """Yields the numbers in the named files of each cgroup that sets that limit."""
    for group in groups:
        with contextlib.suppress(OSError):
            words = [word for name in names for word in (group / name).read_text().split()]
            if words and all(map(str.isdigit, words)):
                yield list(map(int, words))
