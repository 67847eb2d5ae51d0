"""However the client or the launcher ends, no program stays behind."""

import contextlib
import os
import signal
import subprocess
import sys

import psutil
from absl.testing import absltest, parameterized

from pairbench.testing import processes

CLIENT = """
import signal, sys
from pathlib import Path
from pairbench.probe.client import Probe
from pairbench.probe.invocation import Job, Limits

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGUSR1, lambda *_: sys.exit(0))
mode, script, folder = sys.argv[1:]
job = Job("/bin/sh", ("sh", "-c", script), Path(folder))
with Probe() as probe:
    if mode == "whole":
        probe.run([job], [0], Limits(60))
    else:
        probe.run_shared([job, job], Limits(60), cold=mode == "cold")
"""
IGNORES_SIGNALS = """trap '' HUP INT TERM; %s sh -c 'echo $$ >> pids; exec sleep 600' &
echo $$ >> pids; wait"""
MODES = ("whole", "shared", "cold")


class EndingTest(parameterized.TestCase):
    def start(self, mode, prefix):
        self.folder = processes.new_folder(self)
        self.client = self.enter_context(
            subprocess.Popen(
                [sys.executable, "-c", CLIENT, mode, IGNORES_SIGNALS % prefix, self.folder],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
        )
        self.addCleanup(self.client.kill)
        count = 2 if mode == "whole" else 4
        self.assertTrue(
            processes.wait_until(lambda: len(processes.logged_pids(self.folder)) == count)
        )
        (self.supervisor,) = psutil.Process(self.client.pid).children()
        (self.worker,) = self.supervisor.children()
        with (self.folder / "pids").open("a") as log:
            print(self.supervisor.pid, self.worker.pid, file=log)

    @parameterized.product(mode=MODES, number=(signal.SIGUSR1, signal.SIGINT))
    def test_closing_the_probe_returns_only_when_all_are_gone(self, mode, number):
        self.start(mode, "setsid")
        os.killpg(self.client.pid, number)
        self.client.wait(processes.PATIENCE)
        self.assertEmpty(processes.survivors(self.folder))

    @parameterized.product(mode=MODES, number=(signal.SIGTERM, signal.SIGKILL))
    def test_a_killed_client_leaves_nothing(self, mode, number):
        self.start(mode, "setsid")
        os.killpg(self.client.pid, number)
        self.assertEmpty(processes.survivors(self.folder, 10))

    @parameterized.parameters(*MODES)
    def test_a_killed_worker_leaves_nothing_and_aborts_the_run(self, mode):
        self.start(mode, "setsid")
        self.worker.kill()
        self.assertIn("The launcher ended early", self.client.communicate()[1])
        self.assertEmpty(processes.survivors(self.folder))

    @parameterized.parameters(*MODES)
    def test_without_its_supervisor_the_worker_cleans_up(self, mode):
        self.start(mode, "setsid")
        self.supervisor.kill()
        self.client.kill()
        self.assertEmpty(processes.survivors(self.folder, 10))

    @parameterized.parameters(*MODES)
    def test_with_both_launcher_processes_killed_the_kernel_ends_the_groups(self, mode):
        self.start(mode, "")
        self.supervisor.kill()
        with contextlib.suppress(psutil.NoSuchProcess):
            self.worker.kill()
        self.assertEmpty(processes.survivors(self.folder, 10))


if __name__ == "__main__":
    absltest.main()
