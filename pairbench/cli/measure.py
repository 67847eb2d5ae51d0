"""`pairbench measure`: a suite over two built binaries."""

import argparse
import os
from pathlib import Path

from pairbench.cli.measuring import run_measurement
from pairbench.errors import AbortError, PairbenchError
from pairbench.formats.contract import SIDES
from pairbench.formats.suite import Suite
from pairbench.formats.suite_file import load_suite
from pairbench.sampling.draft import Draft
from pairbench.sampling.suite_cases import Setting, add_suite_cases
from pairbench.sides.bazel_files import pinned_version
from pairbench.sides.binaries import check_identity_patterns, describe_binary
from pairbench.sides.identity import build_arguments


def main(options: argparse.Namespace) -> int:
    """Returns the exit status."""
    return run_measurement(options, lambda draft, setting: prepare(options, draft, setting))


def prepare(options: argparse.Namespace, draft: Draft, setting: Setting) -> None:
    """Reads the suite, describes the sides and writes the fixtures."""
    suite = _read_suite(options.suite)
    draft.suite_version = suite.version
    draft.build_arguments = build_arguments(suite.build)
    given = vars(options)
    with draft.step("identify the sides"):
        base, head = (
            describe_binary(
                side,
                given[f"{side}_binary"],
                given[f"{side}_commit"],
                given[f"{side}_identity"],
                suite.build,
            )
            for side in SIDES
        )
    draft.sides = (base, head)
    check_identity_patterns(suite.build, draft.sides)
    if workspace := head.checkout or os.environ.get("BUILD_WORKSPACE_DIRECTORY"):
        draft.bazel_version = pinned_version(Path(workspace))
    add_suite_cases(draft, suite, options.suite.absolute().parent, setting)


def _read_suite(path: Path) -> Suite:
    try:
        return load_suite(path)
    except PairbenchError as error:
        remedy = "Correct the suite." if path.exists() else "Write one, or name it with --suite."
        raise AbortError("corpus-unreadable", str(error), remedy) from error
