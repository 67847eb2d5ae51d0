"""`pairbench list`: a suite's entries, workloads and commands, without building."""

import argparse
import itertools
import shlex
from collections.abc import Iterator

from pairbench.cli.output import print_lines
from pairbench.engine.suites import SuiteEntry, choose_entries, read_suite
from pairbench.formats.contract import title
from pairbench.formats.workload import Workload


def main(args: argparse.Namespace) -> int:
    """Prints each entry. A name is quoted as a shell needs it after --entry or --workload."""
    suite = read_suite(args.suite)
    for entry in choose_entries(suite, args.entry, args.suite, args.workloads):
        print_lines(*_lines(entry))
    return 0


def _lines(entry: SuiteEntry) -> Iterator[str]:
    yield f"entry {shlex.quote(entry.name)}"
    if entry.build.command:
        yield f"  build {_typed(entry.build.command)}"
    if entry.build.target:
        yield f"  target {entry.build.target}"
    for workload, specs in itertools.groupby(entry.scenarios, key=lambda spec: spec.workload):
        yield f"  workload {shlex.quote(workload.name)}"
        names = (title(*spec.key) for spec in specs)
        scenarios = [("scenario", shlex.quote(name)) for name in names if name != workload.name]
        yield from (f"    {label:8}  {text}" for label, text in (*_commands(workload), *scenarios))


def _commands(workload: Workload) -> Iterator[tuple[str, str]]:
    """Yields a label and a text for each of the workload's commands, in the order of a run."""
    commands = {
        "setup": workload.setup,
        "service": workload.service.command if workload.service else None,
        "command": workload.command,
        "teardown": workload.teardown,
    }
    yield from ((label, _typed(command)) for label, command in commands.items() if command)
    yield from (("rival", f"{name}: {_typed(one)}") for name, one in workload.rivals.items())


def _typed(command: str | list[str]) -> str:
    """Returns a command as it would be typed. A placeholder's braces alone call for no quotes."""
    if isinstance(command, str):
        return command.strip()
    bare = (word.replace("{", "_").replace("}", "_") for word in command)
    return " ".join(
        word if shlex.quote(plain) == plain else shlex.quote(word)
        for word, plain in zip(command, bare, strict=True)
    )
