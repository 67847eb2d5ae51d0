"""Acceptance tests of //tools:benchmark_resources."""

import json
import os
import subprocess
from pathlib import Path

import jsonschema
from absl.testing import absltest, parameterized

from pairbench.testing import processes
from pairbench.testing.processes import MIB

TOOLS = Path(__file__).absolute().parent
SCHEMA = json.loads((TOOLS.parent / "schemas/resources.schema.json").read_text())


class ResourcesTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = processes.new_folder(self, {"input": "12345", "no-header": "echo"})

    def call(self, *arguments, status=0):
        done = subprocess.run(
            [TOOLS / "benchmark_resources", *arguments],
            env={**os.environ, "BUILD_WORKING_DIRECTORY": str(self.folder), "MINE": "kept"},
            capture_output=True,
            text=True,
            timeout=processes.PATIENCE,
            check=False,
        )
        self.assertNotIn("Traceback", done.stderr)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def usage(self, *arguments, status=0):
        usage = json.loads(self.call(*arguments, status=status).stdout)
        jsonschema.validate(usage, SCHEMA)
        return usage

    def test_a_small_silent_program_is_small_and_has_no_latency(self):
        usage = self.usage("--", "true")
        self.assertEqual((usage["exit_code"], usage["stdout_bytes"]), (0, 0))
        self.assertIsNone(usage["first_stdout"])
        self.assertBetween(usage["peak_rss"], MIB / 4, 4 * MIB)

    def test_reports_the_programs_own_usage(self):
        code = "held = b'x' * (64 << 20); spin(0.1); print('hi')"
        usage = self.usage("--", *processes.python_command(code))
        self.assertBetween(usage["peak_rss"], 64 * MIB, 100 * MIB)
        self.assertBetween(usage["first_stdout"], 0.1, usage["elapsed"])
        self.assertAlmostEqual(usage["cpu"], usage["user_cpu"] + usage["system_cpu"])
        self.assertGreater(usage["cpu"], 0.09)
        self.assertEqual(usage["stdout_bytes"], 3)

    def test_stdin_and_observe(self):
        usage = self.usage("--stdin", "input", "--observe", "--", "cat")
        self.assertEqual(usage["stdout_bytes"], 5)
        self.assertGreaterEqual(usage["read_bytes"], 5)
        self.assertGreaterEqual(usage["tree_peak_memory"], usage["peak_rss"])

    def test_the_program_gets_its_flags_and_the_users_environment(self):
        words = ["--help", "--", "--flagfile=absent", "--timeout", ""]
        self.usage("--", "sh", "-c", 'printf "%s\n" "$@" > words; env > env', "sh", *words)
        self.assertEqual((self.folder / "words").read_text().splitlines(), words)
        environment = (self.folder / "env").read_text()
        self.assertIn("MINE=kept", environment)
        self.assertNotRegex(environment, r"(?m)^(RUNFILES_|PYTHONSAFEPATH|PYTHONPATH=.*runfiles)")

    def test_a_failure_has_figures_and_the_tail_of_stderr(self):
        usage = self.usage("--", "sh", "-c", r"printf '\033[2J\377' >&2; exit 9", status=1)
        self.assertEqual((usage["status"], usage["exit_code"]), ("nonzero-exit", 9))
        self.assertEqual(usage["stderr_tail"], "\x1b[2J\ufffd")

    def test_a_timeout_leaves_no_survivor(self):
        script = "trap '' TERM; sleep 600 & echo $$ $! > pids; wait"
        usage = self.usage("--timeout", "1s", "--", "sh", "-c", script, status=1)
        self.assertEqual(usage["status"], "timeout")
        self.assertEmpty(processes.survivors(self.folder))

    def test_a_leftover_is_reported_and_ended(self):
        usage = self.usage("--", "sh", "-c", "sleep 600 & echo $! > pids")
        self.assertEqual(usage["leftovers"]["count"], 1)
        self.assertEmpty(processes.survivors(self.folder))

    @parameterized.parameters(
        ([], 2, "Give a command"),
        (["--", "./absent"], 1, "does not exist"),
        (["--", "./input"], 1, "not executable"),
        (["--", "./no-header"], 1, "Exec format error"),
        (["--stdin", "x" * 300, "--", "cat"], 1, "xxx"),
    )
    def test_bad_input_gets_its_cause(self, arguments, status, cause):
        (self.folder / "no-header").chmod(0o755)
        done = self.call(*arguments, status=status)
        self.assertIn(cause, done.stderr)
        self.assertEmpty(done.stdout)


if __name__ == "__main__":
    absltest.main()
