"""Expands a workload into its scenarios: one for each fixture and parameter value."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pairbench.formats.contract import Parameter, title
from pairbench.formats.suite import FixtureSpec
from pairbench.formats.table import MOST
from pairbench.formats.workload import ParameterValue, Workload


class ScenarioSpec(NamedTuple):
    """A scenario as the suite specifies it, before anything is built or written."""

    workload: Workload
    name: str
    fixture: str | None
    fixture_spec: FixtureSpec | None
    parameter: Parameter | None = None

    @property
    def key(self) -> tuple[str, str | None]:
        """The name and the fixture, which identify the scenario in a report."""
        return self.name, self.fixture


def expand(workload: Workload, fixtures: Mapping[str, FixtureSpec]) -> Iterator[ScenarioSpec]:
    """Yields the workload's scenarios, fixture by fixture."""
    names: list[str | None] = [*workload.fixtures] or [None]
    for name in names:
        plain = ScenarioSpec(workload, workload.name, name, fixtures[name] if name else None)
        if not workload.parameter:
            yield plain
        for key, values in workload.parameter.items():
            yield from (_with_value(plain, key, value) for value in values)


def _with_value(plain: ScenarioSpec, key: str, value: ParameterValue) -> ScenarioSpec:
    """Returns the scenario at one value of its parameter.

    The value joins the fixture's name if it sizes the fixture, and otherwise the scenario's name.
    """
    size: ParameterValue = value
    if plain.fixture_spec and plain.workload.fixture_size:
        sized = plain.fixture_spec.sized(key, value)
        spec = plain._replace(fixture=f"{plain.fixture} {key}={value}", fixture_spec=sized)
        size = getattr(sized, key)
    else:
        spec = plain._replace(name=f"{plain.name} {key}={value}")
    parameter = Parameter(
        series=title(*plain.key),
        name=key,
        value=value,
        size=size if not isinstance(size, str) and 0 < size <= MOST else None,
    )
    return spec._replace(parameter=parameter)
