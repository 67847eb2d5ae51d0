"""Runs the project's checks, from the top of the checkout, and prints one total."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from selection import label_of
from tally import Tally, count_bazel_tests

_QUICK_CHECKS = ("bazel", "ruff", "ruff-format", "layers")


def _run_command(command: list[str]) -> Tally:
    return Tally(failed=1) if subprocess.call(command) else Tally(passed=1)


def _run_bazel_tests(command: list[str]) -> Tally:
    with tempfile.NamedTemporaryFile(suffix=".json") as events:
        status = subprocess.call([*command, f"--build_event_json_file={events.name}"])
        return count_bazel_tests(Path(events.name)).with_status(success=status == 0)


def _commands(tools: Path, tests: str) -> dict[str, list[str]]:
    module = [sys.executable, "-I", "-m"]
    flags = ["--keep_going", "--test_summary=terse", f"--test_env=PAIRBENCH_TEST_TOOLS={tools}"]
    return {
        "bazel": ["tools/bazel", "test", *flags, tests],
        "ruff": [*module, "ruff", "check"],
        "ruff-format": [*module, "ruff", "format", "--check"],
        "mypy": [*module, "mypy"],
        "layers": [sys.executable, "tools/checks/layers.py"],
        "buildifier": [str(tools / "buildifier"), "-mode=check", "-lint=warn", "-r", "."],
        "actionlint": [str(tools / "actionlint"), "-shellcheck=", "-pyflakes="],
        "wheel": [sys.executable, "tools/checks/try_wheel.py"],
    }


def main() -> int:
    """Runs every chosen check, even after one has failed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=Path, required=True, help="holds the checks' programs")
    parser.add_argument("--only", type=Path, help="test one package or file, and lint quickly")
    parser.add_argument("checks", nargs="*", help="default: all")
    arguments = parser.parse_args()
    try:
        tests = label_of(Path.cwd(), arguments.only) if arguments.only else "//..."
    except ValueError as error:
        parser.error(f"cannot test {arguments.only}: {error}")
    commands = _commands(arguments.tools, tests)
    if unknown := set(arguments.checks) - commands.keys():
        parser.error(f"no check is named {min(unknown)}; choose from {', '.join(commands)}")

    results = {}
    for name in arguments.checks or (_QUICK_CHECKS if arguments.only else commands):
        print(f"== {name}", flush=True)
        run = _run_bazel_tests if name == "bazel" else _run_command
        results[name] = run(commands[name])

    if failed := [name for name, tally in results.items() if tally.failed]:
        print(f"Failed checks: {', '.join(failed)}")
    print(sum(results.values(), Tally()))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
