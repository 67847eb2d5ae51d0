"""Statistics, the eight-run rule, comparability and sameness, on chosen samples."""

import itertools
import statistics

from absl.testing import absltest, parameterized

from pairbench.analysis.headline import gate
from pairbench.analysis.summary import recomputed
from pairbench.errors import PairbenchError
from pairbench.formats.contract import Side
from pairbench.formats.report import Report
from pairbench.testing.fakes import FakeExecutor, took
from pairbench.testing.simulation import cell, noisy, note_codes, simulate, workload


def scripted(base, head, **fields):
    """Each side takes these times in turn, after a warm-up that is far off."""
    times = {"base": iter([50, *base]), "head": iter([50, *head])}
    return lambda call: took(next(times[call.side]), **fields)


def built(identity, **inputs):
    return Side(build_identity=identity, identity_inputs=inputs)


class DescriptionTest(parameterized.TestCase):
    def test_alternate_describes_and_does_not_judge(self):
        base, head = [3, 1, 2, 5, 4], [6, 9, 7, 8, 30]
        report = simulate(scripted(base, head), schedule="alternate")
        found = cell(report)
        self.assertEqual(found.base.samples, base)
        self.assertEqual((found.head.count, found.head.median), (5, 8))
        self.assertEqual((found.head.min, found.head.max), (6, 30))
        self.assertAlmostEqual(found.head.stdev, statistics.stdev(head))
        self.assertEqual((found.ratio, found.difference, found.verdict), (8 / 3, 5, None))
        self.assertEqual(gate(report.outcome.workloads), "blind")

    @parameterized.parameters((False, True), (True, False))
    def test_only_a_users_own_build_is_warned_of_as_unoptimized(self, demo, warned):
        sides = [Side(compilation_mode="fastbuild")] * 2
        report = simulate(noisy(1), sides=sides, schedule="abba", demo=demo)
        self.assertEqual("development-build" in note_codes(report), warned)

    def test_one_sample_has_no_deviation(self):
        report = simulate(scripted([1], [2]), schedule="alternate", repetitions=1)
        self.assertIsNone(cell(report).base.stdev)

    def test_absent_is_never_zero(self):
        def program(call):
            return took(1, first_stdout=None, stdout_bytes=0) if call.side == "base" else took(1)

        report = simulate(program, [workload(same_work="none")], schedule="abba")
        latency, size = cell(report, "first_stdout"), cell(report, "stdout_bytes")
        self.assertEqual(
            (latency.base, latency.ratio, latency.verdict), (None, None, "not-measured")
        )
        self.assertEqual((size.ratio, size.difference), (None, 3))

    def test_a_stored_report_recomputes_to_itself(self):
        report = simulate(noisy(1.03, whole=0.1), budget=6)
        stored = Report.model_validate_json(report.model_dump_json())
        self.assertEqual(cell(report).judged_on, "shared")
        self.assertEqual(recomputed(stored), stored)

    def test_a_missing_run_is_refused(self):
        report = simulate(noisy(1), schedule="abba")
        damaged = report.model_copy(update={"runs": report.runs[:4] + report.runs[5:]})
        with self.assertRaisesRegex(PairbenchError, "pair 1 of work"):
            recomputed(damaged)


class EightRunRuleTest(parameterized.TestCase):
    @parameterized.parameters(
        ([100, 100, 100, 100], [103, 103, 103, 103], "regressed"),
        ([100, 100, 100, 100], [97, 97, 97, 97], "improved"),
        ([100, 100, 100, 100], [102.9, 102.9, 102.9, 102.9], "no-signal"),
        ([100, 100, 100, 150], [150, 200, 200, 200], "no-signal"),
        ([100, 100, 100, 149], [150, 200, 200, 200], "regressed"),
    )
    def test_needs_no_overlap_and_three_percent(self, base, head, verdict):
        report = simulate(scripted(base, head), schedule="abba")
        self.assertEqual(cell(report).verdict, verdict)
        self.assertIn("abba-bound", note_codes(report))

    def test_two_of_seventy_orderings_signal(self):
        times = [10, 20, 30, 40, 50, 60, 70, 80]
        verdicts = [
            cell(simulate(scripted(base, set(times) - set(base)), schedule="abba")).verdict
            for base in itertools.combinations(times, 4)
        ]
        self.assertEqual((len(verdicts), verdicts.count("no-signal")), (70, 68))

    def test_the_threshold_can_be_set(self):
        report = simulate(scripted([100] * 4, [105] * 4), threshold=6, schedule="abba")
        self.assertEqual(cell(report).verdict, "no-signal")


