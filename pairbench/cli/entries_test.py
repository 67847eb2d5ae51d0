"""`--entry`, `plan` and `merge`."""

import json
import shutil

from absl.testing import absltest

from pairbench.testing.commands import ABBA, BY_SIZE, LARGE, MEASURE, SMALL, CommandCase

NAMES = ["api", "Web UI", "web/ui", "日本語"]


class EntriesTest(CommandCase):
    def setUp(self):
        super().setUp()
        self.sides(SMALL, LARGE)
        tables = (
            f'[[entry."{name}".workload]]\nname = "job"\ncommand = ["{{binary}}"]\n{BY_SIZE}\n'
            for name in NAMES
        )
        self.write({"pairbench.toml": "".join(tables)})
        (self.folder / "reports").mkdir()

    def measure(self, entry, *flags):
        self.output = self.folder / f"reports/{NAMES.index(entry)}.json"
        return self.report(*MEASURE, *ABBA, "--entry", entry, *flags)

    def test_the_plan_has_a_unique_plain_slug_for_each_entry(self):
        self.call("plan")
        jobs = json.loads(self.stdout)["include"]
        self.assertEqual([job["entry"] for job in jobs], NAMES)
        self.assertLen({job["slug"] for job in jobs}, len(NAMES))
        for job in jobs:
            self.assertRegex(job["slug"], r"^[a-z0-9-]+$")

    def test_one_of_several_entries_must_be_named(self):
        self.aborts("entry-unknown", *MEASURE)
        report = self.aborts("entry-unknown", *MEASURE, "--entry", "apy")
        self.assertIn("'api'", report["outcome"]["next_action"])

    def test_a_bundle_has_the_suites_order_and_lists_what_is_missing(self):
        self.measure("日本語")
        self.measure("api")
        shutil.copy(self.output, self.folder / "reports/again.json")
        self.call("merge", "reports", "gone.json", "--output", "bundle.json")
        bundle = json.loads((self.folder / "bundle.json").read_text())
        self.assertEqual([report["entry"] for report in bundle["reports"]], ["api", "日本語"])
        self.assertEqual(bundle["missing"], ["Web UI", "web/ui"])
        self.call("show", "bundle.json", "--format", "markdown", "--fail-on-regression", status=3)
        self.assertStartsWith(self.stdout, "**Regressed: api, 日本語. Missing: Web UI, web/ui.")

    def test_with_no_report_every_entry_is_missing_and_no_gate_passes(self):
        self.call("merge", "reports", "--suite", "pairbench.toml", "--fail-on-regression", status=1)
        self.assertEqual(json.loads(self.stdout)["missing"], NAMES)

    def test_reports_of_different_changes_are_not_bundled(self):
        self.measure("api", "--head-commit", "a" * 40)
        self.measure("Web UI", "--head-commit", "b" * 40)
        self.call("merge", "reports", status=1)
        self.assertIn("not of one change", self.stderr)


if __name__ == "__main__":
    absltest.main()
