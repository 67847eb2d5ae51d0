"""What is profiled and for how long, with a fake clock in place of the profiled runs."""

import collections
import math
import types
from unittest import mock

from absl.testing import absltest, parameterized

from pairbench.analysis.summary import recomputed
from pairbench.budget import Budget
from pairbench.engine import explaining, profiling
from pairbench.engine.listener import Listener
from pairbench.errors import UsageError
from pairbench.formats.profile import MAX_CALLS, MAX_PAIRS, MAX_PROFILES
from pairbench.formats.report_file import parse_report_or_bundle
from pairbench.profiles.profiler import Frame, Samples
from pairbench.profiles.tools import UnavailableError
from pairbench.testing import processes, profiles
from pairbench.testing.fakes import FakeExecutor, task_stats, took
from pairbench.testing.simulation import noisy, simulate, workload


def _report(ratios, **policy):
    """Returns a report with a workload for each name, whose head takes that many times as long."""
    programs = {name: noisy(ratio) for name, ratio in ratios.items()}
    return simulate(lambda call: programs[call.workload](call), [*map(workload, ratios)], **policy)


class ExplainingTest(parameterized.TestCase):
    def setUp(self):
        self.now, self.pair_seconds, self.counter_seconds = 0.0, 1.0, 1.0
        self.errors, self.shared = {}, set()
        runs = self.enterContext(mock.patch.object(profiling, "ProfiledRuns")).return_value
        runs.cpu_seconds = 0.06
        runs.choose_profiler.return_value = types.SimpleNamespace(name="p", follows_cpu_time=True)
        runs.pair.side_effect, runs.instructions.side_effect = self.pair, self.count
        counter = types.SimpleNamespace(name="counter", seconds=lambda _: self.counter_seconds)
        self.enterContext(mock.patch.object(profiling, "find_counter", return_value=counter))

    def pair(self, profiler, first, *, shared):
        self.now += self.pair_seconds
        self.shared.add(shared)
        if error := self.errors.get(self.now):
            raise error
        counts = ({"slow": 100, "rest": 500}, {"slow": 160, "rest": 500})
        return [
            Samples(
                collections.Counter({(Frame(k),): n for k, n in one.items()}),
                sum(one.values()) / 1e4,
            )
            for one in counts
        ]

    def count(self, counter, side):
        self.now += self.counter_seconds
        return 100 + side

    def explain(self, report, budget=math.inf, names=None, **more):
        session = types.SimpleNamespace(
            budget=Budget(lambda: self.now, self.now + budget),
            listener=Listener(),
            work=processes.new_folder(self),
            **dict.fromkeys(("probe", "hooks", "environment")),
        )
        chosen = [one for one in report.contract.scenarios if not names or one.name in names]
        scenarios = [types.SimpleNamespace(scenario=one, checkouts=[]) for one in chosen]
        return explaining.explain(report, scenarios, session, **more)

    def why(self, report, **more):
        return self.explain(report, **more).outcome.workloads[0].explanation

    def test_regressions_come_first_and_the_unchanged_not_at_all(self):
        report = _report({"same": 1, "small": 1.1, "gain": 0.5, "large": 1.3})
        self.assertEqual(
            [key[0] for key in explaining.signalling(report)], ["large", "small", "gain"]
        )

    def test_verdicts_and_runs_stay_and_the_explanation_recomputes(self):
        report = _report({"work": 1.1})
        explained = self.explain(report)
        (result,) = explained.outcome.workloads
        self.assertEqual([one.name for one in result.explanation.functions], ["slow"])
        self.assertEqual(
            (result.cells, explained.runs), (report.outcome.workloads[0].cells, report.runs)
        )
        stored = parse_report_or_bundle(explained.model_dump_json(), "stored")
        self.assertEqual(recomputed(stored), explained)

    @parameterized.parameters((20, math.inf, 20), (math.inf, math.inf, 60), (500, 10, 20))
    def test_workloads_share_the_time_and_keep_within_it(self, budget, most, expected):
        explained = self.explain(_report({"a": 1.1, "b": 1.1}), budget, most_seconds=most)
        self.assertBetween(self.now, 0.8 * expected, expected)
        self.assertAlmostEqual(*(one.pairs for one in explained.profiles), delta=2)

    def test_short_runs_stop_at_the_most_pairs(self):
        self.pair_seconds = 0.01
        self.assertEqual(self.why(_report({"work": 1.1})).pairs, MAX_PAIRS)

    def test_instructions_are_counted_only_if_that_fits(self):
        report = _report({"work": 1.1})
        self.assertEqual(self.why(report).instructions.head, 101)
        self.counter_seconds = 10
        counted = self.why(report).instructions
        self.assertEqual((counted.base, counted.head), (None, None))
        self.assertRegex(counted.reason, "counter needs `pairbench explain --budget [56].s`")

    def test_with_no_time_left_a_note_says_how_to_get_more(self):
        why = self.why(_report({"work": 1.1}), budget=-1)
        self.assertEqual(
            (why.pairs, [note.code for note in why.notes]), (0, ["profile-out-of-time"])
        )

    @parameterized.parameters(
        (KeyboardInterrupt(), "profile-interrupted"),
        (OSError(28, "No space left on device"), "profiler-failed"),
        (UnavailableError("profiled-run-failed", "It failed."), "profiled-run-failed"),
    )
    def test_whatever_stops_the_profiles_the_verdicts_stand(self, error, code):
        self.errors[10] = error
        report = _report({"work": 1.1})
        explained = self.explain(report)
        self.assertEqual(explained.outcome.headline, report.outcome.headline)
        self.assertEqual([note.code for note in explained.profiles[0].notes], [code])

    def test_earlier_profiles_stay_within_the_report_s_limits(self):
        report = _report(dict.fromkeys("abcdefghij", 1.1))
        large = profiles.largest_profile().model_copy(update={"workload": "a"})
        explained = self.explain(report.model_copy(update={"profiles": [large]}), names="bc")
        self.assertEqual([one.workload for one in explained.profiles], ["a", "b", "c"])
        self.assertLessEqual(sum(len(one.calls) for one in explained.profiles), MAX_CALLS)
        self.assertLen(self.explain(explained).profiles, MAX_PROFILES)

    def test_a_parallel_program_that_whole_runs_judged_is_profiled_in_whole_runs(self):
        self.explain(_report({"work": 1.1}))
        self.assertEqual(self.shared, {True})
        self.shared.clear()

        def parallel(call):
            seconds = 0.2 if call.side == "head" else 0.1
            return took(seconds, task_stats=task_stats(seconds, parallel=seconds))

        self.explain(simulate(parallel))
        self.assertEqual(self.shared, {False})

    def test_a_change_that_is_mostly_waiting_gets_a_note(self):
        waits = simulate(lambda call: took(0.2 if call.side == "head" else 0.1, user_cpu=0.1))
        self.assertEqual([note.code for note in self.why(waits).notes], ["not-cpu-time"])
        stretched = simulate(lambda c: took(t := 1 if c.side == "head" else 0.5, user_cpu=t / 4))
        self.assertEmpty(self.why(stretched).notes)

    @parameterized.parameters((None, "Slower"), ("*Fast*", "Faster"), ("BenchmarkSame", "Same"))
    def test_a_harness_is_explained_by_its_worst_benchmark_unless_told(self, glob, expected):
        def output(call):
            times = {"Same": 100, "Slower": 120, "Faster": 10} if call.side == "head" else {}
            names = ("Same", "Slower", "Faster")
            return "".join(f"Benchmark{n} 1 {times.get(n, 100)} ns/op\n" for n in names).encode()

        report = simulate(FakeExecutor(lambda _: took(0.1), output), [workload(harness="go")])
        self.assertEqual(
            self.why(report, benchmark=glob).benchmark, f"benchmark:Benchmark{expected}"
        )
        with self.assertRaisesRegex(UsageError, "It has BenchmarkSame"):
            self.explain(report, benchmark="none")


if __name__ == "__main__":
    absltest.main()
