import json
import shlex
from pathlib import Path

from absl.testing import absltest, parameterized

from pairbench.readers.harnesses.readings import NoResultsError
from pairbench.readers.harnesses.registry import collect, variables
from pairbench.testing import processes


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


class HarnessCase(parameterized.TestCase):
    def collect(self, harness, results="", stdout="", junit="", better=None):
        folder = processes.new_folder(self)
        for name, text in {"results": results, "stdout": stdout, "results.xml": junit}.items():
            (folder / name).write_bytes(text.encode())
        self.readings = collect(harness, folder / "results", folder / "stdout", better or {})
        return {name.removeprefix("benchmark:"): v for name, v in self.readings.values().items()}

    def kind(self, name):
        figure = self.readings.figures[f"benchmark:{name}"]
        return figure.unit, figure.better


class GoogleTest(HarnessCase):
    def read(self, *rows, **more):
        return self.collect("google-benchmark", json.dumps({"benchmarks": rows}), **more)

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


class GoTest(HarnessCase):
    def read(self, text):
        return self.collect("go", stdout=text)

    def test_every_unit_is_a_figure(self):
        values = self.read(
            "Unit score better=higher\n"
            "BenchmarkA-2 \t 10\t 1500 ns/op\t 2.5 MB/s\t 16 B/op\t 0 allocs/op\t"
            " 3 p99-ms 4 score 5 odd\n"
        )
        self.assertEqual(list(values.values()), [1.5e-6, 2.5e6, 16, 0, 0.003, 4, 5])
        self.assertEqual(
            [self.kind(name) for name in values],
            [
                ("seconds", "lower"),
                ("bytes-per-second", "higher"),
                ("bytes", "lower"),
                ("count", "lower"),
                ("seconds", "lower"),
                ("count", "higher"),
                ("count", None),
            ],
        )

    @parameterized.parameters("\n", "\r\n")
    def test_equal_names_in_two_packages_stay_apart(self, end):
        lines = [
            "pkg: m/a",
            "BenchmarkX 1 1 ns/op",
            "PASS",
            "ok  \tm/a\t1s",
            "--- FAIL: BenchmarkY",
            "pkg: m/b",
            "BenchmarkX 1 2 ns/op",
            "FAIL",
            "FAIL\tm/b\t1s",
        ]
        values = self.read(end.join(lines))
        self.assertEqual(values, {"m/a.BenchmarkX": 1e-9, "m/b.BenchmarkX": 2e-9})
        self.assertEqual(self.readings.mishaps, {"m/b.BenchmarkY": "failed"})

    def test_what_a_benchmark_prints_does_not_hide_its_result(self):
        values = self.read(
            "BenchmarkA\nBenchmarkA-2  \thello\nthere\n     100\t 7 ns/op\n3 4 apples\n"
        )
        self.assertEqual(values, {"BenchmarkA-2": 7e-9})

    @parameterized.parameters(
        "Benchmark setup\nBenchmarkA-2 \tBenchmark setup\nBenchmarkB done\n     100\t 7 ns/op\n",
        "BenchmarkA\n.....BenchmarkA-2   \t     100\t 7 ns/op\n",
        ".BenchmarkA-2   \t....1000000000\t 7 ns/op\n",
        "BenchmarkA-2 \t\n3\t4 apples\n     100\t 7 ns/op\n",
        "BenchmarkA-2 \t7\t2024-01-02 started\n     100\t 7 ns/op\n",
        "BenchmarkA-2 \t\n3 4 apples\n     100\t 7 ns/op\n",
    )
    def test_printed_text_is_no_name_and_no_result(self, text):
        self.assertEqual(self.read(text), {"BenchmarkA-2": 7e-9})

    def test_a_printed_line_that_looks_like_a_result_does_not_hide_the_time(self):
        values = self.read("BenchmarkA \t7\t2 apples\n     100\t 7 ns/op\n")
        self.assertEqual(values, {"BenchmarkA": 7e-9})

    def test_no_reported_metric_is_mixed_into_the_time(self):
        values = self.read("BenchmarkA 1 5 ns/op 3 sec/op 2 time\nBenchmarkB 1 4 sec/op\n")
        expected = {"A": 5e-9, "A [sec/op]": 3, "A [counter time]": 2, "B": 4}
        self.assertEqual(values, {f"Benchmark{name}": v for name, v in expected.items()})

    @parameterized.named_parameters(
        ("build_failure", "FAIL\tb [build failed]\n"),
        ("panic", "--- FAIL: BenchmarkZ\npanic: x\nexit status 2\nFAIL\tb\t1s\n"),
        ("after_a_printed_pass", "check: PASS\n--- FAIL: BenchmarkZ\n"),
        ("panic_after_a_pass", "--- FAIL: BenchmarkZ\ncheck: PASS\nexit status 2\nFAIL\tb\t1s\n"),
        ("early_exit", "--- FAIL: BenchmarkZ\nexit status 1\nFAIL\tb\t1s\n"),
        ("panic_of_a_test_binary", "--- FAIL: BenchmarkZ\n"),
    )
    def test_one_failed_benchmark_does_not_excuse_a_crash(self, text):
        first = "pkg: a\nBenchmarkX 1 1 ns/op\n--- FAIL: BenchmarkY\nFAIL\nFAIL\ta\t1s\n"
        with self.assertRaisesRegex(NoResultsError, "package b failed"):
            self.read(f"{first}pkg: b\n{text}")

    def test_tests_alone_get_advice(self):
        with self.assertRaisesRegex(NoResultsError, "-bench"):
            self.read("PASS\nok  \tm\t0.1s\n")


