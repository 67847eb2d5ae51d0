"""Each real profiler, on real programs that spend a set CPU time in one function."""

import contextlib
import dataclasses
import os
import shutil
import subprocess
import sys
from unittest import mock

from absl.testing import absltest, parameterized

from pairbench.engine import profiling
from pairbench.engine.listener import Listener
from pairbench.engine.measurement import Measurement
from pairbench.engine.request import Request, Settings
from pairbench.engine.subjects import Binaries, Binary
from pairbench.formats.contract import Figure
from pairbench.profiles import perf
from pairbench.profiles.condensing import Room
from pairbench.profiles.tools import UnavailableError
from pairbench.testing import processes

_C = """
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
__attribute__((noinline)) void burn(void) {
  while (clock() < CLOCKS_PER_SEC / 5) for (volatile int i = 0; i < STEPS; i++);
}
volatile int after;
__attribute__((noinline)) void *outer(void *unused) { burn(); after++; return unused; }
int main(void) {
  pthread_t thread;
  if (fork()) return wait(0) < 0;
  pthread_create(&thread, 0, outer, 0);
  return pthread_join(thread, 0);
}
"""
_PYTHON = """
import os, threading, time
def burn():
    while time.process_time() < 0.5:
        for _ in range(100000): pass
def outer():
    burn()
def in_thread():
    thread = threading.Thread(target=outer); thread.start(); thread.join()
def in_fork():
    os.wait() if os.fork() else outer()
"""
_NODE = """
const { Worker } = require("node:worker_threads");
function burn() { while (process.cpuUsage().user < 500000) for (let i = 0; i < 1e7; i++); }
function outer() { burn(); }
const ways = {
  here: outer,
  worker: () => new Worker(__filename, { argv: ["here"] }),
  child: () => require("node:child_process").execFileSync(process.execPath, [__filename, "here"]),
  server: () => { outer(); console.log("ready"); setInterval(() => {}, 1000); },
};
ways[process.argv[2]]();
"""
_VITEST = """
import { bench, describe } from "vitest";
function burn() { for (let i = 0; i < 1e6; i++) globalThis.sum = i; }
function other() { for (let i = 0; i < 1e6; i++) globalThis.sum = -i; }
describe("sum (x)", () => { bench("a", burn); bench("a b", other); });
"""
_GO = """
package m
import "testing"
var sum int
//go:noinline
func burn() { for i := 0; i < 100000; i++ { sum += i } }
//go:noinline
func other() { for i := 0; i < 100000; i++ { sum -= i } }
func BenchmarkBurn(b *testing.B) { for i := 0; i < b.N; i++ { burn() } }
func BenchmarkBurnOther(b *testing.B) { for i := 0; i < b.N; i++ { other() } }
"""
_JAVA = """
public class Main {
  static long sum;
  static void burn() { for (int i = 0; i < 100000; i++) sum += sum % 7 + i; }
  public static void main(String[] words) { for (int i = 0; i < 2000; i++) burn(); }
}
"""


def _needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    if "perf" in programs and not missing:
        record = ["perf", "record", "--no-bpf-event", "-e", "cpu-clock", "-o", "-", "true"]
        missing = ["perf"] * bool(
            subprocess.run(record, capture_output=True, check=False).returncode
        )
    return absltest.skipIf(missing, f"needs {missing}")


class ProfilerCase(parameterized.TestCase):
    def setUp(self):
        self.folder = processes.new_folder(self)
        self.enterContext(contextlib.chdir(self.folder))
        self.enterContext(mock.patch.object(profiling, "MAX_PAIRS", 1))
        uncounted = UnavailableError("uncounted", "No counter.")
        self.enterContext(mock.patch.object(profiling, "find_counter", side_effect=uncounted))
        self.environment = {**os.environ, "HOME": str(self.folder), "PYTHONPATH": ""}
        self.environment.pop("PYTHONSAFEPATH", None)

    def script(self, text, head=None):
        processes.write_files(
            self.folder, {"a/run": f"#!/bin/sh\n{text}\n", "b/run": f"#!/bin/sh\n{head or text}\n"}
        )

    def profile(self, keys='command = ["{binary}"]', **task):
        (suite := self.folder / "suite.toml").write_text(f'[[workload]]\nname = "w"\n{keys}\n')
        base, head = (Binary(self.folder / side / "run") for side in "ab")
        request = Request(
            Binaries(suite=suite, base=base, head=head), Settings(environment=self.environment)
        )
        with (measurement := Measurement(request)).prepare(Listener()) as session:
            usual = profiling.Task(
                measurement.runners[0].prepared, None, False, 600, Room(500, 100)
            )
            return profiling.take_profile(dataclasses.replace(usual, **task), session)

    def assert_busiest(self, profile, label, caller=None):
        self.assertEqual(profile.pairs, 1, profile.notes)
        tested = [function for function in profile.functions if function.own]
        for side in ("base", "head"):
            busiest = max(tested, key=lambda one, side=side: one.own.of(side))
            self.assertEqual(busiest.label, label)
        names = [profile.functions[call[1]].name for call in profile.calls]
        callers = {
            names[call[0]]
            for call, name in zip(profile.calls, names, strict=True)
            if name == busiest.name and call[0] is not None
        }
        self.assertContainsSubset([caller] if caller else [], callers)
        return busiest

    def note(self, profile):
        self.assertLen(profile.notes, 1)
        return profile.notes[0].code, profile.notes[0].text


