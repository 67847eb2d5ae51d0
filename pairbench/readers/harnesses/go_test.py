from absl.testing import absltest, parameterized

from pairbench.formats.contract import Figure
from pairbench.readers.harnesses.go import Reader
from pairbench.readers.harnesses.readings import NoResultsError
from pairbench.testing.harnesses import HarnessCase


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

    @parameterized.parameters(
        ("BenchmarkA", "^BenchmarkA$"),
        ("BenchmarkA-16", "^BenchmarkA(-16)?$"),
        ("BenchmarkA/n-1/f(a|b).x-2", r"^BenchmarkA$/^n-1$/^f\(a\|b\)\.x(-2)?$"),
    )
    def test_the_pattern_for_one_benchmark(self, name, pattern):
        flags = Reader().flags_for_one(Figure(name=name), 7, ["t"])
        self.assertEqual(flags[:2], [f"-test.bench={pattern}", "-test.benchtime=7x"])

    @parameterized.product(
        [
            {"name": "BenchmarkPut", "pattern": "^BenchmarkPut$", "cpus": 1},
            {"name": "BenchmarkPut-2", "pattern": "^BenchmarkPut(-2)?$", "cpus": 2},
            {"name": "BenchmarkA/n-16", "pattern": "^BenchmarkA$/^n-16$", "cpus": 1},
        ],
        given=[["-test.cpu=1,2"], ["-test.cpu=16", "--test.cpu", "1, 2"]],
    )
    def test_a_listed_number_of_cpus_is_kept_for_one_benchmark(self, name, pattern, cpus, given):
        flags = Reader().flags_for_one(Figure(name=name), 7, ["t", *given])
        self.assertContainsSubset([f"-test.bench={pattern}", f"-test.cpu={cpus}"], flags)

    def test_each_number_of_cpus_is_a_benchmark(self):
        text = "BenchmarkPut\nBenchmarkPut \t 9\t 8 ns/op\nBenchmarkPut-2 \t 9\t 4 ns/op\n"
        self.assertEqual(self.read(text), {"BenchmarkPut": 8e-9, "BenchmarkPut-2": 4e-9})

    def test_tests_alone_get_advice(self):
        with self.assertRaisesRegex(NoResultsError, "-bench"):
            self.read("PASS\nok  \tm\t0.1s\n")


if __name__ == "__main__":
    absltest.main()
