"""Seeded simulations of the test and its interval."""

import numpy as np
from absl.testing import absltest, parameterized

from pairbench.analysis.method_v1 import betting
from pairbench.analysis.method_v1.shift import estimate_shift

# A large error share makes a broken bound show within a few hundred trials.
ERROR = 0.1
TRIALS = 200
LOOKS = (6, 7, 8, 9, 10, 12, 14, 17, 20, 25, 30, 40, 60, 90)


def steady(rng, runs):
    return 1 + rng.normal(0, 0.02, runs)


def heavy_tails(rng, runs):
    return 1 + 0.02 * rng.pareto(1.0, runs)


def drift(rng, runs):
    return steady(rng, runs) * 1.01 ** np.arange(runs)


def ties(rng, runs):
    return rng.choice([1.0, 1.125], runs, p=[0.8, 0.2])


def first_pays(rng, runs):
    return steady(rng, runs) * np.tile([1.2, 1], runs // 2)


def bursts(rng, runs):
    busy = np.cumsum(rng.random(runs) < 0.2) % 2
    return steady(rng, runs) * (1 + busy * rng.random(runs))


NOISES = [(n.__name__, n) for n in (steady, heavy_tails, drift, ties, first_pays, bursts)]


def pairs(rng, noise, ratio, count):
    """Log ratios and orders, from a machine whose speed does not depend on which side runs."""
    first, second = noise(rng, 2 * count).reshape(count, 2).T
    order = rng.choice([-1.0, 1.0], count)
    return np.log(ratio) + order * np.log(first / second), order


def ever_misses(differences, order, truth):
    intervals = (estimate_shift(differences[:n], order[:n], ERROR).interval for n in LOOKS)
    return any(bounds and not bounds[0] <= truth <= bounds[1] for bounds in intervals)


class ShiftTest(parameterized.TestCase):
    @parameterized.named_parameters(NOISES)
    def test_looking_often_keeps_false_alarms_within_the_error(self, noise):
        rng = np.random.default_rng(1)
        misses = sum(ever_misses(*pairs(rng, noise, 1, 90), 0) for _ in range(TRIALS))
        self.assertLessEqual(misses, ERROR * TRIALS)

    @parameterized.named_parameters(NOISES)
    def test_intervals_cover_a_true_change_at_every_look(self, noise):
        rng = np.random.default_rng(2)
        truth = np.log(1.05)
        misses = sum(ever_misses(*pairs(rng, noise, 1.05, 90), truth) for _ in range(TRIALS // 2))
        self.assertLessEqual(misses, ERROR * TRIALS // 2)

    def test_going_on_from_a_noisier_series_keeps_the_error(self):
        rng = np.random.default_rng(7)
        misses = 0
        for _ in range(TRIALS):
            earlier, later = rng.standard_t(2, 5) * 0.1, rng.normal(0, 0.01, 90)
            found = (betting.interval(later[:n], ERROR, earlier) for n in (1, 2, 4, *LOOKS))
            misses += any(bounds and not bounds[0] <= 0 <= bounds[1] for bounds in found)
        self.assertLessEqual(misses, ERROR * TRIALS)

    def test_the_simulation_catches_an_unrandomized_order(self):
        rng = np.random.default_rng(3)
        first, second = first_pays(rng, 180).reshape(90, 2).T
        self.assertTrue(ever_misses(np.log(first / second), np.ones(90), 0))

    @parameterized.named_parameters(NOISES)
    def test_finds_and_sizes_five_percent(self, noise):
        rng = np.random.default_rng(4)
        shifts = [estimate_shift(*pairs(rng, noise, 1.05, 300), 0.001) for _ in range(20)]
        self.assertGreaterEqual(sum(shift.interval[0] > 0 for shift in shifts), 18)
        self.assertAlmostEqual(np.median([s.estimate for s in shifts]), np.log(1.05), delta=0.005)

    def test_a_penalty_for_going_first_is_learned_and_removed(self):
        low, high = estimate_shift(
            *pairs(np.random.default_rng(5), first_pays, 1, 200), 0.01
        ).interval
        self.assertLess(high - low, 0.04)

    @parameterized.parameters(0.01, 0.001, 1e-5)
    def test_an_interval_needs_the_fewest_values(self, error):
        fewest = betting.fewest_values(error)
        self.assertGreater(2**fewest, 2 / error)
        self.assertIsNone(betting.interval(np.full(fewest - 1, 0.5), error))
        self.assertIsNotNone(betting.interval(np.full(fewest, 0.5), error))

    def test_the_forecast_is_near_what_deciding_takes(self):
        values = np.random.default_rng(6).normal(0.03, 0.1, 4000)
        forecast = len(values) + betting.values_to_refute(values, 0.001)
        series = values.reshape(5, 800)
        taken = [
            next(n for n in range(20, 801, 10) if betting.interval(row[:n], 0.001)[0] > 0)
            for row in series
        ]
        self.assertBetween(np.median(taken) / forecast, 0.5, 2)


if __name__ == "__main__":
    absltest.main()
