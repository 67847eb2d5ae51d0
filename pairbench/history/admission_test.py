import json

from absl.testing import absltest, parameterized

from pairbench.analysis.bundling import bundle
from pairbench.errors import PairbenchError
from pairbench.history.admission import admit
from pairbench.testing import reports
from pairbench.testing.histories import measured, sha
from pairbench.testing.simulation import cell

REPORT = measured(1, 1.5)


def changed(change):
    data = REPORT.model_dump(mode="json")
    change(data)
    return {"r.json": json.dumps(data)}


def built_by(*arguments, mode=None):
    def change(data):
        data["contract"]["build_arguments"] = arguments
        for side in data["sides"].values():
            side["compilation_mode"] = mode

    return change


class AdmissionTest(parameterized.TestCase):
    def test_a_forged_summary_is_replaced_by_what_the_samples_give(self):
        def forge(data):
            data["outcome"]["headline"] = "Improved."
            data["outcome"]["workloads"][0]["cells"][0].update(verdict="improved", ratio=0.5)

        (report,) = admit(changed(forge), sha(1)).reports
        self.assertEqual(report, REPORT)
        self.assertEqual(cell(report).verdict, "regressed")

    @parameterized.parameters(
        (lambda d: d["contract"]["policy"].update(demo=True), "demo"),
        (lambda d: d["contract"]["policy"].update(development=True), "--development"),
        (lambda d: d["sides"]["head"].update(dirty=True), "uncommitted"),
        (lambda d: d["sides"]["head"].update(commit=sha(2)), f"the run was for {sha(1)}"),
        (lambda d: d["sides"]["head"].update(commit=None), "the run was for"),
        (built_by(mode="fastbuild"), "-c opt"),
        (built_by("bazel", "build", "-c", "opt", "//a", mode="dbg"), "-c opt"),
        (built_by("sh", "-c", "bazel build //a && cp bazel-bin/a ."), "-c opt"),
        (lambda d: d["runs"][3].update(status="nonzero-exit"), "measurement is failed"),
        (lambda d: d["runs"][3].update(elapsed=-1), r"runs\[3\].elapsed"),
        (lambda d: d["runs"][3].update(elapsed=float("nan")), r"runs\[3\].elapsed"),
        (lambda d: d["runs"].pop(), "damaged"),
        (lambda d: d.update(pull_request=7), "pull_request"),
        (lambda d: d.update(schema_version="2.0"), "reads format '2.0'"),
    )
    def test_what_must_not_be_published_is_refused(self, change, cause):
        with self.assertRaisesRegex(PairbenchError, cause):
            admit(changed(change), sha(1))

    @parameterized.parameters(
        built_by("bazel", "build", "//a", mode="opt"),
        built_by("sh", "-c", "bazel build --compilation_mode=opt //a && cp bazel-bin/a ."),
        built_by("make"),
    )
    def test_an_optimized_build_is_admitted(self, change):
        self.assertLen(admit(changed(change)).reports, 1)

    @parameterized.named_parameters(
        ("nesting", '{"runs":' + "[" * 100_000 + "]" * 100_000 + "}"), ("empty", ""), ("list", "[]")
    )
    def test_what_is_no_report_is_refused(self, text):
        with self.assertRaisesRegex(PairbenchError, "Cannot read the report r.json"):
            admit({"r.json": text})

    def test_an_entry_that_was_aborted_has_no_result(self):
        aborted = reports.aborted().model_copy(update={"entry": "other"})
        with self.assertRaisesRegex(PairbenchError, "measurement is aborted"):
            admit({"r.json": aborted.model_dump_json()})
        admitted = admit({"b.json": bundle([REPORT, aborted], ["lost"]).model_dump_json()})
        self.assertEqual((admitted.reports, admitted.missing), ([REPORT], ["lost", "other"]))


if __name__ == "__main__":
    absltest.main()
