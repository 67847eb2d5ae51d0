"""Sampling until decided, on fake programs."""

import collections
import random

from absl.testing import absltest, parameterized

from pairbench.formats.workload import Floors
from pairbench.testing.fakes import FakeExecutor, took
from pairbench.testing.simulation import cell, noisy, note_codes, signals, simulate, workload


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
        self.assertRegex(
            report.outcome.headline, "Improved: CPU time .*; elapsed time is undecided"
        )

    def test_time_goes_to_the_undecided(self):
        programs = {"clear": noisy(2), "unclear": noisy(1, whole=0.2, shared=0.2)}
        report = simulate(
            lambda c: programs[c.workload](c), [workload(n) for n in programs], budget=30
        )
        runs = collections.Counter(run.workload for run in report.runs)
        self.assertGreater(runs["unclear"], 8 * runs["clear"])

    def test_more_memory_is_found_while_time_is_undecided(self):
        times = noisy(1, whole=0.2, shared=0.2)
        report = simulate(
            lambda c: times(c)._replace(peak_rss=(20 if c.side == "head" else 10) << 20), budget=6
        )
        self.assertEqual(signals(report), [("work", "peak_rss")])


if __name__ == "__main__":
    absltest.main()
