"""Workloads that are harnesses. Their figures are printed, so no clock decides."""

import json

from absl.testing import absltest, parameterized

from pairbench.testing.commands import ABBA, MEASURE, CommandCase, cell, notes, workload


def printing(*lines, status=0):
    return "cat <<'END'\n" + "\n".join(lines) + f"\nEND\nexit {status}"


class HarnessTest(CommandCase):
    def go(self, base, head, *flags, status=0):
        self.sides(base, head, 'harness = "go"')
        return self.report(*MEASURE, *flags, status=status)

    def states(self, report):
        cells = (one for one in workload(report)["cells"] if one["verdict"])
        return {one["label"]: one.get("absence", one["verdict"]) for one in cells}

    @parameterized.parameters((ABBA, "no-signal"), (("--repetitions", "40"), "equivalent"))
    def test_each_benchmark_is_a_cell_and_a_rate_is_better_when_higher(self, flags, unchanged):
        report = self.go(
            printing(
                "pkg: m", "BenchmarkA 1 100 ns/op 50 MB/s 0 allocs/op", "BenchmarkB 1 9 ns/op 1 x/s"
            ),
            printing(
                "pkg: m", "BenchmarkA 9 125 ns/op 40 MB/s 0 allocs/op", "BenchmarkB 1 9 ns/op 2 x/s"
            ),
            *flags,
        )
        self.assertEqual(
            self.states(report),
            {
                "BenchmarkA": "regressed",
                "BenchmarkA [MB/s]": "regressed",
                "BenchmarkA [allocs/op]": unchanged,
                "BenchmarkB": unchanged,
                "BenchmarkB [x/s]": "improved",
            },
        )
        self.assertEqual(report["outcome"]["headline"], "Regressed: BenchmarkA rose by 25.0%.")
        self.assertEqual(workload(report)["same_work"]["status"], "unchecked")
        self.assertNotIn("outputs-differ", notes(report))
        self.assertRegex(self.stdout, r"BenchmarkA +100 ns +125 ns")
        for view in ("markdown", "html", "json"):
            self.call("show", "r.json", "--format", view)
            self.assertIn("BenchmarkB", self.stdout)
            self.assertEmpty(self.stderr)

    def test_what_became_of_a_benchmark_is_shown(self):
        base = [f"Benchmark{name}-2 1 5 ns/op" for name in ("Kept", "Gone", "Skips", "Fails/a")]
        head = ["BenchmarkKept-2 1 5 ns/op", "BenchmarkNew-2 1 5 ns/op"]
        head += ["--- SKIP: BenchmarkSkips", "--- FAIL: BenchmarkFails", "FAIL"]
        report = self.go(printing(*base), printing(*head, status=1), *ABBA)
        self.assertEqual(
            self.states(report),
            {
                "BenchmarkKept-2": "no-signal",
                "BenchmarkGone-2": "removed",
                "BenchmarkSkips-2": "skipped",
                "BenchmarkFails/a-2": "failed",
                "BenchmarkNew-2": "added",
            },
        )
        self.assertIn("Failed in the harness: BenchmarkFails/a-2.", report["outcome"]["headline"])

    def test_a_package_is_named_where_two_have_one_benchmark(self):
        both = printing(
            "pkg: a",
            "BenchmarkX 1 1 ns/op",
            "BenchmarkY 1 1 ns/op",
            "pkg: b",
            "BenchmarkX 1 9 ns/op",
        )
        self.assertCountEqual(
            self.states(self.go(both, both, *ABBA)), ["a.BenchmarkX", "BenchmarkY", "b.BenchmarkX"]
        )

    @parameterized.parameters(
        (printing("BenchmarkA 1 1 ns/op", "cannot compile", status=1), "nonzero-exit"),
        (printing("cannot compile"), "stream-invalid"),
    )
    def test_a_harness_that_fails_as_a_whole_fails_the_report(self, head, code):
        (invalid,) = self.go(printing("BenchmarkA 1 1 ns/op"), head, status=1)["outcome"]["invalid"]
        self.assertEqual(invalid["code"], code)
        self.assertIn("cannot compile", self.stderr)

    def test_google_benchmark_is_told_where_to_write(self):
        def writing(time, unit):
            row = {"name": "a", "real_time": time, "cpu_time": time, "time_unit": unit}
            return f"echo '{json.dumps({'benchmarks': [row]})}' > \"$BENCHMARK_OUT\""

        self.sides(writing(990, "us"), writing(1.01, "ms"), 'harness = "google-benchmark"')
        report = self.report(*MEASURE, "--repetitions", "20")
        self.assertEqual(report["outcome"]["headline"], "Regressed: a rose by 2.0%.")

    @parameterized.parameters(
        ('["allocs/op"]', {"BenchmarkA [allocs/op]": "no-signal"}, 0),
        ('["time"]', {"BenchmarkA": "regressed"}, 3),
        ('["ns/op", "B/op"]', {"BenchmarkA": "regressed", "BenchmarkA [B/op]": "no-signal"}, 3),
    )
    def test_figures_choose_what_gates(self, figures, states, status):
        base, head = (printing(f"BenchmarkA 1 {ns} ns/op 8 B/op 1 allocs/op") for ns in (5, 9))
        self.sides(base, head, f'harness = "go"\nfigures = {figures}')
        report = self.report(*MEASURE, *ABBA, "--fail-on-regression", status=status)
        self.assertEqual(self.states(report), states)
        self.assertIn(next(iter(states)), self.stdout)

    @parameterized.parameters(("alocs/op", "from: time, allocs/op, hits."), ("hits", "`better`"))
    def test_a_figure_that_would_judge_nothing_is_an_error(self, name, advice):
        both = printing("BenchmarkA 1 5 ns/op 1 allocs/op 3 hits")
        self.sides(both, both, f'harness = "go"\nfigures = ["{name}"]')
        outcome = self.aborts("environment-incomplete", *MEASURE)["outcome"]
        self.assertIn(name, outcome["reason"])
        self.assertIn(advice, outcome["next_action"])

    @parameterized.parameters(
        ("a/manual_time", "", 0),
        ("a/process_time/manual_time/threads:2", "", 0),
        ("a/real_time", "", 0),
        ("a/process_time/real_time", "", 3),
        ("a/threads:2", "", 3),
        ("a/manual_time", 'figures = ["cpu_time"]', 3),
    )
    def test_cpu_time_gates_only_where_it_is_the_work(self, name, keys, status):
        def writing(cpu):
            row = {"name": name, "real_time": 5, "cpu_time": cpu, "time_unit": "ms"}
            return f"echo '{json.dumps({'benchmarks': [row]})}' > \"$BENCHMARK_OUT\""

        self.sides(writing(1), writing(2), f'harness = "google-benchmark"\n{keys}')
        report = self.report(*MEASURE, *ABBA, "--fail-on-regression", status=status)
        self.assertEqual(cell(report, f"benchmark:{name} [cpu_time]")["ratio"], 2)

    def test_check_fails_for_one_failed_benchmark(self):
        self.sides(
            "",
            printing("BenchmarkA 1 1 ns/op", "--- FAIL: BenchmarkB", "FAIL", status=1),
            'harness = "go"',
        )
        self.call("check", "--binary", "newer/tool", status=1)
        self.assertIn("BenchmarkB", self.stdout)


if __name__ == "__main__":
    absltest.main()
