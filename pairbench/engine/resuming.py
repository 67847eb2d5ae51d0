"""Checks that an earlier report's runs may be joined by new ones."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pairbench.analysis.summary import recomputed
from pairbench.errors import PairbenchError, UsageError
from pairbench.formats.contract import SIDES, Both, Contract, Host, Policy, Scenario, Side, title
from pairbench.formats.metrics import DEFAULT_FLOORS
from pairbench.formats.model import listed
from pairbench.formats.report import Report
from pairbench.formats.report_file import load_report
from pairbench.formats.run import HOOKS, Run
from pairbench.text import printable
from pairbench.workloads.prepared import PreparedScenario

_HOST_FIELDS = {
    "runner_class": "runner class",
    "platform": "platform",
    "cpu_model": "CPU",
    "cpu_count": "number of CPUs",
}
_SIDE_FIELDS = {
    "commit": "commit",
    "binary_sha256": "program",
    "runfiles_sha256": "files",
    "build_identity": "build identity",
}
_SCENARIO_FIELDS = {
    "identity": "definition",
    "same_work": "same-work check",
    "ignore": "ignore patterns",
    "inputs": "inputs",
    "slicing": "slicing setting",
}
_COMMAND_FIELDS = {
    "directory": "working directory",
    "stdin": "stdin",
    "setup": "--prepare",
    "teardown": "--conclude",
    "exit_codes": "--ignore-failure",
}
"""Compared only without a suite, whose workloads run in folders that each measurement makes."""
_SHELL_WORD = re.compile(r"""[^\s|&;<>()'"=]+""")
_HARMLESS_ABORTS = ("interrupted", "budget-exceeded")


def load_earlier(path: Path, policy: Policy) -> Report:
    """Returns the report to resume, unless its kind or the new policy rules that out."""
    if policy.repetitions is not None or policy.contest:
        raise UsageError(
            "--resume samples two sides until decided. Leave out --repetitions and --schedule, "
            "and compare only two."
        )
    report = recomputed(load_report(path))  # Damage shows now, and not after measuring.
    if cause := mishap(report) or _obstacle(report, policy):
        raise cannot_resume(path, cause)
    return report


def _obstacle(report: Report, policy: Policy) -> str | None:
    """Returns why no measurement under this policy can go on from the report, if none can."""
    earlier = report.contract.policy
    causes = {
        f"it was judged by method {earlier.method.version}, and new runs are made for method "
        f"{policy.method.version}": earlier.method.version != policy.method.version,
        "it is part of a ranking": earlier.contest or earlier.method != policy.method,
        f"its schedule is {earlier.schedule}, not adaptive": earlier.schedule != "adaptive",
        "it was measured with --development": earlier.development and not policy.development,
        "it has no samples": not any(run.kind == "sample" for run in report.runs),
    }
    return next((cause for cause, holds in causes.items() if holds), None)


def mishap(report: Report) -> str | None:
    """Returns how the measurement went wrong, if that keeps its runs from ever being judged."""
    outcome = report.outcome
    if outcome.kind == "aborted" and outcome.code not in _HARMLESS_ABORTS:
        return f"it was aborted as {outcome.code}"
    return "a run of it failed" if outcome.kind == "failed" else None


def cannot_resume(path: Path, cause: str) -> PairbenchError:
    """Returns the error for a report that new runs cannot join. No report is written then."""
    return PairbenchError(f"Cannot resume {printable(path)}: {cause.removesuffix('.')}.")


def differences(earlier: Report, contract: Contract, sides: Both[Side]) -> Iterator[str]:
    """Yields each way in which the new host, sides or suite are not the earlier report's."""
    old = earlier.contract
    for difference in host_differences(old.host, contract.host):
        yield f"it was measured on {difference}"
    has_suite = old.versions.suite is not None
    fields = _SCENARIO_FIELDS if has_suite else _COMMAND_FIELDS | _SCENARIO_FIELDS
    # A hook hides a command's program, so a new one would also read as another program.
    hooks_differ = not has_suite and _hooks(old) != _hooks(contract)
    for side in () if hooks_differ else SIDES:
        before, now = earlier.sides.of(side), sides.of(side)
        for name, words in _SIDE_FIELDS.items():
            if getattr(before, name) != getattr(now, name):
                yield f"the {words} of {side} changed"
        if not has_suite and before.label != now.label:
            yield f"the command of {side} changed"
        if (before.dirty or now.dirty) and not now.binary_sha256:
            yield f"{side} has uncommitted changes, and no binary shows whether they are the same"
    if [one.key for one in old.scenarios] != [one.key for one in contract.scenarios]:
        names = listed([repr(title(*one.key)) for one in old.scenarios])
        yield f"it has other workloads: {names}. Choose the same with --workload"
    if old.fixtures != contract.fixtures:
        yield "the fixtures changed"
    for first, second in zip(old.scenarios, contract.scenarios, strict=False):
        yield from _scenario_differences(first, second, fields)


def host_differences(before: Host, now: Host) -> Iterator[str]:
    """Yields a description of the earlier host for each way in which it is not this one."""
    for name, words in _HOST_FIELDS.items():
        if getattr(before, name) != getattr(now, name):
            yield f"another host, whose {words} is {getattr(before, name)}"


def _hooks(contract: Contract) -> list[object]:
    return [(scenario.setup, scenario.teardown) for scenario in contract.scenarios]


def edited_arguments(
    earlier: Report, path: Path, scenarios: Sequence[PreparedScenario]
) -> Iterator[str]:
    """Yields each file that a command or a hook names, or stdin, if it is newer than the report.

    Without a suite, nothing else shows that the script in `node app.js` has changed.
    """
    if earlier.contract.versions.suite is not None:
        return
    outputs = {name for run in earlier.runs if run.tasks for name in run.tasks.written or ()}
    for side in (side for scenario in scenarios for side in scenario.sides):
        job, hooks = side.job, [hook.argv[-1] for hook in (side.setup, side.teardown) if hook]
        # With a hook, the program has no digest.
        texts = [*job.argv[1:], *hooks, *([job.path] if hooks else [])]
        words = [*texts, *(word for text in texts for word in _SHELL_WORD.findall(text))]
        for word in dict.fromkeys([*words, str(job.stdin or "")]):
            with contextlib.suppress(OSError):  # Most words name no file.
                file = (job.directory / word).resolve()
                is_input = file.is_file() and str(file) not in outputs
                if is_input and file.stat().st_mtime > path.stat().st_mtime:
                    yield f"{printable(word)} changed after the report was saved"


def _scenario_differences(before: Scenario, now: Scenario, fields: dict[str, str]) -> Iterator[str]:
    """Yields what changed in a scenario. Rules chosen after seeing the runs would void the 1%."""
    about = f"the workload {title(*now.key)}"
    for name, words in fields.items():
        if getattr(before, name) != getattr(now, name):
            yield f"the {words} of {about} changed"
    if before.threshold != now.threshold:
        yield f"its threshold is {before.threshold:g}%, not {now.threshold:g}%"
    # Phases and benchmarks get their floors only after the warm-up.
    if now.floors != {name: one for name, one in before.floors.items() if name in DEFAULT_FLOORS}:
        yield f"the metrics or floors of {about} changed"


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
