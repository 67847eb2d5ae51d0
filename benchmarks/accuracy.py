"""Plants known changes, and counts what pairbench and hyperfine find in equal wall time."""

import argparse
import fnmatch
import math
import statistics
import sys
import time
from pathlib import Path

from scipy import stats

import pairbench
from benchmarks import scores, tools
from benchmarks.cases import Calibration, Case, planted_cases, real_cases, trap_cases
from benchmarks.planted import Planted
from benchmarks.trials import TIMES, Trial, Trials, is_noisy
from pairbench.formats.contract import SIDES
from pairbench.formats.outcome import SIGNALS
from pairbench.sides.digests import combined, digests_of

_ERROR = 0.01
_REFERENCE_PAIRS = 40


def _pairbench_trial(case: Case, number: int) -> Trial:
    report, seconds = tools.pairbench(*case.pairbench_arguments(), "--budget", case.budget)
    if report.outcome.kind != "summarized":  # It found nothing, and that counts.
        return Trial(case=case.name, tool="pairbench", number=number, seconds=seconds)
    workloads = report.outcome.workloads
    cells = {cell.metric: cell for cell in workloads[0].cells}
    return Trial(
        case=case.name,
        tool="pairbench",
        number=number,
        seconds=seconds,
        signals=[
            f"{index} {cell.metric} {cell.verdict}"
            for index, workload in enumerate(workloads)
            for cell in workload.cells
            if cell.verdict in SIGNALS
        ],
        ratio=cells["elapsed"].ratio,
        cpu_ratio=cells["cpu"].ratio,
        equivalent=cells["elapsed"].verdict == "equivalent",
        pair_ratios=_reference(case) if case.has_reference else {},
    )


def _hyperfine_trial(case: Case, number: int) -> Trial:
    """Judges hyperfine's times by Welch's test, at pairbench's 1% shared among the workloads."""
    commands = [command for pair in case.commands for command in pair]
    each = case.budget / len(commands)
    times, seconds = tools.hyperfine(commands, "--warmup", 1, "--min-benchmarking-time", each)
    directions, ratios = [], []
    for base, head in zip(times[::2], times[1::2], strict=True):
        ratios.append(statistics.mean(head) / statistics.mean(base))
        significant = stats.ttest_ind(base, head, equal_var=False).pvalue < _ERROR / len(
            case.commands
        )
        directions.append(int(significant) * (1 if ratios[-1] > 1 else -1))
    return Trial(
        case=case.name,
        tool="hyperfine",
        number=number,
        seconds=seconds,
        signals=[f"{i} elapsed {SIGNALS[d < 0]}" for i, d in enumerate(directions) if d],
        ratio=ratios[0],
    )


def _reference(case: Case) -> dict[str, list[float]]:
    """Returns the ratios of whole pairs that ran in a fixed order. No verdict is used."""
    flags = ("--schedule", "alternate", "--repetitions", _REFERENCE_PAIRS, "--slicing", "off")
    report, _ = tools.pairbench(*case.pairbench_arguments(), *flags)
    base, head = ([r for r in report.runs if r.kind == "sample" and r.side == s] for s in SIDES)
    return {
        metric: [getattr(h, metric) / getattr(b, metric) for b, h in zip(base, head, strict=True)]
        for metric in TIMES
    }


def _method_digest() -> str:
    """Returns a digest of the code that decides what a trial finds."""
    root = Path(pairbench.__file__).parent
    packages = ("analysis", "engine", "fixtures", "readers", "runner", "sampling", "workloads")
    files = [root / "probe/launcher", *(f for p in packages for f in root.glob(f"{p}/**/*.py"))]
    return combined(digests_of(root, files))


def _cases(folder: Path, planted: Planted) -> dict[str, Case]:
    stored = folder / "calibration.json"
    if not stored.exists():
        stored.write_text(Calibration.measure(planted).model_dump_json())
    steps = Calibration.model_validate_json(stored.read_text())
    cases = real_cases(folder) + planted_cases(planted, steps, folder) + trap_cases(planted, steps)
    return {case.name: case for case in cases}


def _run(folder: Path, patterns: list[str], trials: Trials, end: float) -> None:
    method = folder / "method"
    if method.exists() and method.read_text() != _method_digest():
        sys.exit(f"The trials in {folder} were made with other code. Name a new folder.")
    method.write_text(_method_digest())
    planted = Planted.build(folder)
    cases = _cases(folder, planted)
    if unknown := [pattern for pattern in patterns if not fnmatch.filter(cases, pattern)]:
        sys.exit(f"Unknown cases: {', '.join(unknown)}. There are: {', '.join(cases)}.")
    names = [n for n in cases if any(fnmatch.fnmatch(n, pattern) for pattern in patterns or "*")]
    make = {"pairbench": _pairbench_trial, "hyperfine": _hyperfine_trial}
    for name, tool, number in trials.missing({name: cases[name].counts for name in names}):
        if time.monotonic() > end:
            return
        case = cases[name].calibrated()
        with planted.neighbours(is_noisy(number)):
            trials.add(make[tool](case, number))
        print(name, tool, number, file=sys.stderr)


def main() -> int:
    """Makes the trials that are missing, and prints the figures. Returns 1 on a missed target."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the trials; name it again to resume")
    parser.add_argument("cases", nargs="*", help="names or globs; default: all")
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no trial later")
    parser.add_argument("--plot", type=Path, metavar="SVG")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    trials = Trials(options.folder / "trials.jsonl")
    _run(options.folder.resolve(), options.cases, trials, time.monotonic() + 60 * options.minutes)

    print(tools.machine(), end="\n\n")
    rows = list(scores.targets(trials))
    tools.print_table(scores.TARGET_HEADINGS, [row.cells() for row in rows])
    tools.print_table(scores.PROGRAM_HEADINGS, list(scores.programs(trials)))
    if options.plot:
        from benchmarks.plot import plot

        plot(trials, options.plot)
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
