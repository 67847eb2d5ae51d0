"""Checks that an earlier report's runs may be joined by new ones."""

from collections.abc import Iterator
from pathlib import Path

from pairbench.errors import PairbenchError, UsageError
from pairbench.formats.contract import SIDES, Both, Contract, Policy, Side, title
from pairbench.formats.report import Report
from pairbench.formats.report_file import load_report
from pairbench.formats.run import HOOKS, Run
from pairbench.text import printable

_HOST_FIELDS = ("runner_class", "platform", "cpu_model", "cpu_count")
_SIDE_FIELDS = {
    "commit": "commit",
    "binary_sha256": "program",
    "runfiles_sha256": "files",
    "build_identity": "build identity",
}
_SCENARIO_FIELDS = ("identity", "same_work", "ignore", "inputs", "slicing")


def load_earlier(path: Path, policy: Policy) -> Report:
    """Returns the report to resume, unless its kind or the new policy rules that out."""
    if policy.repetitions is not None or policy.contest:
        raise UsageError(
            "--resume samples two sides until decided. Leave out --repetitions and --schedule, "
            "and compare only two."
        )
    report = load_report(path)
    earlier = report.contract.policy
    cause = None
    if report.outcome.kind == "failed":
        cause = "a run of it failed"
    elif not any(run.kind == "sample" for run in report.runs):
        cause = "it has no samples"
    elif earlier.schedule != "adaptive":
        cause = f"its schedule is {earlier.schedule}"
    elif earlier.method != policy.method:
        cause = "it was judged by another method, or is part of a ranking"
    if cause:
        raise cannot_resume(path, cause)
    return report


def cannot_resume(path: Path, cause: str) -> PairbenchError:
    """Returns the error for a report that new runs cannot join. No report is written then."""
    return PairbenchError(f"Cannot resume {printable(path)}: {cause.removesuffix('.')}.")


def differences(earlier: Report, contract: Contract, sides: Both[Side]) -> Iterator[str]:
    """Yields each way in which the new host, sides or suite are not the earlier report's."""
    old = earlier.contract
    for name in _HOST_FIELDS:
        if getattr(old.host, name) != getattr(contract.host, name):
            yield f"it was measured on another host, whose {name} is {getattr(old.host, name)}"
    for side in SIDES:
        before, now = earlier.sides.of(side), sides.of(side)
        for name, words in _SIDE_FIELDS.items():
            if getattr(before, name) != getattr(now, name):
                yield f"the {words} of {side} changed"
        if old.versions.suite is None and before.label != now.label:
            yield f"the command of {side} changed"
        if (before.dirty or now.dirty) and not now.binary_sha256:
            yield f"{side} has uncommitted changes, and no binary shows whether they are the same"
    if old.fixtures != contract.fixtures:
        yield "the fixtures changed"
    if [one.key for one in old.scenarios] != [one.key for one in contract.scenarios]:
        yield "it has other workloads"
    for first, second in zip(old.scenarios, contract.scenarios, strict=False):
        same = all(getattr(first, name) == getattr(second, name) for name in _SCENARIO_FIELDS)
        if old.versions.suite is None:
            same &= (first.directory, first.stdin) == (second.directory, second.stdin)
        if not same or not second.floors.keys() <= first.floors.keys():
            yield f"the workload {title(*first.key)} or its metrics changed"


def usable_runs(earlier: Report) -> list[Run]:
    """Returns the report's runs. One whose pair an interruption left open is discarded."""
    runs = [run for run in earlier.runs if run.kind not in HOOKS]
    last = runs[-1]
    partners = [
        run
        for run in runs[-2:]
        if (run.key, run.kind, run.pair) == (last.key, last.kind, last.pair)
    ]
    unread = last.kind == "sample" and last.status != "ok"
    if last.pair is not None and (len(partners) < 2 or unread):
        discarded = {"kind": "discarded", "pair": None}
        runs[-len(partners) :] = [run.model_copy(update=discarded) for run in partners]
    return runs
