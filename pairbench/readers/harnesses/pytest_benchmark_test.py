import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from unittest import mock

from absl.testing import absltest

from pairbench.readers.harnesses import reader
from pairbench.readers.harnesses.readings import Readings
from pairbench.readers.harnesses.registry import reader_for
from pairbench.testing import processes
from pairbench.testing.harnesses import HarnessCase

_SIDE = """
import sys, time, types
import pairbench_waits as plugin

name, benchmarks, delay = sys.argv[1:]
with open("log", "a", buffering=1) as log:
    time.sleep(float(delay))
    log.write(f"{name}-ready\\n")
    for _ in range(int(benchmarks)):
        plugin.pytest_runtest_call(types.SimpleNamespace(funcargs={"benchmark": None}))
        log.write(f"{name}-runs\\n")
plugin.pytest_sessionfinish()
"""


class PytestTest(HarnessCase):
    def test_its_flags_overrule_the_users(self):
        given = {"PYTEST_ADDOPTS": "--benchmark-disable --junit-prefix=ci"}
        variables = reader_for("pytest-benchmark").variables(Path("/a b"), given)
        flags = shlex.split(variables["PYTEST_ADDOPTS"])
        self.assertContainsSubsequence(flags, ["--benchmark-disable", "--benchmark-enable"])
        self.assertContainsSubsequence(flags, ["--junit-prefix=ci", "--junit-prefix="])
        self.assertIn("--benchmark-json=/a b", flags)

    def bulky(self, **keys):
        row = {"fullname": "t.py::a", "extra_info": {"data": 3}, **keys}
        row["stats"] = {"data": [0.5] * 300_000, "median": 0.5}
        return json.dumps({"benchmarks": [row]}, indent=4)

    @mock.patch.object(reader, "LIMIT_MIB", 1)
    def test_parameters_and_rounds_do_not_count_towards_the_limit(self):
        awkward = 'a"]}\\'
        params = {"text": awkward * 300_000, "nested": [{"data": [awkward]}, []]}
        values = self.collect("pytest-benchmark", self.bulky(params=params, param=awkward))
        self.assertEqual(values, {"t.py::a": 0.5, "t.py::a [data]": 3})

    @mock.patch.object(reader, "LIMIT_MIB", 1)
    def test_other_bulk_gets_a_way_out(self):
        with self.assertRaisesRegex(ValueError, "2 MiB, over the limit .* record less"):
            self.collect("pytest-benchmark", self.bulky(extra_info={"log": "x" * (2 << 20)}))

    def test_json_that_ends_within_the_bulk_is_refused(self):
        with self.assertRaisesRegex(ValueError, "cut short"):
            self.collect("pytest-benchmark", self.bulky()[:5000])

    def test_huge_names_are_shortened_and_stay_apart(self):
        rows = [{"fullname": f"t.py::a[{'x' * 9000}{n}]", "stats": {"median": n}} for n in (1, 2)]
        values = self.collect("pytest-benchmark", json.dumps({"benchmarks": rows}))
        self.assertCountEqual(values.values(), [1, 2])
        self.assertLess(max(map(len, values)), 200)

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

    def test_a_cpu_clock_stands_for_the_time_only_of_a_test_that_computes(self):
        def row(name, timer="process_time", waits=0, other_threads=0):
            return {
                "fullname": name,
                "stats": {"median": 1, "mean": 2, "rounds": 50},
                "options": {"timer": timer},
                "extra_info": {"pairbench": {"waits": waits, "other_threads": other_threads}},
            }

        rows = [
            row("computes", waits=2),
            row("sleeps", waits=50),
            row("delegates", other_threads=0.4),
            row("own_clock", timer="perf_counter"),
            row("no_plugin") | {"extra_info": {}},
        ]
        results, readings = processes.new_folder(self) / "results", Readings({})
        results.write_text(json.dumps({"benchmarks": rows}))
        reader_for("pytest-benchmark").read_shared(results, results, readings)
        clocks = {name: value for name, value in readings.values().items() if "[" in name}
        self.assertEqual(clocks, {"benchmark:computes [cpu_time]": 2})

    def test_the_plugin_does_not_hide_the_projects_modules(self):
        given = {"PYTEST_ADDOPTS": "-q", "PYTHONPATH": "/src"}
        variables = reader_for("pytest-benchmark").shared_variables(Path("/common"), given)
        first, plugins = variables["PYTHONPATH"].split(":")
        self.assertEqual(first, "/src")
        plugin = shlex.split(variables["PYTEST_ADDOPTS"])[-1]
        self.assertTrue(Path(plugins, f"{plugin}.py").is_file())

    def test_the_plugin_holds_a_benchmark_until_the_other_side_has_one_or_ends(self):
        folder = processes.new_folder(self)
        (folder / "common").touch()
        variables = reader_for("pytest-benchmark").shared_variables(
            folder / "common", {"PYTEST_ADDOPTS": ""}
        )

        def side(*arguments):
            command = [sys.executable, "-Bc", _SIDE, *arguments]
            return subprocess.Popen(command, cwd=folder, env=os.environ | variables)

        with side("a", "3", "0") as early, side("b", "1", "0.5") as late:
            self.assertEqual((early.wait(60), late.wait(60)), (0, 0))
        log = (folder / "log").read_text().split()
        self.assertLess(log.index("b-ready"), log.index("a-runs"))
        self.assertEqual(log.count("a-runs"), 3)

    def test_broken_xml_cannot_be_read(self):
        with self.assertRaisesRegex(ValueError, "not in the format of pytest-benchmark"):
            self.collect("pytest-benchmark", junit="<testsuite>")


if __name__ == "__main__":
    absltest.main()
