"""`pairbench rivals`: a suite's program against the other programs that its workloads name."""

import argparse
import dataclasses
import os
import shutil
from pathlib import Path

from pairbench.cli import measuring, suites
from pairbench.cli.contest import run_contest
from pairbench.cli.revision_sides import one_side
from pairbench.cli.session import lift_backstop, session
from pairbench.errors import PairbenchError, UsageError
from pairbench.formats.contract import Side
from pairbench.sampling.draft import Draft
from pairbench.sampling.suite_cases import Setting, add_suite_cases
from pairbench.sides.binaries import BuiltSide
from pairbench.sides.digests import printable

_MOST_CHARACTERS = 200


def main(options: argparse.Namespace) -> int:
    """Returns the exit status."""
    if options.fail_on_regression:
        raise UsageError("A slower rival is no regression. Leave out --fail-on-regression.")
    measuring.check_output(options.output)
    draft = measuring.new_draft(options)
    chosen = suites.choose(options.suite, options.entry, draft)
    asked = _version_commands(chosen)
    if not asked:
        raise PairbenchError(f"No workload of {printable(options.suite)} has `rivals`.")
    path = options.environment.get("PATH")
    installed = [
        name
        for name, (program, *_) in asked.items()
        if _is_placed(program)
        or shutil.which(chosen.folder / program if "/" in program else program, path=path)
    ]
    if not installed:
        raise PairbenchError(f"No rival is installed. Missing: {', '.join(asked)}.")
    # This session holds the build until all are measured.
    with session(draft, options) as (setting, _, progress):
        first = one_side(options.binary, chosen.entry, setting, options.output)
        label = printable(first.binary.name) if first.binary else first.record.label
        first = dataclasses.replace(first, record=first.record.model_copy(update={"label": label}))
        contestants = {
            name: _pairing(chosen, first, _rival(name, asked[name], chosen.folder, setting), draft)
            for name in installed
        }
        progress.close()
        lift_backstop()
        return run_contest(options, "rivals", contestants, list(asked))


def _version_commands(chosen: suites.Chosen) -> dict[str, list[str]]:
    """By default, a rival is the program that its first command starts, or that has its name."""
    asked: dict[str, list[str]] = {}
    for workload in chosen.entry.workload:
        for name, command in workload.rivals.items():
            program = name if isinstance(command, str) else command[0]
            if "/" in program and workload.cwd:
                program = os.path.join(workload.cwd, program)
            asked.setdefault(name, [program, "--version"])
    return {
        n: chosen.suite.rival[n].version if n in chosen.suite.rival else c for n, c in asked.items()
    }


def _is_placed(program: str) -> bool:
    """Whether a placeholder leads to it, so that it is known only within a run."""
    return "{" in program


def _rival(name: str, command: list[str], folder: Path, setting: Setting) -> BuiltSide:
    if _is_placed(command[0]):
        return BuiltSide(Side(label=name, version="unknown"), None)
    log = setting.work / "version"
    log.write_bytes(b"")
    with setting.setup.step(f"ask {name} for its version"):
        done = setting.setup.run(command, folder, log=log)
    with log.open(errors="replace") as lines:
        said = next(filter(None, map(str.strip, lines)), "")[:_MOST_CHARACTERS]
    return BuiltSide(Side(label=name, version=said if said and not done.fault else "unknown"), None)


def _pairing(
    chosen: suites.Chosen, first: BuiltSide, rival: BuiltSide, outer: Draft
) -> measuring.Prepare:
    name = rival.record.label

    def prepare(draft: Draft, setting: Setting) -> None:
        draft.sides = (first, rival)
        draft.suite_version, draft.build_arguments = outer.suite_version, outer.build_arguments
        draft.setup_steps += outer.setup_steps
        variants = [variant for variant in chosen.variants if name in variant.workload.rivals]
        add_suite_cases(draft, variants, chosen.folder, setting, name)

    return prepare
