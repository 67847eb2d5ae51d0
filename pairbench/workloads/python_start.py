"""Reads from a job's command how it starts Python."""

import re
import shlex
import string
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pairbench.probe.invocation import Job

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


class PythonStart(NamedTuple):
    """The parts of a command that starts Python."""

    python: Sequence[str]
    """The interpreter and its own flags."""
    script: Path | None
    """The script that it runs. There is none with -c or -m."""
    arguments: Sequence[str]
    environment: Mapping[str, str]


def python_start(job: Job) -> PythonStart | None:
    """Returns how the job starts Python or a script of a virtual environment, if it does."""
    words, environment = _command(job)
    if not words:
        return None
    first = words.pop(0)
    program = job.directory / first if "/" in first else Path(first)
    if not re.fullmatch(r"(python|pypy)[\d.]*t?", program.name):
        in_venv = program.is_absolute() and (program.parent.parent / "pyvenv.cfg").is_file()
        own = [str(program.with_name("python"))]
        return PythonStart(own, program, words, environment) if in_venv else None
    python = [str(program)]
    while words:
        word = words.pop(0)
        if not word.startswith("-"):
            return PythonStart(python, (job.directory / word).resolve(), words, environment)
        if code := re.fullmatch(r"(-[^cmWX-]*)[cm](.*)", word, re.DOTALL):
            python += [code[1]] * (code[1] != "-")
            return PythonStart(python, None, [code[2]] * bool(code[2]) + words, environment)
        python.append(word)
        if re.fullmatch(r"-[^WX]*[WX]", word) and words:
            python.append(words.pop(0))
    return None


def _command(job: Job) -> tuple[list[str], dict[str, str]]:
    """Returns the job's words and variables, looking through `sh -c`, `env` and assignments.

    There are no words if the command cannot be split.
    """
    words, environment = [job.path, *job.argv[1:]], dict(job.environment)
    if Path(job.path).name == "sh" and words[1:2] == ["-c"] and len(words) > 2:
        try:
            words = shlex.split(words[2])
        except ValueError:
            return [], {}
    while words and (Path(words[0]).name == "env" or _ASSIGNMENT.match(words[0])):
        name, assigned, value = words.pop(0).partition("=")
        if assigned:
            environment[name] = string.Template(value).safe_substitute(environment)
    return words, environment
