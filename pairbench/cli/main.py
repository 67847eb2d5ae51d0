"""The entry point: parses the command line, runs a command, and sets the exit status."""

import argparse
import faulthandler
import gc
import importlib
import os
import sys
import time
from collections.abc import Sequence
from typing import NoReturn

from absl import app

from pairbench import memory, signals
from pairbench.cli import arguments
from pairbench.cli.output import say
from pairbench.cli.streams import NoReaderError, open_streams
from pairbench.errors import PairbenchError, UsageError
from pairbench.probe.environment import startup_environment, users_environment
from pairbench.text import os_error_text


def run(*leading: str) -> NoReturn:
    """Runs pairbench. `leading` goes before the user's own arguments."""
    started = time.monotonic()
    # Loading and sampling make many objects and next to no cycles, so collect seldom.
    gc.set_threshold(200_000)
    if sys.platform == "win32":
        sys.exit("pairbench needs Linux or macOS. On Windows, use WSL 2.")
    memory.report_exhaustion()
    signals.reset()
    open_streams()
    # `bazel run` starts in the runfiles tree, but users' paths belong to where they typed it.
    if ".runfiles" in __file__ and (directory := os.environ.get("BUILD_WORKING_DIRECTORY")):
        os.chdir(directory)

    def parse(argv: Sequence[str]) -> argparse.Namespace:
        args = arguments.parse([*leading, *argv[1:]])
        args.started = started
        return args

    try:
        app.run(_main, flags_parser=parse)
    except PairbenchError as error:
        say(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except KeyboardInterrupt:
        say("interrupted.")
    except NoReaderError:
        pass
    except OSError as error:
        say(os_error_text(error))
    sys.exit(1)


def _main(args: argparse.Namespace) -> int:
    args.environment = users_environment(startup_environment())
    # absl turns it on. A library that aborts for lack of memory says so, and needs no traceback.
    faulthandler.disable()
    # Left to itself, numpy starts threads that spin beside the first runs.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Imported only now, so that --help and each command load no more than they use.
    command = importlib.import_module(f"pairbench.cli.commands.{args.command}")
    signals.interrupt()
    try:
        status: int = command.main(args)
        sys.stdout.flush()
    except BaseException:
        signals.release()
        raise
    signals.ignore()
    gc.freeze()  # Exiting need not search them for cycles either.
    return status
