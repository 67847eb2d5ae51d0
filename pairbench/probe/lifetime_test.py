"""Runs that end on a line of output, and runs whose processes are meant to outlive them."""

import psutil
from absl.testing import absltest, parameterized

from pairbench.probe import client
from pairbench.probe.invocation import Ending, Limits
from pairbench.testing import processes
from pairbench.testing.processes import LIMITS, shell_job


class LifetimeTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = processes.new_folder(self)
        self.probe = self.enter_context(client.Probe())

    def shell(self, script, limits=LIMITS, **fields):
        (seen,) = self.probe.run([shell_job(self.folder, script, **fields)], [0], limits)
        return seen

    @parameterized.named_parameters(
        ("stdout", "echo starting; echo listening on 80"),
        ("stderr", "echo listening on 80 >&2"),
        ("in_pieces", "printf 'listen'; sleep 0.05; printf 'ing on 80\\n'"),
        ("with_no_newline", "printf 'listening on 80'"),
        ("after_a_flood", "seq 300000; seq 300000 >&2; echo listening on 80"),
        ("after_nul_bytes", "head -c 100000 /dev/zero; echo listening on 80"),
    )
    def test_a_server_that_is_ready_is_ended_with_its_workers(self, script):
        workers = "sleep 600 & echo $$ $! > pids"
        seen = self.shell(f"{workers}; {script}; wait", until="listening on [0-9]+")
        self.assertEqual((seen.ending, seen.exit_code, seen.signal), (Ending.READY, None, None))
        self.assertEqual(seen.leftovers, 0)
        self.assertEmpty(processes.survivors(self.folder))

    def test_the_time_is_until_the_line_and_later_output_is_not_counted(self):
        seen = self.shell("sleep 0.2; echo ready; yes", until="^ready$")
        self.assertBetween(seen.elapsed, 0.2, processes.PATIENCE / 2)
        self.assertEqual(seen.stdout_bytes, len("ready\n"))

    def test_a_line_just_before_the_exit_counts(self):
        self.assertEqual(self.shell("echo ready", until="ready").ending, Ending.READY)

    def test_a_pattern_does_not_match_across_lines(self):
        self.assertEqual(self.shell("echo a; echo b", until="a.*b").ending, Ending.EXITED)

    def test_a_server_that_is_never_ready_times_out(self):
        seen = self.shell("echo no; sleep 600", Limits(timeout=0.2), until="ready")
        self.assertEqual(seen.ending, Ending.TIMED_OUT)

    def test_what_lingers_lives_until_the_end_of_the_next_run(self):
        self.probe.linger(shell_job(self.folder, "sleep 600 & echo $! > pids"), LIMITS)
        (pid,) = processes.logged_pids(self.folder)
        self.assertNotEqual(psutil.Process(pid).status(), psutil.STATUS_ZOMBIE)
        self.assertEqual(self.shell(f"kill -0 {pid}").exit_code, 0)
        self.assertEmpty(processes.survivors(self.folder))

    def test_a_program_that_stops_its_daemon_sees_it_vanish(self):
        start = "(sleep 600 & echo $! > pids); read pid < pids"
        seen = self.shell(f"{start}; kill $pid; while kill -0 $pid; do sleep 0.01; done")
        self.assertEqual((seen.exit_code, seen.leftovers), (0, 0))


if __name__ == "__main__":
    absltest.main()
