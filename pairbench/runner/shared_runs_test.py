"""Shared pairs of a fake Go test binary, which has only a wall clock."""

import random
import re

from absl.testing import absltest, parameterized

from pairbench.testing.fakes import FakeExecutor, took
from pairbench.testing.simulation import cell, signals, simulate, workload

MICROSECONDS = {"BenchmarkA": 10, "BenchmarkB": 30}


class Binary(FakeExecutor):
    """Head's BenchmarkB needs `ratio` times the CPU time. Neighbours slow most whole runs.

    `setup` gives each side's untimed seconds, and `stretch` a whole run's time over its CPU time.
    """

    def __init__(self, ratio=1.0, setup=(0.002, 0.002), stretch=1.0):
        super().__init__(self.process, lambda _: self.printed.encode())
        self.ratio, self.setup, self.stretch = ratio, setup, stretch
        self.rng = random.Random(0)

    def process(self, call):
        flags = dict(flag.split("=") for flag in call.flags)
        pattern = flags.get("-test.bench", ".")
        cpu = elapsed = self.setup[call.side == "head"]
        elapsed *= 2 if call.mode == "shared" else 1
        self.printed = ""
        for name in (name for name in MICROSECONDS if re.search(pattern, name)):
            each = MICROSECONDS[name] * 1e-6 * self.rng.lognormvariate(0, 0.005)
            each *= self.ratio if (name, call.side) == ("BenchmarkB", "head") else 1
            disturbed = self.stretch * max(1, self.rng.uniform(0, 3))
            wall = each * (2 if call.mode == "shared" else disturbed)
            count = int(flags.get("-test.benchtime", "2000x")[:-1])
            cpus = "" if "-test.cpu" in flags else "-2"
            self.printed += f"{name}{cpus} {count} {wall * 1e9} ns/op\n"
            cpu, elapsed = cpu + each * count, elapsed + wall * count
        return took(elapsed, user_cpu=cpu)

    def measure(self, command=("go.test", "-test.bench=.")):
        return simulate(self, [workload(harness="go", command=list(command))], budget=25)


class WallClockTest(parameterized.TestCase):
    def test_a_benchmark_is_judged_by_the_cpu_time_of_its_own_process(self):
        report = Binary(1.1).measure()
        found = cell(report, "benchmark:BenchmarkB-2")
        self.assertEqual((found.verdict, found.judged_on), ("regressed", "shared"))
        self.assertAlmostEqual(found.ratio, 1.1, delta=0.01)
        # The shared runs would not have seen it wait.
        self.assertEqual(cell(report, "benchmark:BenchmarkA-2").verdict, "no-signal")

    def test_both_sides_make_the_same_iterations(self):
        binary = Binary(1.1)
        binary.measure()
        shared = [call.flags for call in binary.calls if call.mode == "shared"]
        self.assertNotEmpty(shared)
        self.assertEqual(shared[::2], shared[1::2])

    def test_a_change_in_untimed_work_is_no_signal(self):
        self.assertEmpty(signals(Binary(setup=(0.002, 0.015)).measure()))

    @parameterized.named_parameters(
        ("long_setup", {"setup": (0.1, 0.1)}),
        ("waits", {"stretch": 1.5}),
        ("runs_in_parallel", {"stretch": 0.5}),
    )
    def test_whole_runs_judge_a_benchmark_whose_time_is_not_its_process_cpu_time(self, keys):
        binary = Binary(1.1, **keys)
        self.assertNotEqual(cell(binary.measure(), "benchmark:BenchmarkB-2").judged_on, "shared")
        self.assertLess(sum(call.mode == "shared" for call in binary.calls), 40)

    def test_go_test_itself_gets_no_shared_pairs(self):
        report = Binary(1.1).measure(("go", "-bench=."))
        self.assertEqual({run.kind for run in report.runs} - {"discarded"}, {"warmup", "sample"})


if __name__ == "__main__":
    absltest.main()
