"""Runs pairbench as its users do, in a folder and with a cache of the test's own."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jsonschema
from absl.testing import parameterized

from pairbench.formats.schemas import schema
from pairbench.testing import processes
from pairbench.testing.repositories import GIT_ENVIRONMENT

Json = Any

MEASURE = ("measure", "--base-binary", "old/tool", "--head-binary", "newer/tool")
ABBA = ("--schedule", "abba")
ONE_PAIR = ("--schedule", "alternate", "--repetitions", "1")
BY_SIZE = 'same_work = "none"\nmetrics = ["stdout_bytes"]'
"""Suite keys under which a signal comes from output sizes, and not from times."""
SMALL, LARGE = "head -c 100000 /dev/zero", "head -c 200000 /dev/zero"

_SCHEMA = jsonschema.Draft202012Validator(schema("report"))


def workload(report: Json) -> Json:
    """Returns the result of the report's first workload."""
    return report["outcome"]["workloads"][0]


def cell(report: Json, metric: str) -> Json:
    """Returns the first workload's cell for a metric."""
    return next(cell for cell in workload(report)["cells"] if cell["metric"] == metric)


def notes(report: Json) -> set[str]:
    """Returns the codes of the report's notes and of the first workload's."""
    return {note["code"] for note in report["outcome"]["notes"] + workload(report)["notes"]}


class CommandCase(parameterized.TestCase):
    """A test that runs pairbench in `folder`, and keeps the last `stdout` and `stderr`."""

    program: tuple[str | Path, ...] = (sys.executable, "-Pm", "pairbench")

    def setUp(self) -> None:
        """Makes the folder and the cache, and an environment that hides any CI around the test."""
        super().setUp()
        self.folder = processes.new_folder(self)
        self.output = self.folder / "r.json"
        self.cache = processes.new_folder(self)
        self.environment = {
            **{k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "GIT_"))},
            **GIT_ENVIRONMENT,
            "PYTHONPATH": os.pathsep.join(
                p for p in sys.path if not Path(p, "__init__.py").exists()
            ),
            "XDG_CACHE_HOME": str(self.cache),
        }

    def write(self, files: Mapping[str, str]) -> None:
        """Writes files, by name, into `folder`."""
        processes.write_files(self.folder, files)

    def sides(self, base: str, head: str, keys: str = "", command: str = '["{binary}"]') -> None:
        """Writes two shell scripts for `MEASURE`, and a suite of one workload."""
        self.write(
            {
                "old/tool": f"#!/bin/sh\n{base}\n",
                "newer/tool": f"#!/bin/sh\n{head}\n",
                "pairbench.toml": f'[[workload]]\nname = "job"\ncommand = {command}\n{keys}\n',
            }
        )

    def start(self, *arguments: str | Path, cwd: Path | None = None) -> "subprocess.Popen[str]":
        """Starts pairbench. `folder` is also in the variable that `bazel run` sets."""
        process = subprocess.Popen(
            [*self.program, *arguments],
            cwd=cwd or self.folder,
            env={**self.environment, "BUILD_WORKING_DIRECTORY": str(self.folder)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.enter_context(process)
        self.addCleanup(process.kill)
        return process

    def finish(self, process: "subprocess.Popen[str]", status: int) -> None:
        """Waits for a started command, and checks its exit status."""
        self.stdout, self.stderr = process.communicate(timeout=4 * processes.PATIENCE)
        self.assertNotIn("Traceback", self.stderr)
        self.assertEqual(process.returncode, status, self.stdout + self.stderr)

    def call(self, *arguments: str | Path, status: int = 0) -> None:
        """Runs one command, and checks its exit status."""
        self.finish(self.start(*arguments), status)

    def stored(self) -> Json:
        """Returns the report in `output`, checked against the schema."""
        report = json.loads(self.output.read_text())
        _SCHEMA.validate(report)
        return report

    def report(self, *arguments: str | Path, status: int = 0) -> Json:
        """Runs a measuring command, and returns its report."""
        self.call(*arguments, "--output", os.path.relpath(self.output, self.folder), status=status)
        return self.stored()

    def aborts(self, code: str, *arguments: str | Path) -> Json:
        """Runs a measuring command that must abort with this code, and returns its report."""
        report = self.report(*arguments, status=1)
        self.assertEqual(report["outcome"].get("code"), code, report["outcome"])
        self.assertTrue(report["outcome"]["next_action"])
        return report

    def log(self) -> str:
        """Returns what the programs appended to the file `log`."""
        return (self.folder / "log").read_text()
