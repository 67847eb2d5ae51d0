"""What the measuring commands tell GitHub Actions."""

import json
import re

from absl.testing import absltest, parameterized

from pairbench.testing.commands import ABBA, BY_SIZE, LARGE, MEASURE, ONE_PAIR, SMALL, CommandCase

FORGERY = "x | y\n::error::forged ##[error]forged 100%0A\r  ::warning::forged"


class ActionsTest(CommandCase):
    def setUp(self):
        super().setUp()
        self.summary = self.folder / "summary.md"
        self.environment |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(self.summary)}

    def annotation(self):
        """The one line of either stream that the runner would take for a command."""
        lines = re.split(r"[\r\n]", self.stdout + self.stderr)
        (line,) = (one for one in lines if one.lstrip().startswith("::") or "##[" in one)
        return line

    def test_a_regression_is_an_error_and_still_exits_with_0(self):
        self.sides(SMALL, LARGE, BY_SIZE)
        self.summary.write_text("Earlier.\n")
        self.call(*MEASURE, *ABBA)
        self.assertStartsWith(self.annotation(), "::error title=Bench regression::Regressed")
        self.assertStartsWith(self.summary.read_text(), "Earlier.\n\n**Regressed")

    @parameterized.parameters(
        ((*MEASURE, *ONE_PAIR), 0, "::notice"),
        (("compare", "true", "true", *ONE_PAIR), 0, "::notice"),
        (("demo", *ONE_PAIR), 0, "::notice"),
        (("compare", "true", "false"), 1, "::error title=Bench failed::"),
        ((*MEASURE, "--suite", "gone"), 1, "::error title=Bench aborted::"),
    )
    def test_each_outcome_has_one_annotation_and_a_summary(self, arguments, status, start):
        self.sides("true", "true")
        self.call(*arguments, status=status)
        self.assertStartsWith(self.annotation(), start)
        self.assertIn("**", self.summary.read_text())

    @parameterized.product(view=("terminal", "markdown", "json", "html"), status=(0, 1))
    def test_names_and_output_forge_nothing(self, view, status):
        self.write({"forgery": FORGERY})
        self.sides(SMALL, f"{LARGE}; cat forgery; cat forgery >&2; exit {status}", BY_SIZE)
        suite = self.folder / "pairbench.toml"
        suite.write_text(suite.read_text().replace('"job"', json.dumps(FORGERY)))
        self.call(*MEASURE, *ABBA, "--format", view, status=status)
        self.assertStartsWith(self.annotation(), "::error title=Bench ")
        self.assertNotIn("100%0A", self.annotation())
        if view == "json":
            self.assertEqual(json.loads(self.stdout)["runs"][0]["workload"], FORGERY)
        for table in re.findall(r"(?:^\|.*\n)+", self.summary.read_text(), re.MULTILINE):
            self.assertLen({len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}, 1)

    def test_the_summary_stays_within_githubs_limit(self):
        self.sides(SMALL, LARGE, BY_SIZE)
        self.summary.write_text("x" * ((1 << 20) - 600))
        self.call(*MEASURE, *ABBA)
        self.assertLessEqual(self.summary.stat().st_size, 1 << 20)
        self.assertIn("Regressed", self.summary.read_text())


if __name__ == "__main__":
    absltest.main()
