"""Attaches py-spy to each Python process of a profiled run, and notes the process's CPU time.

It runs in the measured project's Python, which may be old. It imports only modules that are built
in, so that the program's own imports cost what they usually do.
"""

import atexit
import os
import sys
import time

# The shell exits at once, so that the program has no child that it does not know of. py-spy pauses
# the program for each sample. With --nonblocking it would lose those in code that makes many calls.
# A process that is killed, or leaves through os._exit, cannot tell its CPU time, so that is polled.
_SAMPLE = """
(
  while [ -e "$1.sampling" ] && read -r line <"/proc/$2/stat"; do
    echo "${line##*)}" && sleep 0.02
  done >"$1.stat" 2>/dev/null &
  "$PAIRBENCH_PY_SPY" record --pid "$2" --rate "$PAIRBENCH_PY_SPY_RATE" \
    --format raw --function --full-filenames --output "$1.stacks"
  rm "$1.sampling"
) </dev/null >"$1.log" 2>&1 &
"""
_PR_SET_PTRACER = 0x59616D61
_LONGEST_WAIT_SECONDS = 10


def _allow_tracing() -> None:
    """Lets the run's other processes read this one, where Yama only lets a parent do so."""
    if os.path.exists("/proc/sys/kernel/yama") and "PAIRBENCH_TRACER" in _variables:
        import ctypes

        tracer = ctypes.c_ulong(int(_variables["PAIRBENCH_TRACER"]))
        ctypes.CDLL(None).prctl(_PR_SET_PTRACER, tracer, 0, 0, 0)


def _attach() -> None:
    """Starts a py-spy for this process, and waits until it samples."""
    pid = os.getpid()
    stem = os.path.join(_variables["PAIRBENCH_PROFILES"], f"{pid}-{time.monotonic_ns()}")
    for suffix in (".sampling", ".log"):
        with open(stem + suffix, "wb"):
            pass
    _allow_tracing()
    words = ["sh", "-c", _SAMPLE, "sh", stem, str(pid)]
    os.waitpid(os.posix_spawn("/bin/sh", words, _variables, setpgroup=0), 0)
    end = time.monotonic() + _LONGEST_WAIT_SECONDS
    while os.path.exists(stem + ".sampling") and time.monotonic() < end:
        with open(stem + ".log", "rb") as log:
            if b"Sampling process" in log.read():
                break
        time.sleep(0.002)
    atexit.register(_note_cpu_time, pid, stem, time.process_time())


def _note_cpu_time(pid: int, stem: str, start: float) -> None:
    if os.getpid() == pid:  # A forked child inherits its parent's exit handlers.
        with open(stem + ".cpu", "wb") as file:
            file.write(repr(time.process_time() - start).encode())


def _load_hidden_module() -> None:
    """Imports the `sitecustomize` that this one hides, if there is one."""
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


_variables = {**os.environ, "PATH": os.defpath}
if __name__ == "sitecustomize":
    _load_hidden_module()
    _attach()
    os.register_at_fork(after_in_child=_attach)
