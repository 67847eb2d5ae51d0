"""Measures what one run of one command uses."""

import math
from collections.abc import Sequence
from pathlib import Path

from pairbench.engine.request import Settings
from pairbench.errors import PairbenchError
from pairbench.formats.run import Usage
from pairbench.probe.client import Probe
from pairbench.probe.invocation import Ending, Limits
from pairbench.runner.usage import usage_fields
from pairbench.workloads.jobs import make_job


def usage_of(argv: Sequence[str], stdin: Path | None, settings: Settings) -> Usage:
    """Runs the command once, and returns its usage. Raises only if it cannot be started."""
    job = make_job(argv, Path.cwd(), settings.environment, stdin)
    limits = Limits(timeout=settings.timeout or math.inf)
    with Probe() as probe:
        seen = probe.inspect(job, limits) if settings.observe else probe.run([job], [0], limits)[0]
    if seen.ending is Ending.NOT_STARTED:
        raise PairbenchError(f"{argv[0]}: {seen.stderr_tail}.")
    return Usage(**usage_fields(seen, job))
