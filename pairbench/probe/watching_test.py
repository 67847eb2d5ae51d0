"""What sampling a run's tasks shows about whether its time is CPU time, and what it writes to.

The launcher samples by the clock, and on a busy machine it samples late. So most tests here choose
the moment themselves: they wait until a real program is in a known state, and take one sample.
"""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

import psutil
from absl.testing import absltest, parameterized

from pairbench.probe import wire
from pairbench.probe.client import Probe
from pairbench.probe.invocation import Ending, Limits
from pairbench.testing import processes
from pairbench.testing.processes import LIMITS, MIB, python_job, shell_job

NATIVE = Path(__file__).parent / "native"
# A main function for the launcher's sources. It starts one job, and takes a sample of one second
# for each byte that it reads: a late sample for `L`. Each reply has that sample's stats alone.
SAMPLER = """
#include "await.h"
#include "message.h"
#include "orphans.h"
#include "tree.h"
#include "wire.h"

int main(void) {
  static struct request request;
  static struct child child;
  static struct tree tree;
  adopt_orphans();
  prepare_for_children();
  if (!read_request(&request) || !start_child(&child, request.jobs, 0)) return 1;
  watch_tree(&tree, &child);
  for (char command; read(STDIN_FILENO, &command, 1) == 1; send_message()) {
    struct task_stats *stats = &child.result.task_stats;
    *stats = (struct task_stats){.escaped = stats->escaped, .written = stats->written};
    sample_tree(&tree, SECOND, command == 'L');
    add_to_reply(&child.result);
  }
  reap_child(&child, TIMED_OUT);
  clean_up_orphans(&child, 1);
}
"""
LOOP = "while :; do :; done"
IDLE_THREADS = (
    "threading.Thread(target=threading.Event().wait, daemon=True)",
    "threading.Thread(target=time.sleep, args=[600], daemon=True)",
    "threading.Timer(600, print)",
)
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


