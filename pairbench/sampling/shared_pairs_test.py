"""When the sides share a CPU and what that may conclude, on fake programs."""

import itertools
import random

from absl.testing import absltest, parameterized

from pairbench.analysis.headline import gate
from pairbench.probe.invocation import Ending
from pairbench.testing.fakes import FakeExecutor, task_stats, took
from pairbench.testing.simulation import cell, noisy, note_codes, signals, simulate, workload


def count(report, kind):
    return sum(run.kind == kind for run in report.runs) // 2


def judged(report, metric="elapsed"):
    return cell(report, metric).verdict, cell(report, metric).judged_on


def watched(program, **seen):
    """Returns the program, with what watching it shows."""
    return lambda call: program(call)._replace(task_stats=task_stats(0.06, **seen))


def threaded(whole, shared):
    """Returns a program that keeps two CPUs busy. The two given programs set its CPU time."""

    def program(call):
        if call.mode == "shared":
            return shared(call)
        cpu = whole(call).elapsed
        return took(cpu / 2, user_cpu=cpu, task_stats=task_stats(cpu / 2, parallel=cpu / 2))

    return program


class ReachTest(parameterized.TestCase):
    def test_finds_three_percent_that_whole_runs_cannot(self):
        reports = [simulate(noisy(1.03, whole=0.1, seed=s), budget=6, seed=s) for s in range(20)]
        self.assertGreaterEqual(sum(judged(r) == ("regressed", "shared") for r in reports), 19)
        for report in reports:
            self.assertEqual(cell(report).base.count, count(report, "sample"))
            self.assertNotEqual(cell(report, "first_stdout").judged_on, "shared")

    @parameterized.parameters(({"slicing": False}, {}), ({}, {"slicing": False}))
    def test_can_be_forbidden(self, policy, keys):
        report = simulate(noisy(1.03, whole=0.1), [workload(**keys)], budget=6, **policy)
        self.assertEqual(count(report, "shared"), 0)

    @parameterized.parameters(
        {"waiting": 0.001}, {"sleeping": 0.001}, {"parallel": 0.03}, {"escaped": True}
    )
    def test_only_cpu_time_is_judged_if_the_program_waits_or_runs_in_parallel(self, **seen):
        report = simulate(watched(noisy(1.05, whole=0.2), **seen), budget=6)
        self.assertEqual(judged(report, "cpu"), ("regressed", "shared"))
        self.assertEqual(judged(report), ("no-signal", "whole"))
        self.assertRegex(report.outcome.headline, "CPU time .*; elapsed time is undecided")

    def test_a_wait_in_the_cold_first_run_is_looked_at_again(self):
        times = noisy(1.03, whole=0.1)
        report = simulate(lambda c: watched(times, waiting=0.03 * (c.number == 0))(c), budget=6)
        self.assertEqual(judged(report), ("regressed", "shared"))

    def test_a_sleep_seen_once_is_not_forgotten(self):
        times = noisy(1.03, whole=0.1)

        def program(call):
            slept = 0.002 * (call.number == 1)
            return watched(times, waiting=slept, sleeping=slept)(call)

        self.assertNotEqual(cell(simulate(program, budget=6)).judged_on, "shared")

    def test_files_of_a_sides_own_are_no_obstacle(self):
        times = noisy(1.05, whole=0.2)
        report = simulate(lambda c: watched(times, written=(f"/{c.side}/out",))(c), budget=8)
        self.assertEqual(judged(report, "cpu"), ("regressed", "shared"))

    def test_a_handful_of_whole_pairs_seldom_holds_up_a_finding(self):
        def found(seed):
            times = noisy(1.05, whole=0.25, seed=seed)
            report = simulate(watched(times, parallel=0.03), budget=1.8, seed=seed)
            return judged(report, "cpu") == ("regressed", "shared")

        self.assertGreaterEqual(sum(map(found, range(30))), 25)

    def test_cpu_time_in_shared_pairs_is_a_test_that_a_gate_can_pass(self):
        report = simulate(watched(noisy(1, whole=0.2, shared=0.02), waiting=0.01), budget=4.2)
        self.assertEqual((cell(report).judged_on, cell(report, "cpu").judged_on), (None, "shared"))
        self.assertEqual(gate(report.outcome.workloads), "clear")

    def test_fixed_repetitions_get_shared_pairs_as_well(self):
        report = simulate(noisy(1.03, whole=0.2), repetitions=20, slicing=True)
        self.assertEqual((count(report, "sample"), count(report, "shared")), (20, 20))
        self.assertEqual(judged(report), ("regressed", "shared"))


