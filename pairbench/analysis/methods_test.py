import inspect
import sys
import types
from typing import get_args
from unittest import mock

from absl.testing import absltest, parameterized

from pairbench.analysis.methods import VerdictMethod, method_of
from pairbench.analysis.summary import recomputed
from pairbench.formats.contract import Method
from pairbench.formats.outcome import Note
from pairbench.testing.reports import summarized
from pairbench.testing.simulation import cell, note_codes

VERSIONS = get_args(Method.model_fields["version"].annotation)


def with_version(report, version):
    policy = report.contract.policy.model_copy(
        update={"method": Method.model_construct(version=version)}
    )
    contract = report.contract.model_copy(update={"policy": policy})
    return report.model_copy(update={"contract": contract})


class Optimist(VerdictMethod):
    def judge(self, scenario, runs, cells):
        improved = [one.model_copy(update={"verdict": "improved"}) for one in cells]
        return improved, [Note(code="on-scenario", text="")]

    def report_notes(self):
        return [Note(code="on-report", text="")]

    def headline(self, workloads):
        return "All is well."


class MethodsTest(parameterized.TestCase):
    @parameterized.product(version=VERSIONS, name=("__init__", "judge", "report_notes", "headline"))
    def test_each_listed_version_has_a_package_that_fits_the_interface(self, version, name):
        rules = type(method_of(with_version(summarized(), version).contract))
        self.assertEqual(rules.__module__, f"pairbench.analysis.method_v{version}.rules")
        own, wanted = (getattr(one, name) for one in (rules, VerdictMethod))
        self.assertIsNot(own, wanted)
        self.assertEqual(inspect.signature(own), inspect.signature(wanted))

    def test_a_report_is_judged_by_the_method_of_its_own_version(self):
        package = {"pairbench.analysis.method_v99.rules": types.SimpleNamespace(Rules=Optimist)}
        with mock.patch.dict(sys.modules, package):
            new, old = (recomputed(with_version(summarized(), version)) for version in (99, 1))
        self.assertEqual((cell(new).verdict, cell(old).verdict), ("improved", "regressed"))
        self.assertEqual(note_codes(new) - note_codes(old), {"on-scenario", "on-report"})
        self.assertEqual(note_codes(old) - note_codes(new), {"abba-bound"})


if __name__ == "__main__":
    absltest.main()
