"""`pairbench compare`: two commands or more, and no suite."""

import argparse
import contextlib
from pathlib import Path

from pairbench.cli.contest import run_contest
from pairbench.cli.measuring import Prepare, run_measurement
from pairbench.errors import UsageError
from pairbench.formats.contract import Side
from pairbench.formats.workload import MAX_RIVALS, Workload
from pairbench.probe.invocation import Job
from pairbench.sampling.case import make_case
from pairbench.sampling.draft import Draft
from pairbench.sampling.suite_cases import Setting
from pairbench.sides.binaries import BuiltSide
from pairbench.sides.commands import of_equal_length, split_command, through_shell
from pairbench.sides.digests import file_digest, printable
from pairbench.workloads.jobs import make_job


def main(options: argparse.Namespace) -> int:
    """Returns the exit status."""
    if not options.more:
        return run_measurement(options, _pairing(options, options.head))
    if len(options.more) >= MAX_RIVALS:
        raise UsageError(f"compare takes at most {MAX_RIVALS + 1} commands.")
    contestants = {}
    for number, typed in enumerate((options.head, *options.more), 2):
        name = printable(typed)
        repeated = name in contestants or typed == options.base
        contestants[f"{name} (command {number})" if repeated else name] = _pairing(options, typed)
    return run_contest(options, "commands", contestants, list(contestants))


def _pairing(options: argparse.Namespace, other: str) -> Prepare:
    typed = (options.base, other)
    commands = [through_shell(text) if options.shell else split_command(text) for text in typed]
    commands[0][0], commands[1][0] = of_equal_length(commands[0][0], commands[1][0])

    def prepare(draft: Draft, setting: Setting) -> None:
        base, head = (
            make_job(argv, Path.cwd(), setting.environment, options.stdin) for argv in commands
        )
        draft.sides = (
            _side(options.base, None if options.shell else Path(base.path)),
            _side(other, None if options.shell else Path(head.path)),
        )
        workload = Workload(name="command", command=["command"], same_work=options.same_work)
        case = make_case(workload, None, (base, head), draft.policy, setting.threshold)
        # Both sides' output is masked alike, or `./a` would alter a listed `./apple` in only one.
        case.own_paths = _own_path(base) | _own_path(head)
        draft.cases.append(case)

    return prepare


def _side(label: str, binary: Path | None) -> BuiltSide:
    with contextlib.suppress(PermissionError):  # A program can be executable and not readable.
        if binary:
            return BuiltSide(
                Side(label=printable(label), binary_sha256=file_digest(binary)), binary
            )
    return BuiltSide(Side(label=printable(label)), None)


def _own_path(job: Job) -> dict[str, str]:
    return {job.argv[0]: "binary"} if "/" in job.argv[0] else {}
