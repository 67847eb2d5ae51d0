"""Runs git so that it ends with the publisher, and always has time to release its locks."""

import contextlib
import fcntl
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pairbench.errors import PairbenchError

_TIMEOUT_SECONDS = 600
_GRACE_SECONDS = 5


def run_git(arguments: Sequence[str], folder: Path, environment: Mapping[str, str]) -> str:
    """Runs git in `folder`, and returns its stripped output. Raises if it fails or hangs."""
    # git gets its own session. In our process group, a SIGKILL would reach a local remote's git
    # too, and leave its branch locked.
    with subprocess.Popen(
        ["git", *arguments],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            with _terminate_on_our_death(process.pid):
                output, stderr = process.communicate(timeout=_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired as error:
            raise PairbenchError(f"git {arguments[0]} took over {_TIMEOUT_SECONDS} s.") from error
        finally:
            if process.returncode is None:
                _terminate(process)
    if process.returncode:
        stderr = " ".join(stderr.split())[-1000:]
        if "(publickey" in stderr or "Host key verification" in stderr:
            stderr += " ssh cannot ask here, so use an agent, and a host that it knows."
        raise PairbenchError(f"git {arguments[0]} exited with {process.returncode}. {stderr}")
    return output.strip()


def _terminate(process: "subprocess.Popen[str]") -> None:
    """Asks git's process group to end, and kills it if it has not within the grace period."""
    os.killpg(process.pid, signal.SIGTERM)
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def _terminate_on_our_death(group: int) -> Iterator[None]:
    """Has Linux send SIGTERM to a process group if this process dies, even by SIGKILL.

    The group owns both ends of a pipe. At our death the kernel closes one end first, and signals
    the owner of the other.
    """
    ends = os.pipe() if sys.platform == "linux" else ()
    for end in ends:
        fcntl.fcntl(end, fcntl.F_SETOWN, -group)
        fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGTERM)
        fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)
    try:
        yield
    finally:
        for end in ends:
            fcntl.fcntl(end, fcntl.F_SETOWN, 0)
        for end in ends:
            os.close(end)