class PytestTest(HarnessCase):
    def test_its_flags_overrule_the_users(self):
        given = {"PYTEST_ADDOPTS": "--benchmark-disable --junit-prefix=ci"}
        flags = shlex.split(variables("pytest-benchmark", Path("/a b"), given)["PYTEST_ADDOPTS"])
        self.assertContainsSubsequence(flags, ["--benchmark-disable", "--benchmark-enable"])
        self.assertContainsSubsequence(flags, ["--junit-prefix=ci", "--junit-prefix="])
        self.assertIn("--benchmark-json=/a b", flags)

    def test_the_junit_file_tells_what_failed_or_was_skipped(self):
        rows = [
            {
                "fullname": f"t/x.py::{name}",
                "stats": {"median": 0.5, "mean": 9},
                "extra_info": {"n": 2, "s": "x"},
            }
            for name in ("test_a", "C::test_b[1]")
        ]
        junit = """<testsuites><testsuite>
            <testcase file="t/x.py" classname="t.x" name="test_a"/>
            <testcase file="t/x.py" classname="t.x.C" name="test_b[1]"><failure/></testcase>
            <testcase file="t/x.py" classname="t.x" name="test_c"><skipped message="no"/></testcase>
            <testcase file="t/y.py" classname="" name="t.y"><skipped message="no"/></testcase>
            <testcase file="t/x.py" classname="t.x" name="test_d">
                <skipped message="Skipping non-benchmark"/></testcase>
            </testsuite></testsuites>"""
        values = self.collect("pytest-benchmark", json.dumps({"benchmarks": rows}), junit=junit)
        self.assertEqual(values, {"t/x.py::test_a": 0.5, "t/x.py::test_a [n]": 2})
        self.assertEqual(
            self.readings.mishaps,
            {"t/x.py::C::test_b[1]": "failed", "t/x.py::test_c": "skipped", "t/y.py": "skipped"},
        )

    def test_an_inherited_test_fails_under_its_own_name(self):
        names = ("t/x.py::test_a", "T/x.py::C::test_b[a/b]")
        rows = [{"fullname": name, "stats": {"median": 1}} for name in names]
        junit = """<testsuite>
            <testcase file="mixin.py" classname="T.x.C" name="test_b[a/b]"><failure/></testcase>
            <testcase file="mixin.py" classname="t.x.C" name="test_c"><error/></testcase>
            </testsuite>"""
        values = self.collect("pytest-benchmark", json.dumps({"benchmarks": rows}), junit=junit)
        self.assertCountEqual(values, names[:1])
        self.assertCountEqual(self.readings.mishaps, [names[1], "t/x.py::C::test_c"])


if __name__ == "__main__":
    absltest.main()
