import shutil
import subprocess
from pathlib import Path
from unittest import mock

from absl.testing import absltest

from pairbench.probe import file_watch
from pairbench.probe.file_watch import FileWatch, UnwatchedError


class FileWatchTest(absltest.TestCase):
    def setUp(self):
        super().setUp()
        self.root = Path(self.create_tempdir().full_path).resolve()
        for name in ("a", "deep/er/b", ".git/c", "unread"):
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(name)

    def shell(self, command):
        subprocess.run(command, shell=True, cwd=self.root, check=True, capture_output=True)

    def test_files_that_are_read_or_executed_are_seen_once_and_in_order(self):
        shutil.copy(shutil.which("cat"), self.root / "cat")
        with FileWatch([self.root]) as watch:
            self.shell("./cat deep/er/b a .git/c a; ls -l unread deep")
            self.assertEqual(watch.take(), [self.root / n for n in ("cat", "deep/er/b", "a")])
            self.assertEmpty(watch.take())

    def test_a_new_folder_is_watched_too(self):
        with FileWatch([self.root]) as watch:
            self.shell("mkdir -p new/inner; cp a new/inner/d")
            watch.forget()
            self.shell("cat new/inner/d")
            self.assertEqual(watch.take(), [self.root / "new/inner/d"])

    def test_a_folder_can_be_watched_alone(self):
        with FileWatch() as watch:
            watch.add(self.root, recursive=False)
            self.shell("cat a deep/er/b")
            self.assertEqual(watch.take(), [self.root / "a"])

    def test_too_many_folders_give_no_partial_answer(self):
        with mock.patch.object(file_watch, "_MOST_FOLDERS", 2), FileWatch([self.root]) as watch:
            self.assertRaisesRegex(UnwatchedError, "more folders", watch.take)

    def test_a_system_without_inotify_says_so(self):
        absent = mock.patch.object(file_watch, "_WATCH_LIMIT", self.root / "absent")
        with absent, FileWatch([self.root]) as watch:
            self.assertRaisesRegex(UnwatchedError, "inotify", watch.take)


if __name__ == "__main__":
    absltest.main()
