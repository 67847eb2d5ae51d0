"""Measures the memory of a whole process tree."""

import contextlib

import psutil


def tree_memory(launcher_pid: int) -> int:
    """Returns the bytes that the launcher's jobs hold, with each shared page counted once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for worker in psutil.Process(launcher_pid).children():
            total += sum(map(_proportional_size, worker.children(recursive=True)))
    return total


def _proportional_size(process: psutil.Process) -> int:
    try:
        return int(process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss)
    except psutil.Error:
        return 0
