"""A contest: several heads, each paired with one base, and ranked."""

import dataclasses
import math
import time
from collections.abc import Mapping, Sequence

from pairbench.analysis.bundling import bundle
from pairbench.engine.listener import Listener
from pairbench.engine.measurement import measure
from pairbench.engine.request import Contestant, ContestKind, Request, Settings
from pairbench.engine.subjects import Subject
from pairbench.engine.typed_commands import Commands
from pairbench.formats.report import Bundle, Report
from pairbench.text import printable


def run_contest(
    kind: ContestKind,
    subjects: Mapping[str, Subject],
    everyone: Sequence[str],
    settings: Settings,
    listener: Listener,
) -> Bundle:
    """Measures each named subject, and returns the reports with their ranking.

    They share the budget and the chance of a false signal. Those of `everyone` that have no
    subject are listed as missing.
    """
    reports: list[Report] = []
    for name, subject in subjects.items():
        listener.contestant_started(name, len(reports) + 1, len(subjects))
        share = settings.seconds_left() / (len(subjects) - len(reports))
        budget = None if math.isinf(share) else max(share, 1e-3)
        own = dataclasses.replace(settings, started=time.monotonic(), budget=budget, deadline=None)
        contestant = Contestant(kind, name, everyone, len(subjects))
        reports.append(measure(Request(subject, own, contestant), listener))
        outcome = reports[-1].outcome
        if outcome.kind == "aborted" and outcome.code == "interrupted":
            break
    listener.series_finished()
    return bundle(reports, everyone)


def rank_commands(pairings: Sequence[Commands], settings: Settings, listener: Listener) -> Bundle:
    """Ranks commands that are each paired with the same base. A repeated one gets its number."""
    subjects: dict[str, Commands] = {}
    for number, pairing in enumerate(pairings, 2):
        name = printable(pairing.head.text)
        repeated = name in subjects or pairing.head.text == pairing.base.text
        subjects[f"{name} (command {number})" if repeated else name] = pairing
    return run_contest("commands", subjects, list(subjects), settings, listener)
