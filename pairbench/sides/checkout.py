"""Writes a snapshot as a repository of its own, with its submodules and LFS files.

It borrows the objects of the user's repository. Unlike `git worktree`, that writes nothing there.
"""

import collections
import contextlib
import os
import shutil
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from pairbench.errors import AbortError
from pairbench.git_environment import ACCESS_KEYS
from pairbench.sides.git import Git, Settings
from pairbench.sides.repository import Repository
from pairbench.sides.setup_commands import SetupCommands
from pairbench.sides.snapshot import Snapshot, files_of
from pairbench.text import printable

_REPOSITORY_KEYS = r"^(remote|lfs|submodule)\."
# No filter is `required`, since one that needs the user's .git may guard files that no build reads.
_CONVERSION_KEYS = r"^core\.(autocrlf|eol|usereplacerefs)$|^filter\..*\.(smudge|clean|process)$"
_LFS_FILTER = (("filter.lfs.process", "git-lfs filter-process"), ("filter.lfs.required", "true"))
_SUBMODULE_MODE = "160000"


class _Source(NamedTuple):
    """The user's copy of a repository: its `.git` folder, and where its files are or would be."""

    store: Path
    tree: Path


def check_out(snapshot: Snapshot, target: Path, access: Settings = ()) -> list[Git]:
    """Writes a snapshot into `target`. Returns its repository, and then those of its submodules.

    For a submodule, `access` holds the settings with which its parent reaches its servers.
    """
    repository = snapshot.repository
    source = _Source(repository.store, repository.root)
    git, access = _initialize(repository.git.setup, source, snapshot.commit, target, access)
    repositories = _check_out_commit(git, source, snapshot.commit, access, set(snapshot.changed))
    snapshot.lay_over(target)
    for name, inner in snapshot.submodules.items():
        repositories += check_out(inner, target / name, access)
    return repositories


def freshen(repositories: Sequence[Git]) -> None:
    """Makes the sources of a new checkout newer than any output of an earlier build.

    Tools such as make and Cargo then build them even into a folder that another side has used. The
    files keep their order in time, and those that were copied with an older time keep that.
    """
    checkout = repositories[0].folder
    made = (checkout / ".git/config").stat().st_mtime_ns
    by_time = collections.defaultdict(list)
    for file in files_of(checkout):
        by_time[file.lstat().st_mtime_ns].append(file)
    for written in sorted(moment for moment in by_time if moment >= made):
        now = time.time_ns()
        for file in by_time[written]:
            os.utime(file, ns=(now, now), follow_symlinks=False)
    for git in repositories:
        _settle_index(git)


def _settle_index(git: Git) -> None:
    """Lets a build's `git status` or `git diff` do without opening sources.

    That would pass for compiling them. git opens no file that matches its index and is older.
    """
    git.ask("update-index", "-q", "--refresh")
    edited = git.ask("diff-files", "-z", "--name-only", "--diff-filter=M", "--ignore-submodules")
    alternates = git.folder / ".git/objects/info/alternates"
    if edited and alternates.exists():
        # git would otherwise touch those of the user's objects that it means to write.
        aside = alternates.rename(alternates.with_suffix(".aside"))
        staging = Git(git.setup, git.folder, [*git.settings, ("core.ignoreStat", "true")])
        staging.run("update-index", "-z", "--stdin", feed=edited)
        aside.rename(alternates)
    next_second = int(time.time()) + 1  # git compares whole seconds.
    with contextlib.suppress(FileNotFoundError):
        os.utime(git.folder / ".git/index", (next_second, next_second))


def _initialize(
    setup: SetupCommands,
    source: _Source | None,
    commit: str,
    target: Path,
    access: Settings,
    url: str | None = None,
) -> tuple[Git, Settings]:
    """Creates a repository with the source's objects and settings. Returns it and its `access`."""
    target.mkdir(parents=True, exist_ok=True)
    object_format = "sha1" if len(commit) == 40 else "sha256"
    settings = [("core.hooksPath", str(target / ".git/hooks"))]
    ours = Git(setup, target, tuple(settings))
    ours.run("init", "--quiet", "--template=", f"--object-format={object_format}")
    if source:
        own = (f"--git-dir={source.store}", f"--work-tree={source.store}")
        theirs = Git(setup, source.store, options=own)
        access = [*access, *theirs.config(ACCESS_KEYS, "--local", "--includes")]
        settings += theirs.config(_REPOSITORY_KEYS, "--local", "--includes")
        # These come from every scope: a global file may be included for the user's folder alone.
        settings += theirs.config(_CONVERSION_KEYS)
        _borrow_objects(theirs, ours)
    # LFS and relative submodule addresses start from origin's address.
    origin = url or (source and str(source.tree))
    if origin and "remote.origin.url" not in dict(settings):
        remotes = [v for k, v in settings if k.startswith("remote.") and k.endswith(".url")]
        settings.append(("remote.origin.url", remotes[0] if remotes else origin))
    if _has_lfs(setup):
        settings += _LFS_FILTER
    return Git(setup, target, [*access, *settings]), access


