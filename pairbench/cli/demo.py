"""`pairbench demo`: the bundled file-finder, against a build of it that does extra work."""

import argparse
import dataclasses
from pathlib import Path

import pairbench
from pairbench.cli import measure
from pairbench.cli.measuring import run_measurement
from pairbench.formats.contract import SIDES
from pairbench.sampling.draft import Draft
from pairbench.sampling.suite_cases import Setting

_FILES = Path(pairbench.__file__).parent / "demo"
_SECONDS = 30.0
_LABELS = ("the reference finder", "the same, with extra work planted in `extensions`")


def main(options: argparse.Namespace) -> int:
    """Returns the exit status."""
    options.suite, options.entry = _FILES / "pairbench.toml", None
    for side in SIDES:
        setattr(options, f"{side}_binary", _FILES / side / "finder")
        setattr(options, f"{side}_commit", None)
        setattr(options, f"{side}_identity", f"pairbench {pairbench.__version__} demo")
    if options.budget is None and options.repetitions is None:
        options.budget = _SECONDS

    def prepare(draft: Draft, setting: Setting) -> None:
        draft.policy = draft.policy.model_copy(update={"demo": True})
        measure.prepare(options, draft, setting)
        base, head = (
            dataclasses.replace(side, record=side.record.model_copy(update={"label": label}))
            for side, label in zip(draft.sides, _LABELS, strict=True)
        )
        draft.sides = (base, head)

    return run_measurement(options, prepare)
