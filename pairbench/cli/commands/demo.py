"""`pairbench demo`: the bundled file-finder, against a build of it that does extra work."""

import argparse
from pathlib import Path

import pairbench
from pairbench.cli.flags import from_flags
from pairbench.cli.measuring import run_request
from pairbench.engine.request import Request, Settings
from pairbench.engine.subjects import Binaries, Binary

_FILES = Path(pairbench.__file__).parent / "demo"
_SECONDS = 45.0
_LABELS = {
    "base": "the reference finder",
    "head": "the same, with extra work planted in `extensions`",
}


def main(args: argparse.Namespace) -> int:
    """Measures the two bundled builds, explains their difference, and returns the exit status."""
    identity = f"pairbench {pairbench.__version__} demo"
    base, head = (
        Binary(_FILES / side / "finder", identity=identity, label=label)
        for side, label in _LABELS.items()
    )
    subject = Binaries(suite=_FILES / "pairbench.toml", base=base, head=head)
    budget = args.budget or (None if args.repetitions else _SECONDS)
    settings = from_flags(Settings, args, budget=budget, demo=True, explain=True)
    return run_request(Request(subject, settings), args)
