"""`publish` with no GitHub: to a folder, and to a real git remote."""

import os
import signal
import subprocess
import sys

from absl.testing import absltest, parameterized

from pairbench.testing import processes
from pairbench.testing.commands import MEASURE, ONE_PAIR, CommandCase
from pairbench.testing.histories import measured, whole_site
from pairbench.testing.repositories import Repo, files_below

COMMAND_MODULE = "pairbench.cli.commands.publish"
REMOTE = ("--remote", "remote.git")


class PublishCase(CommandCase):
    def arguments(self, number, *flags):
        path = self.folder / f"{number}.json"
        if not path.exists():
            path.write_text(measured(number).model_dump_json())
        return ("publish", "--report", path, "--site", "site", *flags)

    def publish(self, number, *flags, status=0):
        self.call(*self.arguments(number, *flags), status=status)

    def twelve_at_once(self, *flags):
        commands = [self.arguments(number, *flags) for number in range(12)]
        for process in [self.start(*command) for command in commands]:
            self.finish(process, 0)


class FolderTest(PublishCase):
    def test_a_real_measurement_is_published_unless_it_is_marked_as_development(self):
        self.sides("true", "true")
        publish = ("publish", "--report", "r.json", "--site", "site")
        self.report(*MEASURE, *ONE_PAIR, "--development")
        self.call(*publish, status=1)
        self.assertFalse((self.folder / "site").exists())
        self.report(*MEASURE, *ONE_PAIR)
        self.call(*publish)
        (key,) = whole_site(self.folder / "site")
        self.assertIn(f"site/results/{key}/index.html", self.stdout)
        self.call("show", f"site/results/{key}/report.json", "--format", "html")
        self.assertStartsWith(self.stdout, "<!doctype html>")

    @parameterized.parameters(("k8-fastbuild", 1), ("k8-dbg-ST-12ab", 1), ("k8-opt", 0))
    def test_bazels_mode_is_read_from_the_binarys_path(self, configuration, status):
        self.sides("true", "true")
        self.write({f"out/bazel-out/{configuration}/bin/tool": "#!/bin/sh\n"})
        (self.folder / "bazel-bin").symlink_to(f"out/bazel-out/{configuration}/bin")
        self.report(*MEASURE[:-1], "bazel-bin/tool", *ONE_PAIR)
        self.call("publish", "--report", "r.json", "--site", "site", status=status)

    def test_twelve_at_once_lose_nothing_and_a_replay_adds_none(self):
        self.twelve_at_once()
        self.assertLen(whole_site(self.folder / "site"), 12)
        before = files_below(self.folder / "site")
        self.publish(3)
        self.assertEqual(files_below(self.folder / "site"), before)

    def test_a_reports_id_is_its_identity(self):
        first = measured(1)
        self.write({"1.json": first.model_dump_json()})
        self.write({"2.json": measured(2).model_copy(update={"id": first.id}).model_dump_json()})
        self.publish(1)
        self.publish(2, status=1)
        self.assertIn("other measurements", self.stderr)

    def loaded_with_the_command(self, *modules):
        code = f"import {', '.join(['sys', COMMAND_MODULE, *modules])}; print(*sys.modules)"
        return subprocess.check_output(
            [sys.executable, "-Pc", code], env=self.environment, text=True
        )

    def test_the_publisher_imports_no_measuring_code(self):
        modules = self.loaded_with_the_command("pairbench.publishing.workflow_run")
        self.assertIn("pairbench.history", modules)
        measuring = "engine|fixtures|probe|readers|runner|sampling|sides|workloads"
        self.assertNotRegex(modules, rf"pairbench\.({measuring})")

    def test_publishing_a_file_needs_no_http_client(self):
        modules = self.loaded_with_the_command().split()
        self.assertIn("pairbench.publishing.local", modules)
        self.assertNotIn("httpx", modules)


