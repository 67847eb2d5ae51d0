"""Phases and counts, from fake programs' verdict lines to cells."""

import json
import random

from absl.testing import absltest, parameterized

from pairbench.analysis.summary import recomputed
from pairbench.formats.report import Report
from pairbench.testing.fakes import took
from pairbench.testing.reports import phased
from pairbench.testing.simulation import cell, note_codes

NOT_RUN = {"_tag": "not-run"}


def verdicts(report):
    cells = report.outcome.workloads[0].cells
    return {c.metric.removeprefix("phase:"): c.verdict for c in cells if "phase" in c.metric}


class PhasesTest(parameterized.TestCase):
    def test_the_slow_phase_is_named_and_its_times_come_from_the_line(self):
        report = phased({"read": 100, "solve": 300}, {"read": 100, "solve": 400})
        expected = {"read": "no-signal", "solve": "regressed", "phase_total": "regressed"}
        self.assertEqual(verdicts(report), expected)
        self.assertIn("solve", report.outcome.headline)
        solve = cell(report, "phase:solve")
        self.assertEqual(
            (solve.base.samples, solve.base.shares), ([0.3] * 4, [solve.base.shares[0]] * 4)
        )
        self.assertAlmostEqual(solve.base.shares[0], 0.75)
        self.assertAlmostEqual(solve.difference, 0.1)
        self.assertEqual(cell(report).base.median, 1)

    def test_a_stored_report_recomputes_to_the_same_cells(self):
        report = phased({"a": 100, "b": NOT_RUN}, {"a": 150, "b": 3, "c": 1})
        self.assertEqual(recomputed(Report.model_validate_json(report.model_dump_json())), report)

    def test_an_overlapping_phase_stays_out_of_the_total(self):
        report = phased({"a": 100, "check": 50}, {"a": 100, "check": 90}, overlapping=["check"])
        self.assertEqual(cell(report, "phase_total").head.median, 0.1)
        self.assertEqual(verdicts(report)["check"], "regressed")

    def test_a_phase_that_head_runs_in_parallel_leaves_bases_total_whole(self):
        report = phased({"a": 100, "b": 100}, {"a": 120, "b": {"ms": 100, "overlapping": True}})
        total = cell(report, "phase_total")
        self.assertEqual((total.base.median, total.head.median), (0.2, 0.12))
        self.assertEqual(total.verdict, "not-measured")
        self.assertEqual(cell(report, "phase:a").base.shares[0], 0.5)

    def test_a_phase_that_an_older_base_lacks_is_not_measured_and_nor_is_the_total(self):
        report = phased({"a": 100}, {"a": 100, "b": 50})
        expected = {"a": "no-signal", "b": "not-measured", "phase_total": "not-measured"}
        self.assertEqual(verdicts(report), expected)
        lacking = cell(report, "phase:b")
        self.assertEqual((lacking.base, lacking.ratio, lacking.head.median), (None, None, 0.05))

    def test_a_phase_that_was_split_is_no_improvement(self):
        report = phased({"run": 150}, {"run": 100, "report": 50}, contained={"run": ["report"]})
        expected = {"run": "not-measured", "report": "not-measured", "phase_total": "no-signal"}
        self.assertEqual(verdicts(report), expected)
        self.assertIsNone(cell(report, "phase:run").ratio)

    def test_once_both_sides_record_the_inner_phase_the_outer_is_compared(self):
        sides = {"run": 100, "report": 50}, {"run": 150, "report": 50}
        self.assertEqual(
            verdicts(phased(*sides, contained={"run": ["report"]}))["run"], "regressed"
        )

    def test_a_phase_that_did_not_run_is_not_zero_but_the_totals_compare(self):
        report = phased({"a": 100, "b": NOT_RUN}, {"a": 100, "b": 50})
        self.assertEqual(cell(report, "phase:b").reason, "base did not run it")
        self.assertEqual(verdicts(report)["phase_total"], "regressed")

    def test_a_misspelled_phase_gets_a_warning(self):
        self.assertIn("phases-unseen", note_codes(phased({"a": 1}, {"a": 1}, overlapping=["b"])))

    def test_a_flip_of_one_whole_millisecond_is_no_news(self):
        report = phased({"a": 3}, {"a": 4}, policy={"budget": 200})
        self.assertEqual(verdicts(report)["a"], "equivalent")

    def test_sampling_goes_on_until_the_phase_is_found(self):
        rng = random.Random(1)

        def durations(slow):
            return lambda: {"a": 500 * rng.gauss(1, 0.01), "b": slow * rng.gauss(1, 0.1)}

        report = phased(
            durations(500),
            durations(600),
            program=lambda call: took(1.1 if call.side == "head" else 1),
            policy={"budget": 2000, "slicing": False},
        )
        self.assertEqual(verdicts(report)["b"], "regressed")
        self.assertNotIn(verdicts(report)["a"], ("regressed", "improved"))

    @parameterized.parameters(("", "stream-invalid"), ('{"_tag":"verdict"', "stream-undecodable"))
    def test_a_run_with_no_usable_line_fails_with_its_exit_code_and_stderr(self, text, code):
        report = phased({"a": 1}, text, program=lambda _: took(1, stderr_tail="warned"))
        (invalid,) = report.outcome.invalid
        self.assertEqual(
            (invalid.code, invalid.exit_code, invalid.stderr_tail), (code, 0, "warned")
        )


class CountsTest(parameterized.TestCase):
    def line(self, ms, **counts):
        return json.dumps({"_tag": "verdict", "phaseDurations": {"a": ms}, "counts": counts})

    def test_timing_lines_are_no_change_of_work(self):
        report = phased(self.line(5, files=3), self.line(12345, files=3))
        same_work = report.outcome.workloads[0].same_work
        self.assertEqual((same_work.status, same_work.counts.head), ("same", {"files": 3}))

    @parameterized.parameters("stdout", "counts")
    def test_fewer_items_in_less_time_is_no_improvement(self, mode):
        report = phased(self.line(90, files=3, rows=8), self.line(45, files=3, rows=4), mode=mode)
        same_work = report.outcome.workloads[0].same_work
        self.assertEqual((same_work.status, same_work.differing), ("changed", ["rows"]))
        self.assertEqual(set(verdicts(report).values()), {"no-signal"})

    def test_head_may_add_a_count_but_not_lose_one(self):
        few, more = self.line(5, files=3), self.line(5, files=3, hits=2)
        found = (phased(*sides).outcome.workloads[0] for sides in ((few, more), (more, few)))
        self.assertEqual([one.same_work.status for one in found], ["same", "changed"])

    def test_sides_that_show_nothing_of_their_work_get_a_note(self):
        self.assertIn("no-output", note_codes(phased(self.line(90, n=4), self.line(45))))
        self.assertNotIn("no-output", note_codes(phased(self.line(90, n=4), self.line(45, n=4))))

    def test_without_counts_nothing_is_verified(self):
        report = phased(self.line(90), self.line(45, rows=4), mode="counts")
        self.assertEqual(set(verdicts(report).values()), {"workload-unverified"})

    def test_counts_that_vary_within_a_side_are_reported_as_that(self):
        numbers = iter(range(100))
        report = phased(self.line(90, rows=0), lambda: self.line(45, rows=next(numbers)))
        same_work = report.outcome.workloads[0].same_work
        self.assertEqual(same_work.status, "unverified")
        self.assertIn("head's counts vary", same_work.reason)


if __name__ == "__main__":
    absltest.main()
