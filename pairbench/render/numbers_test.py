from absl.testing import absltest, parameterized

from pairbench.formats.outcome import Cell, Distribution
from pairbench.render import numbers


def cell(base=None, head=None, **fields):
    def side(value):
        return Distribution(samples=[value], count=1, median=value, min=0, max=value, stdev=None)

    base, head = (None if value is None else side(value) for value in (base, head))
    return Cell(metric="elapsed", unit="seconds", base=base, head=head, **fields)


class FiguresTest(parameterized.TestCase):
    @parameterized.parameters(
        (0.00099, "seconds", "990 µs"),
        (0.00101, "seconds", "1.01 ms"),
        (0.99999, "seconds", "1.00 s"),
        (3600, "seconds", "3600 s"),
        (1e18, "seconds", "1.0e+18 s"),
        (0, "bytes", "0 B"),
        (3, "bytes", "3 B"),
        (3 << 19, "bytes", "1.50 MiB"),
        (None, "bytes", "-"),
    )
    def test_an_amount_gets_the_unit_that_suits_it(self, value, unit, text):
        self.assertEqual(numbers.amount(value, unit), text)

    @parameterized.parameters(
        (0.00099, 0.00101, ("990 µs", "1010 µs")),
        (0.00099, 12, ("990 µs", "12.0 s")),
        (None, 0.5, ("-", "500 ms")),
    )
    def test_medians_share_a_unit_unless_they_are_far_apart(self, base, head, texts):
        self.assertEqual(numbers.medians(cell(base, head)), texts)

    @parameterized.parameters(
        (1.03, (0.99, 1.05), "+3.0%", "-1.0% to +5.0%"),
        (0.99999, None, "+0.0%", "-"),
        (2.5, (1.9, 12), "2.50x", "1.90x to 12.0x"),
        (1.1, (0.01, 1e300), "+10.0%", "0.01x to 1e+300x"),
    )
    def test_a_ratio_is_a_percentage_or_if_large_a_factor(self, ratio, bounds, change, interval):
        shown = cell(ratio=ratio, interval=bounds)
        self.assertEqual((numbers.change(shown), numbers.interval(shown)), (change, interval))

    def test_without_a_ratio_the_difference_is_shown(self):
        shown = cell(difference=0.002, interval=(-0.0005, 0.004))
        self.assertEqual(numbers.change(shown), "+2.00 ms")
        self.assertEqual(numbers.interval(shown), "-500 µs to +4.00 ms")

    @parameterized.parameters((0.01, "1 s"), (90, "90 s"), (300, "5 min"), (36_000, "10 h"))
    def test_a_duration_is_rough(self, seconds, text):
        self.assertEqual(numbers.duration(seconds), text)


if __name__ == "__main__":
    absltest.main()
