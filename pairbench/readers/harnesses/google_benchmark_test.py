import json

from absl.testing import absltest, parameterized

from pairbench.readers.harnesses import registry
from pairbench.testing import processes
from pairbench.testing.harnesses import HarnessCase


def row(name, time=1.0, **keys):
    return {
        "name": name,
        "run_type": "iteration",
        "iterations": 9,
        "real_time": time,
        "cpu_time": time,
        "time_unit": "ns",
        **keys,
    }


def aggregate(name, kind, time):
    return row(f"{name}_{kind}", time, run_type="aggregate", aggregate_name=kind)


class GoogleTest(HarnessCase):
    def read(self, *rows, **more):
        return self.collect("google-benchmark", json.dumps({"benchmarks": rows}), **more)

    @parameterized.parameters(
        "4,25e+02", "1,310,720", "1.310.720", "1.310,5", "1\u202f310", "1'310"
    )
    def test_numbers_in_a_locale_are_named_as_such(self, number):
        text = json.dumps({"benchmarks": [row("a", 777)]}).replace("777", number)
        with self.assertRaisesRegex(ValueError, "locale .*real_time.* LC_ALL"):
            self.collect("google-benchmark", text)

    def test_other_broken_json_is_not_blamed_on_the_locale(self):
        text = json.dumps({"load_avg": [1.5, 2], "benchmarks": [row("a")]}, separators=(",", ": "))
        with self.assertRaisesRegex(ValueError, "^Expecting"):
            self.collect("google-benchmark", text[:-2])

    def test_a_shared_run_has_no_cpu_clock_for_a_manual_time(self):
        results = processes.new_folder(self) / "results"
        results.write_text(json.dumps({"benchmarks": [row("a/manual_time"), row("b")]}))
        readings = registry.collect("google-benchmark", results, results, {}, shared=True)
        self.assertCountEqual(
            readings.values(), ["benchmark:a/manual_time", "benchmark:b", "benchmark:b [cpu_time]"]
        )

    def test_memory_totals_are_not_judged_by_default(self):
        self.read(row("a", allocs_per_iter=1, total_allocated_bytes=9, net_heap_growth=9))
        reader = registry.reader_for("google-benchmark")
        judged = filter(reader.is_judged_by_default, self.readings.figures.values())
        self.assertEqual([one.measure for one in judged], ["time", "cpu_time", "allocs_per_iter"])

    def test_repetitions_are_one_sample_and_aggregates_none(self):
        median = aggregate("a", "median", 500)
        values = self.read(row("a", 1), row("a", 2), row("a", 30), median)
        self.assertEqual(values, {"a": 2e-9, "a [cpu_time]": 2e-9})

    def test_units_are_converted(self):
        values = self.read(row("a", 990, time_unit="us"), row("b", 1.01, time_unit="ms"))
        self.assertAlmostEqual(values["b"] / values["a"], 1.0202, places=4)

    def test_a_rate_is_better_when_higher_and_another_counter_is_as_the_suite_says(self):
        counters = {
            "bytes_per_second": 5,
            "rows": 7,
            "each": 2e-6,
            "hits": 1,
            "other": 3,
            "odd": float("nan"),
        }
        console = "a  1 ns  1 ns  9 bytes_per_second=5/s rows=7/s each=2us hits=1 other=3\n"
        values = self.read(
            row("a", label="x", **counters), stdout=console, better={"hits": "higher"}
        )
        self.assertEqual(self.kind("a [bytes_per_second]"), ("bytes-per-second", "higher"))
        self.assertEqual(self.kind("a [rows]"), ("per-second", "higher"))
        self.assertEqual(self.kind("a [each]"), ("seconds", "lower"))
        self.assertEqual(self.kind("a [hits]"), ("count", "higher"))
        self.assertEqual(self.kind("a [other]"), ("count", None))
        self.assertLen(values, 7)

    @parameterized.parameters("", "my n=")
    def test_a_counter_has_the_unit_of_its_own_benchmark(self, label):
        units = {"a<1, 2>": "k/s", "b_mean": "ns", "c": ""}
        console = "".join(f"{n}   1 ns   1 ns   9 {label}5{unit}\n" for n, unit in units.items())
        names = ("a<1, 2>", "b", "c")
        self.read(*(row(name, **{"my n": 5}) for name in names), stdout=console)
        self.assertEqual(
            [self.kind(f"{name} [my n]") for name in names],
            [("per-second", "higher"), ("seconds", "lower"), ("count", None)],
        )

    def test_a_failed_or_skipped_benchmark_has_no_time_of_zero(self):
        values = self.read(row("a"), row("b", 0, error_occurred=True), row("c", 0, skipped=True))
        self.assertCountEqual(values, ["a", "a [cpu_time]"])
        self.assertEqual(self.readings.mishaps, {"b": "failed", "c": "skipped"})

    @parameterized.parameters(1, -1)
    def test_two_benchmarks_of_one_name_stay_apart_in_any_order(self, step):
        values = self.read(*[row("a", 1, family_index=0), row("a", 5, family_index=1)][::step])
        self.assertEqual((values["a"], values["a#2"]), (1e-9, 5e-9))

    def test_a_benchmark_that_reports_only_aggregates_has_its_median(self):
        values = self.read(row("a"), aggregate("b", "mean", 9), aggregate("b", "median", 4))
        self.assertCountEqual(values, ["a", "a [cpu_time]", "b", "b [cpu_time]"])
        self.assertEqual(values["b"], 4e-9)

    def test_a_counter_replaces_none_of_the_harnesss_own_keys(self):
        own = json.dumps(row("a", 2))[:-1]
        text = f'{{"benchmarks": [{own}, "real_time": 7.0, "skipped": 4.0, "z": 5.0}}]}}'
        values = self.collect("google-benchmark", text, stdout="a  2 ns  2 ns  9  7  4  5/s\n")
        self.assertContainsSubset(
            {"a": 2e-9, "a [counter real_time]": 7, "a [skipped]": 4}.items(), values.items()
        )
        self.assertEqual(self.kind("a [z]"), ("per-second", "higher"))

    def test_colours_hide_nothing(self):
        text = json.dumps({"benchmarks": [row("a", n=5, label="RED")]}).replace("RED", "\x1b[31m")
        console = "\x1b[0;32ma \x1b[m\x1b[0;33m 1 ns  1 ns \x1b[m\x1b[0;36m 9\x1b[m n=5/s\x1b[m\n"
        self.collect("google-benchmark", text, stdout=console)
        self.assertEqual(self.kind("a [n]"), ("per-second", "higher"))

    @parameterized.parameters(
        "{", "[]", '{"benchmarks": [1]}', '{"benchmarks": [{"name": 1}]}', "[" * 100_000
    )
    def test_other_text_cannot_be_read(self, text):
        with self.assertRaises(ValueError):
            self.collect("google-benchmark", text)


if __name__ == "__main__":
    absltest.main()
