"""A scenario that is ready to run, and the record of it that a report holds."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pairbench.formats.contract import Both, PhaseRules, Policy, Scenario, Schedule, ServiceRecord
from pairbench.formats.metrics import DEFAULT_FLOORS
from pairbench.formats.workload import Workload
from pairbench.probe.invocation import Job
from pairbench.readers.harnesses import registry
from pairbench.text import printable
from pairbench.workloads.side_jobs import TO_STDERR, SideJobs

_THRESHOLD = 2.0
_ABBA_THRESHOLD = 3.0


@dataclass(frozen=True)
class Rules:
    """What a request says about how every scenario is sampled and judged."""

    policy: Policy
    threshold: float | None = None
    """The least change that counts, in percent. It overrides each workload's own."""
    only_metric: str | None = None
    """The one metric to judge, in place of all that a workload lists."""

    def threshold_of(self, workload: Workload, schedule: Schedule) -> float:
        """Returns the request's threshold, or else the workload's, or else the schedule's."""
        default = _ABBA_THRESHOLD if schedule == "abba" else _THRESHOLD
        return next(t for t in (self.threshold, workload.threshold, default) if t is not None)


@dataclass(frozen=True)
class PreparedScenario:
    """A scenario with the jobs of both sides, base's first."""

    scenario: Scenario
    """Its record, as far as that is known before the first run."""
    workload: Workload
    sides: tuple[SideJobs, SideJobs]
    rules: Rules
    own_paths: Mapping[str, str] = field(default_factory=dict)
    """The paths that differ between the sides, each with the placeholder that stands for it.

    They are masked in both sides' output, since either side may print the other's paths too.
    """
    fixture_altered: Callable[[], bool] = lambda: False
    """Returns whether a run has written to the scenario's fixture."""

    @property
    def checkouts(self) -> list[str]:
        """Each spelling of the path of either side's checkout."""
        return [path for path, name in self.own_paths.items() if name == "checkout"]


def describe(
    workload: Workload, sides: tuple[SideJobs, SideJobs], rules: Rules, **more: Any
) -> Scenario:
    """Returns the record of a scenario. `more` holds the fields that its workload does not give."""
    base, head = sides
    policy = rules.policy
    # Two servers would share a port, and two setups whatever they set up.
    exclusive = workload.until or workload.setup or workload.teardown
    clocked = not workload.harness or registry.reader_for(workload.harness).can_share(head.job.argv)
    return Scenario(
        **{"name": workload.name, **more},
        version=workload.version,
        identity=workload.identity,
        workers=workload.workers,
        commands=_commands(base.job, head.job),
        setup=_commands(base.setup, head.setup),
        teardown=_commands(base.teardown, head.teardown),
        service=_service(base.job.service, head.job.service),
        directory=printable(head.job.directory),
        stdin=None if head.job.stdin is None else printable(head.job.stdin),
        launch_bytes={"base": _launch_bytes(base.job), "head": _launch_bytes(head.job)},
        env=workload.env,
        exit_codes=workload.exit_codes,
        until=workload.until,
        pristine=workload.pristine,
        phases=_phase_rules(workload),
        harness=workload.harness,
        ignore=workload.ignore,
        same_work=workload.same_work,
        schedule=policy.schedule,
        slicing=policy.slicing and workload.slicing and clocked and not exclusive,
        threshold=rules.threshold_of(workload, policy.schedule),
        floors={str(metric): DEFAULT_FLOORS[metric] for metric in workload.metrics}
        | workload.floors.model_dump(include=set[str](workload.metrics), exclude_none=True),
    )


def _commands(base: Job | None, head: Job | None) -> Both[list[str]] | None:
    if base is None or head is None:
        return None
    return Both[list[str]](base=[*map(printable, base.argv)], head=[*map(printable, head.argv)])


def _service(base: Job | None, head: Job | None) -> ServiceRecord | None:
    if base is None or head is None:
        return None
    first, second = ([*map(printable, job.argv[len(TO_STDERR) :])] for job in (base, head))
    return ServiceRecord(commands=Both[list[str]](base=first, head=second), ready=head.until or "")


def _phase_rules(workload: Workload) -> PhaseRules | None:
    keys, source = workload.phases, workload.phase_source
    if keys is None or source is None:
        return None
    return PhaseRules(
        source=source, names=keys.names, overlapping=keys.overlapping, contained=keys.contained
    )


def _launch_bytes(job: Job) -> int:
    """Returns how many bytes the job's path, arguments and environment put on its stack."""
    words = (job.path, *job.argv, *map("=".join, job.environment.items()))
    return sum(len(os.fsencode(word)) + 1 for word in words)
