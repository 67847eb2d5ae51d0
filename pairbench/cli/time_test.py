import csv
import json
import os
import signal
import sys

import jsonschema
from absl.testing import absltest, parameterized

from pairbench.formats.schemas import schema
from pairbench.testing import processes
from pairbench.testing.commands import CommandCase

TWICE = ("--repetitions", "2")


class TimeTest(CommandCase):
    def stored(self):
        timing = json.loads(self.output.read_text())
        jsonschema.validate(timing, schema("timing"))
        return timing

    def test_a_command_is_described_and_shown_again(self):
        timing = self.report("time", "echo [bold]hi", "--repetitions", "70")
        self.assertEqual([run["kind"] for run in timing["runs"]], ["warmup"] + ["sample"] * 70)
        times = [run["elapsed"] for run in timing["runs"][1:]]
        self.assertAlmostEqual(timing["outcome"]["elapsed"]["mean"], sum(times) / 70)
        self.assertRegex(self.stdout, r"^echo \[bold\]hi\nmean .*\nmedian .*\nrange .* in 70 runs")
        printed = self.stdout
        self.call("show", self.output)
        self.assertEqual((self.stdout, self.stderr), (printed, ""))

    def test_with_no_flags_there_are_at_least_ten_runs(self):
        self.assertGreaterEqual(self.report("time", "sleep 0.35")["outcome"]["cpu"]["count"], 10)

    def test_show_recomputes_the_statistics(self):
        timing = self.report("time", "true", *TWICE)
        timing["runs"][1]["elapsed"], timing["runs"][2]["elapsed"] = 1, 3
        self.output.write_text(json.dumps(timing))
        self.call("show", self.output, "--format", "markdown")
        self.assertIn("| true | 2.00 s ± 1.41 s | 2.00 s | 1.00 s | 3.00 s |", self.stdout)
        self.assertIn("recomputed", self.stderr)
        self.call("show", self.output, "--format", "hyperfine")
        (result,) = json.loads(self.stdout)["results"]
        self.assertEqual((result["command"], result["mean"], result["times"]), ("true", 2, [1, 3]))
        self.call("show", self.output, "--format", "csv")
        (row,) = csv.DictReader(self.stdout.splitlines())
        self.assertEqual((float(row["min"]), float(row["max"])), (1, 3))
        self.call("show", self.output, "--fail-on-regression", status=2)

    def test_hooks_surround_every_run_and_may_make_its_input(self):
        hooks = ("--prepare", "echo before > input", "--conclude", "rm input; echo after >> log")
        self.call("time", "--shell", "cat >> log", "--stdin", "input", *hooks, *TWICE)
        self.assertEqual(self.log().split(), ["before", "after"] * 3)

    @parameterized.parameters(
        (["sh -c 'echo oops >&2; exit 3'"], "exited with 3 in the warm-up", "oops\n"),
        (["false"], "exited with 1", "--ignore-failure"),
        (["sleep 99", "--timeout", "0.1"], "timed out", "Raise --timeout"),
        (["sh -c 'kill -9 $$'", "--ignore-failure"], "ended by signal 9", "SIGKILL"),
        (["true", "--prepare", "exit 4", "--ignore-failure"], "--prepare exited with 4", "|| true"),
        (["true", "--conclude", "exit 5"], "--conclude exited with 5", "$ exit 5"),
    )
    def test_a_failure_stops_it_and_is_explained(self, words, what, more):
        self.assertEqual(self.report("time", *words, status=1)["outcome"]["kind"], "failed")
        self.assertEqual(self.stdout, "")
        self.assertIn(what, self.stderr)
        self.assertIn(more, self.stderr)

    def test_a_failed_run_is_still_concluded(self):
        self.call("time", "false", "--conclude", "echo after >> log", status=1)
        self.assertEqual(self.log(), "after\n")

    def test_an_ignored_failure_is_timed_with_a_warning(self):
        self.call("time", "false", "--ignore-failure", *TWICE)
        self.assertIn("Warning: 2 of 2 runs exited with 1", self.stdout)

    def test_a_run_that_outlasts_the_budget_aborts(self):
        self.aborts("budget-exceeded", "time", "sleep 99", "--budget", "2s")

    def test_an_interruption_keeps_the_runs_so_far(self):
        script = "if test -e once; then touch twice; sleep 99; fi; touch once"
        process = self.start("time", "--shell", script, "--output", self.output)
        processes.wait_until((self.folder / "twice").exists)
        process.send_signal(signal.SIGINT)
        self.finish(process, 1)
        timing = self.stored()
        self.assertEqual((timing["outcome"]["code"], len(timing["runs"])), ("interrupted", 1))

    @parameterized.parameters(
        (["time", "true", "false"], "pairbench compare"),
        (["time", "--", "ls", "-l"], "in quotes"),
        (["compare", "true"], "pairbench time"),
        (["time", "true", "--prepare", "a", "--prepare", "b"], "2 times. Give it once."),
        (["compare", "a", "b", "c", "--conclude", "a", "--conclude", "b"], "each of the 3"),
    )
    def test_wrong_usage_names_the_right_one(self, words, advice):
        self.call(*words, status=2)
        self.assertIn(advice, self.stderr)


