"""A history in a folder of a git branch, which other publishers may share."""

import os
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pairbench.errors import PairbenchError
from pairbench.git_environment import git_environment
from pairbench.history import pages
from pairbench.history.store import Published

_MOST_TRIES = 60
_MOST_UNEXPLAINED = 3
_GIT_SECONDS = 600
_SETTINGS = (
    ("user.name", "pairbench"),
    ("user.email", "pairbench@example.invalid"),
    ("core.hooksPath", os.devnull),
    ("core.autocrlf", "false"),
    ("commit.gpgSign", "false"),
    ("maintenance.auto", "false"),
    ("gc.auto", "0"),
)


@dataclass(frozen=True)
class Branch:
    """`settings` are git's, and can hold credentials."""

    remote: str
    name: str
    squash: bool = False
    settings: Sequence[tuple[str, str]] = ()

    def publish(
        self, site: Path, change: Callable[[Path], Published], export: Path | None = None
    ) -> Published:
        """Makes the change in the folder `site`, again on top of whoever pushes first."""
        with tempfile.TemporaryDirectory(prefix="pairbench-") as folder:
            clone = _Clone(self, Path(folder).resolve())
            unexplained = 0
            for number in range(_MOST_TRIES):
                tip = clone.check_out(site)
                published = change(clone.folder / site)
                fault = clone.push(site, tip)
                if fault is None:
                    if export:
                        ignore = shutil.ignore_patterns(".git")
                        shutil.copytree(clone.folder, export, symlinks=True, ignore=ignore)
                    return published
                time.sleep(random.uniform(0, min(0.2 * 2**number, 2)))
                # A push that lost a race finds the branch moved, or about to be.
                unexplained = unexplained + 1 if clone.tip() == tip else 0
                if unexplained == _MOST_UNEXPLAINED:
                    break
        raise PairbenchError(
            f"The push to {self.name} was rejected, so nothing is published: {fault}"
        )


class _Clone:
    def __init__(self, branch: Branch, folder: Path) -> None:
        self.folder = folder
        self._branch = branch
        self._ref = f"refs/heads/{branch.name}"
        self._environment = git_environment(os.environ, [*_SETTINGS, *branch.settings])
        # It may be the name of a remote, or a relative path, where the user stands.
        url = self._git("ls-remote", "--get-url", "--", branch.remote, folder=Path.cwd())
        self._git("check-ref-format", self._ref)
        self._git("init", "--quiet", "--template=")
        self._git(
            "remote", "add", "--", "site", os.path.abspath(url) if os.path.exists(url) else url
        )
        self._is_default = f"ref: {self._ref}\t" in self._git(
            "ls-remote", "--symref", "site", "HEAD"
        )

    def tip(self) -> str:
        """Empty if there is no such branch yet."""
        lines = (line.split() for line in self._git("ls-remote", "site", self._ref).splitlines())
        return next((commit for commit, ref in lines if ref == self._ref), "")

    def check_out(self, site: Path) -> str:
        """Returns the tip."""
        if not self.tip():
            self._git("read-tree", "--empty")
            self._git("clean", "--quiet", "-ffdx")
            return ""
        self._git("fetch", "--quiet", "--depth=1", "--no-tags", "site", self._ref)
        self._git("checkout", "--quiet", "--force", "--detach", "FETCH_HEAD")
        self._git("clean", "--quiet", "-ffdx")
        if self._is_default and not (self.folder / site / pages.MANIFEST).is_file():
            raise PairbenchError(
                f"{self._branch.name} is the remote's default branch, and nothing generated goes "
                "there. Name another with --branch."
            )
        if not (self.folder / site).resolve().is_relative_to(self.folder):
            raise PairbenchError(f"In {self._branch.name}, {site} is a link out of the branch.")
        return self._git("rev-parse", "HEAD")

    def push(self, site: Path, tip: str) -> str | None:
        """Returns what git said if it failed."""
        self._git("add", "--all", "--force", "--", f":(literal){site}")
        tree = self._git("write-tree")
        if tip and tree == self._git("rev-parse", f"{tip}^{{tree}}"):
            return None
        parents = ["-p", tip] if tip and not self._branch.squash else []
        commit = self._git("commit-tree", *parents, "-m", "Publish benchmark results", tree)
        lease = [f"--force-with-lease={self._ref}:{tip}"] if self._branch.squash else []
        try:
            self._git("push", "--quiet", *lease, "site", f"{commit}:{self._ref}")
        except PairbenchError as error:
            return str(error)
        return None

    def _git(self, *arguments: str, folder: Path | None = None) -> str:
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=folder or self.folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=_GIT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise PairbenchError(f"git {arguments[0]} took over {_GIT_SECONDS} s.") from error
        if done.returncode:
            said = " ".join(done.stderr.split())[-1000:]
            raise PairbenchError(f"git {arguments[0]} exited with {done.returncode}. {said}")
        return done.stdout.strip()
