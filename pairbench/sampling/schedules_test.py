"""Run order, budgets and failures, on a fake clock."""

import math
import statistics

from absl.testing import absltest, parameterized

from pairbench.testing.fakes import FakeExecutor, took
from pairbench.testing.simulation import cell, noisy, note_codes, simulate, workload


def order(report, kind="sample"):
    return "".join("AB"[run.side == "head"] for run in report.runs if run.kind == kind)


def slow(call):
    return took(12 if call.side == "head" else 10)


class OrderTest(absltest.TestCase):
    def test_alternate(self):
        report = simulate(noisy(1), schedule="alternate")
        self.assertEqual((order(report, "warmup"), order(report)), ("AB", "ABBAABBAAB"))

    def test_abba(self):
        self.assertEqual(order(simulate(noisy(1), schedule="abba")), "ABBABAAB")

    def test_the_seed_decides_the_adaptive_order(self):
        first, again, other = (order(simulate(noisy(1), repetitions=40, seed=s)) for s in (1, 1, 2))
        self.assertLen(first, 80)
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)

    def test_repetitions_are_fixed_even_when_the_answer_is_clear(self):
        report = simulate(noisy(2), repetitions=50)
        self.assertEqual((cell(report).verdict, cell(report).base.count), ("regressed", 50))

    def test_too_few_repetitions_judge_nothing(self):
        found = cell(simulate(noisy(2), repetitions=3))
        self.assertEqual(
            (found.verdict, found.interval, found.judged_on), ("no-signal", None, None)
        )

    def test_the_observer_runs_are_no_samples(self):
        report = simulate(
            lambda call: took(9 if call.mode == "inspected" else 1, read_calls=7),
            schedule="abba",
            observe=True,
        )
        self.assertEqual((order(report, "observe"), cell(report).base.max), ("AB", 1))
        self.assertEqual(report.outcome.workloads[0].observed.head.read_calls, 7)


class FailureTest(parameterized.TestCase):
    @parameterized.parameters(1, 4, 9)
    def test_a_failure_ends_the_measurement(self, number):
        failure = took(1, exit_code=7, stderr_tail="oops")
        report = simulate(lambda call: failure if call.number == number else took(1))
        (invalid,) = report.outcome.invalid
        self.assertEqual((invalid.run, len(report.runs)), (number, number + 1))
        self.assertEqual(
            (invalid.code, invalid.exit_code, invalid.stderr_tail), ("nonzero-exit", 7, "oops")
        )

    def test_a_timeout_fails(self):
        self.assertEqual(simulate(slow, timeout=11).outcome.invalid[0].code, "timeout")

    def test_a_hang_that_eats_the_budget_is_not_summarized(self):
        report = simulate(
            lambda call: took(999 if call.number == 9 else 0.06), budget=10, slicing=False
        )
        self.assertEqual(report.outcome.code, "budget-exceeded")


class BudgetTest(parameterized.TestCase):
    @parameterized.parameters(2, 3.3, 6, 20)
    def test_sampling_ends_in_time_with_whole_pairs(self, budget):
        executor = FakeExecutor(noisy(1, whole=0.3, shared=0.3))
        report = simulate(executor, budget=budget)
        self.assertBetween(executor.now, 0.8 * budget, budget)
        self.assertEqual(cell(report).base.count, cell(report).head.count)

    def test_a_pair_that_the_budget_cuts_is_discarded(self):
        report = simulate(
            lambda call: took(0.5 if call.number == 31 else 0.06), budget=2.1, slicing=False
        )
        self.assertEqual(
            [run.kind for run in report.runs[-3:]], ["sample", "discarded", "discarded"]
        )
        self.assertEqual(cell(report).head.max, 0.06)

    def test_a_tight_budget_keeps_the_adaptive_rule(self):
        report = simulate(slow, budget=150)
        self.assertEqual(report.contract.scenarios[0].schedule, "adaptive")
        self.assertEqual((cell(report).verdict, cell(report).pairs), ("regressed", 4))
        self.assertIn("few-pairs", note_codes(report))

    def test_a_large_regression_is_found_under_any_budget_that_holds_a_few_pairs(self):
        def program(call):
            return took((3 if call.side == "head" else 1) * (1.05 if call.number > 1 else 1))

        for budget in range(36, 80):
            self.assertEqual(cell(simulate(program, budget=budget)).verdict, "regressed", budget)

    def test_too_few_pairs_are_undecided_and_say_what_to_do(self):
        report = simulate(slow, budget=80)
        self.assertEqual((cell(report).verdict, cell(report).pairs), ("no-signal", 2))
        self.assertRegex(report.outcome.headline, r"Allow about \d+ (s|min) more")

    @parameterized.parameters(5, 30)
    def test_aborts_when_no_pair_fits(self, budget):
        executor = FakeExecutor(slow)
        self.assertEqual(simulate(executor, budget=budget).outcome.code, "budget-exceeded")
        self.assertLessEqual(executor.now, budget)

    def test_a_cold_first_run_does_not_make_the_workload_a_long_one(self):
        report = simulate(lambda call: took(2 if call.number == 0 else 0.06), budget=15)
        self.assertEqual(cell(report).verdict, "equivalent")

    def test_a_slow_workload_leaves_time_for_a_quick_one(self):
        def program(call):
            return slow(call) if call.workload == "slow" else took(0.06)

        report = simulate(program, [workload("slow"), workload("quick")], budget=150)
        verdicts = [cell(report, workload=index).verdict for index in (0, 1)]
        self.assertEqual(verdicts, ["regressed", "equivalent"])

    def test_undecided_workloads_use_the_budget(self):
        times = noisy(1, whole=0.2, shared=0.2)
        executor = FakeExecutor(lambda call: took(times(call).elapsed * 20))
        simulate(executor, [workload(str(n)) for n in range(12)], budget=300)
        self.assertBetween(executor.now, 290, 300)

    def test_without_a_budget_sampling_is_bounded_by_an_estimate(self):
        waits = []
        for seed in range(9):
            executor = FakeExecutor(noisy(1, whole=0.3, shared=0.3, seed=seed))
            found = cell(simulate(executor))
            self.assertBetween(executor.now, 5, 30)
            self.assertEqual(found.verdict, "no-signal")
            waits.append(found.seconds_to_decide or math.inf)
        self.assertGreater(statistics.median(waits), 30)


if __name__ == "__main__":
    absltest.main()
