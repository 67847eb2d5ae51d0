import json
import random

from absl.testing import absltest, parameterized

from pairbench.phases import PhaseError, Phases, union_length


def random_intervals(rng):
    """Returns intervals in eighths, which are exact in binary, so that sums compare exactly."""
    starts = [rng.randrange(400) / 8 for _ in range(rng.randrange(1, 30))]
    return [(start, start + rng.randrange(40) / 8) for start in starts]


class UnionTest(absltest.TestCase):
    def examples(self):
        for seed in range(300):
            rng = random.Random(seed)
            yield rng, random_intervals(rng)

    def test_it_is_the_time_that_some_interval_covers(self):
        for _, intervals in self.examples():
            covered = {t for start, end in intervals for t in range(int(start * 8), int(end * 8))}
            self.assertEqual(union_length(intervals), len(covered) / 8)

    def test_it_is_bounded_by_the_longest_the_sum_and_the_span(self):
        for _, intervals in self.examples():
            lengths = [end - start for start, end in intervals]
            span = max(end for _, end in intervals) - min(intervals)[0]
            self.assertBetween(union_length(intervals), max(lengths), min(sum(lengths), span))

    def test_order_splitting_and_duplicates_change_nothing(self):
        for rng, intervals in self.examples():
            cuts = [(start, rng.uniform(start, end), end) for start, end in intervals]
            for rearranged in (
                rng.sample(intervals, len(intervals)),
                [half for start, cut, end in cuts for half in ((start, cut), (cut, end))],
                intervals + rng.choices(intervals, k=5),
            ):
                self.assertEqual(union_length(rearranged), union_length(intervals))


class PhasesTest(parameterized.TestCase):
    def test_marks_and_intervals_make_the_line(self):
        phases = Phases("read", "cache", "solve", clock=iter([0, 1, 2, 4, 7]).__next__)
        phases.mark("read")
        phases.skip("cache")
        phases.mark("solve")
        with phases.busy("check"):
            phases.interval("check", 3, 5)
        phases.finish()
        durations = {
            "read": {"_tag": "measured", "ms": 1000},
            "cache": {"_tag": "not-run"},
            "solve": {"_tag": "measured", "ms": 6000},
            "check": {"_tag": "measured", "ms": 3000, "overlapping": True},
        }
        self.assertEqual(
            json.loads(phases.line({"items": 2})),
            {"_tag": "verdict", "phaseDurations": durations, "counts": {"items": 2}},
        )

    @parameterized.parameters(
        ([("mark", "a", 0), ("finish", 1)], "'b' has no mark"),
        ([("mark", "a", 0), ("mark", "b", 1)], "'b' has no end"),
        ([("mark", "a", 2), ("mark", "b", 1), ("finish", 3)], "'a' ends .* before its start"),
        ([("mark", "a", 0), ("mark", "a", 1)], "marked twice"),
        ([("mark", "c", 0)], "not one of the sequential"),
        ([("interval", "a", 0, 1)], "is a sequential phase"),
        ([("skip", "a"), ("skip", "b"), ("interval", "c", 2, 1)], "before its start"),
    )
    def test_what_cannot_be_a_run_is_an_error(self, calls, message):
        phases = Phases("a", "b")
        with self.assertRaisesRegex(PhaseError, message):
            for method, *arguments in calls:
                getattr(phases, method)(*arguments)
            phases.line()


if __name__ == "__main__":
    absltest.main()
