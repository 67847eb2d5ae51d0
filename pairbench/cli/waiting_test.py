"""`--resume` and `--precision`, through the real commands."""

import json

from absl.testing import absltest, parameterized

from pairbench.testing.commands import BY_SIZE, LARGE, MEASURE, SMALL, CommandCase, cell

COMPARE = ("compare", "true", "sleep 0.05")
RESUME = ("--resume", "r.json")


class ResumeTest(CommandCase):
    @parameterized.named_parameters(("compare", COMPARE), ("measure", MEASURE))
    def test_a_report_grows_in_place_and_is_shown_as_it_was_printed(self, command):
        self.sides(SMALL, LARGE, BY_SIZE)
        earlier = self.report(*command, "--repetitions", "2")
        report = self.report(*command, *RESUME)
        printed = self.stdout
        self.assertEqual(report["runs"][: len(earlier["runs"])], earlier["runs"])
        before, after = (cell(one, "elapsed")["head"]["samples"] for one in (earlier, report))
        self.assertEqual(after[:2], before)
        self.assertGreater(len(after), 2)
        self.call("show", "r.json")
        self.assertEqual(self.stdout, printed)
        self.call("show", "r.json", "--format", "json")
        self.assertEqual(json.loads(self.stdout), report)

    def test_a_refusal_is_one_line_and_leaves_the_output_as_it_was(self):
        self.report(*COMPARE, "--repetitions", "2")
        stored = self.output.read_text()
        self.write({"cut.json": stored[:-99]})
        for arguments, message in (
            (("compare", "true", "sleep 0", *RESUME), "resume r.json: the command of head changed"),
            ((*COMPARE, *RESUME, "--threshold", "9"), "resume r.json: its threshold is 2%, not 9%"),
            ((*COMPARE, "--resume", "cut.json"), "read the report cut.json: it is cut short"),
            ((*COMPARE, "--resume", "none"), "read the report none: No such file or directory"),
        ):
            self.call(*arguments, "--output", "r.json", status=1)
            self.assertEqual(self.stderr, f"pairbench: Cannot {message}.\n")
            self.assertEqual(self.output.read_text(), stored)

    def test_an_abort_before_any_run_leaves_the_output_as_it_was(self):
        self.sides(SMALL, LARGE, BY_SIZE)
        earlier = self.report(*MEASURE, "--repetitions", "2")
        (self.folder / "newer/tool").unlink()
        self.assertEqual(self.report(*MEASURE, *RESUME, status=1), earlier)
        self.assertRegex(self.stderr, "Cannot resume r.json: .*newer/tool")

    def test_a_run_that_fails_leaves_the_output_as_it_was(self):
        command = ("compare", "true", "sh -c 'test ! -e broke?'")
        earlier = self.report(*command, "--repetitions", "2")
        self.write({"broken": ""})
        self.assertEqual(self.report(*command, *RESUME, status=1), earlier)
        self.assertIn("r.json is left as it was", self.stderr)

    def test_a_ranking_cannot_be_resumed(self):
        self.call(*COMPARE, "echo", *RESUME, status=2)
        self.assertIn("compare only two", self.stderr)


class PrecisionTest(CommandCase):
    @parameterized.parameters(
        (["0"], "'0' is not between 0.01 and 99"),
        (["100%"], "'100%' is not between 0.01 and 99"),
        (["1", "--repetitions", "9"], "Leave out --repetitions"),
        (["1", "--schedule", "abba"], "Leave out --repetitions and --schedule"),
        (["1", "echo"], "Compare only two commands"),
    )
    def test_a_precision_that_cannot_be_met_is_refused(self, arguments, message):
        self.call("compare", "--precision", *arguments, *COMPARE[1:], status=2)
        self.assertIn(message, self.stderr)

    def test_the_precision_is_recorded_and_shown(self):
        self.sides(SMALL, LARGE, BY_SIZE)
        report = self.report(*MEASURE, "--precision", "1.5%")
        self.assertEqual(report["contract"]["policy"]["precision"], 1.5)
        self.assertIn("precision 1.5%", " ".join(self.stdout.split()))


if __name__ == "__main__":
    absltest.main()
