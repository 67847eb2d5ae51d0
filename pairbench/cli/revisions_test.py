"""`measure --base`, through real git history. Signals come from output sizes, not from times."""

import json
import os
import shutil
import signal

from absl.testing import absltest, parameterized

from pairbench.testing import processes
from pairbench.testing.commands import ABBA, BY_SIZE, ONE_PAIR, CommandCase, cell, notes, workload
from pairbench.testing.repositories import Repo, files_below

BUILD = 'command = "cp source tool && echo built >> $BUILDS"\nbinary = "tool"\n'


def suite(build=BUILD, command='["{binary}"]', keys=BY_SIZE):
    return f'[build]\n{build}\n[[workload]]\nname = "job"\ncommand = {command}\n{keys}\n'


def source(size):
    return {"source": f"#!/bin/sh\nhead -c {size} /dev/zero\n"}


def sizes(report):
    found = cell(report, "stdout_bytes")
    return found["base"]["median"], found["head"]["median"]


def commits(report):
    return tuple(report["sides"][side]["commit"] for side in ("base", "head"))


class RevisionsCase(CommandCase):
    def setUp(self):
        super().setUp()
        self.outside = processes.new_folder(self)
        self.output = self.outside / "r.json"
        self.environment["BUILDS"] = str(self.outside / "builds")
        self.repo = Repo(self.folder, self.environment).init()
        self.first = self.repo.commit({"pairbench.toml": suite(), **source(100)})

    def measure(self, *flags):
        return self.report("measure", *ONE_PAIR, *(flags or ("--base", "main")))

    def builds(self):
        return (self.outside / "builds").read_text().count("built")

    def clone(self, *flags):
        self.repo.git("clone", "--quiet", *flags, f"file://{self.folder}", self.outside / "clone")
        self.folder = self.outside / "clone"
        return Repo(self.folder, self.environment)


class BaselineTest(RevisionsCase):
    def setUp(self):
        super().setUp()
        self.tip = self.repo.commit(source(300))
        self.repo.git("checkout", "--quiet", "-b", "change", self.first)
        self.slow = self.repo.commit(source(200))
        self.harmless = self.repo.commit({"notes.txt": "harmless"})

    def test_a_slow_commit_before_a_harmless_one_is_still_flagged(self):
        report = self.report("measure", "--base", "main", *ABBA)
        self.assertEqual(commits(report), (self.first, self.harmless))
        self.assertEqual(cell(report, "stdout_bytes")["verdict"], "regressed")
        self.assertFalse(report["sides"]["head"]["dirty"])
        steps = [step["name"] for step in report["setup_steps"]]
        self.assertContainsSubsequence(steps, ["check out base", "build base", "build head"])

    def test_the_other_baselines(self):
        tip = self.measure("--base", "main", "--baseline", "tip")
        self.assertEqual((commits(tip), sizes(tip)), ((self.tip, self.harmless), (300, 200)))
        parent = self.measure("--baseline", "first-parent")
        self.assertEqual(commits(parent), (self.slow, self.harmless))
        self.assertIn("identical-binaries", notes(parent))

    def test_an_annotated_tag_is_its_commit(self):
        self.repo.git("tag", "--annotate", "--message", "Release", "v1", self.slow)
        report = self.measure("--head", "v1", "--baseline", "first-parent")
        self.assertEqual(commits(report), (self.first, self.slow))

    def test_a_clone_finds_the_base_branch_at_its_origin(self):
        self.clone()
        self.assertEqual(commits(self.measure()), (self.first, self.harmless))

    @parameterized.parameters(("--base", "main"), ("--baseline", "first-parent"))
    def test_a_shallow_clone_is_told_how_to_deepen(self, *flags):
        self.clone("--depth=1", "--no-single-branch")
        report = self.aborts("side-setup-failed", "measure", *flags)
        self.assertIn("git fetch --unshallow", report["outcome"]["next_action"])

    def test_a_shallow_clone_that_is_deep_enough_works(self):
        self.clone("--depth=2")
        self.assertEqual(sizes(self.measure("--baseline", "first-parent")), (200, 200))


