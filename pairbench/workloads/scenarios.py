"""What a workload stands for: one scenario for each of its fixtures and parameter values."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pairbench.formats.contract import Parameter, title
from pairbench.formats.suite import FixtureSpec
from pairbench.formats.table import MOST
from pairbench.formats.workload import ParameterValue, Workload


class Variant(NamedTuple):
    """A parameter's value is part of the fixture's name if it sizes that, and else of the name."""

    workload: Workload
    name: str
    fixture: str | None
    spec: FixtureSpec | None
    parameter: Parameter | None = None


def variants(workload: Workload, specs: Mapping[str, FixtureSpec]) -> Iterator[Variant]:
    """Those of one series follow each other."""
    fixtures: list[str | None] = [*workload.fixtures] or [None]
    for fixture in fixtures:
        plain = Variant(workload, workload.name, fixture, specs[fixture] if fixture else None)
        if not workload.parameter:
            yield plain
        for key, values in workload.parameter.items():
            yield from (_with_value(plain, key, value) for value in values)


def _with_value(plain: Variant, key: str, value: ParameterValue) -> Variant:
    size: ParameterValue = value
    if plain.spec and plain.workload.fixture_size:
        spec = plain.spec.sized(key, value)
        variant = plain._replace(fixture=f"{plain.fixture} {key}={value}", spec=spec)
        size = getattr(spec, key)
    else:
        variant = plain._replace(name=f"{plain.name} {key}={value}")
    parameter = Parameter(
        series=title(plain.name, plain.fixture),
        name=key,
        value=value,
        size=size if not isinstance(size, str) and 0 < size <= MOST else None,
    )
    return variant._replace(parameter=parameter)
