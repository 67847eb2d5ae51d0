"""The lines here have the shape that the reporter writes."""

import json
from pathlib import Path

from absl.testing import absltest

from pairbench.readers.harnesses import registry
from pairbench.readers.harnesses.readings import NoResultsError
from pairbench.testing.harnesses import HarnessCase


def task(name, *tasks, state="pass", **more):
    return {"name": name, "state": state, "tasks": tasks, "project": ""} | more


def line(*files, package="", filtered=False):
    return json.dumps({"package": package, "filtered": filtered, "files": files}) + "\n"


class VitestTest(HarnessCase):
    def test_a_name_has_its_file_and_suites_and_a_mean_is_in_milliseconds(self):
        file = task("a.bench.ts", task("sort", task("quick", mean=0.000123456789)))
        self.assertEqual(
            self.collect("vitest", line(file)), {"a.bench.ts > sort > quick": 1.23456789e-7}
        )

    def test_a_test_named_after_its_one_benchmark_is_named_once(self):
        file = task("a", task("x", task("x", mean=1)), project="bench")
        self.assertEqual(self.collect("vitest", line(file)), {"a > x": 0.001})

    def test_a_repeated_name_keeps_its_number_when_the_first_fails(self):
        file = task("a", task("x", state="fail"), task("x", mean=2), state="fail")
        self.assertEqual(self.collect("vitest", line(file)), {"a > x #2": 0.002})
        self.assertEqual(self.readings.mishaps, {"a > x": "failed"})

    def test_projects_and_packages_are_kept_apart(self):
        def file(project):
            return task("a", task("x", mean=1), project=project)

        lines = line(file("node (bench)"), file("dom"), package="p") + line(file(""), package="q")
        self.assertCountEqual(
            self.collect("vitest", lines), ["p > node > a > x", "p > dom > a > x", "q > a > x"]
        )

    def test_a_file_or_suite_fails_as_a_whole(self):
        hook = task("suite", task("y", state="skip"), state="fail")
        files = task("a", task("x", mean=1), hook, state="fail"), task("b", state="fail")
        self.assertEqual(self.collect("vitest", line(*files)), {"a > x": 0.001})
        self.assertEqual(self.readings.mishaps, {"a > suite": "failed", "b": "failed"})

    def test_what_a_filter_leaves_out_is_not_called_skipped(self):
        file = task("a", task("x", mean=1), task("y", state="skip"))
        self.collect("vitest", line(file))
        self.assertEqual(self.readings.mishaps, {"a > y": "skipped"})
        self.collect("vitest", line(file, filtered=True))
        self.assertEmpty(self.readings.mishaps)

    def test_no_results_give_the_command_to_use(self):
        with self.assertRaisesRegex(NoResultsError, "vitest bench"):
            self.collect("vitest")

    def test_the_user_keeps_their_node_options(self):
        variables = registry.reader_for("vitest").variables(Path("r"), {"NODE_OPTIONS": "--a"})
        own, preload = variables["NODE_OPTIONS"].split(" --require ")
        self.assertEqual(own, "--a")
        self.assertTrue(Path(json.loads(preload)).is_file())


if __name__ == "__main__":
    absltest.main()
