"""Whole runs of real programs: their usage, their streams and their process trees."""

import resource
import shutil
import signal
from pathlib import Path
from unittest import mock

import psutil
from absl.testing import absltest, parameterized

from pairbench.errors import AbortError
from pairbench.probe import client, memory
from pairbench.probe.invocation import MAX_BATCH, Ending, Limits
from pairbench.testing import processes
from pairbench.testing.processes import LIMITS, MIB, cpu_time, make_job, python_job, shell_job

# Each worker makes a folder once it has its memory, and holds that until `sampled` exists.
FOUR_WORKERS = """
for worker in range(4):
    if os.fork() == 0:
        held = b"x" * (50 << 20)
        spin(0.1)
        os.mkdir(str(worker))
        while not os.path.exists("sampled"):
            time.sleep(0.01)
        os._exit(0)
for worker in range(4):
    os.wait()
"""
LEFTOVER_WITH_A_CHILD = """
done, notify = os.pipe()
if os.fork() == 0:
    if os.fork() == 0:
        held = b"x" * (64 << 20)
        spin(0.3)
        os._exit(0)
    os.wait()
    spin(0.3)
    os.write(notify, b"x")
    time.sleep(600)
os.read(done, 1)
"""


class ProbeTestCase(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = processes.new_folder(self)
        self.probe = self.enter_context(client.Probe())
        self.true = make_job(self.folder, shutil.which("true"))

    def once(self, job, limits=LIMITS):
        (seen,) = self.probe.run([job], [0], limits)
        return seen

    def shell(self, script, limits=LIMITS, **fields):
        return self.once(shell_job(self.folder, script, **fields), limits)

    def python(self, code):
        return self.once(python_job(self.folder, code))


class UsageTest(ProbeTestCase):
    def test_a_silent_program_has_no_latency_and_no_extras(self):
        seen = self.once(self.true)
        self.assertTrue(seen.succeeded)
        self.assertEqual((seen.stdout_bytes, seen.leftovers, seen.stderr_tail), (0, 0, ""))
        for name in ("signal", "first_stdout", "read_bytes", "tree_peak_memory", "task_stats"):
            self.assertIsNone(getattr(seen, name), name)

    def test_sleeping_takes_time_and_no_cpu(self):
        seen = self.shell("sleep 0.3")
        self.assertBetween(seen.elapsed, 0.3, 20)
        self.assertLess(cpu_time(seen), 0.15)

    def test_latency_is_to_the_first_byte_of_stdout(self):
        script = "echo early >&2; sleep 0.1; printf a; until test -s kept; do sleep 0.01; done"
        seen = self.shell(f"{script}; sleep 0.1; printf bc", capture=self.folder / "kept")
        self.assertBetween(seen.first_stdout, 0.1, seen.elapsed - 0.1)
        self.assertEqual(seen.stdout_bytes, 3)

    def test_computing_is_user_time(self):
        seen = self.python("spin(0.3)")
        self.assertBetween(cpu_time(seen), 0.29, seen.elapsed * 1.1)
        self.assertGreater(seen.user_cpu, seen.system_cpu)

    def test_the_kernels_work_is_system_time(self):
        seen = self.shell("dd if=/dev/urandom of=/dev/null bs=1M count=64")
        self.assertGreater(seen.system_cpu, seen.user_cpu)

    @parameterized.parameters(
        ("exit 7", 7, None),
        ("exit 127", 127, None),
        ("kill -TERM $$", None, signal.SIGTERM),
        ("kill -PIPE $$", None, signal.SIGPIPE),
    )
    def test_tells_an_exit_code_from_a_signal(self, script, code, number):
        seen = self.shell(script)
        self.assertEqual((seen.ending, seen.exit_code, seen.signal), (Ending.EXITED, code, number))
        self.assertFalse(seen.succeeded)

    def test_inspecting_counts_the_reads_of_this_runs_whole_tree(self):
        job = shell_job(self.folder, "dd if=/dev/zero of=/dev/null bs=4096 count=2048; true")
        for _ in range(2):
            seen = self.probe.inspect(job, LIMITS)
            self.assertBetween(seen.read_bytes, 8 * MIB, 9 * MIB)
            self.assertBetween(seen.read_calls, 2048, 2300)

    def test_a_run_that_went_on_during_a_pause_has_no_tree_memory(self):
        def pause(_):
            signal.raise_signal(signal.SIGCONT)
            (self.folder / "go").touch()
            return 0

        job = shell_job(self.folder, "until test -e go; do sleep 0.01; done")
        with mock.patch.object(memory, "tree_memory", pause):
            self.assertIsNone(self.probe.inspect(job, LIMITS).tree_peak_memory)

    def test_blocks_written_agree_with_the_programs_own_count(self):
        seen = self.python(
            "import resource\nwith open('data', 'wb') as file: file.write(bytes(1 << 20))\n"
            "sys.exit(str(resource.getrusage(resource.RUSAGE_SELF).ru_oublock))"
        )
        self.assertAlmostEqual(seen.blocks_written, int(seen.stderr_tail), delta=512)


class MemoryTest(ProbeTestCase):
    def test_no_run_inherits_anothers_peak(self):
        large = python_job(self.folder, "held = b'x' * (64 << 20)")
        runs = self.probe.run([large, self.true], [0, 1, 0, 1], LIMITS)
        for seen in runs[0::2]:
            self.assertBetween(seen.peak_rss, 64 * MIB, 100 * MIB)
        for seen in runs[1::2]:
            self.assertBetween(seen.peak_rss, MIB / 4, 4 * MIB)

    def test_the_clients_own_memory_does_not_count(self):
        before = self.once(self.true).peak_rss
        held = b"x" * 300_000_000
        with client.Probe() as probe:
            (seen,) = probe.run([self.true], [0], LIMITS)
        del held
        self.assertAlmostEqual(seen.peak_rss, before, delta=MIB)

    def test_cpu_is_the_trees_and_peak_rss_that_of_the_largest_process(self):
        def sample(pid, tree_memory=memory.tree_memory):
            all_hold_memory = len(list(self.folder.iterdir())) == 4
            size = tree_memory(pid)
            if all_hold_memory:
                (self.folder / "sampled").touch()
            return size

        with mock.patch.object(memory, "tree_memory", sample):
            seen = self.probe.inspect(python_job(self.folder, FOUR_WORKERS), LIMITS)
        self.assertGreater(cpu_time(seen), 0.39)
        self.assertBetween(seen.peak_rss, 50 * MIB, 90 * MIB)
        self.assertBetween(seen.tree_peak_memory, 190 * MIB, 260 * MIB)

    def test_draining_both_streams_takes_constant_memory(self):
        own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        seen = self.shell("head -c 500000000 /dev/zero; head -c 100000000 /dev/zero >&2")
        self.assertEqual(seen.stdout_bytes, 500_000_000)
        self.assertLess(self.once(self.true).peak_rss, 4 * MIB)
        self.assertLess(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - own, 20 * 1024)
        (supervisor,) = psutil.Process().children()
        for process in (supervisor, *supervisor.children()):
            self.assertLess(process.memory_info().rss, 8 * MIB)


class TreeTest(ProbeTestCase):
    @parameterized.named_parameters(("in_the_group", ""), ("in_its_own_session", "setsid"))
    def test_a_run_ends_with_its_parent_and_the_leftover_is_reported_and_ended(self, prefix):
        seen = self.shell(
            f"{prefix} sleep 600 & echo $! > pids; "
            'until [ "$(cat /proc/$!/comm)" = sleep ]; do :; done; echo hi'
        )
        self.assertTrue(seen.succeeded)
        self.assertEqual((seen.leftovers, seen.leftover_names), (1, ("sleep",)))
        self.assertEmpty(processes.survivors(self.folder))
        self.assertEqual(self.once(self.true).leftovers, 0)

    def test_every_leftover_counts_though_not_every_name_fits(self):
        seen = self.shell("for i in $(seq 100); do sleep 600 & echo $! >> pids; done")
        self.assertEqual(seen.leftovers, 100)
        self.assertEmpty(processes.survivors(self.folder))

    def test_a_finished_child_that_nobody_waited_for_adds_its_cpu(self):
        seen = self.python(
            "if os.fork() == 0:\n spin(0.3); os._exit(0)\n"
            "os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)"
        )
        self.assertEqual(seen.leftovers, 0)
        self.assertGreater(cpu_time(seen), 0.29)

    def test_a_fork_servers_children_add_their_usage(self):
        seen = self.python(processes.FORK_SERVER)
        self.assertTrue(seen.succeeded, seen)
        self.assertGreater(cpu_time(seen), 0.99)
        self.assertBetween(seen.peak_rss, 64 * MIB, 100 * MIB)

    def test_a_leftover_adds_its_usage_and_that_of_its_finished_children(self):
        seen = self.python(LEFTOVER_WITH_A_CHILD)
        self.assertEqual(seen.leftovers, 1)
        self.assertGreater(cpu_time(seen), 0.59)
        self.assertBetween(seen.peak_rss, 64 * MIB, 100 * MIB)

    @parameterized.parameters(
        (Limits(timeout=0.7, budget=60), Ending.TIMED_OUT),
        (Limits(timeout=60, budget=0.7), Ending.OUT_OF_BUDGET),
    )
    def test_a_limit_ends_a_tree_that_ignores_sigterm(self, limits, ending):
        seen = self.shell("trap '' TERM; setsid sleep 600 & echo $$ $! > pids; wait", limits)
        self.assertEqual(seen.ending, ending)
        self.assertBetween(seen.elapsed, 0.3, 30)
        self.assertEmpty(processes.survivors(self.folder))

    def test_endless_output_does_not_put_off_the_timeout(self):
        self.assertEqual(self.shell("yes & yes >&2", Limits(0.1)).ending, Ending.TIMED_OUT)


class StreamsTest(ProbeTestCase):
    def test_stdout_is_a_pipe_and_stdin_is_empty(self):
        seen = self.shell("test -p /dev/stdout && cat")
        self.assertEqual((seen.exit_code, seen.stdout_bytes), (0, 0))

    def test_every_run_reads_all_of_the_stdin_file(self):
        (self.folder / "in").write_bytes(bytes(100_000))
        job = shell_job(self.folder, "cat", stdin=self.folder / "in")
        runs = self.probe.run([job], [0] * 3, LIMITS)
        self.assertEqual([seen.stdout_bytes for seen in runs], [100_000] * 3)

    def test_stdin_may_be_named_by_a_descriptor_of_this_process(self):
        (self.folder / "in").write_text("abc")
        with (self.folder / "in").open() as file:
            seen = self.shell("cat", stdin=Path(f"/dev/fd/{file.fileno()}"))
        self.assertEqual((seen.exit_code, seen.stdout_bytes), (0, 3))

    def test_a_flood_of_invalid_stderr_leaves_its_bounded_end(self):
        seen = self.python(
            r"sys.stdout.buffer.write(b'\xff\x1b[2J'); "
            r"sys.stderr.buffer.write(b'\xff' * (1 << 20) + b'end'); sys.exit(1)"
        )
        self.assertEqual((seen.exit_code, seen.stdout_bytes), (1, 5))
        self.assertEqual(seen.stderr_tail, "\ufffd" * 4093 + "end")

    def test_the_tail_joins_separate_writes(self):
        seen = self.shell("echo a >&2; sleep 0.05; echo b >&2; exit 1")
        self.assertEqual(seen.stderr_tail, "a\nb\n")

    def test_the_stderr_of_a_success_is_dropped(self):
        self.assertEqual(self.shell("echo noise >&2").stderr_tail, "")

    def test_a_capture_stops_near_its_limit_and_the_count_goes_on(self):
        kept = self.folder / "kept"
        seen = self.shell("head -c 5000000 /dev/zero", capture=kept, capture_limit=100_000)
        self.assertEqual(seen.stdout_bytes, 5_000_000)
        self.assertBetween(kept.stat().st_size, 100_000, 200_000)

    def test_arguments_environment_and_directory_arrive_as_given(self):
        kept = self.folder / "kept"
        script = 'printf "%s|" "$@" "$A" "$HOME" "$(pwd)"'
        words = ("sh", "", "a b", "\udcff")
        fields = {"environment": {"A": "x=y"}, "capture": kept}
        self.once(make_job(self.folder, "/bin/sh", "-c", script, *words, **fields))
        self.assertEqual(kept.read_bytes(), b"|a b|\xff|x=y||%s|" % bytes(self.folder))

    def test_a_program_inherits_no_other_file_and_no_blocked_signal(self):
        kept = self.folder / "kept"
        self.once(make_job(self.folder, "/bin/ls", "/proc/self/fd", capture=kept))
        self.assertEqual(kept.read_text().split(), ["0", "1", "2", "3"])  # 3 is the listing's.
        self.once(make_job(self.folder, "/bin/cat", "/proc/self/status", capture=kept))
        self.assertRegex(kept.read_text(), r"SigBlk:\s+0+\n")


class BatchTest(ProbeTestCase):
    def test_runs_follow_the_order(self):
        jobs = [shell_job(self.folder, f"printf {n} >> log; printf {'x' * n}x") for n in (0, 1)]
        order = [0, 1, 1, 0] * (MAX_BATCH // 4)
        runs = self.probe.run(jobs, order, LIMITS)
        self.assertEqual((self.folder / "log").read_text(), "".join(map(str, order)))
        self.assertEqual([seen.stdout_bytes - 1 for seen in runs], order)

    def test_a_batch_stops_at_its_first_failure(self):
        runs = self.probe.run([self.true, shell_job(self.folder, "exit 3")], [0, 1, 0], LIMITS)
        self.assertEqual([seen.exit_code for seen in runs], [0, 3])

    def test_the_budget_covers_the_whole_batch(self):
        runs = self.probe.run([shell_job(self.folder, "sleep 0.1")], [0] * 20, Limits(budget=0.3))
        self.assertLess(len(runs), 5)
        self.assertEqual(runs[-1].ending, Ending.OUT_OF_BUDGET)

    @parameterized.parameters(([1],), ([0] * (MAX_BATCH + 1),))
    def test_refuses_an_order_that_the_launcher_cannot_run(self, order):
        with self.assertRaises(ValueError):
            self.probe.run([self.true], order, LIMITS)

    def test_names_what_kept_a_job_from_starting_and_carries_on(self):
        missing = self.folder / "missing" / "file"
        for cause, job in {
            "start the program": make_job(self.folder, str(missing)),
            "working directory": shell_job(missing, "true"),
            "stdin file": shell_job(self.folder, "true", stdin=missing),
            "program's output": shell_job(self.folder, "true", capture=missing),
        }.items():
            seen = self.once(job)
            self.assertEqual(seen.ending, Ending.NOT_STARTED)
            self.assertIn(f"{cause}: No such file", seen.stderr_tail)
        self.assertTrue(self.once(self.true).succeeded)

    def test_a_missing_launcher_aborts_with_its_path(self):
        with (
            mock.patch.object(client, "LAUNCHER", self.folder / "absent"),
            self.assertRaisesRegex(AbortError, "absent"),
        ):
            client.Probe()


if __name__ == "__main__":
    absltest.main()
