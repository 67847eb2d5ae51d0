"""Where the kernel refuses a call, the launcher gives the right results or says why it cannot."""

import shlex
import subprocess
from unittest import mock

from absl.testing import absltest, parameterized

from pairbench.errors import AbortError
from pairbench.probe import client
from pairbench.probe.invocation import Limits
from pairbench.testing import processes
from pairbench.testing.processes import LIMITS, shell_job

# Runs a program under a seccomp filter that answers one system call with EPERM.
REFUSING = """
import ctypes, struct
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, int(sys.argv[1])), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
assert prctl(38, word(1), word(0), word(0), word(0)) == 0
assert prctl(22, word(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execv(sys.argv[2], sys.argv[2:])
"""


def call_number(call):
    """Returns the number of a system call on this machine, from the C headers."""
    source = f"#include <sys/syscall.h>\nSYS_{call}\n"
    return subprocess.check_output(["cc", "-E", "-P", "-"], input=source, text=True).split()[-1]


class SandboxTest(parameterized.TestCase):
    def refusing(self, call):
        number = call_number(call)
        command = shlex.join([*processes.python_command(REFUSING), number, str(client.LAUNCHER)])
        self.folder = processes.new_folder(self, {"launcher": f"#!/bin/sh\nexec {command}\n"})
        with mock.patch.object(client, "LAUNCHER", self.folder / "launcher"):
            return self.enter_context(client.Probe())

    @parameterized.parameters("splice", "sched_setattr", "sched_setaffinity", "prlimit64")
    def test_a_call_that_only_helps_is_done_without(self, call):
        probe = self.refusing(call)
        job = shell_job(self.folder, "head -c 3000000 /dev/zero; seq 20000 >&2; exit 3")
        limits = Limits(timeout=LIMITS.timeout / 4)
        whole = [*probe.run([job], [0], limits), probe.watch(job, limits)]
        for seen in (*whole, *probe.run_shared([job, job], limits, cold=False)):
            self.assertEqual((seen.exit_code, seen.stdout_bytes), (3, 3_000_000))
            self.assertEndsWith(seen.stderr_tail, "19999\n20000\n")

    def test_a_program_that_cannot_be_ended_is_not_waited_for(self):
        probe = self.refusing("kill")
        job = shell_job(self.folder, f"exec sleep {processes.PATIENCE}")
        with self.assertRaisesRegex(AbortError, "cannot end the program"):
            probe.run([job], [0], Limits(timeout=0.1))


if __name__ == "__main__":
    absltest.main()