class EventTest(RevisionsCase):
    def setUp(self):
        super().setUp()
        nightly = '[entry.slow]\nmain_only = true\nworkload = [{ name = "a", command = "true" }]'
        self.fork_point = self.repo.commit({"pairbench.toml": suite() + nightly})
        self.tip = self.repo.commit({"other": ""})
        self.repo.git("checkout", "--quiet", "--detach", self.fork_point)
        self.head = self.repo.commit(source(200))
        self.repo.git("checkout", "--quiet", "main")
        self.repo.git("merge", "--quiet", "--no-edit", self.head)
        self.merge = self.repo.git("rev-parse", "HEAD")
        facts = {"number": 1, "title": "", "state": "open", "merged_at": None}
        tips = {"head": self.head, "base": self.first}
        tips = {side: {"ref": "main", "sha": commit, "repo": None} for side, commit in tips.items()}
        event = {"pull_request": {**facts, **tips, "updated_at": "2026-01-01T00:00:00Z"}}
        (self.outside / "event.json").write_text(json.dumps(event))
        self.environment |= {
            "GITHUB_EVENT_PATH": str(self.outside / "event.json"),
            "GITHUB_SHA": self.merge,
        }

    def job(self, name, *flags):
        self.environment["GITHUB_EVENT_NAME"] = name
        self.call("plan", "--github")
        planned = [job["entry"] for job in json.loads(self.stdout)["include"]]
        flags = ("--github", "--entry", "default", "--repetitions", "3", "--budget", "1m", *flags)
        report = self.report("measure", *flags)
        self.assertEqual(report["contract"]["entries"], planned)
        self.assertEqual(report["sides"]["head"]["label"], "the event's commit")
        return planned, commits(report), report["contract"]["policy"]["repetitions"]

    def test_a_pull_request_is_measured_at_its_own_head_even_after_it_was_merged(self):
        self.assertEqual(
            self.job("pull_request"), (["default"], (self.fork_point, self.head), None)
        )
        self.assertEqual(self.job("pull_request", "--baseline", "tip")[1], (self.tip, self.head))

    def test_main_has_every_entry_the_first_parent_and_a_fixed_number_of_pairs(self):
        found = self.job("push", "--baseline", "merge-base")
        self.assertEqual(found, (["default", "slow"], (self.tip, self.merge), 3))

    def test_another_event_is_refused(self):
        self.environment["GITHUB_EVENT_NAME"] = "pull_request_target"
        self.call("measure", "--github", status=2)


