"""The stages before the first run: from a request's subject to scenarios that are ready."""

import os
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import assert_never

from pairbench.engine import revisions
from pairbench.engine.commands import prepare_commands
from pairbench.engine.session import Session
from pairbench.engine.subjects import (
    Binaries,
    Binary,
    BuiltSides,
    Commits,
    FromSuite,
    OneSide,
    Revisions,
    Subject,
)
from pairbench.engine.suites import (
    SuiteEntry,
    check_buildable,
    check_names,
    choose_entry,
    read_suite,
)
from pairbench.engine.typed_commands import Commands
from pairbench.fixtures.cache import CachedFixture, FixtureCache
from pairbench.formats.contract import Both, FixtureRecord, Side, SideName
from pairbench.formats.suite import Build, Suite
from pairbench.sides.bazel_files import pinned_version
from pairbench.sides.binaries import BuiltSide, check_identity_patterns, describe_binary
from pairbench.sides.cargo_folders import run_environment
from pairbench.sides.repository import Repository
from pairbench.sides.revisions import BuildFailedError, Revision
from pairbench.sides.snapshot import Snapshot
from pairbench.text import printable
from pairbench.workloads.prepared import PreparedScenario, Rules
from pairbench.workloads.suite_scenarios import Places, prepare_scenarios

Sides = tuple[BuiltSide, BuiltSide]
_UNKNOWN_SIDE = BuiltSide(Side(), None)


@dataclass(frozen=True)
class Plan:
    """The results of the stages, in their order. A field has its default until its stage ends."""

    suite: Suite | None = None
    entry: SuiteEntry | None = None
    sides: Sides = (_UNKNOWN_SIDE, _UNKNOWN_SIDE)
    bazel_version: str | None = None
    fixtures: Sequence[FixtureRecord] = ()
    scenarios: Sequence[PreparedScenario] = ()

    @property
    def side_records(self) -> Both[Side]:
        """The sides, as a report holds them."""
        return Both[Side](base=self.sides[0].record, head=self.sides[1].record)


def first_plan(subject: Subject) -> Plan:
    """Returns what the subject itself tells, before any stage has run."""
    return Plan(subject.entry.suite, subject.entry) if isinstance(subject, Commits) else Plan()


def plan_stages(subject: Subject, rules: Rules, session: Session) -> Iterator[Plan]:
    """Runs the stages for a subject, and yields the plan so far after each.

    The last plan is complete. If a stage aborts, the one before it is what the report can say.
    """
    match subject:
        case Commands():
            sides, scenario = prepare_commands(subject, rules, session)
            yield Plan(sides=sides, scenarios=[scenario])
        case Binaries():
            entry = yield from _read_entry(subject.suite, subject)
            with session.setup.step("identify the sides"):
                base = _describe_binary("base", subject.base, entry.build)
                head = _describe_binary("head", subject.head, entry.build)
            yield from _check_builds_and_prepare(entry, (base, head), rules, session)
        case Revisions():
            entry, sides = yield from _build_revisions(subject, session)
            yield from _check_builds_and_prepare(entry, sides, rules, session)
        case OneSide():
            entry = yield from _read_entry(subject.suite, subject)
            side = revisions.one_side(subject, entry, session)
            yield from _prepare(entry, (side, side), rules, session)
        case Commits(entry):
            sides = _build_commits(subject, session)
            yield from _prepare(entry, sides, rules, session, cache=subject.fixtures)
        case BuiltSides(entry, sides):
            yield from _prepare(entry, sides, rules, session, rival=subject.rival)
        case _:
            assert_never(subject)


def _read_entry(
    path: Path, subject: FromSuite, name: str | None = None
) -> Generator[Plan, None, SuiteEntry]:
    """Reads the suite at `path`, which messages may call `name`, and returns the wanted entry."""
    suite = read_suite(path, name)
    yield Plan(suite)
    entry = choose_entry(suite, subject.entry, path, subject.workloads)
    yield Plan(suite, entry)
    return entry


