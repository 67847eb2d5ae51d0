"""Corrects a guess at a suite, by building it in a checkout and running it."""

import contextlib
import dataclasses
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path

from pairbench.engine.measurement import Measurement
from pairbench.engine.request import Request, Settings
from pairbench.engine.revisions import build_working_tree
from pairbench.engine.session import Session
from pairbench.engine.subjects import BuiltSides
from pairbench.engine.suites import SuiteEntry, check_buildable, choose_entry
from pairbench.errors import AbortError
from pairbench.formats.report import Report
from pairbench.formats.run import Run
from pairbench.formats.suite import Build, Suite
from pairbench.runner.runner import RunFailedError
from pairbench.sides.binaries import BuiltSide
from pairbench.sides.git import Git
from pairbench.starter.ecosystems.project import Guess, Project
from pairbench.starter.files import suite_text

_PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe")
_TIMEOUT_SECONDS = 20
_USAGE_EXIT_CODES = (1, 2, 64, 255)


def try_guess(guess: Guess, project: Project, session: Session) -> tuple[Guess, Report | None]:
    """Returns the corrected guess, and the report of its run if that failed.

    Raises `AbortError` if it does not build.
    """
    if guess.finds_program:
        guess, side = _with_built_program(guess, project, session)
    else:
        entry = _entry(guess, project)
        check_buildable(entry)
        side = build_working_tree(entry.build, session)
    measurement, runs = _run(guess, project, side, session)
    # Not every program knows --help, and printing its usage will do as well.
    if not guess.harness and (code := _usage_exit_code(runs[-1])):
        guess = dataclasses.replace(guess, exit_code=code)
        measurement, runs = _run(guess, project, side, session)
    if runs[-1].status != "ok":
        return guess, measurement.report()
    return dataclasses.replace(guess, steady=len({run.output_digest for run in runs}) == 1), None


def _usage_exit_code(run: Run) -> int | None:
    """Returns the run's exit code, if it looks like that of a program that printed its usage."""
    crashed = "Traceback (most recent call last)" in (run.stderr_tail or "")
    return run.exit_code if run.exit_code in _USAGE_EXIT_CODES and not crashed else None


def _entry(guess: Guess, project: Project) -> SuiteEntry:
    """Returns the guess as an entry that runs in an empty folder, unless it names another.

    A program may take `--help` for a file to write.
    """
    data = tomllib.loads(suite_text(guess))
    data["workload"][0].setdefault("cwd", "{scratch}")
    return choose_entry(Suite.model_validate(data), None, project.root / "pairbench.toml")


def _run(
    guess: Guess, project: Project, side: BuiltSide, session: Session
) -> tuple[Measurement, list[Run]]:
    """Runs the guess's workload: a harness once, and any other twice to compare its outputs."""
    timeout = None if guess.harness else _TIMEOUT_SECONDS
    settings = Settings(environment=session.environment, slicing="off", timeout=timeout)
    measurement = Measurement(Request(BuiltSides(_entry(guess, project), (side, side)), settings))
    with contextlib.suppress(RunFailedError), measurement.prepare(session.listener):
        for _ in range(1 if guess.harness else 2):
            measurement.runners[0].warm_up(sides=[1])
    return measurement, measurement.runners[0].runs


def _with_built_program(
    guess: Guess, project: Project, session: Session
) -> tuple[Guess, BuiltSide]:
    """Builds the project, and returns the guess and the side with the program that it made."""
    build = Build.model_validate({key: v for key, v in guess.build.items() if key != "binary"})
    side = build_working_tree(build, session)
    assert side.checkout
    folder = side.checkout / build.directory
    made = Git(session.setup, folder).listed("ls-files", "--others")
    programs = sorted(_programs(folder, made), key=project.rank)
    if not programs:
        raise AbortError("side-setup-failed", "The build leaves no program.", "Have it build one.")
    binary = programs[0]
    guess = dataclasses.replace(guess, build=guess.build | {"binary": binary}, others=programs[1:])
    data = (folder / binary).read_bytes()
    if b"benchmark_list_tests" in data or b"libbenchmark." in data:
        command = ["{binary}", "--benchmark_min_time=0.05"]
        guess = dataclasses.replace(guess, command=command, harness="google-benchmark")
    return guess, dataclasses.replace(side, binary=folder / binary)


def _programs(folder: Path, names: list[str]) -> Iterator[str]:
    """Yields those of the named files that are compiled programs."""
    for name in names:
        path = folder / name
        library = any(suffix in (".so", ".dylib") for suffix in path.suffixes)
        if path.is_file() and os.access(path, os.X_OK) and not library and "CMakeFiles" not in name:
            with path.open("rb") as file:
                if file.read(4) in _PROGRAM_STARTS:
                    yield name
