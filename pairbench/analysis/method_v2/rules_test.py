"""What method 2's verdicts mean, on fake programs."""

import collections
import random

import numpy as np
from absl.testing import absltest, parameterized

from pairbench.analysis.method_v2.finding import Rule, find
from pairbench.testing.fakes import task_stats, took
from pairbench.testing.reports import phased
from pairbench.testing.simulation import cell, noisy, note_codes, signals, simulate, workload


def longer(program, seconds):
    """Returns a program of 60 ms, stretched to `seconds`."""
    return lambda call: took(program(call).elapsed * seconds / 0.06)


def uneven(usual, rare, one_in, noise):
    """Returns a program whose head takes `usual` times base's time, or at times `rare` times."""
    rng, runs = random.Random(0), collections.Counter()

    def program(call):
        runs[call.side] += 1
        ratio = 1 if call.side == "base" else usual if runs["head"] % one_in else rare
        return took(0.06 * ratio * rng.lognormvariate(0, noise))

    return program


class MeaningTest(parameterized.TestCase):
    @parameterized.product(ratio=(0.99, 1.01), noise=(0.003, 0.02))
    def test_half_the_threshold_is_no_signal(self, ratio, noise):
        for seed in range(8):
            program = noisy(ratio, whole=0.05, shared=noise, seed=seed)
            self.assertEmpty(signals(simulate(program, budget=12, seed=seed)))

    @parameterized.parameters(0.002, 0.03)
    def test_a_side_whose_mean_is_worse_is_not_better(self, noise):
        report = simulate(uneven(0.9, 2, one_in=5, noise=noise), budget=30)
        self.assertNotIn("improved", (cell(report).verdict, cell(report, "cpu").verdict))
        self.assertIn("uneven", note_codes(report))
        self.assertIn("Some runs are far slower", report.outcome.headline)

    @parameterized.product(noise=(0.002, 0.01), slicing=(True, False))
    def test_a_side_whose_mean_is_far_worse_is_not_equivalent(self, noise, slicing):
        report = simulate(uneven(1, 2.2, one_in=4, noise=noise), budget=10, slicing=slicing)
        self.assertNotEqual(cell(report).verdict, "equivalent")

    def test_one_stray_run_does_not_hold_up_equivalence(self):
        report = simulate(uneven(1, 2.2, one_in=25, noise=0.002), budget=5, slicing=False)
        self.assertEqual(cell(report).verdict, "equivalent")

    @parameterized.parameters(0, 0.002, 0.03)
    def test_a_side_that_is_always_slower_and_sometimes_much_slower(self, noise):
        found = cell(simulate(uneven(1.2, 2.4, one_in=3, noise=noise), budget=30))
        self.assertEqual(found.verdict, "regressed")
        self.assertLess(found.pairs, 40)

    @parameterized.parameters((4, "no-signal"), (7, "regressed"))
    def test_a_count_that_never_varies_takes_few_pairs(self, pairs, verdict):
        rule = Rule(0.02, floor=0, base_median=10, error=0.001, counted=True)
        order = np.resize([1.0, -1.0], pairs)
        self.assertEqual(
            find(np.full(pairs, 10.0), np.full(pairs, 11.0), order, rule).verdict, verdict
        )

    def test_usage_that_the_kernel_discarded_is_not_judged(self):
        def program(call):
            lost = call.side == "head"
            stats = task_stats(0.06, unreaped=lost)
            return took(0.06, user_cpu=0.002 if lost else 0.06, task_stats=stats)

        report = simulate(program)
        verdicts = [cell(report, metric).verdict for metric in ("elapsed", "cpu", "peak_rss")]
        self.assertEqual(verdicts, ["equivalent", "not-measured", "not-measured"])
        self.assertIn("usage-discarded", note_codes(report))


