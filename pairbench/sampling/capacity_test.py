from unittest import mock

from absl.testing import absltest

from pairbench.errors import UsageError
from pairbench.sampling import capacity
from pairbench.testing import reports, simulation
from pairbench.testing.simulation import cell, noisy

MIB = 1 << 20


def phased(count, *, to_publish=True, **policy):
    """Too noisy ever to be decided. Long names fill a report in few runs."""
    durations = {f"{n}" + "x" * 700: 1 / 3 for n in range(count)}
    policy |= {"threshold": 0, "slicing": False, "to_publish": to_publish}
    return reports.phased(durations, durations, noisy(1, whole=0.3), policy=policy)


def with_room_for(pairs, program, budget=1e6):
    with mock.patch.object(capacity, "max_pairs", return_value=pairs):
        return simulation.simulate(program, budget=budget, slicing=False)


def is_full(report):
    return "report-full" in [note.code for note in report.outcome.workloads[0].notes]


def size(report):
    return len(report.model_dump_json().encode())


class CapacityTest(absltest.TestCase):
    def test_adaptive_sampling_stops_while_the_report_can_be_published(self):
        with mock.patch.object(capacity, "PUBLISHED_LIMIT_MIB", 1):
            self.assertBetween(size(phased(2, budget=1e6)), MIB / 2, MIB)

    def test_a_full_report_says_so_and_one_that_ran_out_of_time_says_how_long_it_needs(self):
        for budget, full in ((1e6, True), (10, False)):
            report = with_room_for(200, noisy(1, whole=0.08), budget)
            self.assertEqual(is_full(report), full)
            self.assertEqual(cell(report).seconds_to_decide is None, full)

    def test_a_workload_that_its_last_pairs_decided_needed_no_more_room(self):
        pairs = cell(with_room_for(10_000, noisy(1, whole=0.04))).pairs
        report = with_room_for(pairs, noisy(1, whole=0.04))
        self.assertEqual((cell(report).verdict, cell(report).pairs), ("equivalent", pairs))
        self.assertFalse(is_full(report))

    def test_one_that_is_not_for_publishing_goes_on(self):
        with mock.patch.multiple(capacity, PUBLISHED_LIMIT_MIB=1, LIMIT_MIB=2):
            self.assertBetween(size(phased(2, to_publish=False, budget=1e6)), MIB, 2 * MIB)

    def test_large_runs_get_pairs_to_decide_on_for_as_long_as_the_report_can_be_read(self):
        with mock.patch.multiple(capacity, PUBLISHED_LIMIT_MIB=1, LIMIT_MIB=2):
            self.assertBetween(size(phased(8, budget=1e6)), 1.5 * MIB, 2 * MIB)

    def test_repetitions_that_would_not_fit_are_refused(self):
        with self.assertRaisesRegex(UsageError, "has room for [0-9,]+ pairs"):
            phased(1, repetitions=150_000)


if __name__ == "__main__":
    absltest.main()