class WorkingTreeTest(RevisionsCase):
    def test_head_has_every_uncommitted_change_and_nothing_of_the_users_is_written(self):
        listing = 'command = "ls > listing"\nfiles = ["listing"]'
        command = f'"cat {{checkout}}/listing {{checkout}}/edited >> {self.outside}/seen"'
        self.repo.commit({"pairbench.toml": suite(listing, command), "gone": "", "edited": "old\n"})
        self.write(
            {"staged": "", "néw file": "", "edited": "new\n", "junk": "", ".gitignore": "junk"}
        )
        self.repo.git("add", "staged")
        (self.folder / "gone").unlink()
        before = files_below(self.folder)
        # As in a git hook.
        self.environment |= {
            "GIT_DIR": str(self.folder / ".git"),
            "GIT_INDEX_FILE": str(self.folder / ".git/index"),
        }
        report = self.measure()
        self.assertEqual(files_below(self.folder), before)
        base = ["edited", "gone", "listing", "pairbench.toml", "source", "old"]
        head = ["edited", "listing", "néw file", "pairbench.toml", "source", "staged", "new"]
        self.assertEqual((self.outside / "seen").read_text().splitlines()[:13], base + head)
        self.assertEqual([side["dirty"] for side in report["sides"].values()], [False, True])
        self.assertIn("dirty", self.stdout)
        self.assertNotIn("unequal-lengths", notes(report))

    def test_a_named_head_leaves_out_uncommitted_changes_and_brings_its_own_suite(self):
        self.repo.commit(source(200))
        self.write({**source(900), "pairbench.toml": "broken"})
        self.assertEqual(sizes(self.measure("--base", self.first, "--head", "main")), (100, 200))

    def test_a_bound_in_heads_suite_applies_to_both_sides(self):
        bounded = suite(command='["{binary}", "7"]')
        self.repo.commit({"source": "#!/bin/sh\nhead -c ${1-50} /dev/zero\n"})
        self.write({"pairbench.toml": bounded})
        self.assertEqual(sizes(self.measure()), (7, 7))

    def test_the_report_of_the_last_run_does_not_make_the_tree_dirty(self):
        self.output = self.folder / "r.json"
        self.measure()
        report = self.measure()
        self.assertFalse(report["sides"]["head"]["dirty"])
        self.assertIn("same-commit", notes(report))
        self.output = self.folder / "other.json"
        self.assertFalse(self.measure()["sides"]["head"]["dirty"])

    def test_nothing_else_of_pairbenchs_makes_it_dirty_and_the_users_json_does(self):
        self.write({"cache/.keep": "", "tmp/.keep": ""})
        self.repo.commit()
        self.environment |= {
            "XDG_CACHE_HOME": f"{self.folder}/cache",
            "TMPDIR": f"{self.folder}/tmp",
        }
        self.program = ("sh", "-c", '"$@" > log.txt', "sh", *self.program)
        self.write({"tidied.json": json.dumps(self.measure(), indent=2, sort_keys=True)})
        self.assertFalse(self.measure()["sides"]["head"]["dirty"])
        self.write({"data.json": '{"schema_version":"1.0","id":"x","setup_steps":[]}'})
        self.assertTrue(self.measure()["sides"]["head"]["dirty"])

    def test_a_build_gets_the_ignored_files_that_the_suite_names(self):
        build = 'command = "cp secret/source tool"\nbinary = "tool"\n'
        self.repo.commit({".gitignore": "secret/", "secret/source": source(5)["source"]})
        self.write({"pairbench.toml": suite(build)})
        report = self.aborts("side-setup-failed", "measure", "--base", "main")
        self.assertIn("[build] copy", report["outcome"]["next_action"])
        self.assertIn("secret/source", report["outcome"]["output_tail"])
        self.write({"pairbench.toml": suite(build + 'copy = ["secret"]')})
        self.assertEqual(sizes(self.measure()), (5, 5))

    def test_an_interpreted_project_needs_no_build_and_may_print_its_own_path(self):
        keys = suite('files = ["source"]', '["{checkout}/source"]', "")
        self.repo.commit({"pairbench.toml": keys, "source": "#!/bin/sh\necho $0\n"})
        self.write({"source": "#!/bin/sh\n# Edited.\necho $0\n"})
        report = self.measure()
        self.assertLen({side["binary_sha256"] for side in report["sides"].values()} - {None}, 2)
        self.assertEqual(workload(report)["same_work"]["status"], "same")

    def test_a_changed_identity_file_is_named(self):
        self.repo.commit({"pairbench.toml": suite(BUILD + 'identity = ["flags"]'), "flags": "-O2"})
        self.write({"flags": "-O3"})
        self.assertIn("differ in flags", self.measure()["outcome"]["headline"])


