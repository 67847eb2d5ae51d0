import csv
import io
import json

from absl.testing import absltest, parameterized

from pairbench.render.exports import bencher, go, hyperfine
from pairbench.render.exports import csv as spreadsheet
from pairbench.testing.reports import failed, summarized


class ExportsTest(parameterized.TestCase):
    def table(self, *names):
        return list(csv.DictReader(io.StringIO(spreadsheet.export([summarized(*names), failed()]))))

    def test_csv_has_a_row_for_each_cell_with_plain_numbers(self):
        rows = self.table('a, "b" é')
        self.assertLen(rows, 7)
        self.assertEqual(
            [rows[0][key] for key in ("workload", "fixture", "verdict")],
            ['a, "b" é', "", "regressed"],
        )
        self.assertAlmostEqual(float(rows[0]["difference"]), 0.006)

    @parameterized.parameters("=1+1", "+1", "-1", "@A1", " =1", "\t=1", "\r=1", "\uff1d1")
    def test_no_name_is_a_formula(self, name):
        self.assertIn(self.table(name)[0]["workload"][0], "'\\")

    def test_hyperfine_gets_each_sides_samples_and_no_warm_up(self):
        base, head = json.loads(hyperfine.export([summarized("a")]))["results"]
        self.assertEqual(
            (base["command"], base["times"], base["stddev"]), ("a [base]", [0.06] * 4, 0)
        )
        self.assertAlmostEqual(head["mean"], 0.066)
        self.assertEqual(
            head["measurements"][3]["memory_peak_resident"], {"value": 8 << 20, "unit": "byte"}
        )

    def test_go_gets_a_line_for_each_sample_and_names_of_one_word_that_stay_apart(self):
        base, head = go.export([summarized("a b/c-2", "a_b/c-2")]).split("side: head\n")
        self.assertEqual(base.count("BenchmarkPairs/workload=a%20b%2Fc%2D2 1 0.06 sec/op\n"), 4)
        self.assertEqual(head.count("BenchmarkPairs/workload=a_b%2Fc%2D2 1 0.066 cpu-sec/op\n"), 4)

    def test_bencher_gets_heads_nanoseconds_and_the_ratio(self):
        measures = json.loads(bencher.export([summarized("a")]))["a"]
        self.assertAlmostEqual(measures["latency"]["value"], 66e6)
        self.assertAlmostEqual(measures["latency-ratio"]["value"], 1.1)
        self.assertEqual(measures["peak-rss"]["upper_value"], 8 << 20)


if __name__ == "__main__":
    absltest.main()
