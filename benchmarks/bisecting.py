"""Plants +10% among 32 commits, and bisects. Exits with 1 if a target is missed."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import tools
from benchmarks.cases import Calibration
from benchmarks.planted import Planted
from benchmarks.trials import is_noisy

_TRIALS = 20
_COMMITS = 32


def _history(root: Path, steps: Calibration, culprit: int) -> list[str]:
    """Creates a repository whose program is slower from the culprit on, and returns its commits.

    Every commit builds the same code, and only the number of steps differs.
    """
    root.mkdir()
    tools.git(root, "init", "--quiet")
    shutil.copy(Path(__file__).with_name("planted.c"), root)
    command = ["{binary}", "spin", str(steps.spin), str(10 * steps.spin_per_percent)]
    (root / "pairbench.toml").write_text(
        '[build]\ncommand = "cc -O2 -pthread -DHEAD=$(cat slow) planted.c -o tool -lm"\n'
        'binary = "tool"\n'
        f'[[workload]]\nname = "spin"\ncommand = {json.dumps(command)}\n'
    )
    for number in range(_COMMITS + 1):
        (root / "slow").write_text(str(int(number >= culprit)))
        tools.git(root, "add", "--all")
        tools.git(root, "commit", "--quiet", "--allow-empty", "--message", f"Commit {number}")
    return tools.git(root, "rev-list", "--reverse", "HEAD").split()


def _trial(folder: Path, planted: Planted, steps: Calibration, number: int) -> tuple[str, float]:
    """Bisects one history. Returns "found", "wrong" or "undecided", and the seconds it took."""
    culprit, root = random.Random(number).randint(1, _COMMITS), folder / str(number)
    commits = _history(root, steps, culprit)
    with planted.neighbours(is_noisy(number)):
        start = time.monotonic()
        done = subprocess.run(
            [tools.program("pairbench"), "bisect", "--good", commits[0], "--bad", commits[-1]],
            cwd=root,
            env={**os.environ, "XDG_CACHE_HOME": str(folder / "cache")},
            capture_output=True,
            text=True,
            start_new_session=True,
            check=False,
        )
        seconds = time.monotonic() - start
    last = done.stdout.strip().rpartition("\n")[2]
    result = "found" if last == commits[culprit] else "wrong" if last in commits else "undecided"
    print(
        number,
        result,
        f"{seconds:.0f} s",
        "" if result == "found" else done.stdout,
        file=sys.stderr,
    )
    return result, seconds


def main() -> int:
    """Prints the figures, and returns the exit status."""
    with tempfile.TemporaryDirectory() as name:
        planted = Planted.build(Path(name))
        steps = Calibration.measure(planted)
        trials = [_trial(Path(name), planted, steps, number) for number in range(_TRIALS)]
    rows = []
    for label, some in (("none", trials[::2]), ("three", trials[1::2])):
        results = [result for result, _ in some]
        counts = (f"{results.count(result)} of {len(some)}" for result in ("found", "wrong"))
        rows.append([label, *counts, f"{median(seconds for _, seconds in some):.0f} s"])
    print(tools.machine(), end="\n\n")
    tools.print_table(["Neighbours", "Found", "A wrong commit confirmed", "Median time"], rows)
    results = [result for result, _ in trials]
    return 0 if results.count("found") >= 0.95 * _TRIALS and "wrong" not in results else 1


if __name__ == "__main__":
    sys.exit(main())
