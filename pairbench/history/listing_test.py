from absl.testing import absltest

from pairbench.formats.history import History, Pull
from pairbench.history.listing import sections
from pairbench.testing.histories import hour, result

RECORD = result(0).record


def record(number, kind, pull=None, tag=None, committed=None):
    facts = {"kind": kind, "pull": pull, "tag": tag, "measured": hour(number)}
    source = RECORD.source.model_copy(update={**facts, "committed": committed and hour(committed)})
    return RECORD.model_copy(update={"key": f"run-{number}-1", "source": source})


def pull(number, state, merged=None):
    return Pull(
        number=number, title="", state=state, updated=hour(0), merged=merged and hour(merged)
    )


class ListingTest(absltest.TestCase):
    def test_rows_and_their_order(self):
        records = [
            record(1, "pull-request", 10),
            record(2, "pull-request", 11),
            record(3, "main", 11, committed=3),
            record(4, "pull-request", 12),
            record(5, "pull-request", 13),
            record(6, "pull-request", 12),
            record(7, "pull-request", 14),
            record(8, "main", committed=8),
            record(9, "main", committed=5),
            record(10, "release", tag="v2", committed=8),
            record(11, "release", tag="v1", committed=3),
            record(12, "main", 10, committed=9),
            record(13, "pull-request", 10),
            record(14, "pull-request", 15),
        ]
        pulls = [pull(10, "merged", 9), pull(11, "merged", 3), pull(15, "merged", 4)]
        pulls += [pull(12, "open"), pull(13, "open"), pull(14, "closed")]
        found = sections(History(schema_version="1.0", records=records, pulls=pulls))
        numbers = {
            heading: [[int(r.key.split("-")[1]) for r in (row.record, *row.older)] for row in rows]
            for heading, rows in found.items()
        }
        expected = {
            "Open pull requests": [[6, 4], [5]],
            "Main": [[8, 9]],
            "Merged pull requests": [[12], [13, 1], [14], [3], [2]],
            "Releases": [[10], [11]],
        }
        self.assertEqual(numbers, expected)


if __name__ == "__main__":
    absltest.main()
