"""Sampling until decided, with whole and with sliced runs, on fake programs."""

import collections
import random

from absl.testing import absltest, parameterized

from pairbench.formats.outcome import SIGNALS
from pairbench.formats.workload import Floors
from pairbench.testing.fakes import FakeExecutor, task_stats, took
from pairbench.testing.simulation import cell, noisy, note_codes, simulate, workload


def signals(report):
    return [
        (w.name, c.metric)
        for w in report.outcome.workloads
        for c in w.cells
        if c.verdict in SIGNALS
    ]


def count(report, kind):
    return sum(run.kind == kind for run in report.runs) // 2


class VerdictTest(parameterized.TestCase):
    @parameterized.parameters((1.05, "regressed"), (0.95, "improved"), (1.005, "equivalent"))
    def test_stops_when_the_answer_is_clear(self, ratio, verdict):
        executor = FakeExecutor(noisy(ratio))
        found = cell(simulate(executor, budget=60))
        self.assertEqual((found.verdict, found.judged_on), (verdict, "whole"))
        self.assertBetween(ratio, *found.interval)
        self.assertLess(executor.now, 5)

    def test_equivalence_takes_thirty_pairs(self):
        self.assertEqual(cell(simulate(noisy(1), repetitions=29)).verdict, "no-signal")
        self.assertEqual(cell(simulate(noisy(1), repetitions=30)).verdict, "equivalent")

    def test_identical_sides_under_drift_and_a_penalty_for_going_first(self):
        for seed in range(30):
            rng = random.Random(seed)

            def program(call, rng=rng):
                penalty = 1.2 if call.first else 1
                return took(0.06 * penalty * 1.005**call.number * rng.lognormvariate(0, 0.01))

            self.assertEmpty(signals(simulate(program, budget=6, seed=seed)))

    def test_the_error_is_shared_by_all_cells(self):
        alone = simulate(noisy(2), repetitions=12)
        among = simulate(noisy(2), [workload(str(n)) for n in range(12)], repetitions=12)
        self.assertEqual((cell(alone).verdict, cell(among).verdict), ("regressed", "no-signal"))

    def test_microseconds_and_pages_are_no_news(self):
        def program(call):
            more = call.side == "head"
            return took(0.0005 + 0.00004 * more, peak_rss=(1 << 20) + (128 << 10) * more)

        self.assertEmpty(signals(simulate(program)))
        strict = workload(floors=Floors(elapsed=0, peak_rss=4096), metrics=["elapsed", "peak_rss"])
        report = simulate(program, [strict])
        self.assertEqual(signals(report), [("work", "elapsed"), ("work", "peak_rss")])
        self.assertIsNone(cell(report, "cpu").verdict)

    def test_the_flag_goes_before_the_suites_threshold(self):
        lax = [workload(threshold=10)]
        self.assertEqual(cell(simulate(noisy(1.05), lax)).verdict, "equivalent")
        self.assertEqual(cell(simulate(noisy(1.05), lax, threshold=1)).verdict, "regressed")

    def test_zeros_are_judged_on_differences(self):
        def program(call):
            return took(0.06, system_cpu=0.004 * (call.side == "head"))

        found = cell(simulate(program, [workload(metrics=["system_cpu"])]), "system_cpu")
        self.assertEqual((found.verdict, found.ratio), ("regressed", None))
        self.assertAlmostEqual(found.difference, 0.004)
        self.assertBetween(0.004, *found.interval)

    def test_a_slow_tail_gets_a_warning(self):
        runs = collections.Counter()

        def program(call):
            runs[call.side] += 1
            return took(0.18 if call.side == "head" and runs["head"] % 10 == 0 else 0.06)

        self.assertIn("slow-tail", note_codes(simulate(program, budget=20)))
        self.assertNotIn("slow-tail", note_codes(simulate(noisy(1, whole=0.2), budget=20)))

    def test_less_cpu_alone_does_not_read_as_faster(self):
        times = noisy(1, whole=0.3)
        report = simulate(
            lambda c: times(c)._replace(user_cpu=0.001 if c.side == "head" else 0.05),
            repetitions=20,
        )
        self.assertRegex(report.outcome.headline, "Improved: cpu .* Elapsed time is undecided")

    def test_time_goes_to_the_undecided(self):
        programs = {"clear": noisy(2), "unclear": noisy(1, whole=0.2, sliced=0.2)}
        report = simulate(
            lambda c: programs[c.workload](c), [workload(n) for n in programs], budget=30
        )
        runs = collections.Counter(run.workload for run in report.runs)
        self.assertGreater(runs["unclear"], 8 * runs["clear"])

    def test_more_memory_is_found_while_time_is_undecided(self):
        times = noisy(1, whole=0.2, sliced=0.2)
        report = simulate(
            lambda c: times(c)._replace(peak_rss=(20 if c.side == "head" else 10) << 20), budget=6
        )
        self.assertEqual(signals(report), [("work", "peak_rss")])


