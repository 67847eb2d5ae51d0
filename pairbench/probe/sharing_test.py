"""Two real programs that take turns."""

import ast
import itertools
import os
import time

from absl.testing import absltest, parameterized

from pairbench.probe.client import Probe
from pairbench.probe.invocation import Ending, Limits, Turns
from pairbench.testing import processes
from pairbench.testing.processes import LIMITS, make_job, python_job, shell_job

TURN = 0.01
LOGGER = """
log = os.open("log", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
if os.fork():
    os.wait()
else:
    for _ in range(1000):
        spin(0.0002)
        os.write(log, b"%s")
"""
# The side that gets the lock holds it until the other has been refused it, and then computes.
LOCKER = """
import fcntl
lock = open("lock", "w")
try:
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    os.mkdir("refused")
    %s
while not os.path.exists("refused"):
    pass
spin(0.4)
"""


class SlicingTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = processes.new_folder(self)
        self.probe = self.enter_context(Probe())

    def python(self, *codes):
        return self.probe.run_sliced(
            [python_job(self.folder, c) for c in codes], Turns(TURN), LIMITS
        )

    def shell(self, *scripts, limits=LIMITS):
        return self.probe.run_sliced(
            [shell_job(self.folder, s) for s in scripts], Turns(TURN), limits
        )

    def test_the_sides_and_their_children_take_turns(self):
        start = time.monotonic()
        first, second = self.python(LOGGER % "a", LOGGER % "b")
        wall = time.monotonic() - start
        turns = len(list(itertools.groupby((self.folder / "log").read_text())))
        self.assertBetween(turns, 4, wall / TURN + 4)
        self.assertLess(first.elapsed + second.elapsed, wall)
        self.assertFalse(first.task_stats.escaped or second.task_stats.escaped)

    @parameterized.parameters(False, True)
    def test_sides_on_one_cpu_share_it_and_later_runs_do_not(self, cold):
        job = python_job(
            self.folder, "spin(0.05); print(os.sched_getaffinity(0), file=open('cpus', 'a'))"
        )
        sides = self.probe.run_sliced([job, job], Turns(TURN, one_cpu=True, cold=cold), LIMITS)
        (later,) = self.probe.run([job], [0], LIMITS)
        first, second, free = map(ast.literal_eval, (self.folder / "cpus").read_text().splitlines())
        self.assertEqual((len(first), first, free), (1, second, os.sched_getaffinity(0)))
        self.assertLess(max(run.peak_rss for run in (*sides, later)), 30 << 20)

    def test_each_side_gets_its_own_usage_and_no_latency(self):
        short, long = self.python("print(1); spin(0.05)", "print(123); spin(0.5)")
        self.assertEqual((short.stdout_bytes, long.stdout_bytes), (2, 4))
        self.assertEqual((short.first_stdout, long.first_stdout), (None, None))
        self.assertBetween(short.user_cpu + short.system_cpu, 0.04, 0.4)
        self.assertGreater(long.user_cpu + long.system_cpu, 0.49)
        self.assertGreater(long.elapsed, 0.4)

    def test_waiting_for_the_other_sides_lock_shows(self):
        runs = self.python(*[LOCKER % "fcntl.flock(lock, fcntl.LOCK_EX)"] * 2)
        self.assertTrue(all(seen.succeeded for seen in runs))
        self.assertGreater(max(seen.task_stats.waiting for seen in runs), 0.1)

    def test_a_refused_lock_fails_only_one_side(self):
        runs = self.python(*[LOCKER % "raise"] * 2)
        self.assertCountEqual([seen.exit_code for seen in runs], [0, 1])

    def test_a_failing_side_lets_the_other_finish(self):
        failed, other = self.shell("echo why >&2; exit 4", "sleep 0.1; echo done")
        self.assertEqual((failed.exit_code, failed.stderr_tail), (4, "why\n"))
        self.assertEqual((other.exit_code, other.stdout_bytes), (0, 5))

    @parameterized.parameters(
        (Limits(timeout=0.4), Ending.TIMED_OUT), (Limits(budget=0.8), Ending.OUT_OF_BUDGET)
    )
    def test_a_limit_ends_both_sides(self, limits, ending):
        script = "trap '' TERM; sleep 600 & echo $$ $! >> pids; wait"
        runs = self.shell(script, script, limits=limits)
        self.assertEqual([seen.ending for seen in runs], [ending] * 2)
        self.assertEmpty(processes.survivors(self.folder))

    def test_only_the_side_that_hangs_times_out(self):
        runs = self.shell("sleep 600", "true", limits=Limits(timeout=0.4))
        self.assertEqual([seen.ending for seen in runs], [Ending.TIMED_OUT, Ending.EXITED])

    def test_a_leftover_is_named_and_counted_for_its_own_side(self):
        clean, untidy = self.shell("sleep 0.2", "sleep 600 & echo $! > pids")
        self.assertEqual((clean.leftovers, untidy.leftovers), (0, 1))
        self.assertLen(untidy.leftover_names, 1)
        self.assertEmpty(processes.survivors(self.folder))

    def test_a_side_that_cannot_start_ends_the_pair(self):
        jobs = [shell_job(self.folder, "sleep 600"), make_job(self.folder, "./absent")]
        first, second = self.probe.run_sliced(jobs, Turns(TURN), LIMITS)
        self.assertFalse(first.succeeded)
        self.assertEqual(second.ending, Ending.NOT_STARTED)


if __name__ == "__main__":
    absltest.main()
