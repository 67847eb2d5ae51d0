"""Signals pairbench at random moments, and checks what is left. Exits with 1 on any fault."""

import argparse
import collections
import contextlib
import datetime
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import aftermath, tools
from pairbench.formats.report import Report
from pairbench.formats.report_file import load_report, save_report

_TIMEOUT_SECONDS = 120
_LEFTOVER_SECONDS = 5
_LONGEST_DELAY = 0.5
_MAX_MISSES = 20
_KEPT = 5

# This program's time varies so much that no verdict ends the sampling.
_PROGRAM = """\
#include <stdio.h>
#include <time.h>
#include <unistd.h>
int main(void) {
  while (clock() < (9 + getpid() * 7 % 11) * CLOCKS_PER_SEC / 1000)
    for (volatile int i = 0; i < 10000; i++) continue;
  puts("done");
}
"""
# Half-way through the build there is a tool that runs, and is the wrong one.
_SUITE = """\
[build]
command = "cp /bin/true tool && sleep 0.1 && cc tool.c -o tool"
binary = "tool"

[[workload]]
name = "spin"
command = ["{binary}"]
"""
_SIGNALS = {
    "Ctrl-C": (os.killpg, signal.SIGINT),
    "SIGTERM": (os.kill, signal.SIGTERM),
    "SIGTERM, group": (os.killpg, signal.SIGTERM),
    "SIGKILL": (os.kill, signal.SIGKILL),
    "SIGKILL, group": (os.killpg, signal.SIGKILL),
}


def _has_descendant(wanted: Callable[[psutil.Process], bool]) -> Callable[[psutil.Process], bool]:
    return lambda process: any(map(wanted, process.children(recursive=True)))


def _holds_a_lock(process: psutil.Process) -> bool:
    return f" WRITE {process.pid} " in Path("/proc/locks").read_text()


class _Stage(NamedTuple):
    """A stage to interrupt: a command that reaches it, and a test that it is under way."""

    name: str
    words: tuple[str, ...]
    under_way: Callable[[psutil.Process], bool]


_MEASURE = ("measure", "--base", "main", "--output", "../report.json")
_ONE_PAIR = ("--schedule", "alternate", "--repetitions", "1")
_ENDLESS = (*_MEASURE, "--threshold", "0", "--budget", "10m")
_PUBLISH = ("publish", "--report", "../new.json", "--keep", str(_KEPT))
_STAGES = (
    _Stage(
        "Building",
        (*_ENDLESS, "--rebuild"),
        _has_descendant(lambda child: "cc tool.c" in " ".join(child.cmdline())),
    ),
    _Stage(
        "Sampling whole runs",
        (*_ENDLESS, "--slicing", "off"),
        _has_descendant(lambda child: child.name() == "tool"),
    ),
    _Stage(
        "Sampling shared runs",
        _ENDLESS,
        _has_descendant(lambda child: child.name() == "tool" and len(child.cpu_affinity()) == 1),
    ),
    _Stage("Publishing to a folder", (*_PUBLISH, "--site", "../site"), _holds_a_lock),
    _Stage(
        "Publishing to a branch",
        (*_PUBLISH, "--site", "site", "--remote", "origin"),
        _has_descendant(lambda child: child.name() == "git"),
    ),
)


