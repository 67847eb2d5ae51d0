"""Explains a stored report: profiles its sides again, and makes no new timed run."""

import fnmatch
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pairbench.analysis.benchmarks import labels
from pairbench.analysis.comparability import refusal
from pairbench.analysis.summary import recomputed
from pairbench.engine.explaining import explain, signalling
from pairbench.engine.host import describe_host
from pairbench.engine.listener import Listener
from pairbench.engine.measurement import Measurement
from pairbench.engine.request import Request, Settings
from pairbench.engine.restoring import (
    StoredReport,
    check_restored,
    restored_subject,
    restoring_notes,
)
from pairbench.engine.typed_commands import Commands
from pairbench.errors import PairbenchError, UsageError
from pairbench.formats.contract import Scenario, title
from pairbench.formats.model import listed, nearest
from pairbench.formats.profile import MAX_PROFILES
from pairbench.formats.report import Bundle, Report
from pairbench.formats.report_file import load_report_or_bundle
from pairbench.formats.trees import composed
from pairbench.text import printable


@dataclass(frozen=True, kw_only=True)
class ExplainRequest:
    """A stored report, and what to profile of it."""

    stored: StoredReport
    settings: Settings
    entry: str | None = None
    """Which report of a bundle. It may be left out if there is only one."""
    workloads: Sequence[str] = ()
    """Globs for the workloads. With none, those that signal are taken, or else all."""
    benchmark: str | None = None
    """A glob for a harness's benchmark, if not the one with the largest signal."""
    output: Path | None = None
    """Where the explained report will be saved."""


class ExplainListener(Listener):
    """A listener that is also told what a stored report is about to run."""

    def commands_found(self, commands: Commands, directory: Path) -> None:
        """These commands and their hooks come from the report, and none has run yet."""

    def workloads_left_out(self, names: Sequence[str]) -> None:
        """A report has no room for the profiles of the scenarios with these titles."""


def explain_stored(request: ExplainRequest, listener: ExplainListener) -> Report:
    """Returns the stored report with new profiles, and the same runs and verdicts.

    Raises `PairbenchError` if what it measured cannot be run again. Call it in the main thread.
    """
    report = recomputed(_load(request))
    refused = f"Cannot explain {printable(request.stored.path)}"
    if cause := _obstacle(report):
        raise PairbenchError(f"{refused}: {cause}.")
    chosen = _chosen(report, request.workloads, request.benchmark)
    if left_out := chosen[MAX_PROFILES:]:
        listener.workloads_left_out([title(*scenario.key) for scenario in left_out])
    try:
        explained = _profile(report, chosen[:MAX_PROFILES], request, listener)
        if _replaces_its_input(request):
            _check_nothing_is_lost(report, explained)
        return explained
    except PairbenchError as error:
        raise PairbenchError(f"{refused}: {str(error).removesuffix('.')}.") from error


def _load(request: ExplainRequest) -> Report:
    """Returns the file's report, or the wanted entry's if it is a bundle."""
    path, entry = request.stored.path, request.entry
    stored, name = load_report_or_bundle(path), printable(path)
    reports = stored.reports if isinstance(stored, Bundle) else [stored]
    if not reports:
        raise PairbenchError(f"{name} is a bundle with no reports.")
    if reports[0].contract.policy.contest:
        raise PairbenchError(
            f"{name} is a ranking. To explain two of its programs, use `compare --explain`."
        )
    if isinstance(stored, Bundle) and _replaces_its_input(request):
        raise UsageError(
            f"{name} is a bundle, which one explained report would replace. "
            "Give --output another file."
        )
    wanted = [one for one in reports if entry is None or one.entry == composed(entry)]
    if len(wanted) != 1:
        names = listed([repr(one.entry) for one in reports], 20)
        raise UsageError(f"Name one entry of {name} with --entry. It has {names}.")
    return wanted[0]


def _replaces_its_input(request: ExplainRequest) -> bool:
    output = request.output
    return output is not None and output.exists() and output.samefile(request.stored.path)


def _check_nothing_is_lost(stored: Report, explained: Report) -> None:
    """Raises if an attempt that got no samples would take the place of a profile with some."""
    sampled = {one.key for one in stored.profiles or () if one.pairs}
    for one in explained.profiles or ():
        if one.key in sampled and not one.pairs:
            loss = f"{title(*one.key)} got no new profile, so the file is left as it was."
            raise PairbenchError(" ".join([loss, *(note.text for note in one.notes)]))