@_needs("perf", "cc")
class PerfTest(ProfilerCase):
    def build(self, *flags, steps=(100000, 100000)):
        for side, count in zip("ab", steps, strict=True):
            (self.folder / side).mkdir()
            command = ["cc", "-O2", "-pthread", f"-DSTEPS={count}", *flags, "-xc", "-", "-o"]
            subprocess.run([*command, f"{side}/run"], input=_C, text=True, check=True)

    @parameterized.parameters(False, True)
    def test_follows_a_thread_of_a_child_without_frame_pointers(self, may_share):
        self.build()
        profile = self.profile(may_share=may_share)
        burn = self.assert_busiest(profile, "burn", "outer")
        self.assertEqual(profile.runs, "shared" if may_share else "whole")
        self.assertBetween(profile.seconds.base[0], 0.05, 1)
        self.assertEqual(burn.code.base.digest, burn.code.head.digest)

    def test_reads_each_side_s_own_machine_code(self):
        self.build(steps=(100000, 200000))
        burn = self.assert_busiest(self.profile(), "burn")
        self.assertNotEqual(burn.code.base.digest, burn.code.head.digest)

    def test_two_builds_that_a_setup_installs_at_one_path_are_not_called_the_same(self):
        self.build(steps=(100000, 200000))
        keys = 'setup = ["cp", "{binary}", "app"]\ncommand = ["sh", "-c", "./app", "{binary}"]'
        self.assertIsNone(self.assert_busiest(self.profile(keys), "burn").code)

    def test_a_wrapper_finds_the_same_programs_as_without_perf(self):
        self.build()
        (self.folder / "bin").mkdir()
        (self.folder / "a/run").rename(self.folder / "bin/true")
        self.environment["PATH"] = f"{self.folder}/bin:{os.environ['PATH']}"
        self.script("env true")
        self.assert_busiest(self.profile(), "burn")

    def test_a_library_that_only_one_side_runs_has_no_code_to_compare(self):
        self.build()
        library = ["cc", "-O2", "-shared", "-fPIC", "-DSTEPS=100000", "-Dburn=other", "-xc", "-"]
        subprocess.run([*library, "-o", "libb.so"], input=_C, text=True, check=True)
        program = ["cc", "-xc", "-", "-xnone", self.folder / "libb.so", "-o", "b/run"]
        subprocess.run(
            program, input="void other(void); int main(void) { other(); }", text=True, check=True
        )
        (other,) = (one for one in self.profile().functions if one.name == "other")
        self.assertIsNone(other.code)

    def test_a_stripped_binary_gets_a_note(self):
        self.build("-s")
        self.assertEqual(self.note(self.profile())[0], "stripped-binary")

    @_needs("go")
    def test_a_benchmark_of_go_test_runs_alone_and_counts_one_iteration(self):
        self.script("")
        processes.write_files(self.folder, {"go.mod": "module m\n", "m_test.go": _GO})
        self.environment["CGO_ENABLED"] = "0"
        keys = 'harness = "go"\ncommand = ["go", "test", "-bench=."]'
        profile = self.profile(keys, benchmark=(Figure(group="m.", name="BenchmarkBurn-2"), 1e-4))
        self.assert_busiest(profile, "m.burn")
        self.assertNotIn("m.other", [function.name for function in profile.functions])
        self.assertBetween(profile.seconds.base[0], 1e-6, 1e-2)

    @_needs("javac", "java")
    def test_names_a_jvm_s_methods(self):
        (self.folder / "Main.java").write_text(_JAVA)
        subprocess.run(["javac", "Main.java"], check=True)
        self.script("java -XX:-Inline -cp . Main")
        self.assert_busiest(self.profile(), "Main.burn")