class PinnedFilesTest(RevisionsCase):
    def test_each_side_has_its_own_submodule_commit(self):
        library = Repo(self.outside / "library", self.environment).init()
        library.commit(source(10))
        self.repo.git("submodule", "--quiet", "add", library.root, "lib")
        self.repo.commit({"pairbench.toml": suite('binary = "lib/source"')})
        inner = Repo(self.folder / "lib", self.environment)
        inner.commit(source(20))
        self.repo.commit()
        self.assertEqual(sizes(self.measure("--baseline", "first-parent")), (10, 20))
        processes.write_files(inner.root, source(30))
        self.assertEqual(sizes(self.measure()), (20, 30))

    @parameterized.parameters(('["**/*"]', "same"), ('["source", "surce"]', "unverified"))
    def test_inputs_leave_out_gits_files_and_each_must_match(self, inputs, status):
        self.repo.commit({"pairbench.toml": suite(keys=f'same_work = "inputs"\ninputs = {inputs}')})
        self.assertEqual(workload(self.measure())["same_work"]["status"], status)

    def test_tags_come_along_but_for_one_whose_object_is_lost(self):
        build = BUILD.replace("echo built", "git tag")
        self.repo.commit({"pairbench.toml": suite(build)})
        self.repo.git("tag", "v1")
        self.write({".git/refs/tags/lost": "1" * 40 + "\n"})
        self.measure()
        self.assertEqual(set((self.outside / "builds").read_text().split()), {"v1"})

    def test_a_replaced_commit_holds_what_the_users_git_shows_now(self):
        other = self.repo.commit(source(200))
        root = self.repo.git("commit-tree", "-m", "Root", f"{other}^{{tree}}")
        for change, size in (
            (("replace", self.first, root), 200),
            (("config", "core.useReplaceRefs", "false"), 100),
            (("config", "--unset", "core.useReplaceRefs"), 200),
            (("replace", "--delete", self.first), 100),
        ):
            self.repo.git(*change)
            self.assertEqual(sizes(self.measure("--base", self.first)), (size, 200))

    def test_no_build_is_reused_once_a_submodules_commit_is_replaced(self):
        library = Repo(self.outside / "library", self.environment).init()
        old = library.commit(source(10))
        self.repo.git("submodule", "--quiet", "add", library.root, "lib")
        self.repo.commit({"pairbench.toml": suite('binary = "lib/source"')})
        inner = Repo(self.folder / "lib", self.environment)
        new = inner.commit(source(20))
        self.repo.commit()
        self.assertEqual(sizes(self.measure("--baseline", "first-parent")), (10, 20))
        inner.git("replace", old, inner.git("commit-tree", "-m", "Root", f"{new}^{{tree}}"))
        self.assertEqual(sizes(self.measure("--baseline", "first-parent")), (20, 20))

    def test_the_repositorys_own_filters_apply(self):
        self.repo.git("config", "filter.size.clean", "sed s/200/SIZE/")
        self.repo.git("config", "filter.size.smudge", "sed s/SIZE/200/")
        self.repo.commit({".gitattributes": "source filter=size\n", **source(200)})
        self.assertEqual(sizes(self.measure()), (200, 200))

    def test_both_sides_have_the_repositorys_line_endings_and_no_hook_runs(self):
        self.repo.commit({"pairbench.toml": suite("", '["cat", "{checkout}/text"]'), "text": "a\n"})
        self.repo.git("config", "core.autocrlf", "true")
        self.write({"text": "b\r\n"})
        hook, config = (
            f"#!/bin/sh\ntouch '{self.outside}/ran'\n",
            f"[core]\nhooksPath = {self.outside}",
        )
        processes.write_files(self.outside, {"reference-transaction": hook, "config": config})
        self.repo.git("tag", "v1")
        self.environment["GIT_CONFIG_GLOBAL"] = str(self.outside / "config")
        self.assertEqual(sizes(self.measure()), (3, 3))
        self.assertFalse((self.outside / "ran").exists())

    def test_a_project_in_a_folder_may_reach_the_rest_of_the_repository(self):
        build = 'directory = "sub"\ncommand = "cp ../.env ../tool"\nbinary = "../tool"\n'
        text = suite(build + 'copy = ["../.env"]')
        self.repo.commit({"pairbench.toml": text, "sub/file": "", ".gitignore": ".env\n"})
        self.write({".env": source(7)["source"]})
        self.assertEqual(sizes(self.measure()), (7, 7))

    def test_a_submodule_that_was_never_checked_out_is_fetched(self):
        library = Repo(self.outside / "library", self.environment).init()
        library.commit(source(10))
        self.repo.git("submodule", "--quiet", "add", library.root, "lib")
        self.repo.commit({"pairbench.toml": suite('binary = "lib/source"')})
        self.clone()
        self.assertEqual(sizes(self.measure()), (10, 10))

    def test_each_side_has_its_own_lfs_files(self):
        tools = os.environ.get("PAIRBENCH_TEST_TOOLS", "")
        self.environment["PATH"] += os.pathsep + tools
        if not shutil.which("git-lfs", path=self.environment["PATH"]):
            self.skipTest("git-lfs is not installed. `make test` provides it.")
        self.repo.git("lfs", "install", "--local")
        self.repo.git("lfs", "track", "data")
        keys = suite('files = ["data"]', '["cat", "{checkout}/data"]')
        self.repo.commit({"pairbench.toml": keys, "data": "a" * 5000})
        self.repo.commit({"data": "b" * 6000})
        self.assertEqual(sizes(self.measure("--baseline", "first-parent")), (5000, 6000))