def _obstacle(report: Report) -> str | None:
    """Returns why a report of this kind cannot be explained, or None if it can."""
    outcome = report.outcome
    if report.contract.policy.demo:
        return "it is the demo's, and `pairbench demo` explains its own result"
    if outcome.kind == "aborted":
        return f"it was aborted as {outcome.code}, so it has no comparison"
    if outcome.kind == "failed":
        return "a run of it failed, so it has no comparison"
    if reason := refusal(report.contract, report.sides):
        return f"its sides are not comparable, as {reason}. Measure with --accept-build-change"
    return None


def _chosen(report: Report, globs: Sequence[str], benchmark: str | None) -> list[Scenario]:
    """Returns the scenarios that the globs match. With none, those that signal, or else all."""
    scenarios = report.contract.scenarios
    if globs:
        keys = {one.key for glob in globs for one in _matching(scenarios, composed(glob))}
        scenarios = [one for one in scenarios if one.key in keys]
    if benchmark is not None:
        scenarios = _with_benchmark(scenarios, benchmark)
    by_key = {one.key: one for one in scenarios}
    signals = [by_key[key] for key in signalling(report) if key in by_key]
    return scenarios if globs or not signals else signals


def _with_benchmark(scenarios: Sequence[Scenario], glob: str) -> list[Scenario]:
    """Returns the scenarios that have a benchmark that the glob matches."""
    names = {
        one.key: [
            *labels(one.figures).values(),
            *(name for figure in one.figures for name in (figure.name, figure.full_name)),
        ]
        for one in scenarios
    }
    found = [
        one
        for one in scenarios
        if any(name == glob or fnmatch.fnmatchcase(name, glob) for name in names[one.key])
    ]
    if not found:
        known = list(dict.fromkeys(figure.name for one in scenarios for figure in one.figures))
        advice = f"It can be {listed(known)}" if known else "Only a harness has any"
        raise UsageError(f"There is no benchmark {glob!r} to explain. {advice}.")
    return found


def _matching(scenarios: Sequence[Scenario], glob: str) -> list[Scenario]:
    """Returns the scenarios that the same `--workload` would choose from a suite."""
    found = [one for one in scenarios if glob in _names(one)] or [
        one for one in scenarios if any(fnmatch.fnmatchcase(name, glob) for name in _names(one))
    ]
    if not found:
        known = nearest(glob, dict.fromkeys(name for one in scenarios for name in _names(one)))
        raise UsageError(f"The report has no workload {glob!r}. The nearest is {known!r}.")
    return found


def _names(scenario: Scenario) -> tuple[str, ...]:
    """Returns its workload's name, that with its parameter, and its title."""
    parameter = scenario.parameter
    suffix = f" {parameter.name}={parameter.value}" if parameter else ""
    return scenario.name.removesuffix(suffix), scenario.name, title(*scenario.key)


def _profile(
    report: Report, chosen: Sequence[Scenario], request: ExplainRequest, listener: ExplainListener
) -> Report:
    """Prepares the chosen scenarios again, checks them, and returns the report with profiles."""
    policy, path = report.contract.policy, request.stored.path.absolute()
    settings = replace(request.settings, timeout=policy.timeout)
    keys = [scenario.key for scenario in chosen]
    with restored_subject(report, chosen, request.stored, settings, listener) as subject:
        if isinstance(subject, Commands):
            listener.commands_found(subject, Path.cwd())
        measurement = Measurement(Request(subject, settings))
        with measurement.prepare(listener) as session:
            plan = measurement.plan
            check_restored(report, path, plan)
            prepared = {one.scenario.key: one for one in plan.scenarios}
            for key in (key for key in keys if key not in prepared):
                raise PairbenchError(f"the suite no longer has the workload {title(*key)}")
            report = explain(report, [prepared[key] for key in keys], session, request.benchmark)
    new = [one for one in report.profiles or () if one.key in keys]
    if any(note.code == "profile-interrupted" for one in new for note in one.notes):
        raise KeyboardInterrupt  # Its empty profiles must not replace stored ones.
    notes = restoring_notes(report, plan, describe_host(settings.environment))
    profiles = [
        one.model_copy(update={"notes": [*notes, *one.notes]}) if one.key in keys else one
        for one in report.profiles or ()
    ]
    return recomputed(report.model_copy(update={"profiles": profiles or None}))
