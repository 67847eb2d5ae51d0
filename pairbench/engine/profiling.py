"""Takes one scenario's profile, within the time that it is given."""

import contextlib
import random
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pairbench.budget import Budget
from pairbench.engine.session import Session
from pairbench.formats.contract import Both, Figure, title
from pairbench.formats.outcome import Instructions, Note
from pairbench.formats.profile import MAX_PAIRS, Profile
from pairbench.profiles import native_code
from pairbench.profiles.condensing import Room, condense
from pairbench.profiles.instructions import find_counter
from pairbench.profiles.profiler import Profiler, Samples
from pairbench.profiles.tools import OUT_OF_TIME, Tools, UnavailableError
from pairbench.runner.lone_benchmark import LoneBenchmark
from pairbench.runner.profiled_runs import ProfiledRuns
from pairbench.runner.untimed_runs import UntimedRuns
from pairbench.workloads.prepared import PreparedScenario

_COUNTING_SHARE = 0.4
_CONDENSING = 0.05, 1.0
"""The time that is kept back for condensing the samples: that share, up to that many seconds."""
_READING_CODE = 0.25, 3.0
"""The same where machine code is to be read too."""
_MOST_EMPTY_PAIRS = 3
_MORE_TIME = "Run `pairbench explain` with a larger --budget."


@dataclass(frozen=True)
class Task:
    """What to profile, and how."""

    prepared: PreparedScenario
    benchmark: tuple[Figure, float] | None
    """For a harness, the benchmark to run alone, and about what an iteration takes."""
    may_share: bool
    """Whether the sides can run at once on one CPU, and still show their change."""
    seconds: float
    room: Room


def empty_profile(prepared: PreparedScenario, error: UnavailableError) -> Profile:
    """Returns the profile of a scenario that could not be profiled."""
    return Profile(
        workload=prepared.scenario.name,
        fixture=prepared.scenario.fixture,
        samples=Both[list[int]](base=[], head=[]),
        seconds=Both[list[float]](base=[], head=[]),
        instructions=Instructions(reason="They are counted beside a profile."),
        notes=[_note(error)],
    )


def take_profile(task: Task, session: Session) -> Profile:
    """Returns the scenario's profile. What goes wrong becomes a note in it."""
    return _Profiling(task, session).profile()


class _Profiling:
    """The stages of one profile."""

    def __init__(self, task: Task, session: Session) -> None:
        self._task, self._listener = task, session.listener
        self._budget = Budget(session.budget.clock, session.budget.clock() + task.seconds)
        self._keep_back(*_CONDENSING)
        work = Path(tempfile.mkdtemp(dir=session.work))
        self._tools = Tools(session.probe, self._budget, session.environment, work)
        self._runs = ProfiledRuns(
            UntimedRuns(task.prepared, session.probe, session.hooks, self._budget),
            self._tools,
            task.benchmark and LoneBenchmark(task.prepared, *task.benchmark),
        )
        self._base: list[Samples] = []
        self._head: list[Samples] = []
        self._notes: list[Note] = []

    def profile(self) -> Profile:
        task, base, head = self._task, self._base, self._head
        profiler, shared, instructions, start = None, False, None, time.time()
        with self._noting_errors():
            profiler = self._runs.choose_profiler()
        if self._runs.cpu_seconds:  # The count needs no profiler, only sides that run.
            instructions = self._count()
        if profiler:
            # A lone benchmark does one thing all the time, so any clock samples it fairly.
            shared = task.may_share and (profiler.follows_cpu_time or bool(task.benchmark))
            with self._noting_errors():
                self._make_pairs(profiler, shared=shared)
        self._budget.reserved = 0
        functions, calls = condense(base, head, task.room, task.prepared.checkouts)
        with self._noting_errors():
            functions = native_code.with_code(functions, base, head, self._tools, start)
        return Profile(
            workload=task.prepared.scenario.name,
            fixture=task.prepared.scenario.fixture,
            benchmark=task.benchmark and task.benchmark[0].metric,
            profiler=profiler and profiler.name,
            runs="shared" if shared else "whole",
            samples={"base": _sample_counts(base), "head": _sample_counts(head)},
            seconds={"base": _seconds(base), "head": _seconds(head)},
            functions=functions,
            calls=calls,
            instructions=instructions or Instructions(reason="The sides could not be run."),
            notes=[*self._notes, *native_code.stripped_notes([*base, *head])],
        )

    def _keep_back(self, share: float, most_seconds: float) -> None:
        self._budget.reserved = min(share * self._task.seconds, most_seconds)

    @contextlib.contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except UnavailableError as error:
            self._notes.append(_note(error))

    def _count(self) -> Instructions:
        """Counts both sides' instructions, if that leaves most of the time to the profiles."""
        allowed, reserved = _COUNTING_SHARE * self._budget.remaining, self._budget.reserved
        self._budget.reserved += self._budget.remaining - allowed
        try:
            counter = find_counter(self._tools)
            self._runs.check_countable()
            if (needed := 2 * counter.seconds(self._runs.cpu_seconds)) > allowed:
                budget = self._task.seconds + (needed - allowed) / _COUNTING_SHARE * 1.2
                reason = f"{counter.name} needs `pairbench explain --budget {budget:.0f}s`."
                return Instructions(reason=reason)
            base, head = (self._runs.instructions(counter, side) for side in (0, 1))
            return Instructions(base=base, head=head, counter=counter.name)
        except UnavailableError as error:
            return Instructions(reason=_note(error).text)
        finally:
            self._budget.reserved = reserved

    def _make_pairs(self, profiler: Profiler, *, shared: bool) -> None:
        """Makes pairs in a random order until the time is up. No result ends them sooner."""
        empty, cost = 0, 0.0
        while len(self._base) < MAX_PAIRS and self._budget.remaining > cost:
            start = self._budget.clock()
            try:
                base, head = self._runs.pair(profiler, random.getrandbits(1), shared=shared)
            except UnavailableError as error:
                if error.code == OUT_OF_TIME and self._base:
                    return
                raise
            cost = self._budget.clock() - start
            if base.binaries:
                self._keep_back(*_READING_CODE)
            if all(run.stacks and run.seconds for run in (base, head)):
                self._base.append(base)
                self._head.append(head)
                self._listener.pairs_made(title(*self._task.prepared.scenario.key), len(self._base))
            elif (empty := empty + 1) >= max(_MOST_EMPTY_PAIRS, len(self._base)):
                raise UnavailableError(
                    "too-few-samples",
                    "A run computes too briefly to be sampled. Give it more work.",
                )
        if not self._base:
            raise UnavailableError(OUT_OF_TIME, "The time ran out.")


def _note(error: UnavailableError) -> Note:
    text = f"{error} {_MORE_TIME}" if error.code == OUT_OF_TIME else str(error)
    return Note(code=error.code, text=text)


def _sample_counts(runs: list[Samples]) -> list[int]:
    return [run.stacks.total() for run in runs]


def _seconds(runs: list[Samples]) -> list[float]:
    return [float(f"{run.seconds:.6g}") for run in runs]
