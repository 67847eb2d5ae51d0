from absl.testing import absltest, parameterized

from pairbench.sampling.time_allocation import Need, usual_seconds


class TimeAllocationTest(parameterized.TestCase):
    @parameterized.parameters((0, 2), (160, 40), (3600, 60))
    def test_long_builds_earn_a_quick_workload_more_time(self, builds, seconds):
        self.assertEqual(usual_seconds([Need(0.01, 11)], builds), seconds)


if __name__ == "__main__":
    absltest.main()
