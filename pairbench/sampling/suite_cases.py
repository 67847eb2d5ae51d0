"""Makes a suite's workloads ready to run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.formats.contract import SIDES, Both
from pairbench.formats.run import HOOKS
from pairbench.formats.suite import FixtureSpec
from pairbench.formats.workload import Workload
from pairbench.sampling.budget import Budget
from pairbench.sampling.case import Case, commands_of, make_case
from pairbench.sampling.draft import Draft
from pairbench.sampling.side_jobs import job_and_stage
from pairbench.sampling.suite_fixtures import watch_for_change, write_fixture
from pairbench.sides.chores import Chores
from pairbench.sides.commands import of_equal_length
from pairbench.sides.digests import digests_of, matching_files
from pairbench.sides.shelf import Shelf


@dataclass(frozen=True)
class Setting:
    """What surrounds a measurement."""

    work: Path
    """A folder that is removed afterwards."""
    environment: Mapping[str, str]
    budget: Budget
    threshold: float | None
    chores: Chores
    shelf: Shelf


def add_suite_cases(
    draft: Draft,
    workloads: Sequence[Workload],
    specs: Mapping[str, FixtureSpec],
    folder: Path,
    setting: Setting,
) -> None:
    """Writes the fixtures, and adds a case for each workload on each. `folder` is the suite's."""
    # Fixtures' names are the user's text, so their folders are numbered instead.
    places = {name: setting.work / f"fixture{n}" for n, name in enumerate(specs)}
    altered = {}
    for name in dict.fromkeys(name for workload in workloads for name in workload.fixtures):
        with setting.chores.step(f"fixture {name}"):
            draft.fixtures.append(write_fixture(name, specs[name], places[name], setting.budget))
            altered[name] = watch_for_change(places[name])
    for workload in workloads:
        values = _side_values(draft, workload, setting.work)
        # Masked alike in both sides' output, since either may list the other's files too.
        own_paths = _own_paths(draft, 0, values[0]) | _own_paths(draft, 1, values[1])
        facts = {
            "inputs": _inputs(draft, workload),
            "uses_sides": bool(workload.placeholders & {"binary", "checkout"}),
        }
        names: list[str | None] = [*workload.fixtures] or [None]
        for fixture in names:
            roots = {root: str(places[fixture] / root) for root in ("left", "right") if fixture}
            case = _case(draft, workload, fixture, [own | roots for own in values], folder, setting)
            case.scenario = case.scenario.model_copy(update=facts)
            case.own_paths = own_paths
            if fixture:
                case.fixture_altered = altered[fixture]
            draft.cases.append(case)


def _case(
    draft: Draft,
    workload: Workload,
    fixture: str | None,
    values: Sequence[Mapping[str, str]],
    folder: Path,
    setting: Setting,
) -> Case:
    (base, base_stage), (head, head_stage) = (
        job_and_stage(workload, own, folder, setting.environment) for own in values
    )
    case = make_case(workload, fixture, (base, head), draft.policy, setting.threshold)
    case.stages = (base_stage, head_stage)
    jobs = {hook: [getattr(stage, hook) for stage in case.stages] for hook in HOOKS}
    hooks = {str(hook): commands_of(*both) for hook, both in jobs.items() if all(both)}
    case.scenario = case.scenario.model_copy(update=hooks)
    return case


def _side_values(draft: Draft, workload: Workload, work: Path) -> list[dict[str, str]]:
    values = [
        {"scratch": str(work / side / "scratch"), "metrics": str(work / side / "metrics")}
        for side in SIDES
    ]
    base, head = draft.sides
    paths = {}
    if base.binary and head.binary:
        paths["binary"] = base.binary, head.binary
    if "checkout" in workload.placeholders:
        paths["checkout"] = _checkouts(draft, workload)
    for name, (first, second) in paths.items():
        values[0][name], values[1][name] = of_equal_length(str(first), str(second))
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


def _own_paths(draft: Draft, side: int, values: Mapping[str, str]) -> dict[str, str]:
    """A program may print a path as it got it, tidied, or with its links followed.

    It may also print paths that it was built with, or that lead to its runfiles.
    """
    built = draft.sides[side]
    known = {"checkout": built.checkout, "slot": built.checkout and built.checkout.parent}
    more = {name: str(path) for name, path in known.items() if path and draft.policy.baseline}
    return {
        spelling: name
        for name, path in (more | dict(values)).items()
        for spelling in (path, str(Path(path)), str(Path(path).resolve()))
    }
