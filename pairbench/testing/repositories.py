"""Real git repositories for tests."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pairbench.testing import processes

GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ALLOW_PROTOCOL": "file",
}
_IDENTITY = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")


@dataclass
class Repo:
    """A working tree, or a bare repository."""

    root: Path
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ | GIT_ENVIRONMENT)

    def init(self, *flags: str) -> Self:
        """Creates the repository, on the branch main."""
        self.root.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main", *flags)
        return self

    def git(self, *arguments: str | Path) -> str:
        """Runs git in the repository, and returns its stripped output."""
        done = subprocess.run(
            ["git", *_IDENTITY, *arguments],
            cwd=self.root,
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise AssertionError(f"git {arguments} failed: {done.stderr}")
        return done.stdout.strip()

    def commit(self, files: Mapping[str, str] | None = None) -> str:
        """Writes the files, commits everything, and returns the commit."""
        processes.write_files(self.root, files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "Change")
        return self.git("rev-parse", "HEAD")


def files_below(folder: Path) -> dict[Path, tuple[bytes, int]]:
    """Returns each file's bytes and modification time, to show later that nothing was written."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}
