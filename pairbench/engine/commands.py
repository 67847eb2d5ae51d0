"""Makes typed commands ready to run, with nothing to build."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

from pairbench.engine.session import Session
from pairbench.engine.typed_commands import Command, Commands, OneCommand
from pairbench.formats.workload import ANY_EXIT_CODE, Workload
from pairbench.sides.binaries import BuiltSide, describe_command
from pairbench.sides.commands import of_equal_length, through_shell
from pairbench.workloads.jobs import make_job
from pairbench.workloads.prepared import PreparedScenario, Rules, describe
from pairbench.workloads.side_jobs import SideJobs


def prepare_commands(
    subject: Commands, rules: Rules, session: Session
) -> tuple[tuple[BuiltSide, BuiltSide], PreparedScenario]:
    """Returns two commands as sides, and their scenario."""
    commands = subject.base, subject.head
    programs = of_equal_length(subject.base.argv[0], subject.head.argv[0])
    base, head = (
        command_jobs(
            dataclasses.replace(command, argv=[program, *command.argv[1:]]),
            subject,
            session.environment,
        )
        for program, command in zip(programs, commands, strict=True)
    )
    workload = Workload(
        name="command",
        command=["command"],
        setup=["prepare"] if head.setup else None,
        teardown=["conclude"] if head.teardown else None,
        exit_codes=list(head.job.exit_codes),
        same_work=subject.same_work,
    )
    jobs = base, head
    own_paths = {program: "binary" for program in programs if "/" in program}
    first, second = _side(subject.base, base), _side(subject.head, head)
    scenario = PreparedScenario(describe(workload, jobs, rules), workload, jobs, rules, own_paths)
    return (first, second), scenario


def command_jobs(
    command: Command, subject: Commands | OneCommand, environment: Mapping[str, str]
) -> SideJobs:
    """Returns the jobs of a subject's command. `prepare` may make its program or its stdin."""
    here, prepared = Path.cwd(), command.prepare is not None
    job = make_job(command.argv, here, environment, subject.stdin, lambda _: prepared)
    if subject.ignore_failure:
        job = dataclasses.replace(job, exit_codes=ANY_EXIT_CODE)
    setup, teardown = (
        None if hook is None else make_job(through_shell(hook), here, environment)
        for hook in (command.prepare, command.conclude)
    )
    return SideJobs(job, setup, teardown)


def _side(command: Command, jobs: SideJobs) -> BuiltSide:
    """Returns a command as a side.

    Its program has no digest if a shell finds it, or if a hook may build it anew.
    """
    known = not (command.shell or jobs.setup or jobs.teardown)
    return describe_command(command.text, Path(jobs.job.path) if known else None)