class RemoteTest(PublishCase):
    def setUp(self):
        super().setUp()
        self.remote = Repo(self.folder / "remote.git").init("--bare")
        self.source = Repo(self.folder / "source").init()
        self.main = self.source.commit({"coverage/index.html": "theirs"})
        self.source.git("push", self.remote.root, "main")

    def published(self):
        clone = processes.new_folder(self)
        self.remote.git("clone", "--branch", "gh-pages", ".", clone)
        return clone

    def commits(self):
        return int(self.remote.git("rev-list", "--count", "gh-pages"))

    @parameterized.parameters(((), 12), (("--squash",), 1))
    def test_twelve_at_once_lose_nothing_and_a_replay_adds_none(self, flags, commits):
        self.twelve_at_once(*REMOTE, *flags)
        self.assertLen(whole_site(self.published() / "site"), 12)
        tip = self.remote.git("rev-parse", "gh-pages")
        self.publish(3, *REMOTE, *flags)
        self.assertEqual(self.remote.git("rev-parse", "gh-pages", "main").split(), [tip, self.main])
        self.assertEqual(self.commits(), commits)

    @parameterized.parameters(((), 3), (("--squash",), 1))
    def test_other_publishers_pages_are_kept_and_exported(self, flags, commits):
        self.source.git("push", self.remote.root, "main:gh-pages")
        self.publish(1, *REMOTE, *flags)
        self.publish(2, *REMOTE, *flags, "--keep", "1", "--export", "export")
        self.assertEqual(self.commits(), commits)
        for tree in (self.published(), self.folder / "export"):
            self.assertEqual((tree / "coverage/index.html").read_text(), "theirs")
            self.assertLen(list(tree.glob("site/results/*")), 1)
        self.assertFalse((self.folder / "export/.git").exists())

    def test_a_remote_can_be_named_and_the_users_repository_is_not_written(self):
        self.source.git("remote", "add", "origin", self.remote.root)
        before = files_below(self.source.root)
        arguments = self.arguments(1, "--remote", "origin")
        self.folder = self.source.root
        self.call(*arguments)
        self.assertEqual(self.commits(), 1)
        self.assertEqual(files_below(self.source.root), before)

    def test_the_users_git_settings_lead_to_the_remote_and_break_nothing(self):
        self.remote = Repo(self.folder / "new.git").init("--bare", "--object-format=sha256")
        other = Repo(self.folder / "other").init("--object-format=sha256")
        other.commit()
        other.git("push", self.remote.root, "main")
        self.source.git("remote", "add", "origin", "../nowhere")
        self.source.git("remote", "set-url", "--push", "origin", "../new.git")
        settings = "[push]\ngpgSign = true\npushOption = x\n[core]\nsplitIndex = true\n"
        self.write({"config": f"{settings}[feature]\nmanyFiles = true\n"})
        self.environment |= {
            "GIT_CONFIG_GLOBAL": f"{self.folder}/config",
            "GIT_LITERAL_PATHSPECS": "1",
        }
        arguments = self.arguments(1, "--remote", "origin")
        self.folder = self.source.root / "coverage"
        self.call(*arguments)
        self.assertLen(whole_site(self.published() / "site"), 1)

    def test_a_name_that_no_branch_can_have(self):
        self.publish(1, *REMOTE, "--branch", "a b", status=2)
        self.assertIn("name of a branch", self.stderr)

    def test_a_rejected_push_fails_with_the_remotes_words(self):
        self.write({"remote.git/hooks/pre-receive": "#!/bin/sh\necho file too large\nexit 1\n"})
        self.publish(1, *REMOTE, "--export", "export", status=1)
        self.assertIn("file too large", self.stderr)
        self.assertFalse((self.folder / "export").exists())

    def test_a_key_that_ssh_cannot_ask_for_gets_advice(self):
        refusal = "#!/bin/sh\necho 'Permission denied (publickey).'\nexit 1\n"
        self.write({"remote.git/hooks/pre-receive": refusal})
        self.publish(1, *REMOTE, status=1)
        self.assertIn("use an agent", self.stderr)

    def test_nothing_goes_to_the_source_branch(self):
        self.publish(1, *REMOTE, "--branch", "main", "--squash", status=1)
        self.assertEqual(self.remote.git("rev-parse", "main"), self.main)

    @parameterized.parameters(True, False)
    def test_a_default_branch_with_no_commit_yet_is_refused_too(self, has_others):
        self.remote = Repo(self.folder / "new.git").init("--bare")
        if has_others:
            self.source.git("push", self.remote.root, "main:other")
        self.publish(1, "--remote", "new.git", "--branch", "main", status=1)
        self.assertIn("default branch", self.stderr)
        self.publish(1, "--remote", "new.git")
        self.assertEqual(self.commits(), 1)

    def test_an_export_that_cannot_be_written_is_found_before_the_push(self):
        self.publish(1, *REMOTE, "--export", "1.json/export", status=1)
        self.assertIn("--export", self.stderr)
        self.assertEqual(self.remote.git("branch", "--list", "gh-pages"), "")

    def test_a_rejected_push_is_seen_even_if_sigchld_was_ignored(self):
        self.write({"remote.git/hooks/pre-receive": "#!/bin/sh\nexit 1\n"})
        ignore = "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)"
        start = processes.python_command(f"{ignore}; os.execv(sys.argv[1], sys.argv[1:])")
        self.program = (*start, *self.program)
        self.publish(1, *REMOTE, status=1)
        self.assertIn("rejected", self.stderr)

    @parameterized.parameters(
        (os.kill, signal.SIGTERM, 1), (os.kill, signal.SIGKILL, -9), (os.killpg, signal.SIGKILL, -9)
    )
    def test_a_push_ends_with_the_publisher_and_leaves_the_branch_unlocked(
        self, send, number, status
    ):
        hook = "remote.git/hooks/reference-transaction"  # It runs while the branch is locked.
        self.write({hook: "#!/bin/sh\necho $$ $PPID > ../pids\nexec sleep 600\n"})
        start = processes.python_command("os.setsid(); os.execv(sys.argv[1], sys.argv[1:])")
        self.program = (*start, *self.program)
        self.environment["TMPDIR"] = str(self.cache)
        process = self.start(*self.arguments(1, *REMOTE, "--export", "export"))
        self.assertTrue(processes.wait_until(lambda: processes.logged_pids(self.folder)))
        (self.folder / hook).unlink()
        send(process.pid, number)
        self.finish(process, status)
        self.assertEmpty(processes.survivors(self.folder, processes.PATIENCE))
        self.publish(1, *REMOTE, "--export", "export")
        self.assertLen(whole_site(self.published() / "site"), 1)
        self.assertEmpty([*self.cache.iterdir(), *self.folder.glob("pairbench-*")])

    def test_the_site_stays_inside_the_branch(self):
        self.publish(1, *REMOTE, "--site", "../elsewhere", status=2)
        self.assertIn("--site", self.stderr)


if __name__ == "__main__":
    absltest.main()
