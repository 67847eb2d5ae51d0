"""Runs the engine in a child process, which leaves the caller's signals and timers alone."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

from pairbench.engine.explaining_later import ExplainRequest
from pairbench.engine.request import Request
from pairbench.engine.timing import TimingRequest
from pairbench.errors import PairbenchError
from pairbench.formats.report_file import Result, load_result
from pairbench.temporary import temporary_folder

AnyRequest = Request | TimingRequest | ExplainRequest

# Memory may run out as early as the import of this package.
_PROGRAM = """
from pairbench import memory
memory.report_exhaustion()
from pairbench.api import worker
worker.main()
"""
_KILLED = "pairbench was killed. Check the free memory."


def measure_in_child(request: AnyRequest, directory: Path) -> Result:
    """Returns the request's report or timing. Its relative paths start at `directory`."""
    with temporary_folder() as folder:
        report = folder / "report.json"
        with subprocess.Popen(
            [sys.executable, "-Pc", _PROGRAM, report],
            cwd=directory,
            # Left to itself, numpy starts threads that spin beside the first runs.
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        ) as process:
            try:
                said = process.communicate(pickle.dumps(request))[1].decode(errors="replace")
            except BaseException:  # Asked to stop, it ends its runs and removes its folders.
                process.terminate()
                process.communicate()
                raise
        if not report.exists():
            raise PairbenchError(said.strip().rpartition("\n")[2] or _KILLED)
        return load_result(report)
