"""Prepares the scenarios of a suite for two sides that are built."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.fixtures.cache import CachedFixture
from pairbench.formats.contract import SIDES, Both
from pairbench.formats.workload import Workload
from pairbench.sides.binaries import BuiltSide
from pairbench.sides.commands import of_equal_length
from pairbench.sides.digests import digests_of, matching_files
from pairbench.workloads.prepared import PreparedScenario, Rules, describe
from pairbench.workloads.scenarios import ScenarioSpec
from pairbench.workloads.side_jobs import side_jobs


@dataclass(frozen=True)
class Places:
    """The sides, fixtures and folders that a workload's placeholders and paths lead to."""

    sides: tuple[BuiltSide, BuiltSide]
    fixtures: Mapping[str, CachedFixture]
    suite_folder: Path
    work: Path
    """A temporary folder, which gets each side's scratch folder."""


def prepare_scenarios(
    specs: Sequence[ScenarioSpec],
    places: Places,
    environment: Mapping[str, str],
    rules: Rules,
    rival: str | None = None,
) -> Iterator[PreparedScenario]:
    """Yields each scenario, ready to run. With a `rival`, head runs that rival's command."""
    # A rival has no checkout or binary of its own, so its placeholders lead to base's.
    sides = (places.sides[0], places.sides[0]) if rival else places.sides
    for workload, group in itertools.groupby(specs, key=lambda spec: spec.workload):
        base, head = _side_values(sides, workload, places.work)
        own_paths = _own_paths(sides[0], base, rules) | _own_paths(sides[1], head, rules)
        inputs = _input_digests(sides, workload)
        of_head = workload
        if rival:
            of_head = workload.model_copy(update={"command": workload.rivals[rival]})
        for spec in group:
            fixture = places.fixtures[spec.fixture] if spec.fixture else None
            shared = {root: str(fixture.place / root) for root in ("left", "right") if fixture}
            # Each measurement has its own fixture folders, and a resumed one must agree with it.
            masked = own_paths | {path: root for root, path in shared.items()}
            shared |= {spec.parameter.name: str(spec.parameter.value)} if spec.parameter else {}
            jobs = (
                side_jobs(workload, base | shared, places.suite_folder, environment),
                side_jobs(of_head, head | shared, places.suite_folder, environment),
            )
            scenario = describe(
                workload,
                jobs,
                rules,
                name=spec.name,
                fixture=spec.fixture,
                parameter=spec.parameter,
                inputs=inputs,
                uses_sides=bool(workload.placeholders & {"binary", "checkout"}),
            )
            altered = fixture.altered if fixture else lambda: False
            yield PreparedScenario(scenario, workload, jobs, rules, masked, altered)


def _side_values(
    sides: Sequence[BuiltSide], workload: Workload, work: Path
) -> list[dict[str, str]]:
    """Returns, for each side, the values of the placeholders that differ between the sides."""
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


def _input_digests(sides: Sequence[BuiltSide], workload: Workload) -> Both[dict[str, str]] | None:
    """Returns the digests of the workload's `inputs`, or None if one is missing or unreadable."""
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


def _own_paths(side: BuiltSide, values: Mapping[str, str], rules: Rules) -> dict[str, str]:
    """Returns each spelling of a side's own paths, with the name that masks it in the output.

    A program may print a path as it got it, tidied, or with its links followed. It may also print
    the folders that it was built in.
    """
    paths = {}
    if side.checkout and rules.policy.baseline:
        paths = {"checkout": str(side.checkout), "slot": str(side.checkout.parent)}
    return {
        spelling: name
        for name, path in (paths | dict(values)).items()
        for spelling in (path, str(Path(path)), str(Path(path).resolve()))
    }
