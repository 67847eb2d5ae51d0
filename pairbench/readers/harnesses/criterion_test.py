"""The files here have the shape that Criterion 0.3 to 0.8 save."""

import json

from absl.testing import absltest, parameterized

from pairbench.readers.harnesses import registry
from pairbench.readers.harnesses.criterion_runner import TARGET_LINE
from pairbench.readers.harnesses.readings import NoResultsError
from pairbench.testing import processes
from pairbench.testing.harnesses import HarnessCase

_OLD, _NEW = "\x7fELF Criterion Benchmark", "\x7fELF Criterion Benchmark discard-baseline"


def saved(folder, name, *, mean=100.0, slope=None, title=None, throughput=None):
    about = {"full_id": name, "title": title or name, "throughput": throughput}
    estimates = {"mean": {"point_estimate": mean}, "slope": slope and {"point_estimate": slope}}
    return {
        f"results.criterion/{folder}/{baseline}/{file}.json": json.dumps(data)
        for baseline in ("new", "base")
        for file, data in (("benchmark", about), ("estimates", estimates))
    }


class CriterionTest(HarnessCase):
    def test_the_time_is_the_slope_or_else_the_mean(self):
        files = saved("g/a", "g/a", slope=12.3456789) | saved("new", "new")
        self.assertEqual(
            self.collect("criterion", files=files), {"g/a": 1.23456789e-8, "new": 1e-7}
        )

    def test_names_that_repeat_are_kept_apart(self):
        long = "x" * 120
        files = (
            saved("p::one::/a", "a", mean=1)
            | saved("p::two::/a", "a", mean=2)
            | saved("p::two::/a_2", "a", mean=3, title="a #2")
            | saved("p::two::/x", long, mean=4, title=f"{long[:100]}...")
        )
        self.assertEqual(
            self.collect("criterion", files=files),
            {"p::one::a": 1e-9, "p::two::a": 2e-9, "p::two::a #2": 3e-9, f"p::two::{long}": 4e-9},
        )

    @parameterized.parameters(
        ({"Bytes": 50}, "bytes-per-second"),
        ({"Bits": 400}, "bytes-per-second"),
        ({"Elements": 50}, "per-second"),
        ({"ElementsAndBytes": {"elements": 50, "bytes": 7}}, "per-second"),
    )
    def test_throughput_is_a_rate(self, throughput, unit):
        values = self.collect("criterion", files=saved("a", "a", throughput=throughput))
        self.assertEqual(values["a [thrpt]"], 5e8)
        self.assertEqual(self.kind("a [thrpt]"), (unit, "higher"))

    @parameterized.parameters(
        "a      time:   [99.0 cycles 100.0 cycles 101.0 cycles]",
        "a\n        time:   [99.0 cycles 100.0 cycles 101.0 cycles]",
        "test a ... bench:         100 cycles/iter (+/- 1)",
    )
    def test_another_measurement_is_not_taken_for_nanoseconds(self, printed):
        stdout = f"{TARGET_LINE}p::t::\n{printed}\nb      time:   [99.000 µs 100.00 µs 101.00 µs]\n"
        files = saved("p::t::/a", "a") | saved("p::t::/b", "b", mean=1e5)
        self.assertEqual(
            self.collect("criterion", stdout=stdout, files=files),
            {"p::t::a [measurement]": 100, "p::t::b": 1e-4},
        )

    def test_a_benchmark_that_took_no_time_failed(self):
        stdout = "Criterion.rs ERROR: At least one measurement of benchmark b took zero time per"
        self.collect("criterion", stdout=stdout, files=saved("a", "a"))
        self.assertEqual(self.readings.mishaps, {"b": "failed"})

    def test_no_results_give_the_command_to_use(self):
        with self.assertRaisesRegex(NoResultsError, "cargo bench"):
            self.collect("criterion", stdout="Testing a\nSuccess\n")

    def flags(self, code, *arguments):
        folder = processes.new_folder(self)
        (folder / "program").write_text(code)
        return registry.reader_for("criterion").flags(folder / "program", arguments)

    def test_a_run_is_as_short_as_the_version_allows(self):
        self.assertContainsSubset(["--bench", "--measurement-time=0.1"], self.flags(_NEW))
        self.assertContainsSubset(["--bench", "--measurement-time=1"], self.flags(_OLD))

    def test_no_flag_clashes_with_the_users(self):
        given = ("--bench", "-n", "--quick", "--warm-up-time", "2", "--measurement-time=3")
        self.assertEqual(self.flags(_NEW, *given), ["--nresamples=1001"])

    @parameterized.parameters("", "\x7fELF libtest", "#!/bin/sh\n# Criterion Benchmark")
    def test_another_program_gets_no_flags(self, code):
        self.assertEmpty(self.flags(code, "--bench"))


if __name__ == "__main__":
    absltest.main()
