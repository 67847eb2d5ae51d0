"""Finds out where a remote is, how to reach it, and what kind of repository it is."""

import contextlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pairbench.errors import PairbenchError
from pairbench.git_environment import ACCESS_KEYS, git_environment, listed_settings
from pairbench.history.git import run_git


class Remote(NamedTuple):
    """A git remote, described fully enough to push to it from any folder."""

    url: str
    default_ref: str
    object_format: str


def user_access_settings() -> Sequence[tuple[str, str]]:
    """Returns the git settings with which the current folder's repository reaches its servers."""
    return listed_settings(
        _git_here("config", "-z", "--local", "--includes", "--get-regexp", ACCESS_KEYS)
    )


def find_remote(name: str, environment: Mapping[str, str], folder: Path) -> Remote:
    """Looks up a remote by its URL, its path, or its name in the current folder's repository.

    `folder` is a temporary folder that this may clone into.
    """
    # A remote's relative path starts at the top of the tree, and a typed one where it is typed.
    named = _git_here("remote", "get-url", "--push", "--", name)
    path = Path(named and _git_here("rev-parse", "--show-toplevel"), named or name)
    url = os.path.abspath(path) if os.path.exists(path) else named or name

    def git(*arguments: str) -> str:
        return run_git(arguments, folder, environment)

    refs = git("ls-remote", "--symref", "--", url, "HEAD", "refs/heads/*")
    object_format = "sha256" if re.search(r"(?m)^\w{64}\t", refs) else "sha1"
    if head := re.search(r"(?m)^(?:ref: )?(\S+)\tHEAD$", refs):
        return Remote(url, head[1], object_format)
    # Only a clone is told of a default branch that has no commit yet, and it is empty.
    flags = ("--quiet", "--no-local", "--single-branch", "--no-tags", "--template=")
    git("clone", *flags, "--", url, "unborn")
    if not refs:
        object_format = git("-C", "unborn", "rev-parse", "--show-object-format")
    return Remote(url, git("-C", "unborn", "symbolic-ref", "HEAD"), object_format)


def _git_here(*arguments: str) -> str:
    """Returns git's output in the current folder: empty if git fails."""
    with contextlib.suppress(PairbenchError):
        return run_git(arguments, Path.cwd(), git_environment(os.environ, ()))
    return ""