@_needs("py-spy")
class PySpyTest(ProfilerCase):
    def python(self, code, flags=""):
        processes.write_files(self.folder, {f"{side}/src/m.py": _PYTHON for side in "ab"})
        self.script(f'cd "${{0%/*}}/src"; sleep 0.2; {sys.executable} {flags} -c "{code}"')

    @parameterized.parameters("outer", "in_thread", "in_fork")
    def test_follows_python_behind_a_slow_wrapper(self, function):
        self.python(f"import m; m.{function}()")
        profile = self.profile(may_share=True)
        self.assert_busiest(profile, "burn (src/m.py)", "outer")
        self.assertEqual(profile.runs, "whole")
        self.assertBetween(profile.seconds.base[0], 0.1, 1.5)

    def test_the_project_s_own_sitecustomize_is_still_loaded(self):
        processes.write_files(self.folder, {"own/sitecustomize.py": "loaded = True"})
        self.environment["PYTHONPATH"] = str(self.folder / "own")
        self.python("import m, sitecustomize; assert sitecustomize.loaded; m.outer()")
        self.assert_busiest(self.profile(), "burn (src/m.py)")

    def test_a_failure_under_the_profiler_is_a_note(self):
        self.python("import m, os; m.outer(); assert 'PAIRBENCH_PROFILES' not in os.environ, 'no'")
        self.assertRegex(
            " ".join(self.note(self.profile())), "run-failed.*status 1.*AssertionError"
        )

    def test_an_isolated_python_gets_a_note(self):
        self.python("exec(open('m.py').read()); outer()", "-I")
        self.assertIn("-I", self.note(self.profile())[1])


@_needs("node")
class NodeTest(ProfilerCase):
    def node(self, way):
        processes.write_files(self.folder, {f"{side}/m.js": _NODE for side in "ab"})
        self.script(f'node "${{0%/*}}/m.js" {way}')

    @parameterized.parameters("here", "worker", "child")
    def test_follows_node_behind_a_wrapper(self, way):
        self.node(way)
        self.assert_busiest(self.profile(), "burn (m.js)", "outer")

    @parameterized.parameters(
        'command = ["{binary}"]\nuntil = "ready"',
        'command = ["true"]\nservice = { command = ["{binary}"], ready = "ready" }',
    )
    def test_a_server_is_profiled_until_it_is_stopped(self, keys):
        self.node("server")
        self.assert_busiest(self.profile(keys), "burn (m.js)")

    @_needs("vitest")
    def test_one_of_vitest_s_benchmarks_runs_alone(self):
        processes.write_files(self.folder, {"m.bench.mjs": _VITEST})
        (self.folder / "node_modules").mkdir()
        package = os.path.dirname(os.path.realpath(shutil.which("vitest")))
        (self.folder / "node_modules/vitest").symlink_to(package)
        self.script("vitest bench")
        benchmark = Figure(group="m.bench.mjs > ", name="sum (x) > a"), 1e-3
        profile = self.profile('harness = "vitest"\ncommand = ["{binary}"]', benchmark=benchmark)
        self.assertEqual(profile.pairs, 1, profile.notes)
        names = {function.name for function in profile.functions}
        self.assertEqual(names & {"burn", "other"}, {"burn"})

    def test_sides_of_two_runtimes_get_a_note(self):
        self.node("here")
        self.script("node a/m.js here", f"{sys.executable} -c '{_PYTHON}outer()'")
        self.assertEqual(self.note(self.profile())[0], "unlike-runtimes")


@absltest.skipUnless(sys.platform == "linux", "perf is Linux's")
class MissingProfilerTest(ProfilerCase):
    def setUp(self):
        super().setUp()
        self.environment["PATH"] = str(self.folder / "bin")
        self.script(":")

    def test_a_missing_perf_is_a_note_with_its_package(self):
        profile = self.profile()
        self.assertEqual((profile.pairs, self.note(profile)[0]), (0, "profiler-missing"))
        self.assertIn("apt install linux-perf", self.note(profile)[1])

    @parameterized.parameters((4, "sudo sysctl kernel.perf_event_paranoid=1"), (2, "PERFMON"))
    def test_a_forbidden_perf_is_a_note_with_its_remedy(self, level, remedy):
        files = {"bin/perf": '#!/bin/sh\n[ "$1" = --version ]\n', "level": f"{level}\n"}
        processes.write_files(self.folder, files)
        with mock.patch.object(perf, "_PARANOID", self.folder / "level"):
            code, text = self.note(self.profile())
        self.assertEqual(code, "profiler-forbidden")
        self.assertIn(remedy, text)


if __name__ == "__main__":
    absltest.main()
