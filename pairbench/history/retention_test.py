import random

from absl.testing import absltest

from pairbench.formats.history import History, Pull
from pairbench.history.retention import Bounds, trimmed, with_record
from pairbench.testing.histories import hour, result

RECORD = result(0).record


def record(number, size, pull):
    source = RECORD.source.model_copy(update={"measured": hour(number), "pull": pull})
    return RECORD.model_copy(update={"key": f"run-{number}-1", "bytes": size, "source": source})


class RetentionTest(absltest.TestCase):
    def test_in_any_order_the_newest_are_kept_within_both_bounds_and_none_comes_back(self):
        for seed in range(100):
            rng = random.Random(seed)
            bounds = Bounds(rng.randint(1, 12), rng.randint(100, 600))
            records = [record(n, rng.randint(1, 100), rng.randint(1, 9)) for n in range(25)]
            history, removed = History(schema_version="1.0"), set()
            for one in rng.choices(records, k=50):
                if one in history.records:
                    continue
                pull = Pull(number=one.source.pull, title="", state="open", updated=hour(0))
                offered = {r.place for r in history.records} | {one.place}
                history = trimmed(with_record(history, one, [pull]), bounds)
                kept = {r.place for r in history.records}
                self.assertNoCommonElements(kept, removed)
                removed |= offered - kept
                self.assertBetween(len(kept), 1, bounds.results)
                self.assertLessEqual(sum(r.bytes for r in history.records), bounds.bytes)
                self.assertTrue(all(place < min(kept) for place in removed))
                self.assertEqual(
                    {p.number for p in history.pulls}, {r.source.pull for r in history.records}
                )

    def test_a_pull_requests_later_state_wins_whichever_arrives_first(self):
        opened = Pull(number=1, title="", state="open", updated=hour(1))
        closed = Pull(number=1, title="", state="closed", updated=hour(2))
        history = with_record(History(schema_version="1.0"), record(1, 1, 1), [closed])
        self.assertEqual(with_record(history, record(2, 1, 1), [opened]).pulls, [closed])


if __name__ == "__main__":
    absltest.main()
