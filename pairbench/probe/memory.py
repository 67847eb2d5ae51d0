"""The memory of a whole process tree."""

import contextlib

import psutil


def tree_memory(launcher: int) -> int:
    """The bytes that the launcher's jobs hold now, with each shared page counted once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for worker in psutil.Process(launcher).children():
            total += sum(map(_proportional_size, worker.children(recursive=True)))
    return total


def _proportional_size(process: psutil.Process) -> int:
    try:
        return int(process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss)
    except psutil.Error:
        return 0