class ReuseTest(RevisionsCase):
    def test_only_what_changed_is_built_again(self):
        self.write(source(200))
        self.measure()
        self.write(source(300))
        report = self.measure()
        self.assertEqual((self.builds(), sizes(report)), (3, (100, 300)))
        self.assertEqual([side["reused"] for side in report["sides"].values()], [True, False])
        self.measure("--base", "main", "--rebuild")
        self.assertEqual(self.builds(), 5)

    def test_another_environment_is_another_build(self):
        self.measure()
        self.environment["CFLAGS"] = "-O3"
        self.measure()
        self.assertEqual(self.builds(), 4)

    @parameterized.parameters("tool", "source")
    def test_a_build_that_was_tampered_with_is_not_reused(self, name):
        self.measure()
        for path in self.cache.glob(f"pairbench/builds/*/checkout/{name}"):
            path.write_text(source(1)["source"])
        self.assertEqual((sizes(self.measure()), self.builds()), ((100, 100), 4))

    @parameterized.parameters(("", 2), ("&& touch log", 4))
    def test_what_runs_leave_in_a_checkout_reaches_no_later_measurement(self, more, builds):
        build = f'command = "echo built >> $BUILDS {more}"\nfiles = ["source"]'
        keys = BY_SIZE + '\ncwd = "{checkout}"'
        self.repo.commit({"pairbench.toml": suite(build, '"echo >> log; cat log"', keys)})
        self.assertEqual((sizes(self.measure()), self.builds()), (sizes(self.measure()), 2))
        self.assertEqual(self.builds(), builds)

    def test_a_file_saved_during_the_checkout_is_not_remembered_as_its_earlier_self(self):
        self.repo.commit({".gitattributes": "slow filter=save\n", "slow": "text"})
        self.write(source(200))
        processes.write_files(self.outside, source(300))
        save = f"mv '{self.outside}/source' '{self.folder}/source'; cat"
        self.repo.git("config", "filter.save.smudge", save)
        self.assertEqual(sizes(self.measure()), (100, 300))
        self.write(source(200))
        self.assertEqual(sizes(self.measure()), (100, 200))

    @parameterized.parameters("checkout", "build")
    def test_what_a_killed_run_left_half_done_is_never_measured(self, stage):
        hang = f"test -e '{self.outside}/pids' || {{ echo $$ > '{self.outside}/pids'; sleep 600; }}"
        build = f"echo '#!/bin/sh' > tool; chmod +x tool; {hang}; cat source > tool"
        text = suite(f'command = "test -e tool || {{ {build}; }}"\nbinary = "tool"')
        self.repo.commit({"pairbench.toml": text, ".gitattributes": "source filter=slow\n"})
        if stage == "checkout":
            self.repo.git("config", "filter.slow.smudge", f"{hang}; cat")
        self.environment["TMPDIR"] = str(temporary := processes.new_folder(self))
        process = self.start("measure", "--base", "main")
        self.assertTrue(processes.wait_until(lambda: processes.logged_pids(self.outside)))
        process.kill()
        self.assertEmpty(processes.survivors(self.outside, processes.PATIENCE))
        self.assertNotEmpty(os.listdir(temporary))
        self.assertEqual(sizes(self.measure()), (100, 100))
        self.assertEmpty(os.listdir(temporary))

    def test_two_measurements_at_once_do_not_share_a_checkout(self):
        # No run ends before a second checkout is in use, so the measurements must overlap.
        wait = "until [ $(sort -u $BUILDS.used | wc -l) -gt 1 ]; do sleep 0.01; done"
        command = f'"echo {{checkout}} >> $BUILDS.used; {wait}; {{binary}}"'
        self.write({"pairbench.toml": suite(command=command), **source(200)})
        flags = ("measure", "--base", "main", *ONE_PAIR, "--output")
        outputs = [self.outside / f"{number}.json" for number in range(2)]
        for process, self.output in zip(
            [self.start(*flags, o) for o in outputs], outputs, strict=True
        ):
            self.finish(process, 0)
            self.assertEqual(sizes(self.stored()), (100, 200))
        self.assertLen(set((self.outside / "builds.used").read_text().split()), 4)


