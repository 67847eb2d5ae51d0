"""Keeps the manual in step with the formats, the flags and its own pages."""

import contextlib
import functools
import io
import re
import tomllib
from typing import get_args

from absl.testing import absltest, parameterized

from pairbench.cli import arguments, hyperfine
from pairbench.errors import AbortCode
from pairbench.formats import suite, workload
from pairbench.formats.metrics import DEFAULT_FLOORS, Metric
from pairbench.formats.outcome import Cell, Verdict
from pairbench.formats.report import Report
from pairbench.formats.run import RunKind, RunStatus
from pairbench.testing import manual

FLAG = r"(?<![\w-])--[a-z][\w-]*"
# Other programs' flags, which the manual names without their program.
FOREIGN_FLAGS = {
    "--benchmark_out",
    "--benchmark-disable",
    "--benchmark-max-time",
    "--benchmark-timer",
    "--cpu-prof",
    "--disk_cache",
    "--export-json",
    "--measurement-time",
    "--test_arg",
    "--warm-up-time",
}


def page(name):
    return (manual.ROOT / name).read_text(encoding="utf-8")


@functools.cache
def help_of(*command):
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        arguments.parse([*command, "--help"])
    return printed.getvalue()


def flags_of(*command):
    options = re.findall(r"(?m)^  (?:-h, )?(--.*?)(?:  |$)", help_of(*command))
    return set(re.findall(FLAG, " ".join(options)))


def command_names():
    return re.findall(r"(?m)^    ([a-z]+)\b", help_of())


def anchors(name):
    """Returns a page's anchors, as GitHub makes them from its headings."""
    titles = (re.sub(r"[^\w -]", "", title.lower()) for title in manual.headings(name))
    return [title.replace(" ", "-") for title in titles]


class DocsTest(parameterized.TestCase):
    def test_every_example_of_a_suite_loads(self):
        examples = [block.text for block in manual.blocks() if block.language == "toml"]
        suites = [tomllib.loads(example) for example in examples if "workload]]" in example]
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

    def test_the_table_of_hyperfines_flags_says_what_the_errors_say(self):
        section = page("docs/hyperfine.md").partition("## Flags")[2]
        rows = [
            f"| {', '.join(f'`{flag}`' for flag in flags)} | {text} |"
            for flags, text in hyperfine.EQUIVALENTS.items()
        ]
        self.assertEqual(re.findall(r"(?m)^\| `-.*", section), rows)

    def test_the_default_floors_are_as_stated(self):
        seconds, size = DEFAULT_FLOORS["elapsed"], DEFAULT_FLOORS["peak_rss"]
        self.assertIn(f"| {seconds * 1e6:g} µs; {size / 1024:g} KiB for", page("docs/suite.md"))

    @parameterized.parameters(*manual.PAGES)
    def test_links_and_images_lead_somewhere(self, name):
        # Out of the runfiles, since a link may lead to any file.
        checkout = (manual.ROOT / "README.md").resolve().parent
        for link in manual.links(name):
            path, _, anchor = link.partition("#")
            if not re.match("https?:", link):
                target = ((checkout / name).parent / path if path else checkout / name).resolve()
                self.assertTrue(target.exists(), link)
                if anchor:
                    self.assertIn(anchor, anchors(target), link)

    def test_the_readme_leads_to_every_page(self):
        linked = {link.partition("#")[0] for link in manual.links("README.md")}
        self.assertContainsSubset([p for p in manual.PAGES if p.startswith("docs/")], linked)

    @parameterized.parameters(*manual.PAGES)
    def test_the_commands_and_flags_in_the_text_exist(self, name):
        commands = command_names()
        everywhere = flags_of().union(FOREIGN_FLAGS, *map(flags_of, commands))
        if name == "docs/hyperfine.md":
            everywhere = everywhere.union(*hyperfine.EQUIVALENTS)
        for span in manual.code_spans(name):
            first, _, _ = span.removeprefix("pairbench ").partition(" ")
            named = re.findall(FLAG, span.partition(" -- ")[0])
            if first.startswith("--"):
                self.assertContainsSubset(named, everywhere, span)
            elif first in commands or (span.startswith("pairbench ") and first.islower()):
                self.assertIn(first, commands, span)
                self.assertContainsSubset(named, flags_of(first), span)

    def test_the_manual_names_every_command(self):
        spans = [span for name in manual.PAGES for span in manual.code_spans(name)]
        named = re.findall(r"(?m)^pairbench (\w+)", "\n".join(spans))
        self.assertContainsSubset(["measure", *command_names()], named)


if __name__ == "__main__":
    absltest.main()
