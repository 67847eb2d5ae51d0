from absl.testing import absltest, parameterized

from pairbench.analysis import outcomes
from pairbench.formats.outcome import Note
from pairbench.render import footnotes
from pairbench.testing import reports
from pairbench.testing.fakes import took
from pairbench.testing.simulation import noisy, simulate, workload


def steady(names):
    workloads = [workload(name, floors={"elapsed": "5ms"}) for name in names]
    return simulate(lambda _: took(0.06), workloads, reports.SIDES, schedule="abba")


def below_table(report, shown=outcomes.overview_cells):
    return [note.text for note in footnotes.below_table(report, report.outcome, shown)]


class FootnotesTest(parameterized.TestCase):
    @parameterized.parameters(
        ([9], "9 s more for elapsed"),
        ([None, 9], "9 s more for b"),
        ([9, 9], "9 s more for each of 2 workloads"),
        ([300, None, 9, 70], "9 s to 5 min more for each of 3 workloads"),
    )
    def test_times_to_decide_make_one_note(self, waits, expected):
        outcome = steady("abcd"[: len(waits)]).outcome
        for result, wait in zip(outcome.workloads, waits, strict=True):
            result.cells[0] = result.cells[0].model_copy(update={"seconds_to_decide": wait})
        (note,) = footnotes.time_to_decide(outcome)
        self.assertEqual(note.text, f"Deciding would take about {expected}.")

    def test_a_workload_that_signals_needs_no_more_time(self):
        report = reports.with_elapsed_cells(reports.summarized(), seconds_to_decide=9)
        self.assertEmpty(footnotes.time_to_decide(report.outcome))

    @parameterized.parameters(
        ("equivalent", 1.06, True), ("equivalent", 1.02, False), ("no-signal", 1.06, False)
    )
    def test_the_floor_is_named_where_the_threshold_cannot_explain(self, verdict, high, named):
        report = reports.with_elapsed_cells(steady("ab"), verdict=verdict, interval=(0.99, high))
        text = "Equivalent by the floor, not the threshold: within 5.00 ms for elapsed."
        self.assertEqual(below_table(report), [text] * named)

    @parameterized.parameters(("sliced", "on runs that took turns"), ("shared", "by CPU time"))
    def test_the_star_is_explained_only_where_it_is_shown(self, kind, how):
        report = reports.with_elapsed_cells(steady("a"), judged_on=kind)
        self.assertStartsWith(below_table(report)[0], f"* Judged {how}")
        self.assertEmpty(below_table(report, lambda result: result.cells[1:]))

    @parameterized.parameters((1, "a: Hm."), (5, "a, b, c and 2 more: Hm."), (6, "Hm."))
    def test_a_shared_note_is_given_once(self, count, expected):
        report = steady("abcdef")
        for result in report.outcome.workloads[:count]:
            result.notes.append(Note(code="test", text="Hm."))
        self.assertEqual(below_table(report), [expected])

    @parameterized.parameters(
        ((1.09, 1.11), False), ((1.08, 1.11), True), ((1.09, 1.12), True), (None, True)
    )
    def test_a_precision_that_was_not_reached_is_named(self, interval, named):
        report = simulate(noisy(1.1), [workload(metrics=["elapsed"])], reports.SIDES, precision=1)
        report = reports.with_elapsed_cells(report, ratio=1.1, interval=interval, judged_on="whole")
        text = (
            "The precision of 1% was not reached for elapsed. "
            "Allow more time, with --budget or --resume."
        )
        self.assertEqual(below_table(report), [text] * named)

    @parameterized.parameters((None, False), (6, True))
    def test_sampling_reaches_the_precision_unless_the_budget_ends(self, budget, named):
        report = simulate(noisy(1.5, whole=0.02, shared=0.02), precision=0.7, budget=budget)
        self.assertEqual("was not reached" in " ".join(below_table(report)), named)

    def test_warnings_come_first(self):
        report = steady("a")
        report.outcome.workloads[0].notes.append(Note(code="test", text="Aside."))
        report.outcome.notes.append(Note(code="test", text="Beware.", warning=True))
        self.assertEqual(below_table(report), ["Beware.", "Aside."])


if __name__ == "__main__":
    absltest.main()
