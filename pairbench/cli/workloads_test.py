"""A workload's keys, and the deadline, with real programs."""

import time

from absl.testing import absltest, parameterized

from pairbench.testing import processes
from pairbench.testing.commands import ABBA, MEASURE, ONE_PAIR, CommandCase, cell, workload

FIXTURE = 'fixtures = ["f"]\n[fixture.f]\nkind = "broad"\nfiles = 5'


def status(report):
    return workload(report)["same_work"]["status"]


class WorkloadsTest(CommandCase):
    def both(self, script, *keys, **more):
        self.sides(script, script, *keys, **more)

    def test_directory_environment_and_stdin(self):
        self.write({"work/x": "", "input": "text"})
        self.environment["OUTER"] = "outer"
        keys = 'cwd = "work"\nstdin = "input"\nenv = { LEVEL = 3, MIX = "$OUTER:$HOME_" }'
        self.both('echo "${PWD##*/} $LEVEL $MIX $(cat)" >> ../log', keys)
        self.report(*MEASURE, *ONE_PAIR)
        self.assertEqual(self.log(), "work 3 outer:$HOME_ text\n" * 4)

    def test_accepted_exit_codes_must_still_agree(self):
        self.both("exit 1", "exit_codes = [0, 1]")
        self.assertEqual(status(self.report(*MEASURE, *ABBA)), "same")
        self.sides("exit 0", "exit 1", "exit_codes = [0, 1]")
        self.assertEqual(status(self.report(*MEASURE, *ABBA)), "changed")
        self.sides("exit 1", "exit 0", "exit_codes = [1]")
        self.assertEqual(self.report(*MEASURE, status=1)["outcome"]["kind"], "failed")

    def test_setup_and_teardown_surround_each_run_and_are_no_runs(self):
        self.both("printf r >> log", 'setup = "printf S >> log"\nteardown = "printf T >> log"')
        report = self.report(*MEASURE, *ONE_PAIR)
        self.assertEqual(self.log(), "SrT" * 4)
        self.assertLen(report["runs"], 4)

    def test_a_server_that_setup_starts_lives_for_one_run(self):
        self.both("kill -0 $(tail -n 1 pids)", 'setup = "sleep 600 & echo $! >> pids"')
        self.report(*MEASURE, *ONE_PAIR)
        self.assertEmpty(processes.survivors(self.folder))

    def test_teardown_follows_a_failed_run(self):
        self.both("exit 3", 'teardown = "printf T >> log"')
        self.report(*MEASURE, status=1)
        self.assertEqual(self.log(), "T")

    @parameterized.parameters("setup", "teardown")
    def test_a_failed_hook_fails_the_report(self, hook):
        self.both("true", f'{hook} = "echo no database; exit 4"')
        (invalid,) = self.report(*MEASURE, status=1)["outcome"]["invalid"]
        self.assertEqual((invalid["exit_code"], invalid["stderr_tail"]), (4, "no database\n"))
        self.assertIn(f"the {hook} of base", self.stderr)

    @parameterized.parameters(
        ('["{binary}", "{left}"]', 'pristine = ["{left}"]\n' + FIXTURE),
        ('["{binary}", "{scratch}/project"]', 'pristine = ["project"]'),
    )
    def test_files_left_by_one_run_do_not_reach_the_next(self, command, keys):
        self.write({"project/file": ""})
        self.both('test -d "$1" && mkdir "$1/cache"', keys, command=command)
        self.assertEqual(status(self.report(*MEASURE, *ABBA)), "same")
        self.assertFalse((self.folder / "project/cache").exists())

    def test_a_link_in_a_pristine_copy_does_not_lead_to_the_original(self):
        self.write({"store/db": "", "outer": ""})
        (self.folder / "store/inside").symlink_to(self.folder / "store/db")
        (self.folder / "store/outside").symlink_to(self.folder / "outer")
        script = 'cd "$1" && echo a | tee -a inside outside && test -s db'
        self.both(script, 'pristine = ["store"]', command='["{binary}", "{scratch}/store"]')
        self.assertEqual(status(self.report(*MEASURE, *ABBA)), "same")
        self.assertEqual([(self.folder / n).read_text() for n in ("store/db", "outer")], ["", ""])

    def test_writing_to_a_shared_fixture_is_noticed(self):
        self.both('touch "$1/cache"', FIXTURE, command='["{binary}", "{left}"]')
        report = self.report(*MEASURE, *ABBA)
        self.assertEqual(cell(report, "elapsed")["verdict"], "workload-unverified")
        self.assertIn("`pristine`", workload(report)["same_work"]["reason"])

    def test_until_measures_a_server_up_to_its_line(self):
        self.both("echo $$ >> pids; echo ready; exec sleep 600", 'until = "^ready"')
        self.assertEqual(status(self.report(*MEASURE, *ABBA)), "same")
        self.assertEmpty(processes.survivors(self.folder))

    def test_a_server_that_exits_first_was_never_ready(self):
        self.sides("echo ready", "echo port in use >&2", 'until = "ready"')
        (invalid,) = self.report(*MEASURE, status=1)["outcome"]["invalid"]
        self.assertEqual(
            (invalid["code"], invalid["stderr_tail"]), ("never-ready", "port in use\n")
        )

    def test_listed_patterns_are_left_out_and_other_differences_are_not(self):
        stamped, ignore = "echo at $(date +%N): ", "ignore = ['at \\d+']"
        self.both(stamped + "done")
        self.assertEqual(status(self.report(*MEASURE, *ABBA)), "unverified")
        self.both(stamped + "done", ignore)
        self.assertEqual(status(self.report(*MEASURE, *ABBA)), "same")
        self.sides(stamped + "done", stamped + "half", ignore)
        self.assertEqual(status(self.report(*MEASURE, *ABBA)), "changed")

    def test_a_metrics_file_is_never_that_of_an_earlier_run(self):
        line = """echo '{"_tag":"verdict","phaseDurations":{"a":5}}' > $1"""
        keys = {"keys": "phases = {}", "command": '["{binary}", "{metrics}"]'}
        self.sides(line, line, **keys)
        self.assertEqual(cell(self.report(*MEASURE, *ONE_PAIR), "phase:a")["head"]["median"], 0.005)
        self.sides(line, f"mkdir once && {line}; true", **keys)
        (invalid,) = self.report(*MEASURE, status=1)["outcome"]["invalid"]
        self.assertEqual(invalid["code"], "stream-invalid")


class DeadlineTest(CommandCase):
    def test_a_deadline_that_has_passed_starts_nothing(self):
        self.sides("true", "true")
        self.environment["PAIRBENCH_DEADLINE"] = "2020-01-01T00:00:00Z"
        self.assertEmpty(self.aborts("budget-exceeded", *MEASURE)["runs"])

    def test_a_deadline_clips_the_timeout_and_the_finished_runs_are_shown(self):
        self.sides("true", "echo $$ > pids; exec sleep 600")
        flags = ("--deadline", f"{time.time() + 8:.0f}", "--timeout", "10m", "--budget", "1h")
        report = self.aborts("budget-exceeded", *MEASURE, *flags)
        self.assertEqual([run["status"] for run in report["runs"]], ["ok", "cut"])
        self.assertRegex(self.stderr, r"base +job took")
        self.assertEmpty(processes.survivors(self.folder))

    def test_a_duration_is_no_deadline(self):
        self.call(*MEASURE, "--deadline", "5m", status=2)
        self.assertIn("--budget", self.stderr)


if __name__ == "__main__":
    absltest.main()
