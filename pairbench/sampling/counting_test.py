import random

from absl.testing import absltest, parameterized

from pairbench.analysis.headline import gate
from pairbench.analysis.steps import steps_of
from pairbench.analysis.summary import recomputed
from pairbench.formats.outcome import SIGNALS
from pairbench.formats.report import Report
from pairbench.profiles.tools import UnavailableError
from pairbench.testing.fakes import FakeCounter, FakeExecutor, took
from pairbench.testing.simulation import cell, noisy, note_codes, simulate, workload

_BOTH = ("elapsed", "instructions")
_SLOW = 2.0


def exact(ratio):
    return lambda call: 1e9 * (ratio if call.side == "head" else 1)


def measure(count, *, metrics=_BOTH, timed=None, counted=None, keys=None, **policy):
    """Measures a program of 60 ms, whose counted runs take two seconds and much memory."""
    timed = timed or noisy(1)
    counted = counted or (lambda _: took(_SLOW, peak_rss=1 << 40))
    executor = FakeExecutor(
        lambda call: counted(call) if "counted" in call.flags else timed(call),
        lambda call: b"%d" % count(call) if "counted" in call.flags else b"ok\n",
    )
    policy.setdefault("find_counter", lambda: FakeCounter(slowdown=_SLOW / 0.06))
    report = simulate(executor, [workload(metrics=list(metrics), **(keys or {}))], **policy)
    assert executor.now <= policy.get("budget", executor.now)
    return report


def instructions(report):
    return cell(report, "instructions")


class CountingTest(parameterized.TestCase):
    @parameterized.parameters((1.03, "regressed"), (0.97, "improved"), (1.001, "equivalent"))
    def test_few_pairs_decide_counts_that_repeat(self, ratio, verdict):
        report = measure(exact(ratio))
        found = instructions(report)
        self.assertEqual((found.verdict, found.unit), (verdict, "count"))
        self.assertAlmostEqual(found.ratio, ratio)
        self.assertLessEqual(found.pairs, 7)
        stored = Report.model_validate_json(report.model_dump_json())
        self.assertEqual(recomputed(stored), report)
        (steps,) = steps_of(report)
        self.assertAlmostEqual(steps.metrics["instructions"].shift, ratio - 1, delta=0.001)

    def test_counted_runs_stay_out_of_the_other_metrics(self):
        report = measure(exact(1))
        self.assertLess(cell(report).head.max, 0.1)
        self.assertLess(cell(report, "peak_rss").head.max, 1 << 30)
        self.assertEqual(cell(report).verdict, "equivalent")

    def test_nothing_is_counted_unless_it_is_listed(self):
        report = measure(exact(2), metrics=["elapsed"], find_counter=self.fail)
        self.assertNotIn("instructions", report.model_dump_json())

    @parameterized.named_parameters(
        ("bell_shaped", lambda rng: rng.lognormvariate(0, 0.05)),
        ("two_values", lambda rng: rng.choice([1, 1.1])),
        ("near_two_values", lambda rng: rng.choice([1, 1.1]) + rng.gauss(0, 1e-4)),
    )
    def test_counts_that_vary_seldom_signal(self, noise):
        false = 0
        for seed in range(60):
            rng = random.Random(seed)
            report = measure(
                lambda _, rng=rng: 1e9 * noise(rng), metrics=["instructions"], seed=seed
            )
            false += instructions(report).verdict in SIGNALS
        self.assertLessEqual(false, 1)

    def test_a_floor_applies(self):
        report = measure(exact(1.03), keys={"floors": {"instructions": 10**8}})
        self.assertEqual(instructions(report).verdict, "equivalent")

    def test_undecided_times_leave_room_for_counting(self):
        report = measure(exact(1.03), timed=noisy(1.02, 0.5, 0.5), budget=80)
        self.assertEqual(instructions(report).verdict, "regressed")
        timed = sum(run.elapsed for run in report.runs if run.kind != "counted")
        self.assertAlmostEqual(timed, 40, delta=1)

    def test_no_time_is_not_measured_and_the_times_are_judged(self):
        report = measure(exact(1.03), timed=noisy(1.2), budget=4)
        found = instructions(report)
        self.assertEqual((found.verdict, found.base, found.ratio), ("not-measured", None, None))
        self.assertIn("--budget", found.reason)
        self.assertEqual(cell(report).verdict, "regressed")

    def test_a_run_that_the_budget_cuts_is_not_measured(self):
        report = measure(exact(1.03), counted=lambda _: took(50), budget=70)
        self.assertEqual(instructions(report).verdict, "not-measured")

    def test_too_few_pairs_give_figures_and_no_verdict(self):
        report = measure(exact(1.5), metrics=["instructions"], budget=12)
        found = instructions(report)
        self.assertEqual((found.verdict, found.pairs, found.ratio), ("no-signal", 1, 1.5))
        self.assertGreater(found.seconds_to_decide, 12)
        self.assertEqual(gate(report.outcome.workloads), "blind")

    def test_hours_of_counting_need_a_budget(self):
        report = measure(exact(1), find_counter=lambda: FakeCounter(slowdown=1e4))
        self.assertIn("--budget", instructions(report).reason)

    def test_no_counter_is_not_measured(self):
        def missing():
            raise UnavailableError("counter-missing", "Install valgrind.")

        report = measure(exact(1), find_counter=missing)
        found = instructions(report)
        self.assertEqual((found.verdict, found.reason), ("not-measured", "Install valgrind."))
        self.assertIn("not-counted", note_codes(report))

    @parameterized.parameters(
        ({"exit_code": 1}, [0], "head failed"),
        ({"exit_code": 1}, [0, 1], "head failed"),
        ({"stdout_bytes": 0}, [0], "head printed something else"),
        ({"elapsed": 1e6}, [0], "head hung"),
    )
    def test_other_work_under_the_counter_is_not_measured(self, fields, exit_codes, reason):
        def counted(call):
            return took(_SLOW, **(fields if call.side == "head" and call.number > 15 else {}))

        keys = {"exit_codes": exit_codes}
        found = instructions(measure(exact(0.5), metrics=_BOTH[1:], counted=counted, keys=keys))
        self.assertEqual((found.verdict, found.head), ("not-measured", None))
        self.assertIn(reason, found.reason)

    @parameterized.parameters(("adaptive", 9), ("abba", 4), ("alternate", 5))
    def test_a_fixed_schedule_counts_as_often_as_it_times(self, schedule, pairs):
        found = instructions(measure(exact(1.1), schedule=schedule, repetitions=pairs))
        self.assertEqual(found.head.count, pairs)
        self.assertEqual(found.verdict, None if schedule == "alternate" else "regressed")


if __name__ == "__main__":
    absltest.main()
