"""Method 1's results as released. If these fail, stored reports' verdicts have changed."""

import numpy as np
from absl.testing import absltest, parameterized

from pairbench.analysis import workload_notes
from pairbench.analysis.method_v1 import betting, finding, judges, shift, sliceable, sliced_checks
from pairbench.analysis.method_v1.finding import Rule, find

CONSTANTS = {
    betting: [1e-05, 1.0],
    finding: [30, 0.97],
    judges: [30, 4, 100000],
    shift: [6],
    sliceable: [0.005, 0.01, 0.01, 0.1, 1.6, 3],
    sliced_checks: [4, 8, 0.15, 0.025, 7, 0.03, 0.05],
    workload_notes: [2.5, 0.03, 0.01],
}


class FrozenTest(parameterized.TestCase):
    @parameterized.named_parameters(
        ("slower", 1, 1.05, 0, "regressed", (0.051609372, 0.03644, 0.0712, 1)),
        ("first_pays", 1.2, 1.05, 0, "regressed", (0.051572154, 0.02884, 0.0736, 1)),
        ("same", 1, 1, 0, "equivalent", (0.002819207, -0.01235, 0.02241, 1)),
        ("zeros", 1, 0.9, 1, "no-signal", (-0.638095238, -1.14311, -0.14244, 176.035810896)),
    )
    def test_fixed_samples_give_the_released_finding(self, first, ratio, offset, verdict, numbers):
        n = np.arange(60)
        order = np.where(n * n % 7 < 2, 1.0, -1.0)
        base = 1 + (n * 7 % 11) / 200
        head = ratio * (1 + (n * 5 % 13) / 240) * first**order * np.where(n % 17 == 3, 3, 1)
        rule = Rule(threshold=0.03, floor=0, base_median=1.0, error=0.001)
        found = find(base - offset, np.maximum(head - offset, 0), order, rule)
        self.assertEqual(found.verdict, verdict)
        results = (found.shift.estimate, *found.shift.interval, found.pairs_to_decide())
        self.assertSequenceAlmostEqual(results, numbers, places=8)

    def test_the_constants_are_the_released_ones(self):
        for module, released in CONSTANTS.items():
            numbers = [
                v for k, v in vars(module).items() if k.isupper() and type(v) in (int, float)
            ]
            self.assertCountEqual(numbers, released, module.__name__)


if __name__ == "__main__":
    absltest.main()
