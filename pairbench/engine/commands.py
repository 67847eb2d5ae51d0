"""Makes two commands ready to run, as one scenario with nothing to build."""

from pathlib import Path

from pairbench.engine.session import Session
from pairbench.engine.typed_commands import Commands
from pairbench.formats.workload import Workload
from pairbench.sides.binaries import BuiltSide, describe_command
from pairbench.sides.commands import of_equal_length
from pairbench.workloads.jobs import make_job
from pairbench.workloads.prepared import PreparedScenario, Rules, describe
from pairbench.workloads.side_jobs import SideJobs


def prepare_commands(
    subject: Commands, rules: Rules, session: Session
) -> tuple[tuple[BuiltSide, BuiltSide], PreparedScenario]:
    """Returns the commands as sides, and their scenario."""
    commands = subject.base, subject.head
    programs = of_equal_length(subject.base.argv[0], subject.head.argv[0])
    base, head = (
        make_job([program, *command.argv[1:]], Path.cwd(), session.environment, subject.stdin)
        for program, command in zip(programs, commands, strict=True)
    )
    workload = Workload(name="command", command=["command"], same_work=subject.same_work)
    jobs = SideJobs(base), SideJobs(head)
    own_paths = {program: "binary" for program in programs if "/" in program}
    first, second = (
        describe_command(command.text, None if command.shell else Path(job.path))
        for command, job in zip(commands, (base, head), strict=True)
    )
    scenario = PreparedScenario(describe(workload, jobs, rules), workload, jobs, rules, own_paths)
    return (first, second), scenario
