"""`compare` with more than two commands, and `rivals`."""

import json
from pathlib import Path

import jsonschema
from absl.testing import absltest

import pairbench
from pairbench.formats.schemas import schema
from pairbench.testing.commands import ONE_PAIR, CommandCase

PACKAGE = Path(pairbench.__file__).parent
SUITE = """\
[rival.same]
version = ["./same", "-V"]

[[workload]]
name = "job"
command = ["{binary}"]
rivals = { same = ["./same"], other = ["./other"], absent = ["no-such-program"] }

[[workload]]
name = "alone"
command = ["false"]
"""


class ContestTest(CommandCase):
    def bundle(self, *arguments, status=0):
        self.call(*arguments, "--output", "r.json", status=status)
        stored = json.loads(self.output.read_text())
        jsonschema.validate(stored, schema("bundle"))
        return stored

    def results(self, ranking):
        return {one["name"]: one["results"] for one in ranking["standings"]}

    def test_each_command_is_paired_with_the_first_and_all_share_one_error(self):
        stored = self.bundle("compare", "echo a", "echo b", "echo a", "--repetitions", "15")
        self.assertEqual({r["sides"]["base"]["label"] for r in stored["reports"]}, {"echo a"})
        errors = [r["contract"]["policy"]["method"]["error_share"] for r in stored["reports"]]
        self.assertEqual(errors, [0.005, 0.005])
        self.assertEqual(
            self.results(stored["rankings"][0]),
            {"echo a": "first", "echo b": "differ", "echo a (command 3)": "unchecked"},
        )
        self.assertLessEqual(max(map(len, self.stdout.splitlines())), 80)
        for view in ("terminal", "markdown", "html"):
            self.call("show", "r.json", "--format", view)
            self.assertIn("Other results than the first", " ".join(self.stdout.split()))
            self.assertEmpty(self.stderr)

    def test_too_few_pairs_rank_nothing_and_say_why(self):
        self.bundle("compare", "true a", "true b", "true c", *ONE_PAIR)
        self.assertIn("Nothing is ranked: no ratio has an interval.", self.stdout)

    def test_one_that_fails_leaves_the_others_results_and_one_annotation(self):
        self.environment["GITHUB_ACTIONS"] = "true"
        stored = self.bundle("compare", "true", "false", "true a", *ONE_PAIR, status=1)
        self.assertCountEqual(self.results(stored["rankings"][0]), ["true", "true a"])
        commands = [
            line for line in (self.stdout + self.stderr).splitlines() if line.startswith("::")
        ]
        self.assertLen(commands, 1)
        self.assertStartsWith(commands[0], "::error title=Bench failed::")

    def test_a_rival_is_found_through_a_placeholder_or_the_working_directory(self):
        suite = '[[workload]]\nname = "w"\ncommand = ["{binary}"]\ncwd = "sub"\n'
        suite += 'rivals = { own = ["{binary}", "--alt"], near = ["./near"] }\n'
        script = "#!/bin/sh\necho yes\n"
        self.write({"pairbench.toml": suite, "tool": script, "sub/near": script})
        stored = self.bundle("rivals", "--binary", "tool", "--repetitions", "1")
        versions = [report["sides"]["head"]["version"] for report in stored["reports"]]
        self.assertEqual((stored["missing"], versions), ([], ["unknown", "yes"]))

    def test_rivals_are_checked_versioned_and_listed_if_missing(self):
        script = '#!/bin/sh\n[ "$1" = {} ] && echo {} || echo {}\n'
        self.write(
            {
                "pairbench.toml": SUITE,
                "tool": "#!/bin/sh\necho yes\n",
                "same": script.format("-V", "same 1.2", "yes"),
                "other": script.format("--version", "other 3", "no"),
            }
        )
        stored = self.bundle("rivals", "--binary", "tool", "--repetitions", "15")
        self.assertEqual(stored["missing"], ["absent"])
        self.assertEqual(
            [r["sides"]["head"]["version"] for r in stored["reports"]], ["same 1.2", "other 3"]
        )
        (ranking,) = stored["rankings"]
        self.assertEqual(
            self.results(ranking), {"tool": "first", "same": "same", "other": "differ"}
        )
        self.assertEqual(
            [one["name"] for one in ranking["standings"] if not one["rank"]], ["other"]
        )
        self.assertIn("Missing: absent.", " ".join(self.stdout.split()))

    def test_the_shipped_rivals_do_the_reference_programs_work(self):
        suite = (PACKAGE.parent / "fixtures/rivals.toml").read_text()
        self.write({"pairbench.toml": suite.replace("kind = ", "files = 40\nkind = ")})
        stored = self.bundle("rivals", "--binary", PACKAGE / "demo/base/finder", *ONE_PAIR)
        self.assertLen(stored["rankings"], 4)
        for ranking in stored["rankings"]:
            self.assertEqual(set(self.results(ranking).values()), {"first", "same"})


if __name__ == "__main__":
    absltest.main()
