"""Runs the real commands past each limit, under a cap on memory and CPU time."""

import json
import re
from pathlib import Path

from absl.testing import absltest, parameterized

from pairbench.formats import report, report_file, suite, suite_file, table, timing, trees, workload
from pairbench.github import artifacts
from pairbench.history import store
from pairbench.readers import verdict_line, verdict_search
from pairbench.readers.harnesses import reader, readings
from pairbench.testing import reports
from pairbench.testing.commands import CommandCase

JOB = '[[workload]]\nname = "job"\ncommand = ["{binary}", "{n}"]\n'
REPORT = reports.summarized().model_dump(mode="json")
REPORT_NESTING = 200


def many(count, text):
    return "".join(text.replace("#", str(number)) for number in range(count))


def fixture(keys, kind="broad"):
    return f'{JOB}fixtures = ["f"]\n[fixture.f]\nkind = "{kind}"\n{keys}\n'


def sized(values, keys):
    return fixture(keys).replace("fixtures =", f"parameter.files = {list(values)}\nfixtures =")


def edited(**fields):
    return json.dumps(REPORT | fields)


def wide_and_long():
    (scenario,) = REPORT["contract"]["scenarios"]
    scenario = scenario | {"figures": [{"name": str(number)} for number in range(10_000)]}
    contract = REPORT["contract"] | {"scenarios": [scenario]}
    return edited(contract=contract, runs=REPORT["runs"][:1] * 2001)


def verdict(**keys):
    return json.dumps({"_tag": "verdict", **keys})


class TableTest(absltest.TestCase):
    def test_the_manual_states_the_limits_that_hold(self):
        text = (Path(__file__).parents[1] / "docs/limits.md").read_text(encoding="utf-8")
        self.assertEqual(
            re.findall(r"\| (\d[^|]*) \|$", text, re.MULTILINE),
            [
                f"{suite_file.LIMIT_MIB} MiB",
                f"{trees.MAX_NESTING} levels",
                f"{suite_file.INTEGER_BITS} bits",
                f"{table.MAX_NAME} characters",
                f"{workload.MAX_PATTERN:,} characters",
                f"{suite.MAX_ENTRIES}",
                f"{suite.MAX_WORKLOADS:,}",
                f"{workload.MAX_VALUES}",
                f"{suite.MAX_SCENARIOS:,}",
                f"{workload.MAX_RIVALS}",
                f"{suite.MAX_FIXTURES}",
                f"{suite.MAX_DEPTH} levels",
                f"{suite.MAX_FILE_GIB} GiB",
                f"{suite.MAX_ROOT_FILES:,} files, {suite.MAX_ROOT_GIB} GiB",
                f"{suite.MAX_ENTRY_FILES:,} files, {suite.MAX_ENTRY_GIB} GiB",
                f"{verdict_search.MAX_STREAM_GIB} GiB",
                f"{verdict_search.MAX_LINE_MIB} MiB, {trees.MAX_NESTING} levels",
                f"{workload.MAX_PHASES}",
                f"{verdict_line.MAX_COUNTS}",
                f"{reader.LIMIT_MIB} MiB, {readings.MAX_FIGURES:,} figures",
                f"{report_file.LIMIT_MIB} MiB",
                f"{REPORT_NESTING} levels",
                f"{report.MAX_SAMPLES:,}",
                f"{timing.MAX_RUNS:,}",
                f"{report_file.PUBLISHED_LIMIT_MIB} MiB",
                f"{artifacts.MAX_ARTIFACTS}",
                f"{artifacts.MAX_MEMBERS}",
                f"{store.FILE_LIMIT_MIB} MiB",
            ],
        )


