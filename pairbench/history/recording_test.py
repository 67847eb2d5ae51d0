import math

from absl.testing import absltest

from pairbench.formats.contract import Method, Side
from pairbench.history.admission import admit
from pairbench.history.store import publish
from pairbench.testing import processes
from pairbench.testing.histories import ROOMY, measured, result, sha, stored, whole_site
from pairbench.testing.simulation import cell, noisy, simulate


def on_a_noisy_machine(number, **policy):
    """A report of 5% more work, whose whole runs scatter far more than its shared ones."""
    sides = tuple(Side(commit=sha(n), build_identity="flags") for n in (number - 1, number))
    return simulate(noisy(1.05, whole=0.2), sides=sides, repetitions=30, **policy)


def step(record, metric="elapsed"):
    return record.entries[0].workloads[0].metrics[metric]


class RecordingTest(absltest.TestCase):
    def test_a_step_comes_from_the_shared_pairs_if_they_judged_its_cell(self):
        report = on_a_noisy_machine(1, slicing=True)
        self.assertEqual(cell(report).judged_on, "shared")
        shared = step(result(1, report).record)
        self.assertAlmostEqual(shared.shift, math.log(1.05), delta=0.005)
        whole = step(result(1, on_a_noisy_machine(1, slicing=False)).record)
        self.assertLess(100 * shared.variance, whole.variance)

    def test_a_history_takes_reports_of_both_methods(self):
        site = processes.new_folder(self)
        old = (
            measured(1).model_dump_json().replace('"method":{"version":2', '"method":{"version":1')
        )
        new = on_a_noisy_machine(2, slicing=True).model_dump_json()
        for number, text in enumerate((old, new), 1):
            (report,) = admit({"r.json": text}, sha(number)).reports
            self.assertEqual(report.contract.policy.method, Method(version=number))
            publish(site, result(number, report), ROOMY)
        self.assertCountEqual(whole_site(site), ["run-1-1", "run-2-1"])
        records = sorted(stored(site).records, key=lambda record: record.key)
        self.assertEqual([round(step(record).shift, 2) for record in records], [0, 0.05])
        self.assertIn("both sides on one CPU", (site / "results/run-2-1/index.html").read_text())


if __name__ == "__main__":
    absltest.main()
