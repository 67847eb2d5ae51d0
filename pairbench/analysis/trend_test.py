import math
import random

from absl.testing import absltest, parameterized

from pairbench.analysis.steps import steps_of
from pairbench.analysis.trend import Break, trends
from pairbench.formats.history import EntryRecord, Record, Source
from pairbench.testing.fakes import took
from pairbench.testing.histories import hour, measured, sha
from pairbench.testing.simulation import cell, simulate


def record(number, ratio=1.0, report=None, at=None, **keys):
    report = report or measured(number, ratio, **keys)
    entry = EntryRecord(
        name="default",
        id="",
        digest="",
        state="no-signal",
        headline="",
        base=sha(number - 1),
        head=sha(number),
        build_identity=report.sides.head.build_identity,
        workloads=list(steps_of(report)),
    )
    source = Source(kind="main", measured=hour(number if at is None else at))
    return Record(key=f"run-{number}-1", source=source, bytes=0, entries=[entry])


def segments(records):
    (trend,) = trends(sorted(records, key=lambda one: one.place))
    return trend.series["work", None]["elapsed"]


def altered(one, **fields):
    (entry,) = one.entries
    workloads = [entry.workloads[0].model_copy(update=fields)]
    return one.model_copy(update={"entries": [entry.model_copy(update={"workloads": workloads})]})


class TrendTest(parameterized.TestCase):
    def test_ten_steps_of_one_percent_are_drift_though_none_signals(self):
        reports = [measured(number, 1.01, pairs=30) for number in range(10)]
        self.assertNotIn("regressed", [cell(report).verdict for report in reports])
        (segment,) = segments(record(n, report=report) for n, report in enumerate(reports))
        self.assertEqual(segment.drift, 1)
        self.assertBetween(10 * math.log(1.01), segment.points[-1].low, segment.points[-1].high)

    def test_the_speed_of_each_runs_machine_does_not_count(self):
        def on_machine(number):
            report = simulate(lambda _: took(0.01 * 3**number), repetitions=8)
            return record(number, report=report)

        (segment,) = segments(map(on_machine, range(4)))
        self.assertEqual([point.shift for point in segment.points], [0] * 4)

    def test_a_steps_variance_is_that_of_its_estimate(self):
        steps = [record(n, noise=0.05, pairs=30).entries[0].workloads[0] for n in range(150)]
        steps = [step.metrics["elapsed"] for step in steps]
        stated, seen = sum(s.variance for s in steps), sum(s.shift**2 for s in steps)
        self.assertBetween(stated / seen, 0.7, 1.4)

    def test_the_band_grows_as_the_root_of_the_steps_and_noise_is_no_drift(self):
        (segment,) = segments(record(number, noise=0.1, pairs=30) for number in range(40))
        tenth, last = (segment.points[n].high - segment.points[n].low for n in (9, 39))
        self.assertBetween(last / tenth, 1.6, 2.4)
        self.assertEqual(segment.drift, 0)

    def test_a_sure_change_below_the_threshold_is_no_drift(self):
        (segment,) = segments([record(1, 1.01, noise=0)])
        self.assertGreater(segment.points[0].low, 0)
        self.assertEqual(segment.drift, 0)

    def test_commits_follow_their_bases_and_the_newest_attempt_counts(self):
        records = [record(1, at=9), record(2, 2.0, at=1), record(3, at=2), record(2, at=3)]
        (segment,) = segments(records)
        self.assertLen(segment.points, 3)
        self.assertLess(abs(segment.points[-1].shift), 0.1)

    def test_a_few_pairs_on_a_machine_with_two_speeds_are_no_drift(self):
        rng = random.Random(0)

        def program(_):
            return took(0.06 * rng.choice((1, 1.3)) * rng.gauss(1, 0.003))

        reports = (simulate(program, repetitions=8, seed=seed) for seed in range(100))
        drifts = [segments([record(1, report=report)])[0].drift for report in reports]
        self.assertLessEqual(sum(map(abs, drifts)), 1)

    @parameterized.parameters(1, 9)
    def test_a_commit_that_main_did_not_take_leaves_the_chain(self, at):
        stray = record(2, 2.0, at=at)
        stray.entries[0] = stray.entries[0].model_copy(update={"head": "another"})
        (segment,) = segments([record(1), stray, record(2), record(3)])
        self.assertLen(segment.points, 3)
        self.assertLess(abs(segment.points[-1].shift), 0.1)

    @parameterized.parameters(
        (lambda: [record(3)], Break.COMMIT_NOT_MEASURED),
        (lambda: [record(2, pairs=2), record(3)], Break.STEP_NOT_COMPARED),
        (lambda: [altered(record(2), fixture_identity="new")], Break.FIXTURE_CHANGED),
        (lambda: [altered(record(2), scenario_identity="new")], Break.SCENARIO_CHANGED),
        (
            lambda: [
                record(2, 2.0, identities=("flags", "new"), accept_build_change=True),
                record(3, identities=("new", "new")),
            ],
            Break.BUILD_CHANGED,
        ),
    )
    def test_the_chain_breaks_and_starts_again_from_zero(self, later, cause):
        first, second = segments([record(1, 1.5), *later()])
        self.assertEqual((len(first.points), len(second.points), second.cause), (1, 1, cause))
        self.assertLess(abs(second.points[0].shift), 0.1)


if __name__ == "__main__":
    absltest.main()
