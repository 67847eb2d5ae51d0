"""`explain` finds a stored report's sides again. Its profilers fail here, which is only a note."""

import json
import os

from absl.testing import absltest, parameterized

from pairbench.testing import processes
from pairbench.testing import profiles as examples
from pairbench.testing.commands import ABBA, BY_SIZE, LARGE, MEASURE, ONE_PAIR, SMALL, CommandCase
from pairbench.testing.repositories import Repo

FIXTURE = 'fixtures = ["few"]\n[fixture.few]\nkind = "broad"\nfiles = 3\n'
SCRIPT = '[[workload]]\nname = "job"\ncommand = ["sh", "{checkout}/tool.sh"]\n'
TIMED = "echo BenchmarkA 1 {} ns/op; echo BenchmarkB 1 5 ns/op"
HARNESS = 'harness = "go"\n'
# No two builds are alike.
BUILT = """\
[build]
command = "cp tool.sh tool && mktemp -u '#XXXXXXXXXX' >> tool"
binary = "tool"
[[workload]]
name = "job"
command = ["{binary}"]
"""


def profiled(report):
    return [profile["workload"] for profile in report["profiles"]]


def codes(report):
    return {note["code"] for note in report["profiles"][0]["notes"]}


class ExplainCase(CommandCase):
    def setUp(self):
        super().setUp()
        tools = processes.new_folder(self)
        processes.write_files(tools, dict.fromkeys(("perf", "valgrind"), "#!/bin/sh\nexit 1\n"))
        self.environment["PATH"] = f"{tools}{os.pathsep}{os.environ['PATH']}"

    def explained(self, *flags):
        return self.report("explain", "r.json", *flags)

    def refuses(self, cause, *flags, status=1):
        before = self.output.read_bytes()
        self.call("explain", "r.json", "--output", "r.json", *flags, status=status)
        self.assertIn(cause, self.stderr)
        self.assertEqual(self.output.read_bytes(), before)


