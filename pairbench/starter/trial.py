"""Corrects a guess at a suite, by building it in a checkout and running it."""

import contextlib
import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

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
from pairbench.sides.digests import matching_files
from pairbench.sides.git import Git
from pairbench.starter.ecosystems import google_benchmark
from pairbench.starter.ecosystems.guess import (
    MAX_WORKLOADS,
    START_UP,
    Guess,
    WorkloadGuess,
    name_programs,
    short_names,
)
from pairbench.starter.ecosystems.project import Project, is_borrowed
from pairbench.starter.files import suite_text
from pairbench.text import visible

_PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe")
_TIMEOUT_SECONDS = 20
_USAGE_EXIT_CODES = (1, 2, 64, 255)
_STACK_TRACE = re.compile(r"Traceback \(most recent call last\)|^ +at .*:\d+:\d+", re.MULTILINE)
_MAX_CAUSE = 200
_NOT_BUILT = (
    "{} has Google benchmarks, but the build left no program with them. Have [build] make one, "
    'and give its workload harness = "google-benchmark".'
)


class Trial(NamedTuple):
    """What came of trying a guess."""

    guess: Guess
    """The corrected guess."""
    failed: Report | None
    """The report of the first workload that failed."""
    seconds: float
    """How long one run of every workload took."""


def try_guess(guess: Guess, project: Project, session: Session) -> Trial:
    """Builds the guess, and runs each workload. Raises `AbortError` if it does not build.

    A workload that fails is left out, unless they all do.
    """
    if guess.finds_program:
        guess, side = _with_built_programs(guess, project, session)
    else:
        entry = _entry(guess, project)
        check_buildable(entry)
        side = build_working_tree(entry.build, session)
    guess = _without_missing_files(guess, side)
    working, notes, failed, seconds = [], list(guess.notes), [], 0.0
    for guessed in guess.workloads:
        workload = guessed
        measurement, runs = _run(replace(guess, workloads=[workload]), project, side, session)
        # Not every program knows --help, and printing its usage will do as well.
        if "--help" in workload.command and (code := _usage_exit_code(runs[-1])):
            workload = replace(workload, exit_code=code)
            measurement, runs = _run(replace(guess, workloads=[workload]), project, side, session)
        if runs[-1].status != "ok":
            failed.append(measurement.report())
            notes.append(_failure_note(workload, runs[-1]))
            continue
        steady = workload.steady and len({run.output_digest for run in runs}) == 1
        working.append(replace(workload, steady=steady))
        seconds += runs[-1].elapsed
    if not working:
        return Trial(guess, failed[0], 0)
    return Trial(replace(guess, workloads=working, notes=notes), None, seconds)


def _failure_note(workload: WorkloadGuess, run: Run) -> str:
    said = run.stream_fault or (run.stderr_tail or "").strip().partition("\n")[0]
    cause = f" ({visible(said[:_MAX_CAUSE])})" if said else ""
    command = " ".join(workload.command)
    return f"The workload {workload.name!r} is left out, since `{command}` failed{cause}."


def _usage_exit_code(run: Run) -> int | None:
    """Returns the run's exit code, if it looks like that of a program that printed its usage."""
    crashed = _STACK_TRACE.search(run.stderr_tail or "")
    return run.exit_code if run.exit_code in _USAGE_EXIT_CODES and not crashed else None


def _entry(guess: Guess, project: Project) -> SuiteEntry:
    """Returns the guess as an entry that runs in an empty folder, unless it names another.

    A program may take `--help` for a file to write.
    """
    data = tomllib.loads(suite_text(guess))
    for workload in data["workload"]:
        workload.setdefault("cwd", "{scratch}")
    return choose_entry(Suite.model_validate(data), None, project.root / "pairbench.toml")


def _run(
    guess: Guess, project: Project, side: BuiltSide, session: Session
) -> tuple[Measurement, list[Run]]:
    """Runs the guess's only workload: a harness once, and any other twice to compare outputs."""
    (workload,) = guess.workloads
    timeout = _TIMEOUT_SECONDS if workload.name == START_UP else None
    settings = Settings(environment=session.environment, slicing="off", timeout=timeout)
    measurement = Measurement(Request(BuiltSides(_entry(guess, project), (side, side)), settings))
    with (
        contextlib.suppress(RunFailedError),
        measurement.prepare(session.listener),
        session.setup.step(f"try {workload.name}", slow=timeout is None),
    ):
        for _ in range(2 if workload.steady and not workload.harness else 1):
            measurement.runners[0].warm_up(sides=[1])
    return measurement, measurement.runners[0].runs


def _without_missing_files(guess: Guess, side: BuiltSide) -> Guess:
    """Returns the guess less those `files` that the build did not make, which would be errors."""
    if "files" not in guess.build:
        return guess
    assert side.checkout
    folder = side.checkout / str(guess.build.get("directory", "."))
    files = [pattern for pattern in guess.build["files"] if any(matching_files(folder, pattern))]
    return replace(guess, build=guess.build | {"files": files})


def _with_built_programs(
    guess: Guess, project: Project, session: Session
) -> tuple[Guess, BuiltSide]:
    """Builds the project, and returns the guess and the side with the programs that it made.

    Those are the ones with Google benchmarks, or else the likeliest one.
    """
    keys = {key: value for key, value in guess.build.items() if key != "binary"}
    build = Build.model_validate(keys)
    side = build_working_tree(build, session)
    assert side.checkout
    folder = side.checkout / build.directory
    made = Git(session.setup, folder).listed("ls-files", "--others")
    programs = sorted(_programs(folder, made), key=project.rank)
    if not programs:
        raise AbortError("side-setup-failed", "The build leaves no program.", "Have it build one.")
    benchmarks = [
        name
        for name in programs
        if not is_borrowed(name) and google_benchmark.is_linked_into((folder / name).read_bytes())
    ]
    chosen = benchmarks[:MAX_WORKLOADS] or programs[:1]
    if len(chosen) == 1:
        keys, side = guess.build, replace(side, binary=folder / chosen[0])
    named, words = name_programs(chosen, build.directory)
    workloads = list(map(google_benchmark.workload, short_names(chosen), words))
    return replace(
        guess,
        build=keys | named,
        workloads=workloads if benchmarks else guess.workloads,
        overlay=guess.overlay if benchmarks else (),
        others=[name for name in programs if name not in chosen],
        notes=[_NOT_BUILT.format(guess.overlay[0])] if guess.overlay and not benchmarks else (),
    ), side


def _programs(folder: Path, names: list[str]) -> Iterator[str]:
    """Yields those of the named files that are compiled programs."""
    for name in names:
        path = folder / name
        library = any(suffix in (".so", ".dylib") for suffix in path.suffixes)
        if path.is_file() and os.access(path, os.X_OK) and not library and "CMakeFiles" not in name:
            with path.open("rb") as file:
                if file.read(4) in _PROGRAM_STARTS:
                    yield name
