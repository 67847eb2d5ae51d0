"""Two real programs that run at once on one CPU."""

import ast
import os

from absl.testing import absltest, parameterized

from pairbench.probe.client import Probe
from pairbench.probe.invocation import Ending, Limits
from pairbench.testing import processes
from pairbench.testing.processes import LIMITS, MIB, cpu_time, make_job, python_job, shell_job

# Logs the CPUs that its main thread, another thread and a child process may use.
AFFINITY = """
import threading
def log():
    with open("cpus", "a") as file:
        print(os.sched_getaffinity(0), file=file)
spin(0.02)
log()
thread = threading.Thread(target=log)
thread.start()
thread.join()
os.wait() if os.fork() else log()
"""
# Ends when its child has worked, and leaves that child behind. The child first runs a statement.
UNTIDY = """
done, notify = os.pipe()
if os.fork() == 0:
    %s
    with open("pids", "a") as log:
        print(os.getpid(), file=log)
    held = b"x" * (64 << 20)
    spin(0.5)
    os.write(notify, b"x")
    time.sleep(600)
os.read(done, 1)
"""
# Waits until the logged process has been killed.
OUTLIVES = """
until test -s pids; do sleep 0.01; done; read pid < pids
while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.01; done
"""


class SharingTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = processes.new_folder(self)
        self.probe = self.enter_context(Probe())

    def python(self, *codes, cold=False):
        jobs = [python_job(self.folder, code) for code in codes]
        return self.probe.run_shared(jobs, LIMITS, cold=cold)

    def shell(self, *scripts, limits=LIMITS, cold=False):
        jobs = [shell_job(self.folder, script) for script in scripts]
        return self.probe.run_shared(jobs, limits, cold=cold)

    def take_logged_cpus(self):
        lines = (self.folder / "cpus").read_text().splitlines()
        (self.folder / "cpus").unlink()
        return list(map(ast.literal_eval, lines))

    def assertSucceeded(self, runs):
        self.assertEqual([seen.succeeded for seen in runs], [True, True], runs)

    @parameterized.parameters(False, True)
    def test_both_sides_are_alive_at_once(self, cold):
        os.mkfifo(self.folder / "fifo")  # Opening one end blocks until the other is opened.
        runs = self.shell("echo hello > fifo", "cat fifo", cold=cold)
        self.assertSucceeded(runs)
        self.assertEqual([seen.stdout_bytes for seen in runs], [0, 6])

    @parameterized.parameters(False, True)
    def test_all_tasks_of_both_sides_get_one_cpu_and_later_runs_get_all(self, cold):
        self.assertSucceeded(self.python(AFFINITY, AFFINITY, cold=cold))
        shared = self.take_logged_cpus()
        self.assertLen(shared[0], 1)
        self.assertEqual(shared, [shared[0]] * 6)
        self.probe.run([python_job(self.folder, AFFINITY)], [0], LIMITS)
        self.assertEqual(self.take_logged_cpus(), [os.sched_getaffinity(0)] * 3)

    @parameterized.parameters(False, True)
    def test_each_side_gets_its_own_usage_and_no_latency(self, cold):
        small, large = self.python(
            "print(1); spin(0.02)", "print(123); held = b'x' * (64 << 20); spin(0.4)", cold=cold
        )
        self.assertEqual((small.stdout_bytes, large.stdout_bytes), (2, 4))
        self.assertEqual((small.first_stdout, large.first_stdout), (None, None))
        self.assertBetween(cpu_time(small), 0.019, 0.3)
        self.assertGreater(cpu_time(large), 0.39)
        self.assertLess(small.peak_rss, 30 * MIB)
        self.assertBetween(large.peak_rss, 64 * MIB, 100 * MIB)

    def test_cpu_time_leaves_out_the_time_that_the_other_side_ran(self):
        runs = self.python("spin(0.5)", "spin(0.5)")
        for seen in runs:
            self.assertBetween(cpu_time(seen), 0.49, 0.85)
        self.assertGreater(max(seen.elapsed for seen in runs), 0.8)

    @parameterized.parameters(False, True)
    def test_large_output_of_both_sides_is_kept_apart(self, cold):
        script = "yes {0} | head -c {1}; seq -f {0}%g 20000 >&2; exit 3"
        sizes = {"a": 3_000_000, "b": 2_000_000}
        jobs = [
            shell_job(self.folder, script.format(name, size), capture=self.folder / name)
            for name, size in sizes.items()
        ]
        runs = self.probe.run_shared(jobs, LIMITS, cold=cold)
        for (name, size), seen in zip(sizes.items(), runs, strict=True):
            self.assertEqual((seen.exit_code, seen.stdout_bytes), (3, size))
            self.assertEqual((self.folder / name).read_bytes(), f"{name}\n".encode() * (size // 2))
            errors = "".join(f"{name}{number}\n" for number in range(1, 20001))
            self.assertEqual(seen.stderr_tail, errors[-4096:])

    def test_a_cold_pair_is_swept_on_its_own_cpu(self):
        code = """
def launcher_holds_the_sweep():
    with open(f"/proc/{os.getppid()}/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGESIZE") > 30 << 20
while not launcher_holds_the_sweep():
    time.sleep(0.01)
assert os.sched_getaffinity(os.getppid()) == os.sched_getaffinity(0)
"""
        self.assertSucceeded(self.python(code, code, cold=True))

    def test_the_memory_of_a_sweep_counts_for_no_run(self):
        runs = [seen for _ in range(2) for seen in self.shell("sleep 0.05", "true", cold=True)]
        runs += self.probe.run([shell_job(self.folder, "true")], [0], LIMITS)
        self.assertLess(max(seen.peak_rss for seen in runs), 16 * MIB)

    def test_a_failing_side_lets_the_other_finish(self):
        failed, other = self.shell("echo why >&2; echo $$ > pids; exit 4", OUTLIVES + "echo done")
        self.assertEqual((failed.exit_code, failed.stderr_tail), (4, "why\n"))
        self.assertEqual((other.exit_code, other.stdout_bytes), (0, 5))

    @parameterized.parameters(
        (Limits(timeout=1, budget=60), False, Ending.TIMED_OUT),
        (Limits(timeout=60, budget=1), False, Ending.OUT_OF_BUDGET),
        (Limits(timeout=1, budget=60), True, Ending.TIMED_OUT),
    )
    def test_a_limit_ends_both_sides(self, limits, cold, ending):
        script = "trap '' TERM; sleep 600 & echo $$ $! >> pids; wait"
        runs = self.shell(script, script, limits=limits, cold=cold)
        self.assertEqual([seen.ending for seen in runs], [ending] * 2)
        self.assertEmpty(processes.survivors(self.folder))

    def test_only_the_side_that_hangs_times_out(self):
        runs = self.shell("sleep 600", "true", limits=Limits(timeout=2))
        self.assertEqual([seen.ending for seen in runs], [Ending.TIMED_OUT, Ending.EXITED])

    def test_endless_output_does_not_put_off_the_timeout(self):
        runs = self.shell("yes", "yes >&2", limits=Limits(timeout=0.1))
        self.assertEqual([seen.ending for seen in runs], [Ending.TIMED_OUT] * 2)

    @parameterized.product(side=(0, 1), statement=("pass", "os.setsid()"))
    def test_a_leftover_is_ended_and_counts_for_its_own_side(self, side, statement):
        runs = self.python(*(UNTIDY % statement if i == side else "" for i in range(2)))
        untidy, clean = runs[side], runs[1 - side]
        self.assertEmpty(processes.survivors(self.folder))
        self.assertEqual((untidy.leftovers, len(untidy.leftover_names), clean.leftovers), (1, 1, 0))
        self.assertGreater(cpu_time(untidy), 0.49)
        self.assertLess(cpu_time(clean), 0.3)
        self.assertGreater(untidy.peak_rss, 64 * MIB)
        self.assertLess(clean.peak_rss, 30 * MIB)

    def test_a_leftover_is_ended_with_its_side_while_the_other_runs_on(self):
        runs = self.shell("sleep 600 & echo $! > pids", OUTLIVES)
        self.assertSucceeded(runs)
        self.assertEqual([seen.leftovers for seen in runs], [1, 0])

    @parameterized.parameters(False, True)
    def test_a_side_that_stops_its_daemon_sees_it_vanish(self, cold):
        start = "(sleep 600 & echo $! > $$); read pid < $$"
        script = f"{start}; kill $pid; while kill -0 $pid; do sleep 0.01; done"
        runs = self.shell(script, script, cold=cold)
        self.assertSucceeded(runs)
        self.assertEqual([seen.leftovers for seen in runs], [0, 0])

    def test_a_fork_servers_children_count_for_their_own_side(self):
        idle, busy = self.python("", processes.FORK_SERVER)
        self.assertSucceeded([idle, busy])
        self.assertGreater(cpu_time(busy), 0.99)
        self.assertGreater(busy.peak_rss, 64 * MIB)
        self.assertLess(cpu_time(idle), 0.3)

    def test_if_the_first_side_cannot_start_the_second_is_not_started(self):
        jobs = [make_job(self.folder, "./absent"), shell_job(self.folder, "touch ran")]
        (seen,) = self.probe.run_shared(jobs, LIMITS, cold=False)
        self.assertEqual(seen.ending, Ending.NOT_STARTED)
        self.assertEmpty(list(self.folder.iterdir()))

    def test_if_the_second_side_cannot_start_the_first_still_finishes(self):
        jobs = [shell_job(self.folder, "sleep 0.1"), make_job(self.folder, "./absent")]
        first, second = self.probe.run_shared(jobs, LIMITS, cold=False)
        self.assertTrue(first.succeeded, first)
        self.assertEqual(second.ending, Ending.NOT_STARTED)
        self.assertIn("No such file", second.stderr_tail)

    def test_no_pair_leaves_a_trace_in_the_launcher(self):
        # The shell's parent is the launcher. Its descriptors are listed once it is asleep.
        script = """until grep -q '^State:.S' /proc/$PPID/status; do :; done
            ls /proc/$PPID/fd /proc/self/fd | grep -v proc
            cat /proc/self/limits; grep Cpus_allowed /proc/self/status"""
        state = shell_job(self.folder, script, capture=self.folder / "state")
        self.probe.run([state], [0], LIMITS)
        before = state.capture.read_text()
        good = shell_job(self.folder, "echo a; sleep 600 &", capture=self.folder / "kept")
        absent, hanging = make_job(self.folder, "./absent"), shell_job(self.folder, "sleep 600")
        for jobs in ([good, good], [good, absent], [absent, good], [hanging, good]):
            self.probe.run_shared(jobs, Limits(timeout=0.2), cold=False)
            (seen,) = self.probe.run([state], [0], LIMITS)
            self.assertEqual((seen.exit_code, seen.leftovers), (0, 0))
            self.assertEqual(state.capture.read_text(), before)

    def test_refuses_what_the_launcher_cannot_run(self):
        job, server = shell_job(self.folder, "true"), shell_job(self.folder, "true", until="ready")
        for jobs in ([job], [job] * 3, [job, server]):
            with self.assertRaises(ValueError):
                self.probe.run_shared(jobs, LIMITS, cold=False)


if __name__ == "__main__":
    absltest.main()
