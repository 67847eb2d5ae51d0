import json
from pathlib import Path

from absl.testing import absltest, parameterized

from tally import Tally, count_bazel_tests

_PASS = '<testcase name="a" classname="T" status="run"/>'
_FAIL = '<testcase name="b" classname="T" status="run"><failure/></testcase>'
_ERROR = '<testcase name="c" classname="T" status="run"><error/></testcase>'
_SKIP = '<testcase name="d" classname="T" status="notrun"/>'
_MADE_UP = '<testcase name="pairbench/silent_test" status="run"/>'


class TallyTest(parameterized.TestCase):
    @parameterized.named_parameters(
        ("passes", "PASSED", _PASS * 2, "2 passed, 0 failed"),
        ("failures", "FAILED", _PASS + _FAIL + _ERROR, "1 passed, 2 failed"),
        ("skips", "PASSED", _PASS + _SKIP, "1 passed, 0 failed, 1 skipped"),
        ("a_timeout_after_passes", "TIMEOUT", _PASS, "1 passed, 1 failed"),
        ("a_file_that_runs_no_case", "PASSED", _MADE_UP, "0 passed, 1 failed"),
    )
    def test_counts(self, status, cases, expected):
        report = Path(self.create_tempfile("a b.xml", f"<testsuite>{cases}</testsuite>").full_path)
        outputs = [{"name": "test.xml", "uri": report.as_uri()}]
        events = [{"progress": {}}, {"testResult": {"status": status, "testActionOutput": outputs}}]
        file = self.create_tempfile(content="\n".join(map(json.dumps, events)))
        self.assertEqual(str(count_bazel_tests(Path(file.full_path))), expected)

    def test_a_broken_build_is_a_failure(self):
        self.assertEqual(Tally(passed=3).with_status(success=False), Tally(passed=3, failed=1))


if __name__ == "__main__":
    absltest.main()
