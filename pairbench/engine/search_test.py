import random

from absl.testing import absltest, parameterized

from pairbench.engine.search import Search, StopSearchError
from pairbench.testing.simulation import cell, noisy, simulate

LAST = 32


class History:
    """Commits with known costs, measured by the real sampler."""

    def __init__(self, cost, broken=(), noise=0.02, seed=0):
        self.cost, self.broken, self.noise = cost, broken, noise
        self.rng = random.Random(seed)
        self.asked = []

    def compare(self, base, head, threshold, effort):
        self.asked.append((base, head, effort))
        if head in self.broken:
            return None
        program = noisy(
            self.cost(head) / self.cost(base), self.noise, seed=self.rng.getrandbits(30)
        )
        return cell(simulate(program, threshold=threshold, budget=8 * effort, slicing=False))

    def search(self, compare=None):
        return Search(LAST, self.compare(0, LAST, 2, 1), 2, compare or self.compare).run()


def step_at(culprit):
    return lambda position: 1.1 if position >= culprit else 1


class BisectionTest(parameterized.TestCase):
    @parameterized.parameters(1, 2, 13, 31, 32)
    def test_the_culprit_is_found_and_confirmed_against_its_parent(self, culprit):
        history = History(step_at(culprit), seed=culprit)
        self.assertEqual(history.search()[:3], (culprit - 1, culprit, "confirmed"))
        self.assertEqual(history.asked[-1][:2], (culprit - 1, culprit))
        self.assertLessEqual(len(history.asked), 8)

    def test_of_two_slow_commits_the_first_is_named(self):
        history = History(lambda position: step_at(5)(position) * (1.5 if position >= 20 else 1))
        self.assertEqual(history.search()[:3], (4, 5, "confirmed"))

    def test_commits_that_do_not_build_are_skipped(self):
        self.assertEqual(
            History(step_at(9), broken=range(12, 25)).search()[:3], (8, 9, "confirmed")
        )
        self.assertEqual(History(step_at(9), broken=(8, 9)).search()[:3], (7, 10, "unmeasurable"))

    def test_a_gradual_drift_names_no_commit(self):
        answer = History(lambda position: 1.01 ** min(max(position - 8, 0), 14)).search()
        self.assertEqual((answer.why, answer.cell), ("gradual", None))
        self.assertLessEqual(answer.good, 10)
        self.assertGreaterEqual(answer.bad, 20)

    def test_an_unclear_step_is_sampled_further(self):
        history = History(step_at(13), noise=0.07)
        self.assertEqual(history.search()[:3], (12, 13, "confirmed"))
        self.assertIn(3, [effort for _, _, effort in history.asked])

    def test_one_wrong_step_is_put_right(self):
        history = History(step_at(20))

        def lying_once(base, head, threshold, effort):
            return history.compare(
                base, LAST if len(history.asked) == 1 else head, threshold, effort
            )

        self.assertEqual(history.search(lying_once)[:3], (19, 20, "confirmed"))

    def test_a_spent_budget_gives_the_range_that_is_left(self):
        history = History(step_at(20))

        def two_steps(*arguments):
            if len(history.asked) > 2:
                raise StopSearchError
            return history.compare(*arguments)

        self.assertEqual(history.search(two_steps), (16, 24, "stopped", None))


if __name__ == "__main__":
    absltest.main()