class ObstacleTest(parameterized.TestCase):
    @parameterized.parameters(
        ({"written": ("/var/lock/x",)}, "both sides write to /var/lock/x"),
        ({"resident": 5 << 30}, "memory"),
    )
    def test_what_a_watched_run_shows(self, seen, reason):
        report = simulate(watched(noisy(1, whole=0.1), **seen), budget=6)
        self.assertEqual(count(report, "shared"), 0)
        self.assertIn(reason, report.outcome.workloads[0].notes[-1].text)

    @parameterized.named_parameters(
        ("fails", took(0.01, exit_code=1)),
        ("hangs", took(999)),
        ("spins_on_a_lock", took(0.12)),
        ("skips_its_work", took(0.005)),
        ("prints_something_else", took(0.06, stdout_bytes=99)),
    )
    def test_whole_runs_judge_if_the_second_side_alive(self, second):
        times = noisy(1, whole=0.1)
        report = simulate(
            lambda c: second if c.mode == "shared" and not c.first else times(c), budget=10
        )
        self.assertBetween(count(report, "shared"), 1, 3)
        self.assertEqual(cell(report).judged_on, "whole")
        self.assertIn("not-sliced", note_codes(report))

    def test_a_program_that_no_longer_starts_fails_the_report(self):
        class Vanishing(FakeExecutor):
            def run_shared(self, jobs, limits, *, cold):
                return [took(0, ending=Ending.NOT_STARTED, exit_code=None)]

        report = simulate(Vanishing(noisy(1.03, whole=0.1)), budget=6)
        self.assertEqual([one.code for one in report.outcome.invalid], ["not-started"])


class CacheRefillTest(parameterized.TestCase):
    @parameterized.parameters((1, 0.03), (1, 0.06), (1, 0.17), (1.05, -0.09))
    def test_shows_in_cold_pairs(self, ratio, cost):
        for seed in range(10):
            times = noisy(ratio, whole=0.15, shared=0.007, seed=seed)

            def program(call, times=times):
                pays = call.mode == "shared" and call.side == "head"
                return took(times(call).elapsed * (1 + pays * cost * (3 if call.cold else 1)))

            report = simulate(program, budget=10, seed=seed)
            self.assertGreater(count(report, "shared"), 3)
            self.assertNotEqual(cell(report).judged_on, "shared")

    def test_pairs_that_scatter_need_the_whole_runs_support(self):
        whole, shared = noisy(1, whole=0.15, seed=1), noisy(1.15, shared=0.07)
        report = simulate(lambda c: (shared if c.mode == "shared" else whole)(c), budget=12)
        self.assertGreater(count(report, "shared"), 9)
        self.assertEmpty(signals(report))
        self.assertIn("shared-doubted", note_codes(report))