class BinariesTest(ExplainCase):
    def workloads(self, quiet, loud):
        """Measures workloads that print their own times. The `loud` ones regress."""
        self.sides(TIMED.format(100), TIMED.format("$1"))
        tables = (
            f'[[workload]]\nname = "{kind}{n}"\ncommand = ["{{binary}}", "{time}"]\n{HARNESS}'
            for kind, count, time in (("quiet", quiet, 100), ("loud", loud, 200))
            for n in range(count)
        )
        self.write({"pairbench.toml": "".join(tables)})
        return self.report(*MEASURE, *ABBA)

    def test_the_signals_are_explained_and_the_runs_and_verdicts_stay(self):
        before = self.workloads(quiet=2, loud=1)
        self.call("explain", "r.json")
        self.assertEqual(self.stored(), before)
        after = self.explained()
        self.assertEqual(profiled(after), ["loud0"])
        self.assertIsNotNone(after["outcome"]["workloads"][2].pop("explanation"))
        self.assertEqual(after, before | {"profiles": after["profiles"]})

    def test_with_no_signal_it_takes_as_many_as_fit_and_says_so(self):
        self.workloads(quiet=9, loud=0)
        self.assertEqual(profiled(self.explained()), [f"quiet{n}" for n in range(8)])
        self.assertIn("leaves out quiet8", self.stderr)
        self.assertIn("quiet8", profiled(self.explained("--workload", "*8")))

    def test_a_glob_chooses_and_earlier_profiles_are_kept(self):
        self.workloads(quiet=2, loud=1)
        self.explained()
        self.assertCountEqual(profiled(self.explained("--workload", "q*1")), ["quiet1", "loud0"])
        self.refuses("The nearest is 'loud0'", "--workload", "lout0", status=2)

    @parameterized.parameters(
        ("newer/tool", "true", "true #", "the program of head changed"),
        (
            "pairbench.toml",
            '}"]',
            '}", "more"]',
            "the definition of the workload job (few) changed",
        ),
        ("pairbench.toml", "files = 3", "files = 4", "the fixture few changed"),
        ("pairbench.toml", '"job"', '"task"', "no workload 'job (few)'"),
    )
    def test_what_changed_is_named(self, name, old, new, cause):
        self.sides("true", "true", FIXTURE)
        self.report(*MEASURE, *ONE_PAIR)
        self.write({name: (self.folder / name).read_text().replace(old, new)})
        self.refuses(cause)

    def test_a_benchmark_is_chosen(self):
        self.workloads(quiet=1, loud=1)
        (profile,) = self.explained("--benchmark", "*B")["profiles"]
        self.assertEqual(profile["benchmark"], "benchmark:BenchmarkB")
        self.refuses("BenchmarkA, BenchmarkB", "--benchmark", "*C", status=2)

    def test_an_interruption_leaves_the_file(self):
        self.sides("true", "if [ -e hang ]; then touch started; sleep 600; fi")
        self.report(*MEASURE, *ONE_PAIR)
        before = self.explained()
        self.write({"hang": ""})
        process = self.start("explain", "r.json", "--output", "r.json")
        self.assertTrue(processes.wait_until((self.folder / "started").exists))
        process.terminate()
        self.finish(process, 1)
        self.assertEqual(self.stored(), before)

    def test_a_failed_attempt_does_not_replace_a_stored_profile(self):
        stored = self.workloads(quiet=1, loud=0)
        stored["profiles"] = [examples.profile(workload="quiet0").model_dump(mode="json")]
        self.output.write_text(json.dumps(stored))
        self.refuses("quiet0 got no new profile")
        self.call("explain", "r.json", "--output", "new.json")

    def test_a_binary_that_is_gone_is_named(self):
        self.workloads(quiet=1, loud=0)
        (self.folder / "old/tool").unlink()
        self.refuses("the base binary old/tool is not there")

    def test_the_checkouts_of_binaries_are_given_again(self):
        self.sides("true", "true", command='["sh", "{checkout}/tool"]')
        checkouts = ("--base-identity", "old", "--head-identity", "newer")
        self.report(*MEASURE, *ONE_PAIR, *checkouts)
        self.refuses("--base-identity")
        self.assertEqual(profiled(self.explained(*checkouts)), ["job"])

    def test_another_host_is_a_note(self):
        self.workloads(quiet=1, loud=0)
        self.assertNotIn("other-host", codes(self.explained()))
        self.environment["PAIRBENCH_RUNNER_CLASS"] = "laptop"
        self.assertIn("other-host", codes(self.explained()))

    def test_a_bundle_needs_an_entry_and_is_not_replaced(self):
        self.sides("true", "true")
        entry = '[entry.{}]\nworkload = [{{ name = "job", command = ["{{binary}}"] }}]\n'
        self.write({"pairbench.toml": entry.format("a") + entry.format("b")})
        for name in "ab":
            self.call(*MEASURE, *ONE_PAIR, "--entry", name, "--output", f"{name}.json")
        self.call("merge", "a.json", "b.json", "--output", "both.json")
        self.call("explain", "both.json", status=2)
        self.assertIn("'a', 'b'", self.stderr)
        self.call("explain", "both.json", "--entry", "b", "--output", "both.json", status=2)
        self.assertEqual(self.report("explain", "both.json", "--entry", "b")["entry"], "b")

    def test_sides_that_are_not_comparable_are_refused(self):
        self.sides("true", "true")
        self.report(*MEASURE, *ONE_PAIR, "--base-identity", "gcc", "--head-identity", "clang")
        self.refuses("not comparable")

    def test_resuming_keeps_the_profiles(self):
        self.sides(SMALL, LARGE, BY_SIZE)
        self.report(*MEASURE)
        profiles = self.explained()["profiles"]
        resumed = self.report(*MEASURE, "--resume", "r.json")
        self.assertEqual(resumed["profiles"], profiles)
        self.assertIn("explanation", resumed["outcome"]["workloads"][0])