class _Project:
    """A repository with an uncommitted change, and beside it a remote, a site and a cache."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._root = folder, folder / "project"
        self._output = folder / "report.json"
        self._environment = os.environ | {
            aftermath.MARK: str(folder),
            "TMPDIR": str(folder / "tmp"),
            "XDG_CACHE_HOME": str(folder / "cache"),
        }
        self._root.mkdir()
        (folder / "tmp").mkdir()
        (self._root / "tool.c").write_text(_PROGRAM)
        (self._root / "pairbench.toml").write_text(_SUITE)
        tools.git(folder, "init", "--quiet", "--bare", "--initial-branch=main", "remote.git")
        tools.git(self._root, "init", "--quiet", "--initial-branch=main")
        tools.git(self._root, "add", "--all")
        tools.git(self._root, "commit", "--quiet", "--message", "First")
        tools.git(self._root, "remote", "add", "origin", str(folder / "remote.git"))
        tools.git(self._root, "push", "--quiet", "origin", "main")
        if fault := self._call(*_MEASURE, *_ONE_PAIR):
            sys.exit(fault)
        self._good_report = load_report(self._output)
        (self._root / "tool.c").write_text(_PROGRAM + "/* Uncommitted, and the same binary. */\n")
        self._tree = aftermath.tree_of(self._root)

    def duration_of(self, stage: _Stage) -> float:
        """Returns the longest delay that is likely to fall within the stage."""
        if stage.words[0] == "measure":
            return _LONGEST_DELAY
        for _ in range(2):  # The second has a history to add to.
            self._renew_report()
            process = self._start(*stage.words)
            first = last = time.monotonic() if _wait_for(stage, process) else 0
            while _wait_for(stage, process):
                last = time.monotonic()
            process.wait()
        return last - first

    def interrupt(self, stage: _Stage, how: str, delay: float) -> list[str] | None:
        """Signals pairbench `delay` seconds into the stage, and returns the faults it leaves.

        Returns None if there are none and the signal came too late.
        """
        (send, number), publishes = _SIGNALS[how], stage.words[0] == "publish"
        kept = aftermath.site_keys(self._site(stage))[1 - _KEPT :] if publishes else []
        self._output.unlink(missing_ok=True)
        self._renew_report()
        process = self._start(*stage.words)
        seen, in_time = [], False
        if reached := _wait_for(stage, process):
            moment = time.monotonic() + delay
            seen = [] if publishes else psutil.Process(process.pid).children(recursive=True)
            time.sleep(max(moment - time.monotonic(), 0))
            send(process.pid, number)
            in_time = not (publishes and self._log())  # It prints only once it is done.
        else:
            process.kill()
        try:
            status = process.wait(_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            status = process.wait()
        if not reached and status:
            return [f"the stage was never seen: {self._log()}"]
        killed = number == signal.SIGKILL
        faults = [
            "the signal was swallowed" if in_time and not status else None,
            aftermath.survivors(str(self._folder), seen, _LEFTOVER_SECONDS),
            aftermath.crash(status or 1, self._log(), killed=killed),
            None if killed else aftermath.temporary_files(self._folder / "tmp"),
            aftermath.broken_report(self._output, required=not (killed or publishes)),
            aftermath.broken_site(self._site(stage), kept) if publishes else None,
            aftermath.changed_tree(self._root, self._tree),
            self._publish_again(stage, kept) if publishes else self._measure_again(),
            aftermath.temporary_files(self._folder / "tmp"),
        ]
        found = list(filter(None, faults))
        return found if found or status else None

    def _measure_again(self) -> str | None:
        if fault := self._call(*_MEASURE, *_ONE_PAIR):
            return fault
        if _binaries(load_report(self._output)) != _binaries(self._good_report):
            return "the next run measured a half-built binary"
        return None

    def _publish_again(self, stage: _Stage, kept: list[str]) -> str | None:
        if fault := self._call(*stage.words):
            return fault
        site = self._site(stage)
        if aftermath.site_keys(site)[-1] in kept:
            return "the next run did not add its result"
        return aftermath.broken_site(site, kept)

    def _site(self, stage: _Stage) -> Path:
        if "--remote" not in stage.words:
            return self._folder / "site"
        shutil.rmtree(self._folder / "clone", ignore_errors=True)
        flags = ("--quiet", "--no-local", "--depth=1", "--branch=gh-pages")
        tools.git(self._folder, "clone", *flags, "remote.git", "clone")
        return self._folder / "clone/site"

    def _renew_report(self) -> None:
        fresh = {"id": str(uuid.uuid4()), "created": datetime.datetime.now(datetime.UTC)}
        save_report(self._good_report.model_copy(update=fresh), self._folder / "new.json")

    def _start(self, *words: str) -> "subprocess.Popen[bytes]":
        with (self._folder / "log").open("wb") as log:
            return subprocess.Popen(
                [tools.program("pairbench"), *words],
                cwd=self._root,
                env=self._environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _call(self, *words: str) -> str | None:
        status = self._start(*words).wait(_TIMEOUT_SECONDS)
        return f"{tools.typed(words)} exited with {status}: {self._log()}" if status else None

    def _log(self) -> str:
        return (self._folder / "log").read_text()


def _binaries(report: Report) -> set[str | None]:
    return {side.binary_sha256 for side in (report.sides.base, report.sides.head)}


def _wait_for(stage: _Stage, process: "subprocess.Popen[bytes]") -> bool:
    """Waits for the stage, and returns whether it was seen before the command ended."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(psutil.Error):
            if stage.under_way(psutil.Process(process.pid)):
                return True
        time.sleep(0.002)
    return False


def _trial(project: _Project, stage: _Stage, how: str, length: float, number: int) -> bool:
    """Returns whether an interruption left no fault. A signal that came too late is sent anew."""
    chance = random.Random(number)
    for _ in range(_MAX_MISSES):
        delay = chance.uniform(0, length)
        if (faults := project.interrupt(stage, how, delay)) is not None:
            print(number, stage.name, how, f"{delay:.3f} s", *faults, sep="; ", file=sys.stderr)
            return not faults
        print(number, stage.name, how, "too late", sep="; ", file=sys.stderr)
    sys.exit(f"No signal came in time for: {stage.name}.")


def main() -> int:
    """Prints how many trials of each stage and signal left no fault, and returns the status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="?", type=int, default=200)
    trials = parser.parse_args().trials
    # A background job starts with Ctrl-C ignored, and would hand that on.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    passed: dict[tuple[str, str], list[bool]] = collections.defaultdict(list)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        stack.callback(aftermath.survivors, str(folder), [], 0)  # If this is interrupted itself.
        project = _Project(folder)
        lengths = {stage: project.duration_of(stage) for stage in _STAGES}
        kinds = itertools.cycle(itertools.product(_SIGNALS, _STAGES))
        for number, (how, stage) in zip(range(trials), kinds, strict=False):
            passed[stage.name, how].append(_trial(project, stage, how, lengths[stage], number))
    rows = [
        [name, *(f"{sum(passed[name, how])} of {len(passed[name, how])}" for how in _SIGNALS)]
        for name, _, _ in _STAGES
    ]
    tools.print_table(["Stage", *_SIGNALS], rows)
    return 0 if all(map(all, passed.values())) else 1


if __name__ == "__main__":
    sys.exit(main())