class CompareHooksTest(CommandCase):
    def test_each_command_of_a_ranking_has_its_own_hook(self):
        words = [w for name in "abc" for w in ("--prepare", f"echo {name} > own", "cat own")]
        once = ("--schedule", "alternate", "--repetitions", "1")
        self.call("compare", *words, "--conclude", "cat own >> log", *once)
        self.assertEqual("".join(self.log().split()), "ababacac")

    def test_a_program_that_prepare_builds_is_not_taken_for_one_binary(self):
        build = "printf '#!/bin/sh\\necho {}' > tool; chmod +x tool"
        hooks = ("--prepare", build.format("a"), "--prepare", build.format("bb"))
        report = self.report("compare", "./tool", "./tool", *hooks, *TWICE)
        self.assertFalse(report["outcome"]["identical_binaries"])
        sizes = {(run["side"], run["stdout_bytes"]) for run in report["runs"]}
        self.assertEqual(sizes, {("base", 2), ("head", 3)})

    def test_a_failure_names_the_flag_that_ignores_it_with_a_warning(self):
        self.call("compare", "true", "false", status=1)
        self.assertIn("--ignore-failure", self.stderr)
        self.call("compare", "true", "false", "--ignore-failure", *TWICE)
        self.assertIn("Warning: Head exited with 1, which was ignored.", self.stdout)

    def test_advice_on_repetitions_is_a_number_of_pairs(self):
        self.call("compare", "true", "true", *TWICE)
        self.assertRegex(" ".join(self.stdout.split()), r"Raise --repetitions to about \d+\.")

    def test_ignored_exit_codes_still_count_for_the_same_work(self):
        words = ("true", "false", "--ignore-failure", "--same-work", "stdout")
        (workload,) = self.report("compare", *words, *TWICE)["outcome"]["workloads"]
        self.assertEqual(workload["same_work"]["differing"], ["exit code"])

    @parameterized.parameters(
        ([], ["--prepare", "true"], "--prepare"),
        (["--prepare", "true"], ["--prepare", ":", "--prepare", "true"], "--prepare"),
        (["--conclude", "true"], [], "--conclude"),
        ([], ["--ignore-failure"], "--ignore-failure"),
    )
    def test_a_report_is_not_resumed_with_other_hooks(self, before, now, flag):
        self.report("compare", "true", "true", *before, *TWICE)
        self.call("compare", "true", "true", *now, "--resume", self.output, status=1)
        self.assertRegex(self.stderr, f"Cannot resume .*: the {flag} of .* changed")

    def test_a_report_is_resumed_until_a_hooks_script_is_edited(self):
        self.write({"reset.sh": "true"})
        words = ("compare", "true", "sleep 0.05", "--prepare", "sh reset.sh")
        earlier = self.report(*words, *TWICE)
        report = self.report(*words, "--resume", self.output)
        self.assertGreater(len(report["runs"]), len(earlier["runs"]))
        later = self.output.stat().st_mtime + 5
        os.utime(self.folder / "reset.sh", (later, later))
        self.call(*words, "--resume", self.output, status=1)
        self.assertIn("reset.sh changed", self.stderr)


class MemoryTest(CommandCase):
    def break_numpy(self, code):
        self.write({"first/numpy.py": code})
        self.environment["PYTHONPATH"] = f"{self.folder}/first:{self.environment['PYTHONPATH']}"

    @absltest.skipUnless(sys.platform == "linux", "only Linux enforces the limit")
    def test_an_import_that_fails_at_the_limit_is_a_message(self):
        self.break_numpy(
            "import resource\nresource.setrlimit(resource.RLIMIT_AS, (1, 1))\n"
            "raise ImportError('failed to map segment from shared object')"
        )
        self.call("compare", "true", "true", status=1)
        self.assertStartsWith(self.stderr, "pairbench ran out of memory.")

    def test_another_error_is_not_blamed_on_memory(self):
        self.break_numpy("raise ImportError('damaged')")
        self.assertEndsWith(self.start("compare", "a", "b").communicate()[1], "damaged\n")


if __name__ == "__main__":
    absltest.main()