class SlicingTest(parameterized.TestCase):
    def test_finds_three_percent_that_whole_runs_cannot(self):
        reports = [simulate(noisy(1.03, whole=0.1, seed=s), budget=6, seed=s) for s in range(20)]
        found = [cell(report) for report in reports]
        self.assertGreaterEqual(
            sum((c.verdict, c.judged_on) == ("regressed", "sliced") for c in found), 19
        )
        for report in reports:
            self.assertEqual(cell(report).base.count, count(report, "sample"))
            self.assertNotEqual(cell(report, "first_stdout").judged_on, "sliced")

    @parameterized.parameters(({"slicing": False}, {}), ({}, {"slicing": False}))
    def test_can_be_forbidden(self, policy, keys):
        report = simulate(noisy(1.03, whole=0.1), [workload(**keys)], budget=6, **policy)
        self.assertEqual(count(report, "sliced"), 0)

    @parameterized.parameters(
        ({"waiting": 0.001}, "waiting"),
        ({"escaped": True}, "process group"),
        ({"sleeping": 0.001}, "timer"),
        ({"writes": True}, "share"),
        ({"resident": 5 << 30}, "memory"),
    )
    def test_is_refused_by_what_a_watched_run_shows(self, seen, reason):
        times = noisy(1, whole=0.1)
        report = simulate(
            lambda c: times(c)._replace(task_stats=task_stats(0.06, **seen)), budget=6
        )
        self.assertEqual(count(report, "sliced"), 0)
        self.assertIn(reason, report.outcome.workloads[0].notes[-1].text)

    def test_a_wait_in_the_cold_first_run_is_looked_at_again(self):
        times = noisy(1.03, whole=0.1)
        report = simulate(
            lambda c: times(c)._replace(
                task_stats=task_stats(0.06, waiting=0.03 * (c.number == 0))
            ),
            budget=6,
        )
        self.assertEqual(cell(report).judged_on, "sliced")

    @parameterized.named_parameters(
        ("fails", took(0.01, exit_code=1)),
        ("hangs", took(999)),
        ("waits_for_a_lock", took(0.12, user_cpu=0.06, task_stats=task_stats(0.12, waiting=0.06))),
        ("spins_on_a_lock", took(0.12)),
        ("skips_its_work", took(0.005)),
        ("prints_something_else", took(0.06, stdout_bytes=99)),
    )
    def test_falls_back_if_the_second_side_alive(self, second):
        times = noisy(1, whole=0.1)
        report = simulate(
            lambda c: second if c.mode == "sliced" and not c.first else times(c), budget=10
        )
        self.assertBetween(count(report, "sliced"), 1, 3)
        self.assertEqual(cell(report).judged_on, "whole")
        self.assertIn("not-sliced", note_codes(report))

    @parameterized.parameters(0.03, 0.06, 0.17)
    def test_cache_refill_is_no_signal(self, cost_in_short_turns):
        for seed in range(10):
            times = noisy(1, whole=0.15, sliced=0.007, seed=seed)

            def program(call, times=times):
                turns = 0.001 / call.turn if call.turn and call.side == "head" else 0
                return took(times(call).elapsed * (1 + cost_in_short_turns * turns))

            self.assertEmpty(signals(simulate(program, budget=10, seed=seed)))

    def test_a_signal_that_shrinks_in_long_turns_does_not_stand(self):
        for seed in range(10):
            times = noisy(1, whole=0.15, seed=seed)

            def program(call, times=times):
                biased = call.turn and call.side == "head"
                return took(
                    times(call).elapsed
                    * (1 + (0.06 if call.turn < 0.003 else 0.04) if biased else 1)
                )

            self.assertEmpty(signals(simulate(program, budget=10, seed=seed)))

    @parameterized.parameters((1, 0.06), (1.05, -0.05))
    def test_refill_that_costs_the_same_in_long_turns_shows_in_cold_ones(self, ratio, cost):
        for seed in range(10):
            times = noisy(ratio, whole=0.15, sliced=0.025, seed=seed)

            def program(call, times=times):
                refill = cost * (3 if call.cold else 1) if call.turn and call.side == "head" else 0
                return took(times(call).elapsed * (1 + refill))

            self.assertNotEqual(cell(simulate(program, budget=10, seed=seed)).judged_on, "sliced")

    def test_slices_that_scatter_need_the_whole_runs_support(self):
        whole, sliced = noisy(1, whole=0.15, seed=1), noisy(1.08, sliced=0.04)
        report = simulate(lambda c: (sliced if c.turn else whole)(c), budget=8)
        self.assertGreater(count(report, "sliced"), 9)
        self.assertEmpty(signals(report))

    def test_a_sleep_seen_once_is_not_forgotten(self):
        times = noisy(1, whole=0.1)

        def program(call):
            slept = 0.002 * (call.number == 1)
            return times(call)._replace(task_stats=task_stats(0.06, waiting=slept, sleeping=slept))

        self.assertEqual(count(simulate(program, budget=6), "sliced"), 0)

    def test_whole_runs_cpu_time_can_contradict_too(self):
        rng = random.Random(0)

        def program(call):
            ratio = 1 if call.side == "base" else 0.97 if call.turn else 1.045
            cpu = 0.06 * ratio * rng.lognormvariate(0, 0.005)
            return took(cpu * (1 + rng.expovariate(3)), user_cpu=cpu)

        self.assertNotIn(cell(simulate(program, budget=6)).verdict, ("improved", "equivalent"))

    def test_a_signal_that_whole_runs_contradict_does_not_stand(self):
        whole, sliced = noisy(0.99, whole=0.03), noisy(1.15)
        report = simulate(lambda c: (sliced if c.turn else whole)(c), budget=5)
        self.assertGreater(count(report, "sliced"), 12)
        self.assertEmpty(signals(report))

    def test_lost_parallelism_leads_the_headline(self):
        rng = random.Random(0)

        def program(call):
            elapsed, cpu = (0.1, 0.1) if call.side == "head" else (0.09, 0.17)
            elapsed *= rng.lognormvariate(0, 0.01 if call.turn else 0.2)
            parallel = 0.08 * (call.side == "base")
            return took(elapsed, user_cpu=cpu, task_stats=task_stats(elapsed, parallel=parallel))

        report = simulate(program, budget=10)
        self.assertEqual((cell(report).verdict, cell(report).judged_on), ("regressed", "sliced"))
        self.assertEqual(cell(report, "cpu").verdict, "improved")
        self.assertStartsWith(report.outcome.headline, "Regressed: elapsed")


if __name__ == "__main__":
    absltest.main()