def _build_revisions(
    subject: Revisions, session: Session
) -> Generator[Plan, None, tuple[SuiteEntry, Sides]]:
    """Returns head's entry and the built sides. A fault in the suite is found before a build."""
    with session.setup.step("find the revisions"):
        repository = Repository.containing(Path.cwd(), session.setup)
        commit = repository.commit(subject.head or "HEAD")
        path, place = revisions.committed_suite(subject, repository, commit, session)
        name = printable(f"{subject.head}:{place}") if place else None
        entry = yield from _read_entry(path, subject, name)
        if subject.workspace:  # A Bazel rule cannot know where in the repository that lies.
            directory = os.path.relpath(subject.workspace.resolve(), repository.root)
            entry = replace(entry, build=entry.build.model_copy(update={"directory": directory}))
        check_buildable(entry)
        found = revisions.find_revisions(subject, repository, commit, entry.build, session)
    unbuilt = BuiltSide(found["base"].record, None), BuiltSide(found["head"].record, None)
    yield Plan(entry.suite, entry, unbuilt)
    built = revisions.build_revisions(
        found, entry.build, entry.workloads, session, reuse=not subject.rebuild
    )
    base, head = built["base"], built["head"]
    if place and head.checkout:
        entry = replace(entry, folder=head.checkout / place.parent)
    return entry, (base, head)


def _build_commits(subject: Commits, session: Session) -> Sides:
    repository = subject.repository.with_setup(session.setup)
    base, head = (
        Revision("a commit", Snapshot(repository, commit))
        for commit in (subject.base, subject.head)
    )
    build, workloads = subject.entry.build, subject.entry.workloads
    try:
        built = revisions.build_revisions(
            {"base": base, "head": head}, build, workloads, session, overlay=subject.overlay
        )
    except BuildFailedError as error:
        subject.unbuildable.add(subject.base if error.side == "base" else subject.head)
        raise
    return built["base"], built["head"]


def _describe_binary(name: SideName, binary: Binary, build: Build) -> BuiltSide:
    side = describe_binary(name, binary.path, binary.commit, binary.identity, build)
    return side.labelled(binary.label) if binary.label else side


def _check_builds_and_prepare(
    entry: SuiteEntry, sides: Sides, rules: Rules, session: Session
) -> Iterator[Plan]:
    """Checks the suite's patterns against both builds, and then prepares the scenarios."""
    yield Plan(entry.suite, entry, sides)
    check_identity_patterns(entry.build, sides)
    own = sides[1].checkout and sides[1].checkout / entry.build.directory
    workspace = own or os.environ.get("BUILD_WORKSPACE_DIRECTORY")
    version = pinned_version(Path(workspace)) if workspace else None
    for plan in _prepare(entry, sides, rules, session):
        yield replace(plan, bazel_version=version)


def _prepare(
    entry: SuiteEntry,
    sides: Sides,
    rules: Rules,
    session: Session,
    *,
    cache: FixtureCache | None = None,
    rival: str | None = None,
) -> Iterator[Plan]:
    """Writes the entry's fixtures, and makes its scenarios ready to run on the sides."""
    plan = Plan(entry.suite, entry, sides)
    yield plan
    check_names(entry)
    cache = cache or FixtureCache(session.work)
    fixtures: dict[str, CachedFixture] = {}
    for spec in entry.scenarios:
        if spec.fixture and spec.fixture_spec and spec.fixture not in fixtures:
            with session.setup.step(f"fixture {spec.fixture}"):
                fixture = cache.provide(spec.fixture, spec.fixture_spec, session.budget)
            fixtures[spec.fixture] = fixture
            plan = replace(plan, fixtures=[*plan.fixtures, fixture.record])
            yield plan
    places = Places(sides, fixtures, entry.folder, session.work)
    environment = session.environment
    if sides[1].checkout and sides[1].working_tree:
        environment = run_environment(entry.build, sides[1].checkout, environment)
    for ready in prepare_scenarios(entry.scenarios, places, environment, rules, rival):
        plan = replace(plan, scenarios=[*plan.scenarios, ready])
        yield plan
