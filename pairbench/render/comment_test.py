from absl.testing import absltest

from pairbench.analysis.bundling import bundle
from pairbench.render.comment import render_comment
from pairbench.testing import reports

LINK = "https://pages.example/result"


class CommentTest(absltest.TestCase):
    def test_two_thousand_rows_fit_with_the_regressions_first_and_a_link(self):
        report = reports.summarized(*(f"{number} 漢字|" * 5 for number in range(1000)))
        quiet = reports.with_elapsed_cells(report, verdict="equivalent")
        for workload in quiet.outcome.workloads:
            del workload.cells[1:]
        late = reports.summarized("last").model_copy(update={"entry": "late"})
        entries = [quiet, quiet.model_copy(update={"entry": "second"}), late]
        text = render_comment(bundle(entries, []), LINK, 65_000)
        self.assertBetween(len(text.encode()), 60_000, 65_000)
        rows = [line for line in text.splitlines() if line.startswith("|")][2:]
        self.assertRegex(rows[0], r"^\| late: last .* regressed \|$")
        self.assertIn(f"{2002 - len(rows):,} more rows", text)
        self.assertEndsWith(text, f"({LINK})\n")

    def test_names_mention_nobody_and_the_weaker_bound_is_stated(self):
        text = render_comment(bundle([reports.summarized("@team <b>", "x")], []), LINK, 65_000)
        self.assertNotRegex(text, r"@team|[^\\]<b>|more rows")
        self.assertIn("2 of 70", text)


if __name__ == "__main__":
    absltest.main()
