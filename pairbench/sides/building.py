"""Builds one checkout, with the suite's command or with Bazel."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.formats.contract import SideName
from pairbench.formats.suite import Build
from pairbench.git_environment import outside_repository
from pairbench.sides.digests import printable
from pairbench.sides.identity import build_arguments
from pairbench.sides.setup_commands import Completed, SetupCommands

_EXECUTABLE = "target.files_to_run.executable.path if target.files_to_run.executable else ''"


def build(name: SideName, recipe: Build, checkout: Path, setup: SetupCommands) -> Path | None:
    """Returns the binary, if there is one. The log and Bazel's outputs go beside the checkout."""
    folder, log = checkout / recipe.directory, checkout.with_name("build.log")
    if not folder.is_dir():
        raise _lacking(name, f"folder {recipe.directory}", "[build] directory")
    environment = outside_repository(setup.environment)
    if recipe.target:
        return _build_with_bazel(name, recipe, folder, log, setup, environment)
    if recipe.command:
        done = setup.run(build_arguments(recipe), folder, environment=environment, log=log)
        _require(name, done, log)
    if recipe.binary and not (folder / recipe.binary).is_file():
        raise _lacking(name, f"file {recipe.binary} after its build", "[build] binary")
    return folder / recipe.binary if recipe.binary else None


def _build_with_bazel(
    name: SideName,
    recipe: Build,
    folder: Path,
    log: Path,
    setup: SetupCommands,
    environment: Mapping[str, str],
) -> Path:
    # With an output base of its own, no later build replaces this side's binary or runfiles.
    outputs = log.with_name("bazel")
    bazel = [_find_bazel(folder, environment), f"--output_base={outputs}"]
    # A .bazelrc for CI often leaves both the runfiles and a cached binary unwritten.
    on_disk = ("--build_runfile_links", "--remote_download_outputs=toplevel")
    request = [*recipe.arguments, *on_disk, "--", str(recipe.target)]

    done = setup.run(
        [*bazel, "build", *request], folder, environment=environment, log=log, linger=True
    )
    if not done.fault:
        query = [*bazel, "cquery", "--output=starlark", f"--starlark:expr={_EXECUTABLE}", *request]
        done = setup.run(query, folder, environment=environment, linger=True)
    setup.run([*bazel, "shutdown"], folder, environment=environment, log=log)
    _require(name, done, log)

    paths = set(os.fsdecode(done.stdout).splitlines())
    found = [root / path for root in outputs.glob("execroot/*") for path in paths]
    if len(paths) != 1 or not any(map(Path.is_file, found)):
        raise AbortError(
            "side-setup-failed",
            f"In {name}, {recipe.target} is not one executable target.",
            "Name a single *_binary target in [build] target.",
        )
    return next(filter(Path.is_file, found))


def _find_bazel(workspace: Path, environment: Mapping[str, str]) -> str:
    """A Bazel on the PATH comes first, since it hands over to the workspace's wrapper itself."""
    for candidate in ("bazel", "bazelisk", str(workspace / "tools/bazel")):
        if found := shutil.which(candidate, path=environment.get("PATH")):
            return found
    raise AbortError(
        "environment-incomplete",
        "There is no bazel or bazelisk on the PATH, and no tools/bazel in the workspace.",
        "Install Bazelisk.",
    )


def _require(name: SideName, done: Completed, log: Path) -> None:
    if done.fault:
        hint = "If it needs a file that git ignores, name that in [build] copy."
        if done.fault == "exited with 127":
            hint = "Install the program that it lacks, or put it on the PATH."
        raise AbortError(
            "side-setup-failed",
            f"The build of {name} {done.fault}.",
            f"Read {printable(log)}. {hint}",
            done.tail,
        )


def _lacking(name: SideName, what: str, key: str) -> AbortError:
    return AbortError(
        "side-setup-failed",
        f"{name.capitalize()} has no {what}.",
        f"Correct {key}, or choose a revision that has it.",
    )
