from absl.testing import absltest

from pairbench.analysis.ranking import rankings
from pairbench.testing.fakes import took
from pairbench.testing.reports import summarized, with_elapsed_cells
from pairbench.testing.simulation import simulate


def contestant(name, ratio, interval):
    report = summarized("work", contest="commands").model_copy(update={"entry": name})
    return with_elapsed_cells(report, ratio=ratio, interval=interval)


class RankingTest(absltest.TestCase):
    def test_a_rank_counts_those_that_are_shown_to_be_faster(self):
        (ranking,) = rankings(
            [
                contestant("slow", 3, (2.5, 3.5)),
                contestant("untested", 0.1, None),
                contestant("alike", 1.01, (0.9, 1.1)),
                contestant("fast", 0.5, (0.4, 0.6)),
                contestant("about as slow", 3.3, (3.1, 3.6)),
            ]
        )
        self.assertEqual(
            [(one.name, one.rank) for one in ranking.standings],
            [
                ("fast", 1),
                ("old", 2),
                ("alike", 2),
                ("slow", 4),
                ("about as slow", 4),
                ("untested", None),
            ],
        )

    def test_two_that_cannot_be_told_apart_never_have_different_ranks(self):
        others = [contestant("vague", 1, (0.55, 1.4)), contestant("fast", 0.5, (0.4, 0.6))]
        (ranking,) = rankings(others)
        self.assertEqual({one.rank for one in ranking.standings}, {1})

    def test_a_contestant_whose_mean_is_worse_does_not_lead(self):
        def program(call):
            return took(0.06 if call.side == "base" else 0.12 if call.number % 5 == 0 else 0.054)

        (ranking,) = rankings([simulate(program, budget=10, contest="commands")])
        self.assertEqual([one.rank for one in ranking.standings], [1, 1])

    def test_reports_of_entries_are_not_ranked(self):
        self.assertEmpty(rankings([contestant("a", 1, None), summarized("work")]))


if __name__ == "__main__":
    absltest.main()
