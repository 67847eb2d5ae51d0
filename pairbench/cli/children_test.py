"""Real Python programs whose children nobody waits for. Their work must count, or not be judged."""

import shlex
import sys

from absl.testing import absltest, parameterized

from pairbench.testing.commands import ONE_PAIR, CommandCase, cell
from pairbench.testing.processes import MIB

SECONDS, BYTES = 0.5, 128 * MIB
PROGRAM = f"""
import ctypes, multiprocessing, os, signal, struct, sys, time

def work():
    memory = b"x" * {BYTES}
    while time.process_time() < {SECONDS}:
        pass

if __name__ == "__main__":
    if sys.argv[1] == "forkserver":
        with multiprocessing.get_context("forkserver").Pool(1) as pool:
            pool.apply(work)
    else:
        if sys.argv[1] == "SA_NOCLDWAIT":  # In Linux's struct sigaction, the flags follow a mask.
            action = struct.pack("P128xi12x", 0, 2)
            assert ctypes.CDLL(None).sigaction(signal.SIGCHLD, action, None) == 0
        else:
            signal.signal(signal.SIGCHLD, getattr(signal, sys.argv[1]))
        if os.fork() == 0:
            work()
            os._exit(0)
        try:
            os.wait()
        except ChildProcessError:
            pass
"""


class ChildrenTest(CommandCase):
    def compare(self, head, *flags):
        """Compares a program that waits for its child with one that does the same work."""
        self.write({"program.py": PROGRAM})
        commands = (shlex.join([sys.executable, "program.py", way]) for way in ("SIG_DFL", head))
        return self.report("compare", *commands, *flags)

    def test_the_work_of_a_forkserver_pool_is_counted(self):
        report = self.compare("forkserver", *ONE_PAIR)
        self.assertGreaterEqual(cell(report, "cpu")["head"]["min"], SECONDS)
        self.assertGreaterEqual(cell(report, "peak_rss")["head"]["min"], BYTES)

    @parameterized.parameters("SIG_IGN", "SA_NOCLDWAIT")
    def test_a_program_that_discards_their_usage_is_judged_by_elapsed_time_alone(self, way):
        report = self.compare(way, "--repetitions", "1")
        for metric in ("cpu", "peak_rss"):
            self.assertEqual(cell(report, metric)["verdict"], "not-measured")
        self.assertEqual(cell(report, "elapsed")["verdict"], "no-signal")
        self.assertIn("SIGCHLD", self.stdout)


if __name__ == "__main__":
    absltest.main()
