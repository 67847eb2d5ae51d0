from absl.testing import absltest, parameterized

from pairbench.analysis import outcomes
from pairbench.analysis.outcomes import Problem
from pairbench.formats.outcome import Cell
from pairbench.formats.report import Bundle
from pairbench.testing import reports


def bundle(*missing, **entries):
    named = [report.model_copy(update={"entry": name}) for name, report in entries.items()]
    return Bundle(schema_version="1.0", reports=named, missing=list(missing))


def change(**fields):
    return Cell(metric="elapsed", unit="seconds", base=None, head=None, **fields)


class OutcomesTest(parameterized.TestCase):
    def test_each_entry_is_listed_under_its_problem(self):
        found = outcomes.entries_by_problem(
            bundle(
                "gone",
                quiet=reports.summarized(threshold=50),
                described=reports.summarized(schedule="alternate"),
                late=reports.aborted(),
                broken=reports.failed(),
                slow=reports.summarized(),
            )
        )
        self.assertEqual(
            list(found.items()),
            [
                (Problem.REGRESSED, ["slow"]),
                (Problem.FAILED, ["broken"]),
                (Problem.ABORTED, ["late"]),
                (Problem.NOT_JUDGED, ["described"]),
                (Problem.MISSING, ["gone"]),
            ],
        )

    @parameterized.parameters(("commands", Problem.REGRESSED), ("rivals", None))
    def test_a_slower_command_is_a_regression_and_a_slower_rival_is_not(self, contest, expected):
        slower = bundle(other=reports.summarized(contest=contest))
        self.assertEqual(outcomes.contest_problem(slower), expected)

    @parameterized.parameters(
        ("ratio", 1.6, 2, True),
        ("ratio", 1.5, 2, False),
        ("difference", 7, 10, True),
        ("difference", 5, 10, False),
    )
    def test_a_commit_explains_most_of_a_change_from_three_fifths(self, field, part, whole, most):
        cells = (change(**{field: value}) for value in (part, whole))
        self.assertEqual(outcomes.explains_most(*cells), most)


if __name__ == "__main__":
    absltest.main()
