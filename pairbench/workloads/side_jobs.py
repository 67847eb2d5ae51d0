"""Makes the jobs of one side from a workload, with its placeholders filled in."""

import dataclasses
import string
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.formats.workload import Workload, copy_name
from pairbench.probe.invocation import PORT, Job
from pairbench.readers.harnesses import registry
from pairbench.text import printable
from pairbench.workloads import placeholders
from pairbench.workloads.jobs import make_job
from pairbench.workloads.scratch import Scratch

# When one of these has a pristine copy, the placeholder leads to the copy.
_REDIRECTED = ("{left}", "{right}", "{checkout}")
TO_STDERR = ("/bin/sh", "-c", 'exec "$@" >&2', "sh")
"""The words that precede a service's own command."""


@dataclass(frozen=True)
class SideJobs:
    """What one side runs in a scenario: the measured job, and the hooks around it."""

    job: Job
    setup: Job | None = None
    teardown: Job | None = None
    scratch: Scratch | None = None
    """The side's scratch folder, if the workload uses one."""
    shared: tuple[Path, ...] = ()
    """The real paths of the workload's `paths`, which both sides are meant to use."""


def side_jobs(
    workload: Workload, values: Mapping[str, str], folder: Path, environment: Mapping[str, str]
) -> SideJobs:
    """Returns one side's jobs. `values` fill its placeholders, and `folder` holds the suite."""
    scratch = Path(values["scratch"])
    values = {
        **values,
        **{name: str(_input(workload, folder / path)) for name, path in workload.paths.items()},
    }
    copies = {
        scratch / copy_name(source): _input(workload, folder / placeholders.fill(source, values))
        for source in workload.pristine
    }
    values = dict(values) | {
        copy_name(source): str(scratch / copy_name(source))
        for source in workload.pristine
        if source.rstrip("/") in _REDIRECTED
    }

    def may_be_missing(path: Path) -> bool:
        return workload.setup is not None or path.is_relative_to(scratch)

    variables = dict(environment) | ({"PORT": PORT} if workload.service else {})
    environment = dict(variables)
    variables |= {
        name: placeholders.fill(string.Template(value).safe_substitute(environment), values)
        for name, value in workload.env.items()
    }
    reader = registry.reader_for(workload.harness) if workload.harness else None
    if reader:
        variables |= reader.variables(Path(values["metrics"]), variables)
    directory = folder / placeholders.fill(workload.cwd or "", values)
    stdin = None if workload.stdin is None else folder / placeholders.fill(workload.stdin, values)
    argv = placeholders.arguments(workload.command, values)
    writes = bool(copies or workload.harness or workload.placeholders & {"scratch", "metrics"})
    service = None
    if workload.service:
        words = placeholders.arguments(workload.service.command, values)
        server = make_job(words, directory, variables, None, may_be_missing)
        service = _service(server, workload.service.ready)
    job = make_job(argv, directory, variables, stdin, may_be_missing)
    flags = reader.flags(directory / job.path, argv[1:]) if reader else []
    job = dataclasses.replace(
        job,
        argv=(argv[0], *flags, *argv[1:]),
        scratch=scratch.parent if writes else None,
        # A harness exits with 1 if one benchmark of many fails.
        exit_codes=(0, 1) if workload.harness else tuple(workload.exit_codes),
        until=workload.until,
        service=service,
        keep_tail=bool(
            workload.phases or workload.harness or workload.until or 0 not in workload.exit_codes
        ),
    )

    def hook(command: str | list[str] | None) -> Job | None:
        """Returns a hook's job. It starts in the suite's folder, since it may create `cwd`."""
        if command is None:
            return None
        words = placeholders.arguments(command, values)
        return make_job(words, folder, variables, None, lambda path: path.is_relative_to(scratch))

    own = Scratch(scratch, Path(values["metrics"]), copies) if writes else None
    shared = tuple((folder / path).resolve() for path in workload.paths.values())
    return SideJobs(job, hook(workload.setup), hook(workload.teardown), own, shared)


def _service(server: Job, ready: str) -> Job:
    """Returns a server's job, with stdout sent to stderr so that its last lines are of both."""
    argv = (*TO_STDERR, server.path, *server.argv[1:])
    return dataclasses.replace(server, path=argv[0], argv=argv, until=ready, keep_tail=True)


def _input(workload: Workload, path: Path) -> Path:
    if not (path.is_file() or path.is_dir()):
        raise AbortError(
            "environment-incomplete",
            f"The input {printable(path)} of {workload.name!r} is no file or folder.",
            "Correct the workload's `pristine` or `paths`.",
        )
    return path