def _borrow_objects(theirs: Git, ours: Git) -> None:
    """Shares the user's objects with a new repository, and copies the tags and replacements.

    Builds often take their version from tags, and `git replace` changes what a commit holds.
    """
    store, own = theirs.folder, ours.folder / ".git"
    (own / "objects/info/alternates").write_bytes(os.fsencode(store / "objects") + b"\n")
    if (store / "shallow").exists():
        shutil.copyfile(store / "shallow", own / "shallow")
    listing = ("--format=%(objectname) %(refname)", "refs/tags", "refs/replace")
    if refs := theirs.run("for-each-ref", *listing):
        # A ref whose object is lost gets no `create` line.
        lines = ours.run("cat-file", "--batch-check=create %(rest) %(objectname)", feed=refs + "\n")
        whole = (f"{line}\n" for line in lines.split("\n") if line.startswith("create "))
        ours.run("update-ref", "--stdin", feed="".join(whole))


def _check_out_commit(
    git: Git, source: _Source | None, commit: str, access: Settings, replaced: Collection[str] = ()
) -> list[Git]:
    """Checks out a commit and its submodules, except those whose paths are in `replaced`."""
    git.run("checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules", commit)
    if not _has_lfs(git.setup) and git.listed("ls-files", "--", ":(attr:filter=lfs)"):
        raise AbortError(
            "environment-incomplete",
            f"The commit {commit[:12]} has LFS files, and git-lfs is not on the PATH.",
            "Install git-lfs.",
        )
    repositories = [git]
    if not (git.folder / ".gitmodules").is_file():
        return repositories
    paths = git.config(r"^submodule\..*\.path$", "--file", ".gitmodules")
    names = {path: key.removeprefix("submodule.").removesuffix(".path") for key, path in paths}
    for line in git.listed("ls-files", "--stage"):
        facts, _, path = line.partition("\t")
        mode, pinned, _ = facts.split()
        if mode == _SUBMODULE_MODE and path in names and path not in replaced:
            inner = source and _submodule_source(git.setup, source, path, names[path])
            repositories += _check_out_submodule(git, inner, names[path], path, pinned, access)
    return repositories


def _submodule_source(setup: SetupCommands, outer: _Source, path: str, name: str) -> _Source | None:
    """Returns the user's copy of a submodule, or None if there is none.

    git keeps the objects even of one that head has removed, or that is not checked out.
    """
    tree, kept = outer.tree / path, outer.store / "modules" / name
    if os.path.lexists(tree / ".git"):
        return _Source(Repository.containing(tree, setup).store, tree)
    return _Source(kept, tree) if (kept / "objects").is_dir() else None


def _check_out_submodule(
    outer: Git, source: _Source | None, name: str, path: str, commit: str, access: Settings
) -> list[Git]:
    outer.run("submodule", "--quiet", "init", "--", f":(literal){path}")
    own = dict(outer.config(r"^submodule\."))
    unwanted = own.get(f"submodule.{name}.update") == "none"
    if source is None and (unwanted or own.get(f"submodule.{name}.active") == "false"):
        return []
    url = own.get(f"submodule.{name}.url", "origin")
    git, access = _initialize(outer.setup, source, commit, outer.folder / path, access, url)
    if git.ask("cat-file", "-e", commit) is None:
        try:
            git.run("fetch", "--quiet", "--no-recurse-submodules", "--", url, commit)
        except AbortError as error:
            if error.code != "side-setup-failed":
                raise
            reason = f"The submodule {printable(path)} lacks {commit[:12]}, and fetching it failed."
            remedy = "Fetch that commit into the submodule of your own clone."
            raise AbortError(error.code, reason, remedy, error.output_tail) from error
    return _check_out_commit(git, source, commit, access)


def _has_lfs(setup: SetupCommands) -> bool:
    return shutil.which("git-lfs", path=setup.environment.get("PATH")) is not None