class LastWordTest(absltest.TestCase):
    def test_a_signal_that_whole_runs_contradict_does_not_stand(self):
        whole, shared = noisy(0.99, whole=0.03), noisy(1.15)
        report = simulate(lambda c: (shared if c.mode == "shared" else whole)(c), budget=5)
        self.assertGreater(count(report, "shared"), 9)
        self.assertEmpty(signals(report))

    def test_whole_runs_cpu_time_can_contradict_too(self):
        rng = random.Random(0)

        def program(call):
            ratio = 1 if call.side == "base" else 0.97 if call.mode == "shared" else 1.045
            cpu = 0.06 * ratio * rng.lognormvariate(0, 0.005)
            return took(cpu * (1 + rng.expovariate(3)), user_cpu=cpu)

        self.assertNotIn(cell(simulate(program, budget=6)).verdict, ("improved", "equivalent"))

    def test_false_sharing_that_is_cheaper_on_one_cpu_is_a_regression(self):
        for seed in range(10):
            program = threaded(noisy(2.5, whole=0.25, seed=seed), noisy(0.95, seed=seed))
            report = simulate(program, budget=10, seed=seed)
            self.assertEqual(judged(report), ("regressed", "whole"))
            self.assertNotIn(cell(report, "cpu").verdict, ("improved", "equivalent"))

    def test_a_parallel_program_that_is_dearer_only_on_one_cpu_is_no_regression(self):
        def found(seed):
            program = threaded(noisy(1, whole=0.04, seed=seed), noisy(1.12, shared=0.03, seed=seed))
            return bool(signals(simulate(program, budget=3, seed=seed)))

        self.assertLessEqual(sum(map(found, range(30))), 1)

    def test_a_gain_on_one_cpu_needs_a_better_mean_in_whole_runs(self):
        for seed in range(10):
            program = threaded(noisy(1.15, whole=0.25, seed=seed), noisy(0.95, seed=seed))
            report = simulate(program, budget=6, seed=seed)
            self.assertNotEqual(cell(report, "cpu").verdict, "improved")

    def test_a_gain_that_an_occasional_sleep_undoes_is_none(self):
        for seed in range(10):
            times, heads = noisy(0.9, whole=0.1, seed=seed), itertools.count(1)

            def program(call, times=times, heads=heads):
                seen = times(call)
                sleeps = call.side == "head" and call.mode != "shared" and next(heads) % 5 == 0
                return took(seen.elapsed + 0.06 * sleeps, user_cpu=seen.elapsed)

            self.assertNotEqual(cell(simulate(program, budget=10, seed=seed)).verdict, "improved")

    def test_a_real_gain_stands(self):
        reports = [simulate(noisy(0.95, whole=0.1, seed=s), budget=10, seed=s) for s in range(10)]
        self.assertEqual({judged(report) for report in reports}, {("improved", "shared")})

    def test_one_cpu_never_calls_a_parallel_program_equivalent(self):
        report = simulate(threaded(noisy(1, whole=0.2), noisy(1)), budget=15)
        self.assertGreater(count(report, "shared"), 9)
        self.assertGreater(count(report, "sample"), count(report, "shared"))
        self.assertEqual(cell(report, "cpu").verdict, "no-signal")

    def test_an_unchanged_parallel_program_passes_the_gate_on_shared_pairs_alone(self):
        def slow(program):
            return lambda call: took(50 * program(call).elapsed)

        report = simulate(threaded(slow(noisy(1, whole=0.1)), slow(noisy(1))), budget=62)
        self.assertIn("a parallel program may not bear out", cell(report, "cpu").reason)
        self.assertEqual(judged(report, "cpu"), ("no-signal", "shared"))
        self.assertEqual(gate(report.outcome.workloads), "clear")

    def test_lost_parallelism_leads_the_headline(self):
        rng = random.Random(0)

        def program(call):
            elapsed, cpu = (0.15, 0.15) if call.side == "head" else (0.09, 0.17)
            elapsed *= rng.lognormvariate(0, 0.1)
            parallel = 0.08 * (call.side == "base")
            return took(elapsed, user_cpu=cpu, task_stats=task_stats(elapsed, parallel=parallel))

        report = simulate(program, budget=10)
        self.assertEqual(judged(report), ("regressed", "whole"))
        self.assertEqual(cell(report, "cpu").verdict, "improved")
        self.assertStartsWith(report.outcome.headline, "Regressed: elapsed")


if __name__ == "__main__":
    absltest.main()
