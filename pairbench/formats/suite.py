"""The suite: what to build, what to run on which fixtures, and how to judge it."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field

from pairbench.formats.model import cause_of, listed
from pairbench.formats.table import Bytes, Command, Name, Table, Text
from pairbench.formats.trees import refuse_repeats
from pairbench.formats.workload import MAX_RIVALS, ParameterValue, Workload

VERSION = 1
DEFAULT_ENTRY = "default"
MAX_WORKLOADS = 1000
MAX_ENTRIES = 255  # With the default one, the most jobs in a GitHub matrix.
MAX_SCENARIOS = 5000
MAX_FIXTURES = 100
MAX_DEPTH = 500
MAX_FILE_GIB = 1
MAX_ROOT_FILES = 1_000_000
MAX_ROOT_GIB = 8
MAX_ENTRY_FILES = 5_000_000
MAX_ENTRY_GIB = 32
_SLUG_LENGTH = 60


class Build(Table):
    """How a revision is built, and which files decide whether two builds are comparable."""

    directory: Text = "."
    command: Command | None = None
    binary: Text | None = None
    target: Text | None = None
    arguments: list[Text] = []
    files: list[Text] = []
    identity: list[Text] = []
    overlay: list[Text] = []
    # `copy` is also a method of every pydantic model.
    copied: list[Text] = Field([], alias="copy")

    @pydantic.field_validator("directory", "binary", "files", "overlay", "copied")
    @classmethod
    def _stays_inside(
        cls, value: str | list[str] | None, info: pydantic.ValidationInfo
    ) -> str | list[str] | None:
        for path in [value] if isinstance(value, str) else value or ():
            place = PurePath(os.path.normpath(PurePath(info.data.get("directory", ""), path)))
            if not path or place.is_absolute() or ".." in place.parts:
                raise ValueError(f"{path!r} must be a relative path that stays inside the checkout")
        return value

    @pydantic.model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.target is not None and (self.command or self.binary):
            raise ValueError("a Bazel `target` takes the place of `command` and `binary`")
        if self.arguments and not self.target:
            raise ValueError("`arguments` are Bazel's, so name a `target`")
        return self


class FixtureSpec(Table):
    """A generated pair of folder trees."""

    kind: Literal["broad", "deep"]
    files: int = Field(2000, ge=1, le=MAX_ROOT_FILES)
    bytes: Bytes = 1024
    depth: int = Field(40, ge=1, le=MAX_DEPTH)

    @pydantic.model_validator(mode="after")
    def _within_limits(self) -> Self:
        if self.bytes > MAX_FILE_GIB << 30 or self.files * self.bytes > MAX_ROOT_GIB << 30:
            raise ValueError(
                f"the limits are {MAX_FILE_GIB} GiB for a file and {MAX_ROOT_GIB} GiB for a root"
            )
        if self.kind == "broad" and "depth" in self.model_fields_set:
            raise ValueError("only a deep fixture has a depth")
        return self

    def sized(self, key: str, value: ParameterValue) -> "FixtureSpec":
        """Returns the same fixture with one of its sizes changed."""
        try:
            return FixtureSpec.model_validate(self.model_dump(exclude_unset=True) | {key: value})
        except pydantic.ValidationError as error:
            cause = cause_of(error.errors()[0])
            raise ValueError(f"a fixture cannot have {key} = {value!r}: {cause}") from error


class Rival(Table):
    """A program that workloads name among their `rivals`."""

    version: Annotated[list[Text], Field(min_length=1)]


class Entry(Table):
    """A project. Without a build of its own, it has the suite's."""

    build: Build = Field(default_factory=Build)
    workload: list[Workload] = Field(min_length=1, max_length=MAX_WORKLOADS)
    main_only: bool = False


class Suite(Table):
    """A pairbench suite."""

    version: Literal[1] = 1
    build: Build = Field(default_factory=Build)
    fixture: dict[Name, FixtureSpec] = Field({}, max_length=MAX_FIXTURES)
    workload: list[Workload] = Field([], max_length=MAX_WORKLOADS)
    entry: dict[Name, Entry] = Field({}, max_length=MAX_ENTRIES)
    rival: dict[Name, Rival] = Field({}, max_length=MAX_RIVALS)

    @property
    def entries(self) -> dict[str, Entry]:
        """Returns every entry by name, starting with that of the top-level workloads."""
        own = {DEFAULT_ENTRY: Entry(workload=self.workload)} if self.workload else {}
        return {
            name: entry
            if "build" in entry.model_fields_set
            else entry.model_copy(update={"build": self.build})
            for name, entry in (own | self.entry).items()
        }

    def planned(self, *, pull_request: bool) -> list[str]:
        """Returns the names of the entries that CI measures."""
        return [name for name, one in self.entries.items() if not (pull_request and one.main_only)]

    @pydantic.model_validator(mode="after")
    def _names_resolve(self) -> Self:
        if not self.workload and not self.entry:
            raise ValueError("write each workload as a [[workload]] table, with double brackets")
        if self.workload and DEFAULT_ENTRY in self.entry:
            raise ValueError(f"the top-level workloads are already the entry {DEFAULT_ENTRY!r}")
        for name, entry in self.entries.items():
            if (count := sum(one.scenario_count for one in entry.workload)) > MAX_SCENARIOS:
                raise ValueError(
                    f"the workloads of the entry {name!r}, times their fixtures and parameter "
                    f"values, are {count:,}, which is over the limit of {MAX_SCENARIOS:,}"
                )
            refuse_repeats((workload.name for workload in entry.workload), "workload")
            self._check_fixtures(name, entry)
        named = {name for e in self.entries.values() for w in e.workload for name in w.rivals}
        for name in self.rival.keys() - named:
            raise ValueError(f"no workload has the rival {name!r}")
        return self

    def _check_fixtures(self, name: str, entry: Entry) -> None:
        """Raises if an entry's fixtures, which are all on disk at once, are over the limits."""
        used = {one for workload in entry.workload for one in self._fixtures_of(workload)}
        files = sum(spec.files for _, spec in used)
        size = sum(spec.files * spec.bytes for _, spec in used)
        if files > MAX_ENTRY_FILES or size > MAX_ENTRY_GIB << 30:
            raise ValueError(
                f"the fixtures of the entry {name!r} have {files:,} files and {size / 2**30:,.1f} "
                f"GiB in their left roots, and the limits are {MAX_ENTRY_FILES:,} and "
                f"{MAX_ENTRY_GIB} GiB"
            )

    def _fixtures_of(self, workload: Workload) -> Iterator[tuple[str, FixtureSpec]]:
        for name in workload.fixtures:
            if name not in self.fixture:
                defined = listed([repr(known) for known in self.fixture], 20) or "none"
                raise ValueError(
                    f"workload {workload.name!r} uses the unknown fixture {name!r} "
                    f"(defined: {defined})"
                )
            spec, key = self.fixture[name], workload.fixture_size
            if key:
                yield from ((name, spec.sized(key, value)) for value in workload.parameter[key])
            else:
                yield name, spec


def slug(entry: str) -> str:
    """Returns an entry's name for files and artifacts: unique, and independent of other entries."""
    plain = "-".join(re.findall("[a-z0-9]+", entry.lower()))[:_SLUG_LENGTH].strip("-")
    if plain == entry:
        return plain
    return f"{plain or 'entry'}--{hashlib.sha256(entry.encode()).hexdigest()[:12]}"
