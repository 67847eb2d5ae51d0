"""Finds a workload in which Python would import the project from outside the side's checkout.

Both sides would then run the same code, and any change would be called equivalent.
"""

import dataclasses
import functools
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.formats.model import listed
from pairbench.probe.invocation import Job
from pairbench.sampling.case import Case
from pairbench.sampling.draft import Draft
from pairbench.sampling.runner import Runner
from pairbench.sampling.staging import Stage
from pairbench.sides.commands import find_program
from pairbench.sides.digests import printable
from pairbench.sides.setup_commands import SetupCommands
from pairbench.workloads.python_start import PythonStart, python_start

_NOT_THE_PROGRAM = re.compile(
    r"tests?|docs?|examples?|benchmarks?|scripts|tools|setup|conftest|noxfile"
)
# It imports none of them. The user's interpreter may be older than ours.
_FIND = """
import importlib.util, os, sys
if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
    sys.path[0] = sys.argv[1]
for name in sys.argv[2:]:
    spec = importlib.util.find_spec(name)
    if spec and spec.has_location:
        sys.stdout.buffer.write(os.fsencode("\\0" + name + "\\0" + os.path.realpath(spec.origin)))
"""


def arrange_import_check(draft: Draft, runner: Runner, setup: SetupCommands) -> None:
    """Has the runner ask before a side's first run, when its copies and its setup are in place."""
    # The setup' own executor would end a server that a setup has started.
    setup = dataclasses.replace(setup, executor=runner.executor)
    modules = functools.cache(lambda root: set(_modules(root)))

    def check(case: Case, side: int) -> None:
        root, job = draft.sides[side].checkout, case.jobs[side]
        if not root or draft.sides[side].binary or "checkout" not in case.workload.placeholders:
            return
        if (start := python_start(job)) and modules(root):
            with setup.step("find what Python imports"):
                found = _origins(job, start, modules(root), setup)
            _judge(case, case.stages[side], start, found, root)

    if draft.policy.contest != "rivals":
        runner.before_first_run = check


def _judge(
    case: Case, stage: Stage, start: PythonStart, found: Mapping[str, Path], root: Path
) -> None:
    """Aborts if it is sure, and else tells the case."""
    sources = [_source(path, stage) for path in found.values()]
    own = [root.resolve()]
    if stage.scratch and _setup_can_read(stage, root):
        own.append(stage.scratch.resolve())  # What it wrote there cannot be traced.
    if not found or any(path.is_relative_to(place) for path in sources for place in own):
        return
    if _may_find_its_own(start, stage, root):
        case.scenario = case.scenario.model_copy(update={"outside_imports": sorted(found)})
        return
    raise AbortError(
        "environment-incomplete",
        f"In {case.workload.name!r}, Python would import {listed(sorted(found), 3)} from outside "
        f"the sides' checkouts, so both would run the same code: {printable(min(sources))}.",
        "Run the Python into which [build] installs it, with -I. Or give Python -P, "
        'and the workload env = { PYTHONPATH = "{checkout}/src:{checkout}" }.',
    )


def _source(path: Path, stage: Stage) -> Path:
    """The original, if it is in a pristine copy."""
    for target, source in stage.copies.items():
        if path.is_relative_to(target.resolve()):
            return source.resolve() / path.relative_to(target.resolve())
    return path


def _may_find_its_own(start: PythonStart, stage: Stage, checkout: Path) -> bool:
    """Whether it may set its own path, as pytest does, or it or its setup knows the checkout."""
    names = (start.script.name if start.script else "", *start.arguments[:1])
    told = [*start.arguments, *(v for k, v in start.environment.items() if k != "PYTHONPATH")]
    told += stage.setup.argv if stage.setup else ()
    places = [checkout, stage.scratch] if _has_copy_from(stage, checkout) else [checkout]
    return "pytest" in names or any(str(place) in text for place in places for text in told)


def _setup_can_read(stage: Stage, checkout: Path) -> bool:
    if stage.setup is None:
        return False
    told = (*stage.setup.argv, *stage.setup.environment.values())
    return _has_copy_from(stage, checkout) or any(str(checkout) in text for text in told)


def _has_copy_from(stage: Stage, checkout: Path) -> bool:
    return any(source.is_relative_to(checkout) for source in stage.copies.values())


def _modules(checkout: Path) -> Iterator[str]:
    """The top-level names that the checkout's projects provide."""
    packaged = {
        file.parent
        for depth in range(3)
        for name in ("pyproject.toml", "setup.py")
        for file in checkout.glob("[!.]*/" * depth + name)
    }
    for home in {checkout, *packaged}:
        folders = (home, home / "src", home / "lib")
        names = [file.parent.name for f in folders for file in f.glob("*/__init__.py")]
        names = [name for name in names if not _NOT_THE_PROGRAM.fullmatch(name)]
        if not names and home in packaged:
            names = [file.stem for f in folders for file in f.glob("*.py")]
        for name in names:
            foreign = name in sys.stdlib_module_names or _NOT_THE_PROGRAM.fullmatch(name)
            if name.isidentifier() and not name.startswith("__") and not foreign:
                yield name


def _origins(
    job: Job, start: PythonStart, modules: set[str], setup: SetupCommands
) -> dict[str, Path]:
    """Nothing if Python fails, which the first run then reports."""
    first = start.script.parent if start.script else job.directory
    argv = [*start.python, "-c", _FIND, str(first), *sorted(modules)]
    try:
        find_program(argv[0], job.directory, start.environment)
    except AbortError:  # A shell may yet expand its name.
        return {}
    done = setup.run(argv, job.directory, environment=start.environment)
    _, *words = os.fsdecode(b"" if done.fault else done.stdout).split("\0")
    found = dict(zip(words[::2], map(Path, words[1::2]), strict=True))
    return {module: path for module, path in found.items() if path != start.script}