class CommandsTest(ExplainCase):
    def test_the_commands_are_printed_and_found_from_another_folder(self):
        self.write({"input": "text", "a.sh": "cat"})
        hooks = ("--prepare", "true first", "--prepare", "true second", "--conclude", "true last")
        flags = ("--shell", "--stdin", "input", "--ignore-failure", *hooks, *ONE_PAIR)
        self.report("compare", "sh a.sh | wc", "sh a.sh; exit 4", *flags)
        elsewhere = processes.new_folder(self)
        self.folder, measured_in = elsewhere, self.folder
        self.call("explain", self.output, "--output", "new.json")
        self.assertEqual(profiled(json.loads((elsewhere / "new.json").read_text())), ["command"])
        for text in (str(measured_in), "base: sh a.sh | wc", "head --prepare: true second"):
            self.assertIn(text, self.stderr)

    def test_an_edited_script_is_refused(self):
        self.write({"a.sh": "true"})
        self.report("compare", "sh a.sh", "true", *ONE_PAIR)
        later = self.output.stat().st_mtime + 10
        os.utime(self.folder / "a.sh", (later, later))
        self.refuses("a.sh changed")

    @parameterized.parameters(
        (("compare", "true", "false"), 1, "a run of it failed"),
        (("compare", "true", "./gone"), 1, "it was aborted"),
        (("compare", "true", "true", "true", *ONE_PAIR), 0, "is a ranking"),
        (("time", "true", "--repetitions", "2"), 0, "is the timing of one command"),
    )
    def test_a_result_with_no_one_comparison_is_refused(self, arguments, status, cause):
        self.call(*arguments, "--output", "r.json", status=status)
        self.refuses(cause)

    def test_a_ranking_refuses_the_flag(self):
        self.call("compare", "true", "true", "true", "--explain", status=2)
        self.assertIn("two commands", self.stderr)


class RevisionsTest(ExplainCase):
    def history(self, suite):
        self.repo = Repo(self.folder, self.environment).init()
        self.repo.commit({"pairbench.toml": suite, "tool.sh": "#!/bin/sh\n", ".gitignore": "data"})
        self.write({"tool.sh": "#!/bin/sh\ntrue\n"})

    def test_commits_are_found_after_the_tree_has_moved_on_and_may_build_differently(self):
        self.history(BUILT)
        self.repo.commit()
        self.report("measure", "--base", "HEAD^", *ONE_PAIR)
        self.write({"tool.sh": "broken", "pairbench.toml": "broken"})
        self.assertNotIn("rebuilt", codes(self.explained()))
        self.environment["XDG_CACHE_HOME"] = str(processes.new_folder(self))
        self.assertIn("rebuilt", codes(self.explained()))

    def test_a_clean_working_tree_still_has_its_ignored_files(self):
        self.history(SCRIPT + 'stdin = "data"\n')
        self.repo.commit({"data": ""})
        self.report("measure", "--base", "HEAD^", *ONE_PAIR)
        self.assertEqual(profiled(self.explained()), ["job"])

    @parameterized.parameters(SCRIPT, BUILT)
    def test_uncommitted_changes_must_be_the_same(self, suite):
        self.history(suite)
        self.report("measure", "--base", "HEAD", *ONE_PAIR)
        self.write({"tool.sh": "#!/bin/sh\ntrue; true\n"})
        self.refuses("head had uncommitted changes")
        self.write({"tool.sh": "#!/bin/sh\ntrue\n"})
        self.assertEqual(profiled(self.explained()), ["job"])

    def test_changes_may_be_committed_if_a_digest_shows_them_the_same(self):
        self.history('[build]\nfiles = ["tool.sh"]\n' + SCRIPT)
        self.report("measure", "--base", "HEAD", *ONE_PAIR)
        self.repo.commit()
        self.assertEqual(profiled(self.explained()), ["job"])

    @parameterized.parameters(0, 2)
    def test_bisect_explains_the_culprit_at_once_or_later(self, later_commits):
        self.history("an old suite")
        good = self.repo.commit({"tool.sh": SMALL})
        culprit = self.repo.commit({"tool.sh": LARGE})
        for number in range(later_commits):
            self.repo.commit({"other": str(number)})
        self.write({"pairbench.toml": SCRIPT + BY_SIZE})
        report = self.report("bisect", "--good", good, "--explain")
        self.assertEqual(self.stdout.splitlines()[-1], culprit)
        self.assertEqual([side["commit"] for side in report["sides"].values()], [good, culprit])
        self.assertEqual(profiled(report), ["job"])
        self.assertNotIn("profiles", self.report("bisect", "--good", good))
        self.assertEqual(profiled(self.explained()), ["job"])


if __name__ == "__main__":
    absltest.main()