class GateTest(parameterized.TestCase):
    @parameterized.parameters(
        (6, None, "blind"), (30, None, "regressed"), (6, ["allocs/op"], "clear")
    )
    def test_constant_allocations_do_not_stand_in_for_untested_times(self, pairs, figures, answer):
        jitter = itertools.cycle([0, 0, 1])

        def output(call):
            time = (1000 if call.side == "base" else 2000) + next(jitter)
            return f"BenchmarkA 1 {time} ns/op 1 allocs/op\n".encode()

        workloads = [workload("a", harness="go", figures=figures)]
        report = simulate(FakeExecutor(lambda _: took(0.1), output), workloads, repetitions=pairs)
        self.assertEqual(gate(report.outcome.workloads), answer)


class ComparabilityTest(parameterized.TestCase):
    CHANGED = (built("1", Makefile="a", other="c"), built("2", Makefile="b", other="c"))

    @parameterized.parameters("adaptive", "abba")
    def test_different_identities_drop_every_ratio(self, schedule):
        report = simulate(noisy(2), sides=self.CHANGED, schedule=schedule)
        cells = report.outcome.workloads[0].cells
        self.assertEqual({c.ratio for c in cells} | {c.interval for c in cells}, {None})
        self.assertEqual(cell(report).verdict, "not-comparable")
        self.assertGreater(cell(report).head.median, cell(report).base.median)
        self.assertEqual(report.outcome.headline, "Not comparable: the builds differ in Makefile.")
        self.assertEqual(gate(report.outcome.workloads), "blind")

    def test_an_accepted_change_is_compared_and_labelled(self):
        report = simulate(noisy(2), sides=self.CHANGED, accept_build_change=True)
        self.assertEqual(cell(report).verdict, "regressed")
        self.assertIn("build-change-accepted", note_codes(report))

    def test_an_unknown_identity_keeps_the_ratio_with_a_note(self):
        report = simulate(noisy(2), sides=(built("1"), built(None)))
        self.assertEqual(cell(report).verdict, "regressed")
        self.assertIn("identity-unknown", note_codes(report))

    @parameterized.parameters(("r", True), ("other", False))
    def test_identical_stubs_need_identical_runfiles(self, runfiles, identical):
        sides = [Side(binary_sha256="b", runfiles_sha256=digest) for digest in ("r", runfiles)]
        report = simulate(noisy(1), sides=sides, schedule="abba")
        self.assertEqual(report.outcome.identical_binaries, identical)


class SameWorkTest(absltest.TestCase):
    def test_half_the_work_is_never_an_improvement(self):
        report = simulate(FakeExecutor(noisy(0.5), lambda call: call.side.encode()))
        self.assertEqual(report.outcome.workloads[0].same_work.status, "changed")
        self.assertEqual(cell(report).verdict, "no-signal")
        self.assertStartsWith(cell(report).reason, "workload changed")

    def test_output_that_varies_within_a_side_is_unverified(self):
        report = simulate(FakeExecutor(noisy(0.5), lambda call: b"%d" % call.number))
        self.assertEqual(cell(report).verdict, "workload-unverified")
        self.assertIn("varies", cell(report).reason)

    def test_work_that_shrinks_after_the_checked_run_is_unverified(self):
        def program(call):
            return (
                took(1, stdout_bytes=1)
                if call.side == "head" and call.number > 1
                else took(2 - 0.5 * (call.side == "head"))
            )

        self.assertEqual(cell(simulate(program)).verdict, "workload-unverified")

    def test_unchecked_outputs_that_differ_get_a_note(self):
        executor = FakeExecutor(noisy(0.5), lambda call: call.side.encode())
        report = simulate(executor, [workload(same_work="none")])
        self.assertEqual(cell(report).verdict, "improved")
        self.assertIn("outputs-differ", note_codes(report))


if __name__ == "__main__":
    absltest.main()
