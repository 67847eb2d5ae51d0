"""Acceptance tests of //tools:benchmark_history. Signals come from output sizes, not from times."""

import hashlib
import json
import os
import signal
from pathlib import Path

from absl.testing import absltest, parameterized

from pairbench.testing import commands, processes
from pairbench.testing.commands import (
    ABBA,
    BY_SIZE,
    LARGE,
    MEASURE,
    ONE_PAIR,
    SMALL,
    cell,
    notes,
    workload,
)

TOOLS = Path(__file__).absolute().parent


class CommandCase(commands.CommandCase):
    program = (TOOLS / "benchmark_history",)

    def start(self, *arguments):
        """Starts the program in its runfiles, as `bazel run` does."""
        self.environment["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
        return super().start(*arguments, cwd=TOOLS.parent)


class SchedulesTest(CommandCase):
    @parameterized.product(
        [
            {"schedule": "alternate", "order": "ABBAABBAAB", "verdict": None},
            {"schedule": "abba", "order": "ABBABAAB", "verdict": "no-signal"},
        ],
        command=(MEASURE, ("compare", "old/tool", "newer/tool")),
    )
    def test_a_fixed_schedule_runs_in_order_after_a_warm_up(
        self, command, schedule, order, verdict
    ):
        self.sides("printf A >> log", "printf B >> log", 'metrics = ["stdout_bytes"]')
        report = self.report(*command, "--schedule", schedule)
        self.assertEqual(self.log(), "AB" + order)
        kinds = [run["kind"] for run in report["runs"]]
        self.assertEqual(kinds, ["warmup"] * 2 + ["sample"] * len(order))
        times = [run["elapsed"] for run in report["runs"][2:] if run["side"] == "head"]
        self.assertEqual(cell(report, "elapsed")["head"]["samples"], times)
        self.assertIsNone(cell(report, "first_stdout")["base"])
        self.assertIsNone(cell(report, "stdout_bytes")["ratio"])
        if command == MEASURE:
            self.assertEqual(cell(report, "stdout_bytes")["verdict"], verdict)

    def test_adaptive_sampling_records_every_run_and_finds_a_change(self):
        self.sides(f"printf b >> log; {SMALL}", f"printf h >> log; {LARGE}", BY_SIZE)
        report = self.report(*MEASURE, "--budget", "50s", "--fail-on-regression", status=3)
        self.assertEqual(self.log(), "".join(run["side"][0] for run in report["runs"]))
        self.assertEqual(cell(report, "stdout_bytes")["verdict"], "regressed")
        self.assertAlmostEqual(cell(report, "stdout_bytes")["ratio"], 2)

    def test_a_seed_fixes_the_adaptive_order(self):
        self.sides("printf A >> log", "printf B >> log")
        orders = []
        for seed in "112":
            self.call("compare", "old/tool", "newer/tool", "--repetitions", "20", "--seed", seed)
            orders.append(self.log()[-40:])
        self.assertEqual(orders[0], orders[1])
        self.assertNotEqual(orders[0], orders[2])

    def test_observing_adds_a_run_that_is_no_sample(self):
        self.sides("true", "head -c 3000000 /dev/zero > /dev/null")
        report = self.report(*MEASURE, *ONE_PAIR, "--observe")
        observed = workload(report)["observed"]
        self.assertGreater(observed["head"]["read_bytes"], 3e6)
        self.assertLess(observed["base"]["read_bytes"], 1e6)
        self.assertEqual(cell(report, "elapsed")["head"]["count"], 1)


class GateTest(CommandCase):
    def test_a_regression_fails_only_the_gate_and_show_agrees(self):
        self.sides(SMALL, LARGE, BY_SIZE)
        report = self.report(*MEASURE, *ABBA)
        printed = self.stdout
        self.assertLessEqual(max(map(len, printed.splitlines())), 80)
        self.call("show", "r.json", "--fail-on-regression", status=3)
        self.assertEqual(self.stdout, printed)
        self.call("show", "r.json", "--format", "markdown")
        self.assertRegex(self.stdout, r"\|.*regressed")

        edited = {**report, "outcome": {**report["outcome"], "headline": "All is well."}}
        self.write({"r.json": json.dumps(edited)})
        self.call("show", "r.json", "--format", "json")
        self.assertEqual(json.loads(self.stdout), report)
        self.assertIn("recomputed", self.stderr)

    def test_an_improvement_passes(self):
        self.sides(LARGE, SMALL, BY_SIZE)
        report = self.report(*MEASURE, *ABBA, "--fail-on-regression")
        self.assertEqual(cell(report, "stdout_bytes")["verdict"], "improved")

    def test_a_gate_that_judged_nothing_does_not_pass(self):
        self.sides("true", "true")
        self.call(*MEASURE, *ONE_PAIR, "--fail-on-regression", status=1)
        self.assertIn("nothing could be judged", self.stderr)


class FailureTest(CommandCase):
    def test_a_noisy_failure_gives_a_valid_report_and_no_raw_escapes(self):
        noise = r"printf '\377\033[2Jlast words'"
        self.sides("true", f"{noise}; head -c 1048576 /dev/zero >&2; {noise} >&2; exit 5")
        report = self.report(*MEASURE, status=1)
        (invalid,) = report["outcome"]["invalid"]
        self.assertEqual((invalid["code"], invalid["exit_code"]), ("nonzero-exit", 5))
        self.assertEqual(report["runs"][invalid["run"]]["side"], "head")
        self.assertEndsWith(invalid["stderr_tail"], "last words")
        self.assertNotIn("\x1b", self.stdout + self.stderr)
        self.assertNotIn("workloads", report["outcome"])

    def test_a_head_that_hangs_times_out_with_no_survivor(self):
        self.sides("true", "trap '' TERM; sleep 600 & echo $$ $! > pids; wait")
        report = self.report(*MEASURE, "--timeout", "1s", status=1)
        self.assertEqual(report["outcome"]["invalid"][0]["code"], "timeout")
        self.assertEmpty(processes.survivors(self.folder))

    def test_a_spent_budget_aborts(self):
        report = self.report("compare", "true", "sleep 600", "--budget", "1s", status=1)
        self.assertEqual(report["outcome"]["code"], "budget-exceeded")

    @parameterized.parameters(signal.SIGINT, signal.SIGTERM)
    def test_an_interruption_leaves_a_report_and_no_process(self, number):
        # A runner in the background ignores SIGINT, and children would inherit that.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        self.sides("true", "sleep 600 & echo $$ $! > pids; wait")
        process = self.start(*MEASURE, "--output", "r.json")
        self.assertTrue(processes.wait_until(lambda: processes.logged_pids(self.folder)))
        process.send_signal(number)
        self.finish(process, 1)
        self.assertEqual(self.stored()["outcome"]["code"], "interrupted")
        self.assertEmpty(processes.survivors(self.folder))

    @parameterized.parameters(
        ("", ["--head-binary", "absent"], "side-setup-failed", "absent does not exist"),
        ("", ["--head-binary", "x" * 300], "environment-incomplete", "too long"),
        ("same_wrok = 'none'", [], "corpus-unreadable", "same_work"),
        ("stdin = 'absent'", [], "environment-incomplete", "stdin file"),
    )
    def test_bad_input_aborts_with_its_cause(self, keys, flags, code, cause):
        self.sides("true", "true", keys)
        outcome = self.report(*MEASURE, *flags, status=1)["outcome"]
        self.assertEqual((outcome["kind"], outcome["code"]), ("aborted", code))
        self.assertIn(cause, outcome["reason"])

    def test_a_binary_that_changes_meanwhile_aborts(self):
        self.sides("echo >> newer/tool", "true")
        report = self.report(*MEASURE, *ONE_PAIR, status=1)
        self.assertIn("changed while it was measured", report["outcome"]["reason"])


class CompareTest(CommandCase):
    def test_a_redirection_without_a_shell_names_both_remedies(self):
        self.call("compare", "wc -c < input", "true", status=2)
        self.assertRegex(self.stderr, "--shell.*--stdin")

    def test_with_a_shell_every_run_reads_all_of_stdin(self):
        self.write({"input": "x" * 70_000})
        report = self.report("compare", "cat | cat", "cat", "--shell", "--stdin", "input", *ABBA)
        self.assertEqual({run["stdout_bytes"] for run in report["runs"]}, {70_000})

    def test_differing_outputs_and_lengths_get_notes(self):
        report = self.report("compare", "echo a", "echo abc", *ONE_PAIR)
        self.assertEqual(workload(report)["same_work"]["status"], "unchecked")
        self.assertContainsSubset({"outputs-differ", "unequal-lengths"}, notes(report))

    def test_output_that_happens_to_hold_one_sides_path_is_still_the_same(self):
        self.write(dict.fromkeys("ab", "#!/bin/sh\necho ./apple $0"))
        report = self.report("compare", "./a", "./b", "--same-work", "stdout", *ONE_PAIR)
        self.assertEqual(workload(report)["same_work"]["status"], "same")


class SidesTest(CommandCase):
    def test_identical_binaries_are_named_and_see_equal_lengths(self):
        script = 'echo ${#0} $(env | wc -c) >> log; echo "$0"'
        self.sides(script, script)
        report = self.report(*MEASURE, *ONE_PAIR, "--base-commit", "abc")
        self.assertLen(set(self.log().splitlines()), 1)
        self.assertEqual(notes(report), {"identical-binaries", "identity-unknown"})
        self.assertEqual(workload(report)["same_work"]["status"], "same")
        self.assertIsNotNone(cell(report, "elapsed")["ratio"])
        base = report["sides"]["base"]
        digest = hashlib.sha256((self.folder / "old/tool").read_bytes()).hexdigest()
        self.assertEqual((base["commit"], base["binary_sha256"]), ("abc", digest))

    def test_each_side_reads_its_own_runfiles(self):
        script = 'cat "${RUNFILES_DIR:-${TEST_SRCDIR:-$0.runfiles}}/data" >> log'
        self.sides(script, script)
        self.write({"old/tool.runfiles/data": "A", "newer/tool.runfiles/data": "B"})
        report = self.report(*MEASURE, *ONE_PAIR)
        self.assertEqual(self.log(), "ABAB")
        self.assertFalse(report["outcome"]["identical_binaries"])

    def test_a_build_change_drops_every_ratio_unless_it_is_accepted(self):
        self.sides(SMALL, LARGE, BY_SIZE)
        self.write({"old/.bazelrc": "build -c opt", "newer/.bazelrc": "build -c opt # why"})
        flags = (*MEASURE, *ABBA, "--base-identity", "old", "--head-identity", "newer")
        report = self.report(*flags)
        self.assertEqual({cell["ratio"] for cell in workload(report)["cells"]}, {None})
        size = cell(report, "stdout_bytes")
        self.assertEqual((size["verdict"], size["head"]["count"]), ("not-comparable", 4))
        self.assertIn(".bazelrc", self.stdout)

        report = self.report(*flags, "--accept-build-change")
        self.assertEqual(cell(report, "stdout_bytes")["verdict"], "regressed")
        self.assertIn("build-change-accepted", notes(report))


class SuiteTest(CommandCase):
    def test_placeholders_are_filled_and_other_braces_are_not(self):
        script = 'ls -A "$1"; touch "$1/left-over"; test -d "$2" -a -d "$3" && echo $4 $5 >> log'
        keys = 'fixtures = ["few"]\n[fixture.few]\nkind = "broad"\nfiles = 20'
        command = '["{binary}", "{scratch}", "{left}", "{right}", "{}", "{{left}}"]'
        self.sides(script, script, keys, command)
        report = self.report(*MEASURE, *ABBA)
        self.assertEqual(self.log(), "{} {left}\n" * 10)
        self.assertEqual({run["stdout_bytes"] for run in report["runs"]}, {0})
        self.assertEqual(report["contract"]["fixtures"][0]["files"], 20)

    def test_half_the_work_is_never_an_improvement(self):
        self.sides(LARGE, SMALL, 'metrics = ["stdout_bytes", "elapsed"]')
        report = self.report(*MEASURE, *ABBA)
        self.assertEqual(workload(report)["same_work"]["status"], "changed")
        self.assertEqual(cell(report, "stdout_bytes")["verdict"], "no-signal")

    def test_each_way_of_checking_the_work(self):
        self.sides("echo a; echo b", "echo b; echo a")
        self.write({"old/in": "1", "newer/in": "2"})
        workloads = {
            "in order": ('command = "{binary}"', "changed"),
            "sorted": ('command = "{binary}"\nsame_work = "sorted-lines"', "same"),
            "varying": ('command = "echo $$"', "unverified"),
            "listing": ('command = "ls -d $PWD/*/tool"', "same"),
            "checkout": ('command = "cat {checkout}/in"', "changed"),
            "inputs": ('command = "true"\nsame_work = "inputs"\ninputs = ["i*"]', "changed"),
        }
        suite = (
            f'[[workload]]\nname = "{name}"\n{keys}\n' for name, (keys, _) in workloads.items()
        )
        self.write({"pairbench.toml": "".join(suite)})
        report = self.report(*MEASURE, *ABBA, "--base-identity", "old", "--head-identity", "newer")
        self.assertEqual(
            {one["name"]: one["same_work"]["status"] for one in report["outcome"]["workloads"]},
            {name: status for name, (_, status) in workloads.items()},
        )


if __name__ == "__main__":
    absltest.main()
