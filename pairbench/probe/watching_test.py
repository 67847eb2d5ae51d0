"""What a watched run shows about whether a program can be sliced."""

import subprocess

import psutil
from absl.testing import absltest, parameterized

from pairbench.probe.client import Probe
from pairbench.probe.invocation import Ending, Limits
from pairbench.testing import processes
from pairbench.testing.processes import LIMITS, MIB, python_job, shell_job

# Hashing a large buffer releases the interpreter's lock.
THREADS = """
import hashlib, threading
def work():
    data = bytes(8 << 20)
    while time.thread_time() < 0.2:
        hashlib.sha256(data)
threads = [threading.Thread(target=work) for _ in range(3)]
for thread in threads: thread.start()
for thread in threads: thread.join()
"""


class WatchingTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = processes.new_folder(self)
        self.probe = self.enter_context(Probe())

    def watch(self, job):
        seen = self.probe.watch(job, LIMITS)
        self.assertTrue(seen.succeeded, seen)
        self.assertAlmostEqual(seen.task_stats.watched, seen.elapsed, delta=0.5)
        return seen.task_stats

    def least_waiting(self, job):
        """A starved watcher counts what it missed as waiting, so the best of a few is judged."""
        shares = []
        while len(shares) < 5 and min(shares, default=1) > 0.05:
            task_stats = self.watch(job)
            shares.append(task_stats.waiting / task_stats.watched)
        return min(shares)

    def test_a_sleeper_waits(self):
        self.assertGreater(self.watch(shell_job(self.folder, "sleep 0.3; true")).waiting, 0.2)

    def test_threads_do_not_hide_a_sleep(self):
        task_stats = self.watch(python_job(self.folder, THREADS + "time.sleep(0.2)"))
        self.assertGreater(task_stats.waiting, 0.15)
        self.assertGreater(task_stats.parallel, 0.05)

    @parameterized.parameters("time.sleep(0.2)", "threading.Event().wait(0.2)")
    def test_a_wait_counts_while_another_thread_works(self, wait):
        code = f"import threading\nthreading.Thread(target=lambda: {wait}).start()\nspin(0.3)"
        self.assertGreater(self.watch(python_job(self.folder, code)).sleeping, 0.1)

    def test_a_wait_counts_while_another_process_works(self):
        job = python_job(self.folder, "(spin(0.3), os.wait()) if os.fork() else time.sleep(0.2)")
        self.assertGreater(self.watch(job).sleeping, 0.1)

    def test_a_pipeline_sleeps_on_nothing_outside(self):
        job = shell_job(self.folder, "head -c 100000000 /dev/zero | cksum")
        task_stats = self.watch(job)
        self.assertLess(task_stats.sleeping, 0.1 * task_stats.watched)

    def test_a_socket_might_be_shared(self):
        job = python_job(self.folder, "import socket\nends = socket.socketpair()\nspin(0.2)")
        self.assertTrue(self.watch(job).writes)

    def test_losing_the_cpu_to_neighbours_is_not_waiting(self):
        for _ in range(3):
            neighbour = self.enter_context(subprocess.Popen(processes.python_command("spin(60)")))
            self.addCleanup(neighbour.kill)
        self.assertLess(self.least_waiting(python_job(self.folder, "spin(0.3)")), 0.05)

    def test_waiting_for_its_own_child_is_not_waiting(self):
        job = python_job(self.folder, "os.wait() if os.fork() else spin(0.3)")
        self.assertLess(self.least_waiting(job), 0.1)

    def test_waiting_for_the_probes_pipe_is_not_waiting(self):
        job = shell_job(self.folder, "exec head -c 200000000 /dev/zero")
        before, own = psutil.cpu_times(), 0.0
        shares = []
        for _ in range(5):
            seen = self.probe.watch(job, LIMITS)
            shares.append(seen.task_stats.waiting / seen.task_stats.watched)
            own += seen.user_cpu + seen.system_cpu
        after = psutil.cpu_times()
        busy = sum(getattr(after, k) - getattr(before, k) for k in ("user", "system", "steal"))
        if min(shares) > 0.3 and busy > 2 * own:
            self.skipTest("A starved watcher cannot tell a full pipe from another wait.")
        self.assertLessEqual(min(shares), 0.3)

    def test_a_plain_computation_raises_no_flag(self):
        task_stats = self.watch(python_job(self.folder, "held = b'x' * (40 << 20); spin(0.2)"))
        self.assertEqual(task_stats.parallel, 0)
        self.assertEqual((task_stats.escaped, task_stats.unreaped, task_stats.writes), (False,) * 3)
        self.assertBetween(task_stats.resident, 40 * MIB, 80 * MIB)

    @parameterized.parameters("setsid sleep 0.3; true", "(setsid sleep 9 &); sleep 0.3")
    def test_sees_a_descendant_leave_the_group(self, script):
        self.assertTrue(self.watch(shell_job(self.folder, script)).escaped)

    def test_sees_a_program_discard_its_childrens_usage(self):
        code = "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN); time.sleep(0.3)"
        self.assertTrue(self.watch(python_job(self.folder, code)).unreaped)

    @parameterized.named_parameters(
        ("outside", "exec 3> out", True),
        ("with_the_scratch_folder_as_a_prefix", "exec 3> scratch.log", True),
        ("in_the_scratch_folder", "exec 3> scratch/out", False),
        ("only_read", "exec 3< /bin/sh", False),
        ("a_device", "exec 3> /dev/null", False),
    )
    def test_sees_a_file_that_the_sides_might_share(self, script, shared):
        (self.folder / "scratch").mkdir()
        job = shell_job(self.folder, f"{script}; sleep 0.3", scratch=self.folder / "scratch")
        self.assertEqual(self.watch(job).writes, shared)

    def test_a_watched_run_times_out(self):
        seen = self.probe.watch(shell_job(self.folder, "sleep 600"), Limits(0.1))
        self.assertEqual(seen.ending, Ending.TIMED_OUT)


if __name__ == "__main__":
    absltest.main()
