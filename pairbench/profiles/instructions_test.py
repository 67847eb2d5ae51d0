import shutil
import subprocess
import time
import unittest

from absl.testing import absltest

from pairbench.budget import Budget
from pairbench.probe.client import Probe
from pairbench.profiles.instructions import find_counter
from pairbench.profiles.tools import Tools, UnavailableError
from pairbench.testing.processes import LIMITS, make_job, new_folder, shell_job

# Like perf, it changes the PATH.
_PERF = """#!/bin/sh
while [ "$1" != -- ]; do [ "$1" = -o ] && file=$2; shift; done; shift
/bin/cat "${0%/*}/rows" > "$file"
PATH=/perf:$PATH
exec "$@"
"""
_PROGRAM = """
#include <signal.h>
#include <spawn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
static void *work(void *unused) { for (volatile long i = 0; i < 1000000; i++); return unused; }
int main(int count, char **words, char **environment) {
  char *again[] = {words[0], 0};
  pid_t child;
  pthread_t thread;
  work(0);
  switch (count > 1 ? words[1][0] : 0) {
    case 'f': if (!fork()) work(0); break;
    case 'e': execv(words[0], again); break;
    case 'v': if (!vfork()) execv(words[0], again); break;
    case 's': posix_spawn(&child, words[0], 0, 0, again, environment); break;
    case 't': pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); break;
    case 'i': if (!fork()) execl(words[0], words[0], "I", (char *)0); break;
    case 'I': raise(SIGILL);
  }
  wait(0);
}
"""


class CounterTest(absltest.TestCase):
    def setUp(self):
        self.probe = self.enterContext(Probe())

    def counter(self, folder):
        return find_counter(
            Tools(self.probe, Budget(time.monotonic), {"PATH": str(folder)}, folder)
        )

    def run_counted(self, counter, job):
        folder = new_folder(self) / "100%p"
        folder.mkdir()
        (seen,) = self.probe.run([counter.counted(job, folder)], [0], LIMITS)
        return seen, folder


class PerfTest(CounterTest):
    def perf(self, *rows):
        return self.counter(new_folder(self, {"perf": _PERF, "rows": "\n".join(["# x", *rows])}))

    def test_adds_up_the_kinds_of_core(self):
        core = "700;;cpu_core/instructions:u/;97;{};;".format
        for rows in (
            ["700;;instructions:u;5;100.00;;"],
            ["700;;instructions:u;5;100,00;;"],
            ["<not counted>;;cpu_atom/instructions:u/;0;0.00;;", core("100.00")],
            ["200;;cpu_atom/instructions:u/;2;2.00;;", core("97.00").replace("700", "500")],
        ):
            with self.subTest(rows):
                counter = self.perf(*rows)
                _, folder = self.run_counted(counter, shell_job(new_folder(self), ":"))
                self.assertEqual((counter.name, counter.read(folder)), ("perf", 700))

    def test_is_not_used_unless_it_counts_a_whole_run(self):
        for row in (
            "<not supported>;;instructions:u;0;100.00;;",
            "<not counted>;;instructions:u;0;0.00;;",
            "0;;instructions:u;5;100.00;;",
            "700;;instructions:u;5;99.00;;",
            "",
        ):
            with self.subTest(row), self.assertRaisesRegex(UnavailableError, "Install valgrind"):
                self.perf(row)

    def test_a_forbidden_or_missing_perf_has_a_remedy(self):
        for files in ({"perf": "#!/bin/sh\necho No permission >&2; exit 255"}, {}):
            with self.subTest(files), self.assertRaisesRegex(UnavailableError, "Install valgrind"):
                self.counter(new_folder(self, files))

    def test_keeps_the_path_and_shows_a_crash(self):
        counter, folder = self.perf("7;;instructions:u;5;100.00;;"), new_folder(self)
        job = shell_job(folder, 'echo "$PATH" > path; kill -9 $$')
        seen, _ = self.run_counted(counter, job)
        self.assertEqual(seen.exit_code, 137)
        self.assertEqual((folder / "path").read_text().strip(), job.environment["PATH"])


@unittest.skipUnless(shutil.which("valgrind") and shutil.which("cc"), "needs valgrind and cc")
class ValgrindTest(CounterTest):
    def setUp(self):
        super().setUp()
        script = f'#!/bin/sh\nPATH=/bin:/usr/bin exec {shutil.which("valgrind")} "$@"'
        self.folder = new_folder(self, {"p.c": _PROGRAM, "valgrind": script})
        self.valgrind = self.counter(self.folder)

    def build(self, *flags):
        command = ["cc", "-O1", "-pthread", *flags, "p.c", "-o", "p"]
        if subprocess.run(command, cwd=self.folder, capture_output=True, check=False).returncode:
            self.assertIn("-static", flags)
            self.skipTest("needs a static C library")

    def count(self, *arguments):
        seen, folder = self.run_counted(self.valgrind, make_job(self.folder, "./p", *arguments))
        self.assertEqual((seen.exit_code, seen.stdout_bytes), (0, 0))
        return self.valgrind.read(folder)

    def test_counts_each_instruction_once(self):
        self.build()
        alone = self.count()
        self.assertGreater(alone, 3_000_000)
        for way in ("fork", "exec", "vfork", "spawn", "thread"):
            with self.subTest(way):
                self.assertAlmostEqual(self.count(way) / alone, 2, delta=0.1)

    def test_refuses_a_fork_that_it_cannot_see(self):
        self.build("-static", "-s")
        with self.assertRaisesRegex(UnavailableError, "do not strip"):
            self.count("fork")

    def test_refuses_a_child_with_an_illegal_instruction(self):
        self.build()
        with self.assertRaisesRegex(UnavailableError, "cannot run the program"):
            self.count("illegal")

    def test_refuses_a_run_with_a_killed_process(self):
        job = shell_job(
            self.folder, "mkfifo f; sh -c 'echo > f; exec <f' & read x < f; kill -9 $!; wait"
        )
        _, folder = self.run_counted(self.valgrind, job)
        with self.assertRaisesRegex(UnavailableError, "killed or left running"):
            self.valgrind.read(folder)


if __name__ == "__main__":
    absltest.main()
