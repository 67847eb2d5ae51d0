"""Corrects `init`'s guess by building it in a checkout, and running it."""

import contextlib
import dataclasses
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path

from pairbench.cli.revision_sides import one_side
from pairbench.cli.session import Session
from pairbench.errors import AbortError
from pairbench.formats.run import Run
from pairbench.formats.suite import DEFAULT_ENTRY, Build, Entry, Suite
from pairbench.formats.workload import Workload
from pairbench.render import failures
from pairbench.sampling.draft import Draft
from pairbench.sampling.runner import RunFailedError
from pairbench.sampling.suite_cases import add_suite_cases
from pairbench.sides.binaries import BuiltSide
from pairbench.sides.git import Git
from pairbench.starter.files import suite_text
from pairbench.starter.project import Guess, Project
from pairbench.workloads.scenarios import variants

_PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe")
_PATIENCE_SECONDS = 20
_USAGE_EXIT_CODES = (1, 2, 64, 255)


def tried(
    guess: Guess, project: Project, draft: Draft, session: Session
) -> tuple[Guess, str | None]:
    """The better guess, and why its run failed. Raises `AbortError` if it does not build."""
    if guess.kind in ("make", "CMake"):
        guess, side = _with_built_program(guess, project, session)
    else:
        side = one_side(None, _entry(guess), session.setting)
    draft.sides = (side, side)
    if guess.harness:
        runs = _run(guess, project, draft, session, times=1)
    else:
        session.setting.budget.timeout = _PATIENCE_SECONDS
        runs = _run(guess, project, draft, session, times=2)
        # Not every program knows --help, and printing its usage will do as well.
        if (code := runs[-1].exit_code) in _USAGE_EXIT_CODES and _is_usage(runs[-1]):
            guess = dataclasses.replace(guess, exit_code=code)
            runs = _run(guess, project, draft, session, times=2)
    if runs[-1].status != "ok":
        (failure,) = failures.of(draft.report())
        advice = "It builds, but the workload is a guess: give its `command` real arguments."
        return guess, "\n".join((*failure.tail, failure.what, advice))
    return dataclasses.replace(guess, steady=len({run.output_digest for run in runs}) == 1), None


def _is_usage(run: Run) -> bool:
    return "Traceback (most recent call last)" not in (run.stderr_tail or "")


def _entry(guess: Guess) -> Entry:
    return Suite.model_validate(tomllib.loads(suite_text(guess))).entries[DEFAULT_ENTRY]


def _with_built_program(
    guess: Guess, project: Project, session: Session
) -> tuple[Guess, BuiltSide]:
    """A Makefile does not say what it builds, so this looks at what the build leaves."""
    build = Build.model_validate(
        {key: value for key, value in guess.build.items() if key != "binary"}
    )
    entry = Entry(build=build, workload=[Workload(name="none", command=["true"])])
    side = one_side(None, entry, session.setting)
    assert side.checkout
    folder = side.checkout / build.directory
    made = Git(session.setting.setup, folder).listed("ls-files", "--others")
    programs = sorted(_programs(folder, made), key=project.rank)
    if not programs:
        raise AbortError("side-setup-failed", "The build leaves no program.", "Have it build one.")
    binary = programs[0]
    guess = dataclasses.replace(guess, build=guess.build | {"binary": binary}, others=programs[1:])
    if (
        b"benchmark_list_tests" in (data := (folder / binary).read_bytes())
        or b"libbenchmark." in data
    ):
        command = ["{binary}", "--benchmark_min_time=0.05"]
        guess = dataclasses.replace(guess, command=command, harness="google-benchmark")
    return guess, dataclasses.replace(side, binary=folder / binary)


def _programs(folder: Path, names: list[str]) -> Iterator[str]:
    for name in names:
        path = folder / name
        library = any(suffix in (".so", ".dylib") for suffix in path.suffixes)
        if path.is_file() and os.access(path, os.X_OK) and not library and "CMakeFiles" not in name:
            with path.open("rb") as file:
                if file.read(4) in _PROGRAM_STARTS:
                    yield name


def _run(guess: Guess, project: Project, draft: Draft, session: Session, times: int) -> list[Run]:
    """In an empty folder, in case the program takes `--help` for a file to write."""
    (workload,) = _entry(guess).workload
    workload = workload.model_copy(update={"cwd": workload.cwd or "{scratch}"})
    draft.cases.clear()
    draft.runs.clear()
    add_suite_cases(draft, list(variants(workload, {})), project.root, session.setting)
    with contextlib.suppress(RunFailedError):
        for _ in range(times):
            session.runner.warm_up(draft.cases[0], sides=[1])
    return draft.runs
