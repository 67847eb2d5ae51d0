"""Pairs each of several contestants with the first, and delivers them as one ranked bundle."""

import argparse
import math
import time
from collections.abc import Mapping, Sequence
from typing import Literal

from pairbench.analysis.bundling import bundle
from pairbench.cli import measuring
from pairbench.cli.output import say
from pairbench.formats.contract import Method
from pairbench.formats.report import Report


def run_contest(
    options: argparse.Namespace,
    kind: Literal["commands", "rivals"],
    contestants: Mapping[str, measuring.Prepare],
    everyone: Sequence[str],
) -> int:
    """They share the budget and the error. `everyone` also names those that cannot be run."""
    measuring.check_output(options.output)
    method = Method(error_share=Method().error_share / len(contestants))
    reports: list[Report] = []
    for name, prepare in contestants.items():
        say(f"measuring {name}, {len(reports) + 1} of {len(contestants)}.")
        share = measuring.seconds_left(options) / (len(contestants) - len(reports))
        budget = None if math.isinf(share) else max(share, 1e-3)
        part = argparse.Namespace(
            **vars(options) | {"started": time.monotonic(), "budget": budget, "deadline": None}
        )
        draft = measuring.new_draft(part)
        draft.policy = draft.policy.model_copy(update={"contest": kind, "method": method})
        draft.entry, draft.entries = name, list(everyone)
        reports.append(measuring.measure(draft, part, prepare))
        outcome = reports[-1].outcome
        if outcome.kind == "aborted" and outcome.code == "interrupted":
            break
    return measuring.deliver(bundle(reports, everyone), options, options.output)
