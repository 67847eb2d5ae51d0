"""Profiles are kept by `merge` and `publish`, which derive their explanations again."""

from absl.testing import absltest, parameterized

from pairbench.formats.contract import Both
from pairbench.formats.outcome import Instructions
from pairbench.formats.profile import MachineCode
from pairbench.formats.report_file import load_report, save_report
from pairbench.publishing.destination import Destination
from pairbench.publishing.local import publish_report
from pairbench.publishing.merging import merge
from pairbench.testing import processes
from pairbench.testing.histories import ROOMY, measured
from pairbench.testing.profiles import change, explained, explanation, largest_profile, profile


def named(report):
    return [function.name for function in report.outcome.workloads[0].explanation.functions]


class ProfilesTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = processes.new_folder(self)

    def saved(self, raw):
        """Saves a report with this profile, and a stored explanation that it does not support."""
        report = explained(measured(1, 1.5, pairs=16), explanation(change("forged")), raw)
        save_report(report, self.folder / "r.json")
        return self.folder / "r.json"

    def published(self, raw):
        return publish_report(self.saved(raw), None, Destination(self.folder / "site", ROOMY))

    def test_merge(self):
        (report,) = merge([self.saved(profile())], []).reports
        self.assertEqual(report.profiles, [profile()])
        self.assertEqual(named(report), ["hash"])

    def test_publish(self):
        page = self.published(profile()).page
        report = load_report(page.with_name("report.json"))
        self.assertEqual(report.profiles, [profile()])
        self.assertEqual(named(report), ["hash"])
        self.assertRegex(page.read_text(), 'class="slower established"[^>]*>hash<')
        self.assertNotIn("forged", page.read_text())

    def test_the_index_says_when_layout_is_the_likely_cause(self):
        raw = profile(instructions=Instructions(base=10**8, head=10**8))
        base, head = (MachineCode(digest="same", address=address) for address in (0, 64))
        moved = Both[MachineCode | None](base=base, head=head)
        raw.functions[:] = [one.model_copy(update={"code": moved}) for one in raw.functions]
        self.published(raw)
        self.assertIn("Layout is the likely cause", (self.folder / "site/index.html").read_text())

    def test_a_result_at_the_limits_takes_under_a_megabyte(self):
        self.assertLess(self.published(largest_profile()).record.bytes, 10**6)

    @parameterized.parameters(
        {"calls": [(None, 0, 1e-9, 0), (0, 3, 1e18, 1e18), (1, 3, 0, 1e18)]},
        {"calls": [(None, 3, 0, 0)], "seconds": {"base": [1e18] * 20, "head": [1e-15] * 20}},
        {"calls": [(None, 3, 1, 1)], "samples": {"base": [1] * 20, "head": [10**18] * 20}},
    )
    def test_a_profile_with_impossible_times_still_has_a_page(self, **fields):
        self.assertIn('class="frames"', self.published(profile(**fields)).page.read_text())


if __name__ == "__main__":
    absltest.main()
