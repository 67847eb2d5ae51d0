"""`pairbench resources`: one invocation's usage, as JSON."""

import argparse
import math
from pathlib import Path

from pairbench.errors import PairbenchError, UsageError
from pairbench.formats.run import Usage
from pairbench.probe.client import Probe
from pairbench.probe.invocation import Ending, Limits
from pairbench.sampling.usage import usage_fields
from pairbench.workloads.jobs import make_job


def main(options: argparse.Namespace) -> int:
    """Returns 1 if the program did not succeed. Its figures are printed all the same."""
    argv = options.argv[1:] if options.argv[:1] == ["--"] else options.argv
    if not argv:
        raise UsageError("Give a command, as in: pairbench resources -- sort big.txt")
    job = make_job(argv, Path.cwd(), options.environment, options.stdin)
    limits = Limits(timeout=options.timeout or math.inf)
    with Probe() as probe:
        seen = probe.inspect(job, limits) if options.observe else probe.run([job], [0], limits)[0]
    if seen.ending is Ending.NOT_STARTED:
        raise PairbenchError(f"{argv[0]}: {seen.stderr_tail}.")
    print(Usage(**usage_fields(seen, job)).model_dump_json(indent=2, ensure_ascii=True))
    return 0 if seen.succeeded else 1
