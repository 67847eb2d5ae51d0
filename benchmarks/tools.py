"""Runs pairbench and its peers as their users do."""

import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from pairbench.engine.host import describe_host
from pairbench.formats.report import Report
from pairbench.formats.report_file import load_report

Words = Sequence[object]


def program(name: str) -> str:
    """Returns the path of a program beside this Python, or else on the PATH."""
    found = shutil.which(name, path=Path(sys.executable).parent) or shutil.which(name)
    if found is None:
        sys.exit(f"{name} is not installed. See docs/benchmarks.md.")
    return found


def typed(words: Words) -> str:
    """Returns a command as one string, quoted for a shell."""
    return shlex.join(map(str, words))


def _timed(words: Words, output: Path) -> float:
    """Runs a command, and returns its wall time. It must write `output`, whatever its status."""
    start = time.monotonic()
    result = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, start_new_session=True, check=False
    )
    seconds = time.monotonic() - start
    if not output.exists() or not output.stat().st_size:
        sys.exit(f"{typed(words)} failed:\n{result.stderr}")
    return seconds


def pairbench(*words: object, output: Path | None = None) -> tuple[Report, float]:
    """Runs a measuring command, and returns its report and wall time. `output` keeps the report."""
    with tempfile.TemporaryDirectory() as folder:
        output = output or Path(folder) / "report.json"
        output.unlink(missing_ok=True)
        seconds = _timed([program("pairbench"), *words, "--output", output], output)
        report = load_report(output)
    if report.outcome.kind == "failed":
        sys.exit(f"{typed(words)} failed: {report.outcome}")
    return report, seconds


def hyperfine(commands: Sequence[Words], *flags: object) -> tuple[list[list[float]], float]:
    """Runs hyperfine, and returns each command's times and hyperfine's own wall time.

    As under pairbench, the commands have no shell, and write to a pipe that is drained.
    """
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "times.json"
        fixed = [program("hyperfine"), "-N", "--output=pipe", "--style=none", "--export-json"]
        seconds = _timed([*fixed, output, *flags, *map(typed, commands)], output)
        return [result["times"] for result in json.loads(output.read_text())["results"]], seconds


def git(folder: Path, *words: str) -> str:
    """Runs git, and returns its output. It can commit even where the user has no identity."""
    identity = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid")
    return subprocess.check_output(["git", *identity, *words], cwd=folder, text=True).strip()


def machine() -> str:
    """Returns the hardware and hyperfine's version, to print beside any figure."""
    host = describe_host({})
    peer = subprocess.check_output([program("hyperfine"), "--version"], text=True).strip()
    return f"{host.cpu_count} CPUs of {host.cpu_model}, {peer}"


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints a Markdown table, ready for the docs."""
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(row)} |")
    print()
