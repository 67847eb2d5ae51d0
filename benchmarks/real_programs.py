"""Real programs, each with a knob for how much work it does."""

import os
import random
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks import tools
from benchmarks.tools import Words
from pairbench.formats.contract import SIDES, SideName
from pairbench.probe.client import Probe
from pairbench.probe.invocation import Job, Limits

Command = Callable[[SideName, int], Words]
"""Takes a side and an amount of work, and returns the command that does it."""

NAMES = {
    "node": "Node",
    "java": "Java",
    "go": "Go",
    "python-pool": "Python with a process pool",
    "xz": "`xz -T2`",
    "compiler": "`cc -O2`",
    "sqlite": "SQLite on a file",
    "pipeline": "A shell pipeline",
}
REMEDIES = {"batch-java": "Java with `-Xbatch`"}
"""Programs as the docs advise running them. They do not count towards the targets."""
LONG = {"long-node": "Node, 10 s of CPU time", "longer-node": "Node, 10 s on two CPUs"}
_SOURCES = Path(__file__).with_name("programs")
_FUNCTION = """
int f{0}(const int *values, int count) {{
  int sum = {0};
  for (int i = 0; i < count; i++) sum += values[i] % {1} ? values[i] * {0} : sum >> 3;
  return sum;
}}
"""
_SQL = """
drop table if exists t; create table t(id integer primary key, name text, size int);
with recursive n(i) as (select 1 union all select i + 1 from n where i < {0})
insert into t select i, hex(i * 7919 % 100003), i % 977 from n;
create index by_name on t(name); select count(distinct name), sum(size) from t;
"""


def build(folder: Path) -> dict[str, tuple[Command, int]]:
    """Builds the programs in the folder. Returns each one's command and its usual work."""
    subprocess.run([tools.program("javac"), "-d", folder, _SOURCES / "Index.java"], check=True)
    go = [tools.program("go"), "build", "-o", str(folder / "encode"), "encode.go"]
    subprocess.run(go, cwd=_SOURCES, check=True)
    for side in SIDES:
        (folder / side).with_suffix(".site").mkdir(exist_ok=True)
        shutil.copy(_SOURCES / "site.js", (folder / side).with_suffix(".site"))
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlucm", k=rng.randint(2, 9))) for _ in range(5000)]
    lines = [" ".join(rng.choices(words, k=10)) + "\n" for _ in range(100_000)]

    def text(side: SideName, count: int) -> Path:
        path = folder / f"{side}-{count}.txt"
        path.write_text("".join(lines[:count]))
        return path

    def compiler(side: SideName, count: int) -> Words:
        source = folder / f"{side}-{count}.c"
        source.write_text("".join(_FUNCTION.format(n, 3 + n % 29) for n in range(count)))
        return "cc", "-O2", "-c", source, "-o", source.with_suffix(".o")

    def pipeline(side: SideName, count: int) -> Words:
        script = "tr ' ' '\\n' < \"$0\" | sort | uniq -c | sort -rn | sed -n 1p"
        return "sh", "-c", script, text(side, count)

    def site(side: SideName, count: int) -> Words:
        return "node", folder / f"{side}.site/site.js", count

    xz = ("xz", "-T2", "-1", "--block-size=100000", "-c")
    return {
        "node": (lambda _, n: ("node", _SOURCES / "records.js", n), 100_000),
        "java": (lambda _, n: ("java", "-cp", folder, "Index", n), 15_000),
        "batch-java": (lambda _, n: ("java", "-Xbatch", "-cp", folder, "Index", n), 15_000),
        "go": (lambda _, n: (folder / "encode", n), 50_000),
        "python-pool": (lambda _, n: (sys.executable, "-I", _SOURCES / "pool.py", n), 200_000),
        "xz": (lambda side, n: (*xz, text(side, n)), 50_000),
        "compiler": (compiler, 60),
        "sqlite": (lambda side, n: ("sqlite3", folder / f"{side}.db", _SQL.format(n)), 100_000),
        "pipeline": (pipeline, 40_000),
        "long-node": (site, 8_500),
        "longer-node": (site, 14_000),
    }


def work_for_a_percent(command: Command, work: int, rounds: int) -> float:
    """Returns how much more work adds 1% to a whole run's CPU time. Start-up does not grow."""
    amounts = (round(0.6 * work), round(1.4 * work))
    words = [tuple(map(str, command("base", amount))) for amount in amounts]
    jobs = [Job(tools.program(one[0]), one, Path(), os.environ) for one in words]
    with Probe() as probe:
        runs = [probe.run(jobs, [0, 1], Limits()) for _ in range(rounds)]
    if not all(run.succeeded for pair in runs for run in pair):
        sys.exit(f"{tools.typed(words[0])} failed.")
    ratio = statistics.median(
        (more.user_cpu + more.system_cpu) / (less.user_cpu + less.system_cpu) for less, more in runs
    )
    return (amounts[1] - amounts[0]) * (ratio + 1) / 2 / (ratio - 1) / 100
