"""Recognizes a Rust crate or workspace."""

import posixpath
import re

from pairbench.starter.ecosystems.project import BuildTable, Guess, Project


def guess(project: Project) -> Guess | None:
    """Returns a suite for the likeliest binary or example, if there is one."""
    manifests = project.named("Cargo.toml") if project.present("Cargo.toml") else []
    # A library's examples are its only programs.
    programs = [
        (kind, manifest, name)
        for kind in ("bin", "example")
        for manifest in manifests
        for name in _targets(project, manifest, kind)
    ]
    if not programs:
        return None
    (kind, manifest, name), *others = programs
    # A shared CARGO_TARGET_DIR would let one side's build replace the other's. No package is
    # named, so that the suite also fits commits from before the crate was renamed.
    command = ["cargo", "build", "--release", "--target-dir=target", f"--{kind}={name}"]
    command += [f"--manifest-path={manifest}"] * (manifest != "Cargo.toml")
    identity = project.present(
        ".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain"
    )
    # Cargo.toml changes with every release, so it counts only if it holds compiler settings.
    if "profile" in project.toml("Cargo.toml"):
        identity.append("Cargo.toml")
    build: BuildTable = {
        "command": command,
        "binary": f"target/release/{name}" if kind == "bin" else f"target/release/examples/{name}",
        "identity": identity,
    }
    return Guess(build, others=[name for *_, name in others])


def _targets(project: Project, manifest: str, kind: str) -> list[str]:
    """Returns the names of a manifest's targets of one kind, "bin" or "example".

    Those that it declares come before those that Cargo finds by their paths.
    """
    settings, folder = project.toml(manifest), manifest.removesuffix("Cargo.toml")
    package = settings.get("package", {}).get("name")
    if not package:
        return []
    declared = [table for table in settings.get(kind, ()) if "name" in table]
    place = re.escape(folder + ("src/bin" if kind == "bin" else "examples"))
    found = {
        file: match[1]
        for file in project.named("*.rs")
        if (match := re.fullmatch(rf"{place}/([^/]+?)(/main)?\.rs", file))
    }
    if kind == "bin" and project.present(f"{folder}src/main.rs"):
        found = {f"{folder}src/main.rs": package} | found
    renamed = {posixpath.normpath(folder + table.get("path", "")) for table in declared}
    names = [table["name"] for table in declared]
    return list(dict.fromkeys(names + [found[file] for file in found if file not in renamed]))
