"""Tells from a file's path within a project whether it is a benchmark's or a dependency's."""

import re
from pathlib import PurePath

_DEPENDENCY_FOLDERS = frozenset({"node_modules", "site-packages", "dist-packages", ".venv", "venv"})
_WORD_BREAK = re.compile(r"[^A-Za-z]+|(?<=[a-z])(?=[A-Z])")
_BENCHMARK_WORD = re.compile(
    r"\w*bench(es|marks?)?|bench\w*|perf|(conf)?tests?|testdata|specs?|fixtures?|examples?",
    re.IGNORECASE,
)


def is_dependency(path: PurePath) -> bool:
    """Returns whether a relative path lies in a folder of installed packages."""
    return not _DEPENDENCY_FOLDERS.isdisjoint(path.parts)


def is_for_benchmarks(path: PurePath) -> bool:
    """Returns whether a relative path is named as a benchmark, a test or their data are."""
    return any(map(_BENCHMARK_WORD.fullmatch, _WORD_BREAK.split(str(path))))
