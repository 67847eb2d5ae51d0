import os
from unittest import mock

from absl.testing import absltest

from pairbench import api
from pairbench.testing.commands import BY_SIZE, LARGE, SMALL, CommandCase


class ApiTest(CommandCase):
    def setUp(self):
        super().setUp()
        self.enter_context(mock.patch.dict(os.environ, self.environment, clear=True))

    def test_two_commands_are_compared_and_the_report_loads_again(self):
        report = api.compare(
            ["echo", "a | b"], "echo", repetitions=3, timeout=30.5, cwd=self.folder, output="r.json"
        )
        self.assertEqual(api.find_cell(report, "stdout_bytes").base.samples, [6, 6, 6])
        self.assertEqual(api.load_report(self.output), report)
        self.assertEqual(api.load_bundle(self.output).reports, [report])

    def test_a_suite_is_measured(self):
        self.sides(SMALL, LARGE, BY_SIZE)
        report = api.measure(
            base_binary="old/tool", head_binary="newer/tool", schedule="abba", cwd=self.folder
        )
        self.assertEqual(api.find_cell(report, "stdout_bytes", "job").verdict, "regressed")
        with self.assertRaisesRegex(api.PairbenchError, "of: job"):
            api.find_cell(report, workload="other")

    def test_a_failure_is_a_report_with_no_cells(self):
        report = api.compare("true", "false")
        self.assertEqual(report.outcome.kind, "failed")
        with self.assertRaisesRegex(api.PairbenchError, "nonzero-exit"):
            api.find_cell(report)

    def test_wrong_usage_raises(self):
        with self.assertRaisesRegex(api.PairbenchError, "shell syntax"):
            api.compare("a | b", "true")
        with self.assertRaisesRegex(TypeError, "budgit"):
            api.compare("true", "true", budgit=1)


if __name__ == "__main__":
    absltest.main()
