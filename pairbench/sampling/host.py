"""Facts about this machine."""

import contextlib
import os
import platform
import re
from collections.abc import Mapping
from pathlib import Path

import psutil

from pairbench.formats.contract import Host


def describe_host(environment: Mapping[str, str]) -> Host:
    """The machine as it is now."""
    hosted = "/".join(filter(None, map(environment.get, ("RUNNER_ENVIRONMENT", "ImageOS"))))
    cpus = len(psutil.Process().cpu_affinity()) if psutil.LINUX else psutil.cpu_count()
    return Host(
        runner_class=environment.get("PAIRBENCH_RUNNER_CLASS") or hosted or "local",
        platform=f"{platform.system()}-{platform.release()}-{platform.machine()}",
        cpu_model=_cpu_model(),
        cpu_count=cpus or 1,
        available_memory=_available_memory(),
        load_average=round(os.getloadavg()[0], 2),
    )


def _cpu_model() -> str | None:
    with contextlib.suppress(OSError):
        facts = Path("/proc/cpuinfo").read_text()
        if match := re.search(r"^model name\s*: (.+)", facts, re.MULTILINE):
            return match[1]
    return None


def _available_memory() -> int:
    """In a container, the system's figure is the host's, and the cgroup's limit comes first."""
    available = int(psutil.virtual_memory().available)
    with contextlib.suppress(OSError, ValueError):
        return min(available, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return available
