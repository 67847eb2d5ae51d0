"""Finds commits and baselines in the user's git repository, which is never written to."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pairbench.errors import AbortError
from pairbench.formats.contract import Baseline
from pairbench.formats.model import nearest
from pairbench.sides.git import Git
from pairbench.sides.setup_commands import SetupCommands
from pairbench.text import printable

_MAIN_BRANCHES = ("main", "master", "trunk")
_DEEPEN = (
    "This clone is shallow. Deepen it with `git fetch --unshallow`, and fetch the base branch; "
    "in GitHub Actions, give actions/checkout `fetch-depth: 0`."
)


@dataclass(frozen=True)
class Repository:
    """A git repository. `store` is its `.git` folder, which linked working trees share."""

    git: Git
    store: Path

    @classmethod
    def containing(cls, folder: Path, setup: SetupCommands) -> Self:
        """Returns the repository whose working tree holds the folder."""
        try:
            root = Path(Git(setup, folder).run("rev-parse", "--show-toplevel"))
        except AbortError as error:
            if error.code != "side-setup-failed":
                raise
            raise AbortError(
                "environment-incomplete",
                f"git finds no working tree at {printable(folder)}.",
                "Run this in your project's git repository.",
                error.output_tail,
            ) from error
        git = Git(setup, root)
        return cls(git, (root / git.run("rev-parse", "--git-common-dir")).resolve())

    def with_setup(self, setup: SetupCommands) -> "Repository":
        """Returns the same repository, with its git commands run by another `setup`."""
        return Repository(Git(setup, self.root), self.store)

    @property
    def root(self) -> Path:
        """The top of the working tree."""
        return self.git.folder

    @property
    def shallow_commits(self) -> set[str]:
        """The commits whose parents a shallow clone lacks."""
        path = self.store / "shallow"
        return set(path.read_text().split()) if path.exists() else set()

    def replacements(self) -> str:
        """Returns text that changes with the `git replace` state here and in the submodules."""
        script = "git for-each-ref refs/replace; git config core.useReplaceRefs || :"
        submodules = None
        if (self.root / ".gitmodules").is_file():
            submodules = self.git.ask("submodule", "--quiet", "foreach", "--recursive", script)
        refs = self.git.run("for-each-ref", "refs/replace")
        return f"{refs} {refs and self.git.ask('config', 'core.useReplaceRefs')} {submodules}"

    def commit(self, revision: str) -> str:
        """Returns the hash of the commit that a revision names, or aborts.

        `origin/REVISION` is tried too, since a CI checkout has the base branch only there.
        """
        for name in (revision, f"origin/{revision}"):
            # `^{commit}` needs a second call, since it would become part of a `:/TEXT` search.
            found = self.git.ask("rev-parse", "--verify", "--quiet", "--end-of-options", name)
            commit = found and self.git.ask("rev-parse", "--verify", f"{found}^{{commit}}")
            if commit and not commit.startswith("^"):
                return commit
        raise self._not_found(
            f"There is no commit {printable(revision)!r} in {printable(self.root)}.",
            self._remedy_for(revision),
        )

    def baseline(
        self, kind: Baseline, base: str, head: str, then: str | None = None
    ) -> tuple[str, str]:
        """Returns the commit to compare `head` with, and a label for it.

        `then` is an earlier tip of the branch `base`. It is used instead if the clone has it.
        """
        if kind == "first-parent":
            if parent := self.git.ask("rev-parse", "--verify", "--quiet", f"{head}^1"):
                return parent, "the first parent"
            raise self._not_found(f"Head ({head[:12]}) has no parent.", "Name a base with --base.")
        earlier = then and self.git.ask(
            "rev-parse", "--verify", "--quiet", "--end-of-options", then
        )
        tip = earlier or self.commit(base)
        if kind == "tip":
            return tip, printable(base)
        found = self.git.ask("merge-base", tip, head)
        if found is None or self._may_lack_merge_base(found, tip, head):
            raise self._not_found(
                f"The merge-base of head and {printable(base)} cannot be found.",
                "Pass --baseline tip to compare unrelated histories.",
            )
        return found, printable(base) if found == tip else f"the merge-base with {printable(base)}"

    def first_parent_commits(self, good: str, bad: str) -> dict[str, str]:
        """Returns the commits from `good` to `bad` along first parents, each with its subject."""
        first, last = self.commit(good), self.commit(bad)
        flags = ("--first-parent", "--encoding=UTF-8", "--format=%P%x00%s")
        listing = self.git.run("rev-list", *flags, last, f"^{first}", "--")
        found = re.findall(r"^commit (\w+)\n(\w*)[ \w]*\0(.*)", listing, re.MULTILINE)[::-1]
        if not found:
            reason = f"{printable(bad)} does not come after {printable(good)}."
            raise self._not_found(reason, "Give the older commit as --good.")
        if (fork := found[0][1]) != first:
            raise self._not_found(
                f"{printable(good)} is not among the first parents of {printable(bad)}.",
                f"Name one that is, such as {fork[:12] or 'the first commit'}.",
            )
        return {first: ""} | {commit: printable(subject) for commit, _, subject in found}

    def _remedy_for(self, revision: str) -> str:
        """Returns the remedy for a revision that names no commit."""
        if revision == "HEAD":
            return "Make a first commit."
        child = re.split(r"[~^]", revision)[0]
        if child != revision and self.git.ask("rev-parse", "--verify", "--end-of-options", child):
            return f"{printable(child)} has no such ancestor. Name a later commit."
        listing = self.git.run("for-each-ref", "--format=%(refname:short)")
        names = printable(listing).split()
        mains = [name for name in names if name.removeprefix("origin/") in _MAIN_BRANCHES]
        if names := mains if mains and child in _MAIN_BRANCHES else names:
            return f"Correct its name, or fetch it. The nearest is {nearest(child, names)!r}."
        return "Correct its name, or fetch it."

    def _may_lack_merge_base(self, found: str, *ends: str) -> bool:
        """Returns whether a shallow clone may lack a later common ancestor than `found`."""
        if not self.shallow_commits or found in ends:
            return False
        date = self.git.run("rev-list", "--timestamp", "-1", found).split()[0]
        later = self.git.run("rev-list", f"--max-age={date}", *ends, f"^{found}", "--")
        return not self.shallow_commits.isdisjoint(later.split())

    def _not_found(self, reason: str, remedy: str) -> AbortError:
        """Returns the error for a missing commit. In a shallow clone, the remedy is to deepen."""
        return AbortError("side-setup-failed", reason, _DEEPEN if self.shallow_commits else remedy)
