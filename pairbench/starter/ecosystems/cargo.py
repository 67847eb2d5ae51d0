"""Recognizes a Rust crate or workspace."""

import dataclasses
import posixpath
import re
import shlex
from typing import Any, Literal, NamedTuple

from pairbench.formats.model import listed
from pairbench.starter.ecosystems import javascript, python
from pairbench.starter.ecosystems.guess import (
    MAX_WORKLOADS,
    Guess,
    WorkloadGuess,
    distinct,
    in_checkout,
    name_programs,
    output_paths,
)
from pairbench.starter.ecosystems.project import Project, is_borrowed

_Kind = Literal["bin", "example", "bench"]
_FOLDERS = {"bin": "src/bin", "example": "examples", "bench": "benches"}
_TOOLCHAIN = (".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain")


class _Target(NamedTuple):
    """A program that Cargo can build."""

    kind: _Kind
    name: str
    folder: str = ""
    """Its package's folder, with a last slash unless it is the project's own."""
    file: str = ""
    features: tuple[str, ...] = ()
    has_own_main: bool = False
    """Whether a benchmark does without Rust's own harness, as Criterion's must."""

    def flags(self) -> list[str]:
        """Returns the flags with which Cargo builds it in the checkout.

        A shared CARGO_TARGET_DIR would let one side's build replace the other's. No package is
        named, so that the suite also fits commits from before the crate was renamed.
        """
        flags = ["--target-dir=target", f"--{self.kind}={self.name}"]
        flags += [f"--manifest-path={self.folder}Cargo.toml"] * bool(self.folder)
        return flags + [f"--features={','.join(self.features)}"] * bool(self.features)


def guess(project: Project) -> Guess | None:
    """Returns a suite for Criterion's benchmarks, or else for the likeliest binary or example."""
    if not project.present("Cargo.toml"):
        return None
    benches = _targets(project, "bench")
    criterion = [target for target in benches if _uses_criterion(project, target)]
    # A library's examples are its only programs.
    programs = _targets(project, "bin") + _targets(project, "example")
    if criterion:
        found = _guess_benchmarks(criterion, programs)
    elif programs:
        found = _guess_program(*programs)
    elif python.is_package(project) or javascript.guess(project):
        return None  # The crate is that package's native module.
    else:
        example = _guess_program(_Target("example", "bench"))
        found = dataclasses.replace(
            example,
            workloads=[WorkloadGuess(["{binary}"], name="bench")],
            overlay=["examples/bench.rs"],
            is_example=True,
        )
    # Cargo.toml changes with every release, so it counts only if it holds compiler settings.
    identity = project.present(*_TOOLCHAIN)
    identity += ["Cargo.toml"] * ("profile" in project.toml("Cargo.toml"))
    unread = [target.file for target in benches if target not in criterion]
    note = f"Only Criterion's benchmarks can be read, which leaves out {listed(unread)}."
    build = found.build | {"identity": identity}
    return dataclasses.replace(found, build=build, notes=[note] * bool(unread))


def _guess_program(target: _Target, *others: _Target) -> Guess:
    folder = "target/release" if target.kind == "bin" else "target/release/examples"
    command = ["cargo", "build", "--release", *target.flags()]
    return Guess(
        {"command": command, "binary": f"{folder}/{target.name}"},
        others=[other.name for other in others],
    )


def _guess_benchmarks(found: list[_Target], programs: list[_Target]) -> Guess:
    """Returns a suite with a binary and a workload for each target. No run waits for Cargo."""
    targets = found[:MAX_WORKLOADS]
    plain = [target.name for target in targets]
    names = [t.name if plain.count(t.name) == 1 else t.folder + t.name for t in targets]
    outputs = output_paths(len(names))
    keys, binaries = name_programs(outputs)
    # Left to itself, Cargo would put a hash in each binary's name.
    command = " && ".join(
        f'cargo rustc --profile=bench {shlex.join(target.flags())} -- --emit=link="$PWD/{output}"'
        for target, output in zip(targets, outputs, strict=True)
    )
    workloads = [
        WorkloadGuess([binary], in_checkout(target.folder), "criterion", name)
        for binary, target, name in zip(binaries, targets, names, strict=True)
    ]
    overlay = distinct(
        f"{t.folder}benches" if t.file.startswith(f"{t.folder}benches/") else t.file
        for t in targets
    )
    others = [target.name for target in found[MAX_WORKLOADS:] + programs]
    return Guess({"command": command, **keys}, workloads, overlay, others)


def _uses_criterion(project: Project, target: _Target) -> bool:
    return target.has_own_main and "criterion" in project.text(target.file)


def _targets(project: Project, kind: _Kind) -> list[_Target]:
    """Returns every package's targets of one kind, the likeliest first."""
    manifests = (file for file in project.named("Cargo.toml") if not is_borrowed(file))
    return [target for file in manifests for target in _package_targets(project, file, kind)]


def _package_targets(project: Project, manifest: str, kind: _Kind) -> list[_Target]:
    """Returns a manifest's targets: those that it declares, then those that Cargo finds by path."""
    settings, folder = project.toml(manifest), manifest.removesuffix("Cargo.toml")
    package = settings.get("package", {}).get("name")
    # A fuzzer's targets build only with cargo-fuzz, and never end.
    if not package or settings["package"].get("metadata", {}).get("cargo-fuzz"):
        return []
    place = re.escape(folder + _FOLDERS[kind])
    found = {
        match[1]: file
        for file in project.named("*.rs")
        if (match := re.fullmatch(rf"{place}/([^/]+?)(/main)?\.rs", file))
    }
    if kind == "bin" and project.present(f"{folder}src/main.rs"):
        found = {package: f"{folder}src/main.rs"} | found

    def declared(table: dict[str, Any]) -> _Target:
        name, features = table["name"], tuple(table.get("required-features", ()))
        file = posixpath.normpath(folder + table["path"]) if "path" in table else found.get(name)
        return _Target(kind, name, folder, file or "", features, table.get("harness") is False)

    targets = [declared(table) for table in settings.get(kind, ()) if "name" in table]
    return targets + [
        _Target(kind, name, folder, file)
        for name, file in found.items()
        if not any(name == target.name or file == target.file for target in targets)
    ]
