"""Profiles Node with its own `--cpu-prof`.

Node 20 refuses that flag in NODE_OPTIONS. So a script named `node` adds it, and comes first on the
PATH, where `npm run` and `#!/usr/bin/env node` find it.
"""

import dataclasses
import json
import os
import shlex
import urllib.parse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pairbench.probe.invocation import Job
from pairbench.profiles.profiler import HOOKS, Frame, Profiler, Samples, Stack
from pairbench.profiles.tools import Tools, UnavailableError

_INTERVAL_MICROSECONDS = 500
_WAITS = {"(idle)", "spawnSync"}
"""A child process has a profile of its own, so the wait for it is not counted as well."""


def profilers(tools: Tools, cpu_seconds: float) -> Sequence[Profiler]:
    """Returns the one way to profile Node."""
    return [Node()]


class Node(Profiler):
    """V8's profiler, which samples each thread that runs JavaScript by the wall clock."""

    name = "node --cpu-prof"
    follows_cpu_time = False

    def profiled(self, job: Job, program: Path, folder: Path) -> Job:
        words = [
            *(str(program), "--cpu-prof", f"--cpu-prof-dir={folder}"),
            *(f"--cpu-prof-interval={_INTERVAL_MICROSECONDS}", f"--require={HOOKS / 'node.cjs'}"),
        ]
        variable = f"PAIRBENCH_PROFILES={shlex.quote(str(folder))}"
        script = folder / "node"
        script.write_bytes(os.fsencode(f'#!/bin/sh\n{variable} exec {shlex.join(words)} "$@"\n'))
        script.chmod(0o700)
        path = os.pathsep.join([str(folder), *os.get_exec_path(job.environment)])

        def replaced(word: str) -> str:
            is_node = "/" in word and os.path.realpath(job.directory / word) == str(program)
            return str(script) if is_node else word

        return dataclasses.replace(
            job,
            path=replaced(job.path),
            argv=tuple(map(replaced, job.argv)),
            environment={**job.environment, "PATH": path},
        )

    def read(self, folder: Path) -> Samples:
        samples = Samples()
        for file in folder.glob("*.cpuprofile"):
            try:
                profile = json.loads(file.read_bytes())
            except ValueError:  # Its process was killed while it wrote.
                continue
            stacks, busy = dict(_stacks(profile["nodes"])), 0.0
            for node, microseconds in zip(profile["samples"], profile["timeDeltas"], strict=False):
                if node in stacks:
                    samples.stacks[stacks[node]] += 1
                    busy += max(microseconds, 0) / 1e6
            samples.seconds += _less_waits_for_a_cpu(busy, file)
        if not samples.stacks:
            raise UnavailableError(
                "profiler-failed",
                "Node wrote no profile. Start it as `node`, through the PATH, and let it exit.",
            )
        return samples


def _stacks(nodes: Sequence[Any]) -> Iterator[tuple[int, Stack]]:
    """Yields each node's ID and stack, except for the root and for waits."""
    by_id = {node["id"]: node for node in nodes}
    waiting: list[tuple[int, Stack]] = [(child, ()) for child in nodes[0].get("children", ())]
    while waiting:
        number, callers = waiting.pop()
        name, url = (by_id[number]["callFrame"][key] for key in ("functionName", "url"))
        if url.startswith("file://"):
            url = urllib.parse.unquote(url.removeprefix("file://"))
        if name not in _WAITS:
            stack = (*callers, Frame(name or "(anonymous)", url or None))
            yield number, stack
            waiting += [(child, stack) for child in by_id[number].get("children", ())]


def _less_waits_for_a_cpu(busy: float, profile: Path) -> float:
    """Returns a thread's busy seconds without those in which other programs had its CPU."""
    *_, pid, thread, _, _ = profile.name.split(".")  # CPU.DATE.TIME.PID.THREAD.NUMBER.cpuprofile
    clocks = profile.with_name(f"{pid}.{thread}.clocks")
    ran, waited = map(float, ((clocks.is_file() and clocks.read_text()) or "0 0").split())
    return min(busy, max(ran, busy - waited))
