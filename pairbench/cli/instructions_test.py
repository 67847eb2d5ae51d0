"""The metric `instructions` from the command line. The program tells a fake perf its count."""

import json

from absl.testing import absltest

from pairbench.testing import processes
from pairbench.testing.commands import CommandCase
from pairbench.testing.repositories import Repo

PERF = """#!/bin/sh
while [ "$1" != -- ]; do [ "$1" = -o ] && export ROWS=$2; shift; done; shift
echo '1;;instructions:u;1;100.00;;' > "$ROWS"
exec "$@"
"""
SOURCE = """#!/bin/sh
rm "$1/ready" || exit
[ -z "$ROWS" ] || {{ echo '{};;instructions:u;1;100.00;;' > "$ROWS"; {}; }}
echo done
"""
SUITE = """\
[build]
command = "cp source tool"
binary = "tool"

[[workload]]
name = "job"
command = ["{binary}", "{scratch}"]
setup = "touch {scratch}/ready"
metrics = ["instructions"]
"""


class InstructionsTest(CommandCase):
    def history(self, millions, suite=SUITE, when_counted=":"):
        tools = processes.new_folder(self, {"perf": PERF})
        self.environment["PATH"] = f"{tools}:{self.environment['PATH']}"
        repo = Repo(self.folder, self.environment).init()
        self.commits = [
            repo.commit({"source": SOURCE.format(count * 10**6, when_counted) + f"# {number}"})
            for number, count in enumerate(millions)
        ]
        self.write({"pairbench.toml": suite})

    def measure(self, *flags, status=0):
        self.call("measure", "--base", self.commits[0], "--output", "r.json", *flags, status=status)
        (result,) = json.loads((self.folder / "r.json").read_text())["outcome"]["workloads"]
        return next(cell for cell in result["cells"] if cell["metric"] == "instructions")

    def test_a_schedule_that_only_describes_still_prints_the_counts(self):
        self.history([100, 110])
        self.measure("--schedule", "alternate", "--repetitions", "1")
        self.assertRegex(self.stdout, r"instructions +100 M +110 M")

    def test_a_regression_fails_the_gate_and_can_be_resumed(self):
        self.history([100, 103])
        first = self.measure("--fail-on-regression", status=3)
        self.assertIn("the instruction count rose by 3.0%", self.stdout)
        second = self.measure("--resume", "r.json")
        self.assertEqual((second["verdict"], second["pairs"]), ("regressed", first["pairs"] + 1))

    def test_bisect_follows_it(self):
        self.history([100, 100, 103, 103])
        self.call("bisect", "--good", self.commits[0], "--metric", "instructions")
        self.assertEqual(self.stdout.splitlines()[-1], self.commits[2])

    def test_bisect_says_that_it_must_be_listed(self):
        self.history([100, 103], SUITE.replace('"instructions"', '"stdout_bytes"'))
        self.call("bisect", "--good", self.commits[0], "--metric", "instructions", status=2)
        self.assertIn("List it in `metrics`", self.stderr)

    def test_a_failure_under_the_counter_is_not_measured(self):
        self.history([100, 50], when_counted="echo no such opcode >&2; exit 7")
        cell = self.measure()
        self.assertEqual((cell["verdict"], cell["head"]), ("not-measured", None))
        self.assertIn("failed under perf (exit code 7, stderr: no such opcode)", cell["reason"])

    def test_a_run_that_does_not_exit_is_not_measured(self):
        self.history([100, 103], SUITE + 'until = "done"\n')
        self.assertIn("`until` does not exit", self.measure()["reason"])


if __name__ == "__main__":
    absltest.main()
