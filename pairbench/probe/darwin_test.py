"""The launcher as compiled for macOS, run here with a `wait4` that answers as Darwin's does."""

import subprocess
import tempfile
from pathlib import Path
from unittest import mock

from absl.testing import absltest

from pairbench.probe import client
from pairbench.testing.processes import LIMITS, MIB, new_folder, python_job, shell_job, survivors

NATIVE = Path(__file__).parent / "native"
IN_BYTES = """\
#include <sys/resource.h>
int __real_wait4(int pid, int *status, int options, struct rusage *usage);
int __wrap_wait4(int pid, int *status, int options, struct rusage *usage) {
  int found = __real_wait4(pid, status, options, usage);
  if (found > 0 && usage) usage->ru_maxrss *= 1024;
  return found;
}
"""


class DarwinTest(absltest.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (folder / "in_bytes.c").write_text(IN_BYTES)
        cls.launcher = folder / "launcher"
        flags = ["-std=c11", "-U__linux__", "-D__APPLE__", "-Wl,--wrap=wait4"]
        sources = [*NATIVE.glob("*.c"), folder / "in_bytes.c"]
        include = f"-I{NATIVE.parents[2]}"
        subprocess.run(["cc", *flags, include, *sources, "-o", cls.launcher], check=True)

    def test_one_allocation_has_the_same_peak_in_bytes(self):
        job, peaks = python_job(new_folder(self), "held = b'x' * (64 << 20)"), []
        for launcher in (client.LAUNCHER, self.launcher):
            with mock.patch.object(client, "LAUNCHER", launcher), client.Probe() as probe:
                peaks += [seen.peak_rss for seen in probe.run([job], [0], LIMITS)]
        self.assertBetween(peaks[0], 64 * MIB, 100 * MIB)
        self.assertAlmostEqual(*peaks, delta=2 * MIB)

    def test_a_shared_pair_gives_each_side_its_result_and_leaves_nothing(self):
        folder = new_folder(self)
        jobs = [shell_job(folder, f"sleep 600 & echo $! >> pids; exit {code}") for code in (3, 4)]
        with mock.patch.object(client, "LAUNCHER", self.launcher), client.Probe() as probe:
            runs = probe.run_shared(jobs, LIMITS, cold=False)
            self.assertEmpty(survivors(folder, 10))
        self.assertEqual([seen.exit_code for seen in runs], [3, 4])


if __name__ == "__main__":
    absltest.main()
