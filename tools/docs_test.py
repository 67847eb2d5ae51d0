"""Keeps the reference pages in step with the formats."""

import re
import tomllib
from pathlib import Path
from typing import get_args

from absl.testing import absltest, parameterized

from pairbench.errors import AbortCode
from pairbench.formats import suite, workload
from pairbench.formats.metrics import DEFAULT_FLOORS, Metric
from pairbench.formats.outcome import Cell, Verdict
from pairbench.formats.report import Report
from pairbench.formats.run import RunKind, RunStatus

ROOT = Path(__file__).parents[1]


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


class DocsTest(parameterized.TestCase):
    def test_every_example_of_a_suite_loads(self):
        text = "\n".join(map(page, [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]))
        examples = re.findall(r"^```toml\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
        suites = [tomllib.loads(example) for example in examples if "[[workload]]" in example]
        self.assertNotEmpty([suite.Suite.model_validate(data) for data in suites])

    @parameterized.parameters(
        ("suite", [*workload.Workload.valid_keys(), *suite.FixtureSpec.valid_keys()]),
        ("revisions", suite.Build.valid_keys()),
        ("phases", workload.Phases.valid_keys()),
        ("report", [*Report.model_fields, *Cell.model_fields]),
        *(
            ("report", get_args(names))
            for names in (Metric, Verdict, RunKind, RunStatus, AbortCode)
        ),
    )
    def test_the_reference_has_every_name(self, topic, names):
        self.assertContainsSubset(names, re.findall(r"`([\w-]+)`", page(f"docs/{topic}.md")))

    def test_the_bazel_rules_offer_every_key_that_makes_sense_there(self):
        offered = re.findall(r'^    "(\w+)": \[', page("tools/rules/workload.bzl"), re.MULTILINE)
        others = ["name", "paths", "rivals", "inputs"]
        self.assertCountEqual([*offered, *others], workload.Workload.valid_keys())

    def test_the_default_floors_are_as_stated(self):
        seconds, size = DEFAULT_FLOORS["elapsed"], DEFAULT_FLOORS["peak_rss"]
        self.assertIn(f"| {seconds * 1e6:g} µs; {size / 1024:g} KiB for", page("docs/suite.md"))


if __name__ == "__main__":
    absltest.main()
