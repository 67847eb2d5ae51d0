"""Finds a workload in which Python would import the project from outside the side's checkout.

Both sides would then run the same code, and any change would be called equivalent.
"""

import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.formats.model import listed
from pairbench.probe.invocation import Job
from pairbench.sides.binaries import BuiltSide
from pairbench.sides.commands import find_program
from pairbench.sides.setup_commands import SetupCommands
from pairbench.text import printable
from pairbench.workloads.prepared import PreparedScenario
from pairbench.workloads.python_start import PythonStart, python_start
from pairbench.workloads.side_jobs import SideJobs

_NOT_THE_PROGRAM = re.compile(
    r"tests?|docs?|examples?|benchmarks?|scripts|tools|setup|conftest|noxfile"
)
# Prints where the named modules lie, and imports none. It must run on an older Python than ours.
_FIND = """
import importlib.util, os, sys
if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
    sys.path[0] = sys.argv[1]
for name in sys.argv[2:]:
    spec = importlib.util.find_spec(name)
    if spec and spec.has_location:
        sys.stdout.buffer.write(os.fsencode("\\0" + name + "\\0" + os.path.realpath(spec.origin)))
"""


@dataclass
class ImportCheck:
    """Asks a side's own Python where it would find the project's modules."""

    sides: Sequence[BuiltSide]
    setup: SetupCommands
    _modules: dict[Path, set[str]] = field(default_factory=dict)

    def __call__(self, prepared: PreparedScenario, side: int) -> list[str] | None:
        """Returns the modules that Python finds only outside the checkout, for a warning.

        It aborts instead if the program has no other way to find its own.
        """
        root, jobs = self.sides[side].checkout, prepared.sides[side]
        if not root or self.sides[side].binary or "checkout" not in prepared.workload.placeholders:
            return None
        if (start := python_start(jobs.job)) is None:
            return None
        if root not in self._modules:
            self._modules[root] = set(_modules(root))
        if not self._modules[root]:
            return None
        with self.setup.step("find what Python imports"):
            found = _origins(jobs.job, start, self._modules[root], self.setup)

        sources = [_original(path, jobs) for path in found.values()]
        own = [root.resolve()]
        if jobs.scratch and _setup_can_read(jobs, root):
            own.append(jobs.scratch.folder.resolve())  # What it wrote there cannot be traced.
        if not found or any(path.is_relative_to(place) for path in sources for place in own):
            return None
        if _may_find_its_own(start, jobs, root):
            return sorted(found)
        raise AbortError(
            "environment-incomplete",
            f"In {prepared.workload.name!r}, Python would import {listed(sorted(found), 3)} from "
            "outside the sides' checkouts, so both would run the same code: "
            f"{printable(min(sources))}.",
            "Run the Python into which [build] installs it, with -I. Or give Python -P, "
            'and the workload env = { PYTHONPATH = "{checkout}/src:{checkout}" }.',
        )


def _copies(jobs: SideJobs) -> Mapping[Path, Path]:
    return jobs.scratch.copies if jobs.scratch else {}


def _original(path: Path, jobs: SideJobs) -> Path:
    """Returns the file that a path in a pristine copy was copied from, or else the path itself."""
    for target, source in _copies(jobs).items():
        if path.is_relative_to(target.resolve()):
            return source.resolve() / path.relative_to(target.resolve())
    return path


def _may_find_its_own(start: PythonStart, jobs: SideJobs, checkout: Path) -> bool:
    """Returns whether the program may set its own path: it is pytest, or is told the checkout."""
    names = (start.script.name if start.script else "", *start.arguments[:1])
    told = [*start.arguments, *(v for k, v in start.environment.items() if k != "PYTHONPATH")]
    told += jobs.setup.argv if jobs.setup else ()
    places = [checkout]
    if jobs.scratch and _has_copy_from(jobs, checkout):
        places.append(jobs.scratch.folder)
    return "pytest" in names or any(str(place) in text for place in places for text in told)


def _setup_can_read(jobs: SideJobs, checkout: Path) -> bool:
    if jobs.setup is None:
        return False
    told = (*jobs.setup.argv, *jobs.setup.environment.values())
    return _has_copy_from(jobs, checkout) or any(str(checkout) in text for text in told)


def _has_copy_from(jobs: SideJobs, checkout: Path) -> bool:
    return any(source.is_relative_to(checkout) for source in _copies(jobs).values())


def _modules(checkout: Path) -> Iterator[str]:
    """Yields the top-level module names that the checkout's projects provide."""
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
    """Returns the file that Python finds for each module. If Python fails, the run reports it."""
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
