"""`pairbench measure`: one entry of a suite, over two revisions or two built binaries."""

import argparse
import os
from pathlib import Path

from pairbench.cli import suites
from pairbench.cli.measuring import run_measurement
from pairbench.cli.revision_sides import build_revisions
from pairbench.errors import UsageError
from pairbench.formats.contract import SIDES
from pairbench.formats.suite import Build
from pairbench.github import event
from pairbench.sampling.draft import Draft
from pairbench.sampling.suite_cases import Setting, add_suite_cases
from pairbench.sides.bazel_files import pinned_version
from pairbench.sides.binaries import check_identity_patterns, describe_binary

_REVISION_FLAGS = ("base", "head", "baseline", "rebuild", "github")
_PAIRS_ON_MAIN = 30
_BINARY_FLAGS = tuple(
    f"{side}_{what}" for what in ("binary", "commit", "identity") for side in SIDES
)


def main(options: argparse.Namespace) -> int:
    """Returns the exit status."""
    of_revisions, of_binaries = (
        [
            f"--{name.replace('_', '-')}"
            for name in names
            if getattr(options, name) not in (None, False)
        ]
        for names in (_REVISION_FLAGS, _BINARY_FLAGS)
    )
    if of_revisions and of_binaries:
        raise UsageError(
            f"{of_revisions[0]} is for revisions, and {of_binaries[0]} for binaries that are "
            "already built. Use one kind."
        )
    options.base_then, options.pull_request = None, False
    if options.github:
        _follow_event(options)
    if options.base or options.baseline == "first-parent":
        options.baseline = options.baseline or "merge-base"
    elif not (options.base_binary and options.head_binary):
        raise UsageError(
            "Say what to compare: --base HEAD for your uncommitted changes, --base main for a "
            "branch, --baseline first-parent, or both --base-binary and --head-binary."
        )
    return run_measurement(options, lambda draft, setting: prepare(options, draft, setting))


def _follow_event(options: argparse.Namespace) -> None:
    """A trend needs a fixed number of pairs, since stopping when decided biases an estimate."""
    if options.base or options.head:
        raise UsageError(
            "--github takes the revisions from the event. Leave out --base and --head."
        )
    options.head, options.baseline, options.base, options.base_then = event.revisions(
        options.environment, options.baseline
    )
    options.pull_request = event.is_pull_request(options.environment)
    if options.schedule == "adaptive":
        options.repetitions = (
            None if options.pull_request else options.repetitions or _PAIRS_ON_MAIN
        )


def prepare(options: argparse.Namespace, draft: Draft, setting: Setting) -> None:
    """Reads the suite, builds or describes the sides, and writes the fixtures."""
    if draft.policy.baseline:
        chosen = build_revisions(options, draft, setting)
    else:
        chosen = suites.choose(options.suite, options.entry, draft)
        with setting.setup.step("identify the sides"):
            _describe_binaries(options, draft, chosen.entry.build)
    build, head = chosen.entry.build, draft.sides[1]
    check_identity_patterns(build, draft.sides)
    own = head.checkout and head.checkout / build.directory
    if workspace := own or os.environ.get("BUILD_WORKSPACE_DIRECTORY"):
        draft.bazel_version = pinned_version(Path(workspace))
    add_suite_cases(draft, chosen.variants, chosen.folder, setting)


def _describe_binaries(options: argparse.Namespace, draft: Draft, build: Build) -> None:
    given = vars(options)
    base, head = (
        describe_binary(
            side, given[f"{side}_binary"], given[f"{side}_commit"], given[f"{side}_identity"], build
        )
        for side in SIDES
    )
    draft.sides = (base, head)
