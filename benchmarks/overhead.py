"""pairbench's own cost, beside GNU time and hyperfine. Exits with 1 if a target is missed."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from benchmarks import tools
from benchmarks.figures import Figure, print_figures
from pairbench.probe.client import Probe
from pairbench.probe.invocation import Job, Limits

_ROUNDS = 15
_SAMPLES = 2000
_GIB = 1 << 30


def _alternating_medians(
    ours: Callable[[], list[float]], peers: Callable[[], list[float]]
) -> list[tuple[float, float]]:
    """Calls both in alternating order, and returns both medians of each figure that they give."""
    results: dict[object, list[list[float]]] = {ours: [], peers: []}
    for number in range(_ROUNDS):
        for tool in (ours, peers)[:: 1 if number % 2 else -1]:
            results[tool].append(tool())
    mine, theirs = ([median(x) for x in zip(*rounds, strict=True)] for rounds in results.values())
    return list(zip(mine, theirs, strict=True))


def _gnu_time_kib(*words: object) -> int:
    command = [tools.program("time"), "-f", "%M", *map(str, words)]
    return int(subprocess.run(command, capture_output=True, check=True).stderr.split()[-1])


def _peak_rss(true: str) -> Iterator[Figure]:
    peers = median(_gnu_time_kib(true) for _ in range(400))
    report, _ = tools.pairbench("compare", true, true, "--repetitions", 200)
    ours = median(run.peak_rss for run in report.runs) / 1024
    yield Figure("Peak RSS of `true`, against GNU time", ours, peers, "KiB", 0.9, 1.1)

    ballast = b"x" * 300_000_000
    with Probe() as probe:
        job = Job(true, (true,), Path())
        sizes = [probe.run([job], [0], Limits())[0].peak_rss / 1024 for _ in range(400)]
    name = f"The same, while the harness holds {len(ballast) // 10**6} MB"
    yield Figure(name, median(sizes), peers, "KiB", 0.9, 1.1)


def _launching(true: str) -> Iterator[Figure]:
    """Yields the cost of launching runs. Subtracting the time of two samples removes start-up."""

    def ours() -> list[float]:
        command = ("compare", true, true, "--schedule", "alternate", "--repetitions")
        report, seconds = tools.pairbench(*command, _SAMPLES // 2 + 1)
        elapsed = median(run.elapsed for run in report.runs)
        return [elapsed * 1e6, seconds - tools.pairbench(*command, 1)[1]]

    def peers() -> list[float]:
        (times,), seconds = tools.hyperfine([[true]], "--runs", _SAMPLES + 2)
        return [median(times) * 1e6, seconds - tools.hyperfine([[true]], "--runs", 2)[1]]

    elapsed, wall = _alternating_medians(ours, peers)
    yield Figure("Elapsed time reported for `true`, against hyperfine", *elapsed, "µs", 0, 1)
    yield Figure(f"Wall time for {_SAMPLES:,} samples, against hyperfine", *wall, "s", 0, 1.2)


def _draining() -> Iterator[Figure]:
    def writer(size: int) -> list[str]:
        return ["head", "-c", str(size), "/dev/zero"]

    def ours() -> list[float]:
        command = tools.typed(writer(_GIB))
        report, _ = tools.pairbench("compare", command, command, "--repetitions", 1)
        return [median(run.elapsed for run in report.runs if run.kind == "sample")]

    def peers() -> list[float]:
        return [median(tools.hyperfine([writer(_GIB)], "--runs", 2)[0][0])]

    yield Figure(
        "Draining 1 GiB of stdout, against hyperfine",
        *_alternating_medians(ours, peers)[0],
        "s",
        0,
        1.2,
    )
    resources = (tools.program("pairbench"), "resources", "--")
    large, small = (_gnu_time_kib(*resources, *writer(size)) for size in (_GIB, 1024))
    yield Figure("pairbench's memory for 1 GiB, against 1 KiB", large, small, "KiB", 0, 1.05)


def _own_time() -> Iterator[Figure]:
    """Yields pairbench's own time on this repository's twelve workloads, without runs or builds."""
    flags = ("--head", "HEAD", "--base", "HEAD", "--rebuild", "--schedule", "abba")
    own = []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        _commit_reference_project()
        for _ in range(5):
            report, seconds = tools.pairbench("measure", *flags)
            builds = sum(s.seconds for s in report.setup_steps if s.name.startswith("build "))
            own.append(seconds - builds - sum(run.elapsed for run in report.runs))
    name = "Own time for two revisions and twelve workloads, against 2 s"
    yield Figure(name, median(own), 2, "s", 0, 1)


def _commit_reference_project() -> None:
    fixtures = Path(__file__).resolve().parents[1] / "fixtures"
    shutil.copytree(fixtures / "finder", "fixtures/finder")
    suite = (fixtures / "pairbench.toml").read_text()
    build = '[build]\ncommand = "cc -O2 -I. -o tool fixtures/finder/*.c"\nbinary = "tool"\n'
    Path("pairbench.toml").write_text(build + suite[suite.index("[fixture.") :])
    for words in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=Start"]):
        tools.git(Path.cwd(), *words)


def main() -> int:
    """Prints the figures, and returns the exit status."""
    true = tools.program("true")
    figures = [*_peak_rss(true), *_launching(true), *_draining(), *_own_time()]
    return print_figures(figures)


if __name__ == "__main__":
    sys.exit(main())
