"""Chooses the profiler for a program."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pairbench.profiles import java, node, perf, py_spy
from pairbench.profiles.profiler import Profiler
from pairbench.profiles.tools import Tools, UnavailableError

_Profilers = Callable[[Tools, float], Sequence[Profiler]]
_BY_PROGRAM: Mapping[str, _Profilers] = {
    r"(?i)python[0-9.]*[a-z]?": py_spy.profilers,
    r"node(js)?[-0-9.]*": node.profilers,
    r"java": java.profilers,
    r"(?s).*": perf.profilers,
}


def profilers_for(programs: Sequence[Path], cpu_seconds: float, tools: Tools) -> Sequence[Profiler]:
    """Returns the ways to profile these executables, the cheapest first.

    `cpu_seconds` is about what one run takes. Raises `UnavailableError` if there is no way.
    """
    found = {
        next(one for name, one in _BY_PROGRAM.items() if re.fullmatch(name, program.name))
        for program in programs
    }
    if len(found) > 1:
        names = " and ".join(program.name for program in programs)
        raise UnavailableError(
            "unlike-runtimes", f"The sides run {names}, whose profiles cannot be compared."
        )
    return found.pop()(tools, cpu_seconds)
