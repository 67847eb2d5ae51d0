"""Makes a suite's workloads ready to run."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pairbench.budget import Budget
from pairbench.errors import AbortError
from pairbench.fixtures.cache import FixtureCache
from pairbench.formats.contract import SIDES, Both
from pairbench.formats.run import HOOKS
from pairbench.formats.workload import Workload
from pairbench.sampling.case import Case, commands_of, make_case
from pairbench.sampling.draft import Draft
from pairbench.sides.binaries import BuiltSide
from pairbench.sides.build_cache import BuildCache
from pairbench.sides.commands import of_equal_length
from pairbench.sides.digests import digests_of, matching_files
from pairbench.sides.setup_commands import SetupCommands
from pairbench.workloads.scenarios import Variant
from pairbench.workloads.side_jobs import job_and_stage


@dataclass(frozen=True)
class Setting:
    """What surrounds a measurement."""

    work: Path
    """A folder that is removed afterwards."""
    environment: Mapping[str, str]
    budget: Budget
    threshold: float | None
    setup: SetupCommands
    build_cache: BuildCache


def add_suite_cases(
    draft: Draft,
    chosen: Sequence[Variant],
    folder: Path,
    setting: Setting,
    rival: str | None = None,
    stock: FixtureCache | None = None,
) -> None:
    """Writes the fixtures, and adds the cases. `folder` is the suite's. Head may be a rival."""
    _refuse_clashes(chosen)
    specs = {
        variant.fixture: variant.spec for variant in chosen if variant.fixture and variant.spec
    }
    stock = stock or FixtureCache(setting.work)
    stocked = {}
    for name, spec in specs.items():
        with setting.setup.step(f"fixture {name}"):
            stocked[name] = stock.provide(name, spec, setting.budget)
            draft.fixtures.append(stocked[name].record)
    # What surrounds a rival is the first side's, as it has no checkout or binary of its own.
    sides = (draft.sides[0], draft.sides[0]) if rival else draft.sides
    for _, group in itertools.groupby(chosen, key=lambda variant: variant.workload.name):
        alike = list(group)
        workload = alike[0].workload
        values = _side_values(sides, workload, setting.work)
        # Masked alike in both sides' output, since either may list the other's files too.
        own_paths = _own_paths(draft, 0, values[0]) | _own_paths(draft, 1, values[1])
        facts = {
            "inputs": _inputs(sides, workload),
            "uses_sides": bool(workload.placeholders & {"binary", "checkout"}),
        }
        for variant in alike:
            fixture, parameter = variant.fixture, variant.parameter
            shared = {
                root: str(stocked[fixture].place / root) for root in ("left", "right") if fixture
            }
            shared |= {parameter.name: str(parameter.value)} if parameter else {}
            case = _case(draft, variant, [own | shared for own in values], folder, setting, rival)
            named = {"name": variant.name, "parameter": parameter}
            case.scenario = case.scenario.model_copy(update=facts | named)
            case.own_paths = own_paths
            if fixture:
                case.fixture_altered = stocked[fixture].altered
            draft.cases.append(case)


def _refuse_clashes(chosen: Sequence[Variant]) -> None:
    """A name can be typed just as a parameter makes another."""
    specs = {(variant.fixture, variant.spec) for variant in chosen}
    keys = {(variant.name, variant.fixture) for variant in chosen}
    if len(keys) < len(chosen) or len(specs) > len(dict(specs)):
        reason = "A workload or a fixture has the name that a parameter gives to another."
        raise AbortError("corpus-unreadable", reason, "Rename it.")


def _case(
    draft: Draft,
    variant: Variant,
    values: Sequence[Mapping[str, str]],
    folder: Path,
    setting: Setting,
    rival: str | None,
) -> Case:
    workload = variant.workload
    other = workload.model_copy(update={"command": workload.rivals[rival]}) if rival else workload
    (base, base_stage), (head, head_stage) = (
        job_and_stage(keys, own, folder, setting.environment)
        for keys, own in zip((workload, other), values, strict=True)
    )
    case = make_case(workload, variant.fixture, (base, head), draft.policy, setting.threshold)
    case.stages = (base_stage, head_stage)
    jobs = {hook: [getattr(stage, hook) for stage in case.stages] for hook in HOOKS}
    hooks = {str(hook): commands_of(*both) for hook, both in jobs.items() if all(both)}
    case.scenario = case.scenario.model_copy(update=hooks)
    return case


def _side_values(
    sides: Sequence[BuiltSide], workload: Workload, work: Path
) -> list[dict[str, str]]:
    values = [
        {"scratch": str(work / side / "scratch"), "metrics": str(work / side / "metrics")}
        for side in SIDES
    ]
    base, head = sides
    paths = {}
    if base.binary and head.binary:
        paths["binary"] = base.binary, head.binary
    if "checkout" in workload.placeholders:
        paths["checkout"] = _checkouts(sides, workload)
    for name, (first, second) in paths.items():
        values[0][name], values[1][name] = of_equal_length(str(first), str(second))
    return values


def _checkouts(sides: Sequence[BuiltSide], workload: Workload) -> tuple[Path, Path]:
    base, head = (side.checkout for side in sides)
    if base is None or head is None:
        raise AbortError(
            "side-setup-failed",
            f"The workload {workload.name!r} needs each side's checkout.",
            "Give the two folders as --base-identity and --head-identity.",
        )
    return base, head


def _inputs(sides: Sequence[BuiltSide], workload: Workload) -> Both[dict[str, str]] | None:
    if not workload.inputs:
        return None
    roots = _checkouts(sides, workload)
    try:
        found = [[set(matching_files(root, name)) for name in workload.inputs] for root in roots]
        if not all(map(any, zip(*found, strict=True))):
            return None
        base, head = (
            digests_of(root, set().union(*files)) for root, files in zip(roots, found, strict=True)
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
