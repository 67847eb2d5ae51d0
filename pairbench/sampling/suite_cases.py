"""Makes a suite's workloads ready to run."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pairbench.errors import AbortError, PairbenchError
from pairbench.formats.contract import SIDES, Both, FixtureRecord
from pairbench.formats.suite import Suite, Workload
from pairbench.probe.invocation import Job
from pairbench.sampling import fixtures, placeholders
from pairbench.sampling.budget import Budget
from pairbench.sampling.case import make_case
from pairbench.sampling.draft import Draft
from pairbench.sampling.jobs import make_job
from pairbench.sides.commands import of_equal_length
from pairbench.sides.digests import digests_of, matching_files


@dataclass(frozen=True)
class Setting:
    """What surrounds a measurement."""

    work: Path
    """An empty folder that is removed afterwards."""
    environment: Mapping[str, str]
    budget: Budget
    threshold: float | None


def add_suite_cases(draft: Draft, suite: Suite, folder: Path, setting: Setting) -> None:
    """Writes the fixtures, and adds a case for each workload on each. `folder` is the suite's."""
    # Fixtures' names are the user's text, so their folders are numbered instead.
    places = {name: setting.work / f"fixture{n}" for n, name in enumerate(suite.fixture)}
    for name in dict.fromkeys(name for workload in suite.workload for name in workload.fixtures):
        _write_fixture(draft, suite, name, places[name], setting.budget)
    for workload in suite.workload:
        values = _side_values(draft, workload, setting.work)
        # Masked alike in both sides' output, since either may list the other's files too.
        own_paths = _own_paths(values[0]) | _own_paths(values[1])
        inputs = _inputs(draft, workload)
        names: list[str | None] = [*workload.fixtures] or [None]
        for fixture in names:
            roots = {root: str(places[fixture] / root) for root in ("left", "right") if fixture}
            base, head = (_job(workload, own | roots, folder, setting) for own in values)
            case = make_case(workload, fixture, (base, head), draft.policy, setting.threshold)
            case.scenario = case.scenario.model_copy(update={"inputs": inputs})
            case.own_paths = own_paths
            draft.cases.append(case)


def _side_values(draft: Draft, workload: Workload, work: Path) -> list[dict[str, str]]:
    base, head = draft.sides
    binaries = of_equal_length(str(base.binary), str(head.binary))
    values = [
        {
            "binary": binary,
            "scratch": str(work / side / "scratch"),
            "metrics": str(work / side / "metrics"),
        }
        for side, binary in zip(SIDES, binaries, strict=True)
    ]
    if "checkout" in workload.placeholders:
        checkouts = of_equal_length(*map(str, _checkouts(draft, workload)))
        for own, checkout in zip(values, checkouts, strict=True):
            own["checkout"] = checkout
    return values


def _checkouts(draft: Draft, workload: Workload) -> tuple[Path, Path]:
    base, head = (side.checkout for side in draft.sides)
    if base is None or head is None:
        raise AbortError(
            "side-setup-failed",
            f"The workload {workload.name!r} needs each side's checkout.",
            "Give the two folders as --base-identity and --head-identity.",
        )
    return base, head


def _inputs(draft: Draft, workload: Workload) -> Both[dict[str, str]] | None:
    if not workload.inputs:
        return None
    try:
        base, head = (
            digests_of(root, {f for name in workload.inputs for f in matching_files(root, name)})
            for root in _checkouts(draft, workload)
        )
    except OSError:
        return None
    return Both[dict[str, str]](base=base, head=head)


def _job(workload: Workload, values: dict[str, str], folder: Path, setting: Setting) -> Job:
    argv = placeholders.arguments(workload.command, values)
    stdin = None if workload.stdin is None else Path(placeholders.fill(workload.stdin, values))
    job = make_job(argv, folder, setting.environment, stdin)
    if workload.placeholders & {"scratch", "metrics"}:
        return dataclasses.replace(job, scratch=Path(values["scratch"]).parent)
    return job


def _own_paths(values: Mapping[str, str]) -> dict[str, str]:
    """A program may print a path as it got it, tidied, or with its links followed."""
    return {
        spelling: name
        for name, path in values.items()
        for spelling in (path, str(Path(path)), str(Path(path).resolve()))
    }


def _write_fixture(draft: Draft, suite: Suite, name: str, place: Path, budget: Budget) -> None:
    spec = suite.fixture[name]
    start, reserved = budget.clock(), budget.reserved

    def check() -> None:
        budget.reserved = reserved + (budget.clock() - start) / 2  # For removing it again.
        budget.check(f"while the fixture {name!r} was written")

    with draft.step(f"fixture {name}"):
        try:
            fixture = fixtures.write_fixture(spec, place, check)
        except AbortError:
            raise
        except PairbenchError as error:
            remedy = "Free some space, or point TMPDIR at another disk."
            raise AbortError("environment-incomplete", str(error), remedy) from error
    draft.fixtures.append(
        FixtureRecord(
            name=name,
            kind=spec.kind,
            files=spec.files,
            bytes=spec.bytes,
            depth=spec.depth if spec.kind == "deep" else None,
            version=fixtures.VERSION,
            identity=fixture.identity,
        )
    )
