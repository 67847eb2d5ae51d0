"""The test for few pairs, under noise that its assumption does not allow for."""

import numpy as np
from absl.testing import absltest, parameterized

from pairbench.analysis import student

_TRIALS = 4000
_LOOKS = 16
_ERROR = 0.01

# Each gives the log of a run's time, for an array of runs.
_NOISES = {
    "bell": lambda rng, size: rng.normal(0, 0.01, size),
    "cauchy": lambda rng, size: 0.01 * rng.standard_cauchy(size),
    "stalls": lambda rng, size: 0.01 * rng.pareto(1.2, size),
    "bursts": lambda rng, size: rng.normal(0, 0.003, size) + 0.5 * (rng.random(size) < 0.15),
    "two_speeds": lambda rng, size: rng.normal(0, 0.001, size) + 0.3 * (rng.random(size) < 0.5),
}


class IntervalTest(parameterized.TestCase):
    @parameterized.named_parameters(*_NOISES.items())
    def test_misses_rarely_although_it_is_looked_at_after_every_pair(self, noise):
        runs = noise(np.random.default_rng(0), (_TRIALS, 2, _LOOKS))
        fewest = student.fewest_values(1, _ERROR)
        misses = 0
        for shifts in runs[:, 1] - runs[:, 0]:
            # That is what `elapsed` gets for this test, with the default metrics and slicing.
            looks = (student.interval(shifts[:n], fewest, _ERROR / 5) for n in range(_LOOKS + 1))
            misses += any(not low <= 0 <= high for low, high in filter(None, looks))
        self.assertLess(misses / _TRIALS, 1.25 * _ERROR)

    @parameterized.parameters((4, 0.004), (8, 0.001))
    def test_all_looks_together_keep_the_error_under_bell_shaped_noise(self, fewest, error):
        values = np.random.default_rng(0).standard_normal((200_000, 40))
        missed = np.zeros(len(values), bool)
        for count in range(fewest, 41):
            for cut in student.cuts(count, fewest):
                mean, standard_error = student.trimmed_mean(values[:, :count], cut)
                critical = student.critical_value(count, cut, fewest, error)
                missed |= abs(mean) > critical * standard_error
        self.assertBetween(missed.mean(), error / 3, error)

    def test_a_stray_pair_does_not_hide_a_change(self):
        values = np.array([-20, 4.8, 4.3, 5.0, 4.5, 5.7, 4.4, 5.3, 4.2]) / 100
        low, high = student.interval(values, 4, _ERROR / 4)
        self.assertBetween(low, 0.01, 0.045)
        self.assertBetween(high, 0.05, 0.08)

    def test_a_slow_run_is_not_left_out_to_show_no_change(self):
        values = np.array([70, 0.1, -0.1, 0.2, -0.2, 0.0, 0.1, -0.1, 0.0]) / 100
        self.assertGreater(student.interval(values, 4, _ERROR / 4)[1], 0.1)

    def test_forecasts_when_the_interval_will_pass_zero(self):
        pattern = np.array([0.01, 0.05, 0.03, 0.03])
        count = 4 + student.values_to_refute(pattern, 4, _ERROR / 4)
        first = next(
            n for n in range(4, 40) if student.interval(np.resize(pattern, n), 4, _ERROR / 4)[0] > 0
        )
        self.assertBetween(count, first, first + 2)
        self.assertEqual(student.values_to_refute(-pattern, 4, _ERROR / 4), np.inf)

    def test_four_quiet_pairs_are_enough(self):
        low, high = student.interval(np.array([0.098, 0.1, 0.101, 0.103]), 4, _ERROR / 4)
        self.assertBetween(low, 0.05, 0.1)
        self.assertBetween(high, 0.1, 0.15)

    @parameterized.parameters((1, 4), (12, 6), (100, 8))
    def test_more_workloads_need_more_pairs(self, workloads, pairs):
        self.assertEqual(student.fewest_values(workloads, _ERROR), pairs)

    @parameterized.parameters((2, 12.706), (4, 3.182), (5, 2.776), (11, 2.228), (99, 2.042))
    def test_agrees_with_the_table_of_t(self, count, quantile):
        # The first look gets two ninths of the error.
        critical = student.critical_value(count, 0, fewest=count, error=4.5 * 0.05)
        self.assertAlmostEqual(critical, quantile, places=3)


if __name__ == "__main__":
    absltest.main()
