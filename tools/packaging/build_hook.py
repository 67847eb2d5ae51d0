"""Compiles the launcher and the demo's programs into the wheel, with $CC."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging import tags

# The same flags as `c_program` in tools/build_defs/rules.bzl.
_FLAGS = ["-std=c11", "-O2", "-Wall", "-Wextra"]
# Binds symbols at start-up, as Bazel does by default. Lazy binding would map the loader's pages
# into the launcher's worker.
if sys.platform == "linux":
    _FLAGS.append("-Wl,-z,now")

# Each program's path in the package, with its folder of sources and its extra flags.
_PROGRAMS = {
    "probe/launcher": ("pairbench/probe/native", []),
    "demo/base/finder": ("fixtures/finder", []),
    "demo/head/finder": ("fixtures/finder", ["-DFINDER_EXTRA_WORK"]),
}


def _compiler() -> list[str]:
    if os.name != "posix":
        sys.exit("pairbench does not support Windows. Install it under WSL.")
    compiler = shlex.split(os.environ.get("CC") or "cc")
    if shutil.which(compiler[0]) is None:
        sys.exit(
            f"pairbench needs a C compiler, and {compiler[0]!r} was not found. Install one, such "
            "as gcc, or name it in CC. A wheel that was built elsewhere needs none."
        )
    return compiler


def _write_bundled_files(checkout: Path, package: Path) -> None:
    compiler = _compiler()
    for name, (folder, flags) in _PROGRAMS.items():
        program = package / name
        program.parent.mkdir(parents=True, exist_ok=True)
        sources = sorted(path.relative_to(checkout) for path in (checkout / folder).glob("*.c"))
        command = [*compiler, *_FLAGS, *flags, "-I.", "-o", str(program), *map(str, sources)]
        subprocess.run(command, cwd=checkout, check=True)
    shutil.copyfile(checkout / "fixtures/pairbench.toml", package / "demo/pairbench.toml")
    (package / "workflows").mkdir(exist_ok=True)
    for workflow in checkout.glob(".github/workflows/pairbench-*.yml"):
        shutil.copy(workflow, package / "workflows")


def _platform() -> str:
    """Returns this platform's wheel tag. A manylinux tag would promise too much portability."""
    return next(tag for tag in tags.platform_tags() if not tag.startswith(("many", "musl")))


class NativeProgramsHook(BuildHookInterface[Any]):
    """Adds the compiled programs. They do not link Python, so one wheel serves every version."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Compiles the programs, before the wheel's files are collected."""
        checkout = Path(self.root)
        if version == "editable":
            _write_bundled_files(checkout, checkout / "pairbench")
            return
        # Kept on the hook, so that the folder lasts until the wheel is written.
        self._staging = tempfile.TemporaryDirectory()
        _write_bundled_files(checkout, Path(self._staging.name))
        build_data["force_include"][self._staging.name] = "pairbench"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{_platform()}"
