"""Plants extra time in one function, and counts how often `pairbench explain` names it."""

import argparse
import fnmatch
import math
import os
import statistics
import sys
import time
from pathlib import Path

import pydantic

from benchmarks import explanation_scores, tools
from benchmarks.explanation_scores import Explained
from benchmarks.planted import Planted
from benchmarks.profiled_programs import PADDINGS, PROGRAMS, Program, padded_sqlite
from benchmarks.tools import Words
from benchmarks.trials import Trial, Trials, is_noisy
from pairbench.formats.report_file import load_report
from pairbench.probe.client import Probe
from pairbench.probe.invocation import Job, Limits

_COUNTS = {
    **dict.fromkeys(PROGRAMS, 10),
    **{f"{name}-same": 10 for name in PROGRAMS},
    "padding": len(PADDINGS),
}
_BUDGET = "30s"
_SHARE = 0.1
_SHARE_TOLERANCE = 0.02
_CALIBRATION_ROUNDS = 5
_ROUGH_PAIRS = 3
_FINE_PAIRS = 15


class Knob(pydantic.BaseModel):
    """The steps that are planted in a function, and the share of base's CPU time that they add."""

    steps: int
    share: float


def _added_share(base: Words, head: Words, pairs: int) -> float:
    """Returns how much more CPU time head takes than base: the median of some shared pairs."""
    commands = [tuple(map(str, words)) for words in (base, head)]
    jobs = [Job(words[0], words, Path(), os.environ) for words in commands]
    with Probe() as probe:
        runs = [probe.run_shared(jobs, Limits(), cold=False) for _ in range(pairs)]
    if not all(run.succeeded for pair in runs for run in pair):
        sys.exit(f"{tools.typed(base)} or {tools.typed(head)} failed.")
    times = [[run.user_cpu + run.system_cpu for run in pair] for pair in runs]
    return statistics.median(more / less - 1 for less, more in times)


def _calibrate(program: Program, function: str, folder: Path) -> Knob:
    """Finds, with no profiler, the steps with which the function adds about 10% of CPU time."""
    base, steps = program.build(folder / "base"), program.functions[function]
    for pairs in (_ROUGH_PAIRS, *[_FINE_PAIRS] * _CALIBRATION_ROUNDS):
        share = _added_share(base, program.build(folder / "head", function, steps), pairs)
        print(f"{function}: {steps} steps add {share:.1%}", file=sys.stderr)
        if pairs == _FINE_PAIRS and abs(share - _SHARE) <= _SHARE_TOLERANCE:
            return Knob(steps=steps, share=share)
        steps = round(steps * _SHARE / max(share, _SHARE / 5))
    sys.exit(f"No number of steps in {function} added {_SHARE:.0%}. Is the machine quiet?")


def _knob(folder: Path, case: str, function: str) -> Knob:
    """Returns a function's knob. It is stored, so that resumed trials are the same trials."""
    stored = folder / "knobs" / f"{case}-{function}.json"
    if not stored.exists():
        knob = _calibrate(PROGRAMS[case], function, folder / case)
        stored.parent.mkdir(exist_ok=True)
        stored.write_text(knob.model_dump_json())
    return Knob.model_validate_json(stored.read_text())


def _sides(folder: Path, case: str, number: int) -> tuple[Words, Words]:
    """Builds one trial's base and head, and returns their commands."""
    base, head = folder / case / "base", folder / case / "head"
    if case == "padding":
        return padded_sqlite(base, 0), padded_sqlite(head, PADDINGS[number])
    program = PROGRAMS[case.removesuffix("-same")]
    if case not in PROGRAMS:
        return program.build(base), program.build(head)
    function = program.function_of(number)
    steps = _knob(folder, case, function).steps
    return program.build(base), program.build(head, function, steps)


def _report_path(folder: Path, case: str, number: int) -> Path:
    return folder / "reports" / f"{case}-{number}.json"


def _explained(folder: Path, case: str, number: int) -> Explained:
    """Reads a finished trial's report. The truth is a share of base's unprofiled CPU time in it."""
    path = _report_path(folder, case, number)
    report = load_report(path)
    if report.outcome.kind != "summarized":
        sys.exit(f"{path} has no comparison: {report.outcome}")
    (workload,) = report.outcome.workloads
    explanation = workload.explanation
    base = next(cell.base for cell in workload.cells if cell.metric == "cpu")
    if not (explanation and base and report.profiles):
        sys.exit(f"{path} has no explanation.")
    if case not in PROGRAMS:
        return Explained(number, explanation, report.profiles[0])
    function = PROGRAMS[case].function_of(number)
    truth = _knob(folder, case, function).share * base.median
    return Explained(number, explanation, report.profiles[0], (function, truth))


def _run(folder: Path, cases: list[str], most: int, trials: Trials, end: float) -> None:
    neighbours = Planted.build(folder).neighbours
    measured = folder / "measured.json"
    for case, tool, number in trials.missing({c: {"pairbench": _COUNTS[c]} for c in cases}):
        if number >= most or time.monotonic() > end:
            continue
        commands = map(tools.typed, _sides(folder, case, number))
        # Only a planted trial uses its unprofiled runs: their median sizes the truth.
        pairs = 3 if case in PROGRAMS else 1
        with neighbours(is_noisy(number)):
            tools.pairbench("compare", *commands, "--repetitions", pairs, output=measured)
            kept = _report_path(folder, case, number)
            _, seconds = tools.pairbench("explain", measured, "--budget", _BUDGET, output=kept)
        cells = explanation_scores.trial_cells(case, _explained(folder, case, number))
        trials.add(Trial(case=case, tool=tool, number=number, seconds=seconds))
        print(*cells, sep=" | ", file=sys.stderr)


def main() -> int:
    """Makes the trials that are missing, and prints the figures. Returns 1 on a missed target."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the trials; name it again to resume")
    parser.add_argument("cases", nargs="*", help=f"names or globs of: {', '.join(_COUNTS)}")
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no trial later")
    parser.add_argument("--trials", type=int, default=10, help="the most to make of each case")
    options = parser.parse_args()
    patterns, folder = options.cases or ["*"], options.folder.resolve()
    if unknown := [pattern for pattern in patterns if not fnmatch.filter(_COUNTS, pattern)]:
        parser.error(f"unknown cases: {', '.join(unknown)}")
    cases = [c for c in _COUNTS if any(fnmatch.fnmatch(c, pattern) for pattern in patterns)]
    (folder / "reports").mkdir(parents=True, exist_ok=True)
    trials = Trials(folder / "trials.jsonl")
    _run(folder, cases, options.trials, trials, time.monotonic() + 60 * options.minutes)

    explained = {
        case: [_explained(folder, case, trial.number) for trial in trials.of(case, "pairbench")]
        for case in _COUNTS
    }
    print(tools.machine(), end="\n\n")
    each = [explanation_scores.trial_cells(c, one) for c in explained for one in explained[c]]
    tools.print_table(explanation_scores.TRIAL_HEADINGS, each)
    rows = list(explanation_scores.targets(explained))
    tools.print_table(explanation_scores.TARGET_HEADINGS, [row.cells() for row in rows])
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
