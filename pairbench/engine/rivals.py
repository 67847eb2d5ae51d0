"""Ranks a suite's program among the other programs that its workloads name."""

import dataclasses
import os
import shutil
from pathlib import Path

from pairbench.engine.clock import lift_hard_deadline
from pairbench.engine.contest import run_contest
from pairbench.engine.listener import Listener
from pairbench.engine.request import Settings
from pairbench.engine.revisions import one_side
from pairbench.engine.session import Session, open_session
from pairbench.engine.subjects import BuiltSides, OneSide
from pairbench.engine.suites import SuiteEntry, choose_entry, read_suite
from pairbench.errors import PairbenchError
from pairbench.formats.contract import Side
from pairbench.formats.report import Bundle, SetupStep
from pairbench.sides.binaries import BuiltSide
from pairbench.text import printable

_LONGEST_VERSION = 200


def rank_rivals(subject: OneSide, settings: Settings, listener: Listener) -> Bundle:
    """Pairs each installed rival with the subject's program, and returns the ranked reports."""
    entry = choose_entry(read_suite(subject.suite), subject.entry, subject.suite, subject.workloads)
    commands = _version_commands(entry)
    if not commands:
        which = "chosen workload" if subject.workloads else "workload"
        raise PairbenchError(f"No {which} of {printable(subject.suite)} has `rivals`.")
    path = settings.environment.get("PATH")
    installed = [
        name
        for name, (program, *_) in commands.items()
        if _has_placeholder(program)
        or shutil.which(entry.folder / program if "/" in program else program, path=path)
    ]
    if not installed:
        raise PairbenchError(f"No rival is installed. Missing: {', '.join(commands)}.")
    steps: list[SetupStep] = []
    # This session holds the build until all are measured.
    with open_session(settings, listener, steps) as session:
        own = one_side(subject, entry, session)
        own = own.labelled(printable(own.binary.name)) if own.binary else own
        subjects = {}
        for name in installed:
            version = _version(name, commands[name], entry.folder, session)
            rival = BuiltSide(Side(label=name, version=version or "unknown"), None)
            scenarios = [spec for spec in entry.scenarios if name in spec.workload.rivals]
            shared = dataclasses.replace(entry, scenarios=scenarios)
            subjects[name] = BuiltSides(shared, (own, rival), steps, name)
        lift_hard_deadline()
        return run_contest("rivals", subjects, list(commands), settings, listener)


def _version_commands(entry: SuiteEntry) -> dict[str, list[str]]:
    """Returns, for each rival, the command that prints its version.

    Unless the suite gives one, it is `--version` of the program that the rival's first command
    starts. For a shell command, that is the program with the rival's name.
    """
    commands: dict[str, list[str]] = {}
    for workload in entry.workloads:
        for name, command in workload.rivals.items():
            program = name if isinstance(command, str) else command[0]
            if "/" in program and workload.cwd:
                program = os.path.join(workload.cwd, program)
            commands.setdefault(name, [program, "--version"])
    given = entry.suite.rival
    return commands | {name: given[name].version for name in commands if name in given}


def _has_placeholder(program: str) -> bool:
    """Returns whether the program's path is known only within a run."""
    return "{" in program


def _version(name: str, command: list[str], folder: Path, session: Session) -> str | None:
    """Returns the first line that a rival's version command prints, if that succeeds."""
    if _has_placeholder(command[0]):
        return None
    log = session.work / "version"
    log.write_bytes(b"")
    with session.setup.step(f"ask {name} for its version"):
        done = session.setup.run(command, folder, log=log)
    with log.open(errors="replace") as lines:
        first = next(filter(None, map(str.strip, lines)), "")
    return None if done.fault else first[:_LONGEST_VERSION]
