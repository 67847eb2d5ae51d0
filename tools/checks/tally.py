"""Counts passed and failed checks, and the test cases of a Bazel run."""

import dataclasses
import json
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree


@dataclasses.dataclass(frozen=True)
class Tally:
    """The numbers of passed, failed and skipped results."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.passed + other.passed, self.failed + other.failed, self.skipped + other.skipped
        )

    def __str__(self) -> str:
        text = f"{self.passed} passed, {self.failed} failed"
        return f"{text}, {self.skipped} skipped" if self.skipped else text

    def with_status(self, *, success: bool) -> Self:
        """Returns a tally with at least one failure, unless the whole run succeeded.

        A crash or a broken build is a failure that no test case shows.
        """
        return self if success or self.failed else dataclasses.replace(self, failed=1)


def _count_cases(report: Path) -> Tally:
    root = ElementTree.parse(report).getroot()
    tally = Tally()
    for case in root.iter("testcase"):
        if case.find("failure") is not None or case.find("error") is not None:
            tally += Tally(failed=1)
        elif case.get("status") == "notrun":
            tally += Tally(skipped=1)
        elif case.get("classname"):
            tally += Tally(passed=1)
        else:
            # Bazel makes up a case with no class when a test writes no report of its own.
            print(f"{case.get('name')} ran no test case. Does it call absltest.main()?")
            tally += Tally(failed=1)
    return tally


def count_bazel_tests(events: Path) -> Tally:
    """Counts the cases of the tests in a build event file, cached results included."""
    tally = Tally()
    for line in events.read_text(encoding="utf-8").splitlines():
        if result := json.loads(line).get("testResult"):
            cases = Tally()
            for output in result.get("testActionOutput", []):
                if output["name"] == "test.xml":
                    cases += _count_cases(Path(unquote(urlsplit(output["uri"]).path)))
            tally += cases.with_status(success=result["status"] == "PASSED")
    return tally