class AbortTest(RevisionsCase):
    def hang(self):
        pids = self.outside / "pids"
        self.write(
            {
                "pairbench.toml": suite(
                    f'command = "echo $$ > {pids}; exec sleep 600"\nbinary = "tool"'
                )
            }
        )

    def test_the_budget_stops_a_build(self):
        self.hang()
        report = self.aborts("budget-exceeded", "measure", "--base", "main", "--budget", "8s")
        self.assertIn("build base", report["outcome"]["reason"])
        self.assertEmpty(processes.survivors(self.outside))

    def test_an_interrupted_build_is_not_taken_for_a_finished_one(self):
        self.hang()
        for _ in range(2):
            (self.outside / "pids").unlink(missing_ok=True)
            process = self.start("measure", "--base", "main", "--output", self.output)
            self.assertTrue(processes.wait_until(lambda: processes.logged_pids(self.outside)))
            process.send_signal(signal.SIGTERM)
            self.finish(process, 1)
            self.assertEqual(self.stored()["outcome"]["code"], "interrupted")
            self.assertEmpty(processes.survivors(self.outside, processes.PATIENCE))

    @parameterized.parameters(
        (suite(), ["--base", "mian"], "side-setup-failed", "'mian'"),
        (suite(), ["--baseline", "first-parent"], "side-setup-failed", "no parent"),
        (suite(), ["--base", "main", "--entry", "x"], "entry-unknown", "'default'"),
        ("[[workload]", ["--base", "main"], "corpus-unreadable", "TOML"),
        (suite(""), ["--base", "main"], "corpus-unreadable", "[build] names none"),
        (suite('binary = "a.out"'), ["--base", "main"], "side-setup-failed", "no file a.out"),
        (
            suite('command = "exit 7"\nbinary = "x"'),
            ["--base", "main"],
            "side-setup-failed",
            "with 7",
        ),
    )
    def test_what_is_wrong_is_named_and_no_run_starts(self, text, flags, code, cause):
        self.write({"pairbench.toml": text})
        report = self.aborts(code, "measure", *flags)
        self.assertIn(cause, report["outcome"]["reason"])
        self.assertEmpty(report["runs"])

    @parameterized.parameters(
        ("master", "The nearest is 'main'"), ("HEAD~1", "no such ancestor"), ("^main", "no commit")
    )
    def test_a_revision_that_is_none_gets_advice(self, revision, advice):
        self.repo.git("branch", "faster")
        self.aborts("side-setup-failed", "measure", "--base", revision, "--baseline", "tip")
        self.assertIn(advice, " ".join(self.stderr.split()))

    def test_a_build_tool_that_is_missing(self):
        self.write({"pairbench.toml": suite('command = "no-such-tool"\nbinary = "tool"')})
        report = self.aborts("side-setup-failed", "measure", "--base", "main")
        self.assertIn("Install", report["outcome"]["next_action"])

    def test_outside_a_repository(self):
        shutil.rmtree(self.folder / ".git")
        self.environment["GIT_CEILING_DIRECTORIES"] = str(self.folder.parent)
        self.aborts("environment-incomplete", "measure", "--base", "main")

    def test_revisions_and_binaries_do_not_mix(self):
        self.call("measure", "--base", "main", "--head-binary", "tool", status=2)


if __name__ == "__main__":
    absltest.main()