class RefusalTest(CommandCase):
    # A refusal takes about a second and, with the largest file, a third of this memory.
    program = ("sh", "-c", 'ulimit -v 1500000; ulimit -t 20; exec "$@"', "sh", *CommandCase.program)

    def refuses(self, cause, *arguments, status=1):
        self.call(*arguments, status=status)
        self.assertIn(cause, " ".join(self.stderr.split()))
        self.assertLess(len(self.stderr), 3000)

    def sparse(self, name, size):
        (self.folder / name).parent.mkdir(exist_ok=True)
        with (self.folder / name).open("wb") as file:
            file.truncate(size)

    @parameterized.named_parameters(
        ("dotted_key", "a." * 400_000 + "a = 1", "limit of 32 levels"),
        ("brackets", "a = " + "[" * 400_000, "limit of 32 levels"),
        ("lists", JOB + "phases.line.a = " + "[" * 33 + "]" * 33, "limit of 32 levels"),
        ("digits", "version = " + "9" * 500_000, "limit of 64 bits"),
        ("hexadecimal", "version = 0x" + "f" * 500_000, "limit of 64 bits"),
        ("name", JOB.replace("job", "x" * 500_000), "at most 200 characters"),
        ("pattern", f'{JOB}until = "{"[" * 500_000}"', "at most 1000 characters"),
        ("entries", many(256, JOB.replace("workload", "entry.e#.workload")), "at most 255"),
        ("workloads", many(1001, JOB.replace("job", "#")), "at most 1000"),
        ("values", f"{JOB}parameter.n = {list(range(101))}", "at most 100"),
        (
            "product",
            many(1000, f"{JOB.replace('job', '#')}parameter.n = {list(range(100))}\n"),
            "are 100,000, which is over the limit of 5,000",
        ),
        ("rivals", JOB + many(51, 'rivals.r# = "x"\n'), "at most 50"),
        ("fixtures", JOB + many(101, '[fixture.f#]\nkind = "deep"\n'), "at most 100"),
        ("depth", fixture("depth = 501", "deep"), "or equal to 500"),
        ("file", fixture('files = 1\nbytes = "1.1GiB"'), "1 GiB for a file"),
        ("root_files", fixture("files = 1000001"), "or equal to 1000000"),
        ("root_bytes", fixture('files = 9\nbytes = "1GiB"'), "8 GiB for a root"),
        ("entry_files", sized(range(999_990, 999_996), "bytes = 0"), "have 5,999,955 files"),
        ("entry_bytes", sized(range(1, 9), 'files = 1\nbytes = "1GiB"'), "and 36.0 GiB"),
    )
    def test_a_suite(self, text, cause):
        self.write({"pairbench.toml": text})
        self.refuses(cause, "plan")

    @parameterized.named_parameters(
        ("suite", ("plan", "--suite"), "limit of 1 MiB"),
        ("report", ("show",), "limit of 256 MiB"),
        ("publication", ("publish", "--site", "site", "--report"), "limit of 32 MiB"),
    )
    def test_an_endless_file(self, arguments, cause):
        self.refuses(cause, *arguments, "/dev/zero")

    @parameterized.named_parameters(
        (
            "nesting",
            lambda: "[" * 1_000_000,
            f"limit exceeded at line 1 column {REPORT_NESTING + 2}",
        ),
        ("digits", lambda: edited(id=0).replace('"id": 0', '"id": ' + "9" * 10**6), "out of range"),
        ("wrong_items", lambda: edited(runs=[{}] * 1_000_000), "runs[0].status"),
        ("other_data", lambda: f'{{"rows": [{"{}," * 3_000_000}0]}}', "did not write it"),
        ("samples", wide_and_long, "limit of 20,000,000"),
    )
    def test_a_report(self, text, cause):
        self.write({"r.json": text()})
        self.refuses(cause, "show", "r.json")

    def test_reports_to_merge(self):
        for name in ("reports/a.json", "reports/b.json"):
            self.sparse(name, 129 << 20)
        self.refuses("limit of 256 MiB", "merge", "reports")

    def test_a_history(self):
        self.write({"r.json": edited()})
        self.sparse("site/history.json", 1 << 32)
        self.refuses("limit of 90 MiB", "publish", "--site", "site", "--report", "r.json")

    @parameterized.named_parameters(
        ("size", "", "truncate -s 3G", "limit of 2 GiB"),
        ("endless_line", verdict(), "truncate -s 1G", "limit of 1 MiB"),
        ("brackets", '{"_tag":"verdict","a":' + "[" * 500_000, ":", "limit of 32 levels"),
        ("lists", verdict(a=json.loads("[" * 33 + "]" * 33)), ":", "limit of 32 levels"),
        ("phases", verdict(phaseDurations=dict.fromkeys(range(50_000), 1)), ":", "over 100 phases"),
        ("counts", verdict(counts=dict.fromkeys(range(50_000), 1)), ":", "over 200 counts"),
    )
    def test_a_phase_stream(self, text, then, cause):
        self.sides(f'cp stream "$1"; {then} "$1"', "", "phases = {}", '["{binary}", "{metrics}"]')
        self.write({"stream": text})
        self.refuses(cause, "check", "--binary", "old/tool")


if __name__ == "__main__":
    absltest.main()