class CarryOverTest(parameterized.TestCase):
    def evicting(self, refill, ratio, seed):
        """Returns a program whose sides use one cache, which takes head `refill` to fill."""
        times, last = noisy(ratio, whole=0.02, seed=seed), [None]

        def program(call):
            missed, last[0] = last[0] != call.side, call.side
            seconds = times(call).elapsed + refill * (missed and call.side == "head")
            stats = task_stats(seconds, written=("/cache/entry",))
            return took(seconds, task_stats=stats)

        return program

    def test_sides_that_evict_each_other_get_no_verdict(self):
        for seed in range(8):
            report = simulate(self.evicting(0.05, 1, seed), budget=8, seed=seed)
            self.assertEmpty(signals(report))
            self.assertIn("carry-over", note_codes(report))
            self.assertIsNone(cell(report).ratio)
            self.assertRegex(
                report.outcome.headline, "slower after the other .* a cache of its own.$"
            )

    @parameterized.parameters(4, 15)
    def test_workloads_that_evict_each_other_get_none_either(self, budget):
        workloads = [workload(name) for name in "abc"]
        for seed in range(8):
            report = simulate(self.evicting(0.05, 1, seed), workloads, budget=budget, seed=seed)
            self.assertEmpty(signals(report))

    def test_a_machine_with_two_speeds_is_not_taken_for_it(self):
        for seed in range(30):
            rng = random.Random(seed)

            def program(_, rng=rng):
                return took(0.06 * rng.choice((1, 1.3)) * rng.lognormvariate(0, 0.002))

            report = simulate(program, repetitions=8, seed=seed)
            self.assertNotIn("carry-over", note_codes(report))

    def test_a_regression_of_a_program_that_writes_stands(self):
        for seed in range(8):
            report = simulate(self.evicting(0, 1.3, seed), budget=8, seed=seed)
            self.assertEqual(cell(report).verdict, "regressed")


class LongRunTest(parameterized.TestCase):
    def test_ten_percent_in_a_run_of_twenty_seconds(self):
        reports = [simulate(longer(noisy(1.1, seed=s), 20), budget=400, seed=s) for s in range(10)]
        # Rarely, the coin gives every pair the same order, and then nothing is concluded.
        found = [report for report in reports if cell(report).verdict == "regressed"]
        self.assertGreaterEqual(len(found), 9)
        for report in found:
            self.assertBetween(cell(report).pairs, 4, 8)
            self.assertIn("few-pairs", note_codes(report))

    def test_a_noisy_run_with_time_for_five_pairs_gets_four_shared_ones(self):
        for seed in range(20):
            program = longer(noisy(1.1, whole=0.03, seed=seed), 10)
            self.assertEqual(
                cell(simulate(program, budget=135, seed=seed), "cpu").verdict, "regressed"
            )

    def test_a_gain_takes_eight_pairs(self):
        program = longer(noisy(0.8, whole=0.002), 20)
        early, later = (simulate(program, budget=budget, slicing=False) for budget in (300, 500))
        self.assertIn("an improvement takes 8 pairs", cell(early).reason)
        self.assertEqual(cell(later).verdict, "improved")

    def test_phases_are_decided_from_few_pairs_too(self):
        rng = random.Random(0)

        def printed(ms):
            return lambda: {"parse": ms * rng.lognormvariate(0, 0.003), "emit": 5000}

        program = longer(noisy(1.1), 20)
        report = phased(printed(10_000), printed(12_000), program, policy={"budget": 400})
        self.assertEqual(cell(report, "phase:parse").verdict, "regressed")
        self.assertBetween(cell(report, "phase:parse").pairs, 4, 8)

    @parameterized.named_parameters(
        ("bell", lambda rng: rng.lognormvariate(0, 0.1)),
        ("heavy_tail", lambda rng: 1 + min(0.02 * rng.paretovariate(1.2), 3)),
        ("two_speeds", lambda rng: rng.choice((1, 1.3)) * rng.lognormvariate(0, 0.002)),
    )
    def test_twelve_identical_workloads_under_a_tight_budget(self, noise):
        workloads, signalled = [workload(str(n)) for n in range(12)], 0
        for seed in range(8):
            rng = random.Random(seed)
            report = simulate(lambda _, rng=rng: took(noise(rng)), workloads, budget=240, seed=seed)
            signalled += bool(signals(report))
        self.assertEqual(signalled, 0)


if __name__ == "__main__":
    absltest.main()