class SampleTest(parameterized.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "sampler"
        sources = [path for path in NATIVE.glob("*.c") if path.name != "main.c"]
        command = ["cc", "-std=c11", "-iquote", NATIVE, *sources, "-xc", "-", "-o", cls.program]
        subprocess.run(command, input=SAMPLER, text=True, check=True)

    def setUp(self):
        super().setUp()
        self.folder = processes.new_folder(self)

    def start(self, job, states):
        """Starts a job, and waits until it has settled with its tasks in these states.

        `states` has an R for each task that computes, and then an S for each that sleeps.
        """
        pipe = subprocess.PIPE
        self.sampler = self.enter_context(subprocess.Popen([self.program], stdin=pipe, stdout=pipe))
        self.sampler.stdin.write(
            wire.encode_request(wire.request_fields("watched", [job], [0], LIMITS))
        )
        self.await_states(states)

    def await_states(self, states):
        def has_settled():
            self.sample()  # Finds new tasks before too many other ids have been handed out.
            return processes.wait_until(lambda: self.states() == states, 0.1)

        self.assertTrue(processes.wait_until(has_settled), self.states())

    def await_ready(self, name, states):
        """Waits until the job has made a file or folder, and has then settled."""
        self.assertTrue(processes.wait_until((self.folder / name).exists))
        self.await_states(states)

    def states(self):
        """Returns the tasks' states, with a ? for a runnable one that may still be starting up."""
        found = []
        for process in psutil.Process(self.sampler.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError, FileNotFoundError):
                for thread in process.threads():
                    stat = Path(f"/proc/{process.pid}/task/{thread.id}/stat").read_text()
                    state = stat.rpartition(") ")[2][0]
                    starting = state == "R" and thread.user_time + thread.system_time < 0.2
                    found.append("?" if starting else state)
        return "".join(sorted(found))

    def sample(self, late=False):
        self.sampler.stdin.write(b"L" if late else b"S")
        self.sampler.stdin.flush()
        (size,) = wire.SIZE.unpack(self.sampler.stdout.read(wire.SIZE.size))
        (seen,) = wire.decode_reply(self.sampler.stdout.read(size))
        self.assertEqual(seen.task_stats.watched, 1)
        return seen.task_stats

    def assertWaits(self, stats, expected):
        self.assertEqual((stats.waiting, stats.sleeping), (expected, expected))

    def assertWritten(self, names):
        self.assertCountEqual(self.sample().written, [str(self.folder / name) for name in names])

    def test_a_sleeper_waits(self):
        self.start(shell_job(self.folder, "sleep 600; true"), "SS")
        self.assertWaits(self.sample(), 1)

    def test_a_late_sample_shows_waiting_but_is_no_proof_of_sleep(self):
        self.start(shell_job(self.folder, "sleep 600; true"), "SS")
        stats = self.sample(late=True)
        self.assertEqual((stats.waiting, stats.sleeping), (1, 0))

    def test_tasks_that_all_wait_for_each_other_are_waiting(self):
        self.start(python_job(self.folder, "os.read(os.pipe()[0], 1)"), "S")
        self.assertWaits(self.sample(), 1)

    @parameterized.parameters(*IDLE_THREADS)
    def test_an_idle_thread_is_not_waiting_while_another_works(self, thread):
        self.start(python_job(self.folder, f"import threading; {thread}.start(); spin(600)"), "RS")
        stats = self.sample()
        self.assertWaits(stats, 0)
        self.assertEqual(stats.parallel, 0)

    @parameterized.parameters(*IDLE_THREADS)
    def test_an_idle_thread_does_not_hide_a_sleep(self, thread):
        code = f"import threading; {thread}.start(); os.mkdir('started'); time.sleep(600)"
        self.start(python_job(self.folder, code), "SS")
        self.await_ready("started", "SS")
        self.assertWaits(self.sample(), 1)

    def test_an_idle_process_is_not_waiting_while_another_works(self):
        self.start(shell_job(self.folder, f"sleep 600 & {LOOP}"), "RS")
        self.assertWaits(self.sample(), 0)

    def test_a_pipeline_with_a_busy_stage_is_not_waiting(self):
        self.start(shell_job(self.folder, f"{LOOP} | cksum"), "RSS")
        self.assertWaits(self.sample(), 0)

    def test_waiting_for_its_own_child_is_not_waiting(self):
        self.start(python_job(self.folder, "os.wait() if os.fork() else spin(600)"), "RS")
        self.assertWaits(self.sample(), 0)

    def test_waiting_for_the_probes_pipe_is_not_waiting(self):
        self.start(shell_job(self.folder, "exec cat /dev/zero"), "S")
        self.assertWaits(self.sample(), 0)

    def test_losing_the_cpu_to_neighbours_is_not_waiting(self):
        self.start(shell_job(self.folder, LOOP), "R")
        (program,) = psutil.Process(self.sampler.pid).children()
        neighbour = self.enter_context(subprocess.Popen(["/bin/sh", "-c", LOOP]))
        self.addCleanup(neighbour.kill)
        for pid in (program.pid, neighbour.pid):
            os.sched_setaffinity(pid, [min(os.sched_getaffinity(0))])
        self.assertWaits(self.sample(), 0)
        before = program.num_ctx_switches().involuntary
        self.assertTrue(
            processes.wait_until(lambda: program.num_ctx_switches().involuntary > before + 5)
        )
        self.assertWaits(self.sample(late=True), 0)

    def test_a_late_sample_counts_a_sleep_that_it_missed(self):
        os.mkfifo(self.folder / "fifo")
        self.start(shell_job(self.folder, f"read line < fifo; {LOOP}"), "S")
        self.sample()
        (self.folder / "fifo").write_text("go\n")
        self.assertTrue(processes.wait_until(lambda: self.states() in ("?", "R")))
        self.assertEqual(self.sample(late=True).waiting, 1)

    def test_two_runnable_tasks_are_parallel(self):
        self.start(shell_job(self.folder, f"{LOOP} & {LOOP}"), "RR")
        self.assertEqual(self.sample().parallel, 1)

    def test_a_plain_computation_raises_no_flag(self):
        job = python_job(
            self.folder, "held = bytearray(b'x') * (40 << 20); os.mkdir('held'); spin(600)"
        )
        self.start(job, "R")
        self.await_ready("held", "R")
        stats = self.sample()
        self.assertEqual(stats.parallel, 0)
        self.assertEqual((stats.escaped, stats.unreaped, stats.written), (False, False, ()))
        self.assertBetween(stats.resident, 40 * MIB, 80 * MIB)

    @parameterized.parameters("setsid sleep 600; true", "(setsid sleep 600 &); exec sleep 600")
    def test_sees_a_descendant_leave_the_group(self, script):
        self.start(shell_job(self.folder, script), "SS")
        self.assertTrue(self.sample().escaped)

    def test_sees_a_program_discard_its_childrens_usage(self):
        code = "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN); time.sleep(600)"
        self.start(python_job(self.folder, code), "S")
        self.assertTrue(self.sample().unreaped)

    def test_goes_on_watching_a_descendant_that_left_the_group(self):
        self.start(shell_job(self.folder, "setsid sh -c 'exec 3> out; exec sleep 600'; true"), "SS")
        self.assertEqual(self.sample().written, (str(self.folder / "out"),))

    @parameterized.named_parameters(
        ("outside", "exec 3> out", ["out"]),
        ("each_once", "exec 3> out 4>> out 5<> other", ["out", "other"]),
        ("with_an_awkward_name", "exec 3> 'a \"b\"\n\\é'", ['a "b"\n\\é']),
        ("with_the_scratch_folder_as_a_prefix", "exec 3> scratch.log", ["scratch.log"]),
        ("in_the_scratch_folder", "exec 3> scratch/out", []),
        ("only_read", "exec 3< /bin/sh", []),
        ("a_device", "exec 3> /dev/null", []),
    )
    def test_names_the_files_that_are_open_for_writing(self, script, names):
        (self.folder / "scratch").mkdir()
        job = shell_job(self.folder, f"{script}; exec sleep 600", scratch=self.folder / "scratch")
        self.start(job, "S")
        self.assertWritten(names)

    @parameterized.named_parameters(
        ("locked_for_itself", "fcntl.flock(file, fcntl.LOCK_EX)", ["data"]),
        ("locked_for_reading", "fcntl.flock(file, fcntl.LOCK_SH)", []),
        ("written_and_removed", "file = open('data', 'w'); os.remove('data')", []),
        ("a_socket", "ends = socket.socketpair()", []),
    )
    def test_names_only_what_the_other_side_could_run_into(self, code, names):
        (self.folder / "data").touch()
        code = f"import fcntl, socket; file = open('data'); {code}; time.sleep(600)"
        self.start(python_job(self.folder, code), "S")
        self.assertWritten(names)

    def test_names_a_file_that_only_a_child_writes(self):
        self.start(shell_job(self.folder, "(exec sleep 600 > out); true"), "SS")
        self.assertWritten(["out"])

    def test_names_that_do_not_fit_are_left_out_whole(self):
        names = [f"{number:0200}" for number in range(100)]
        code = f"files = [open(name, 'w') for name in {names}]; time.sleep(600)"
        self.start(python_job(self.folder, code), "S")
        written = self.sample().written
        self.assertBetween(len(written), 10, 99)
        self.assertContainsSubset(written, [str(self.folder / name) for name in names])


class WatchedRunTest(absltest.TestCase):
    """The launcher's own sampling. Load only lengthens these runs, and the margins are wide."""

    def setUp(self):
        super().setUp()
        self.folder = processes.new_folder(self)
        self.probe = self.enter_context(Probe())

    def watch(self, job):
        seen = self.probe.watch(job, LIMITS)
        self.assertTrue(seen.succeeded, seen)
        self.assertGreaterEqual(seen.task_stats.watched, seen.elapsed)
        self.assertLess(seen.task_stats.watched, 1.5 * seen.elapsed + 0.5)
        return seen.task_stats

    def test_a_sleeper_waits(self):
        self.assertGreater(self.watch(shell_job(self.folder, "sleep 0.3; true")).waiting, 0.2)

    def test_a_computation_does_not_wait(self):
        stats = self.watch(python_job(self.folder, "spin(0.5)"))
        self.assertLess(stats.waiting, stats.watched / 2)

    def test_idle_threads_do_not_make_a_computation_wait(self):
        threads = "".join(f"{thread}.start()\n" for thread in IDLE_THREADS)
        stats = self.watch(
            python_job(self.folder, f"import threading\n{threads}spin(0.5); os._exit(0)")
        )
        self.assertLess(stats.waiting, stats.watched / 2)

    def test_what_one_run_wrote_or_ignored_is_not_held_against_the_next(self):
        code = "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN); file = open('a', 'w')"
        stats = self.watch(python_job(self.folder, f"{code}; time.sleep(0.5)"))
        self.assertEqual((stats.written, stats.unreaped), ((str(self.folder / "a"),), True))
        stats = self.watch(python_job(self.folder, "time.sleep(0.1)"))
        self.assertEqual((stats.written, stats.unreaped), ((), False))

    def test_the_capture_file_is_not_one_that_the_program_writes(self):
        job = shell_job(self.folder, "echo a; sleep 0.1", capture=self.folder / "kept")
        self.assertEmpty(self.watch(job).written)

    def test_the_samples_cover_a_run_however_its_end_falls_between_them(self):
        for _ in range(200):
            seen = self.probe.watch(shell_job(self.folder, "sleep 0.001"), LIMITS)
            self.assertGreaterEqual(seen.task_stats.watched, seen.elapsed)

    def test_threads_do_not_hide_a_sleep(self):
        stats = self.watch(python_job(self.folder, THREADS + "time.sleep(0.2)"))
        self.assertGreater(stats.waiting, 0.15)
        self.assertGreater(stats.parallel, 0.05)

    def test_a_watched_run_times_out(self):
        seen = self.probe.watch(shell_job(self.folder, "sleep 600"), Limits(0.1))
        self.assertEqual(seen.ending, Ending.TIMED_OUT)


if __name__ == "__main__":
    absltest.main()
