import os
import shutil
import signal
from pathlib import Path
from unittest import mock

from absl.testing import absltest

from pairbench.temporary import remove_tree, temporary_folder
from pairbench.testing import processes


def mounted(place):
    spelled = str(place.resolve()).replace(" ", "\\040")
    return f"/dev/sda1 {spelled} ext4 rw 0 0\n".encode()


class TemporaryFolderTest(absltest.TestCase):
    def setUp(self):
        super().setUp()
        self.parent = processes.new_folder(self)

    def killed_run(self):
        if (pid := os.fork()) == 0:
            try:
                with temporary_folder(self.parent) as folder:
                    processes.write_files(folder, {"a/b": "", "c": ""})
                    (folder / "a").chmod(0o500)
                    os.kill(os.getpid(), signal.SIGKILL)
            finally:
                os._exit(1)
        os.waitpid(pid, 0)
        (folder,) = filter(Path.is_dir, self.parent.iterdir())
        return folder

    def next_run(self, **limits):
        with temporary_folder(self.parent, **limits):
            pass

    def test_the_next_run_removes_a_killed_ones_folder_and_nothing_that_it_links_to(self):
        outside = processes.new_folder(self, {"kept": ""})
        (self.killed_run() / "link").symlink_to(outside)
        self.next_run()
        self.assertEmpty(os.listdir(self.parent))
        self.assertEqual(os.listdir(outside), ["kept"])

    def test_an_interrupted_removal_is_finished(self):
        steps = [KeyboardInterrupt, mock.DEFAULT]
        with (
            mock.patch.object(os, "rmdir", wraps=os.rmdir, side_effect=steps),
            self.assertRaises(KeyboardInterrupt),
        ):
            self.next_run()
        self.assertEmpty(os.listdir(self.parent))

    def test_a_live_runs_folder_stays(self):
        with temporary_folder(self.parent) as live:
            self.next_run()
            self.assertTrue(live.is_dir())

    def test_the_users_folders_stay_whatever_they_are_called(self):
        shutil.copytree(self.killed_run(), self.parent / "pairbench-0123456789ab")
        processes.write_files(self.parent, {"pairbench-main/x": "", "pairbench-main.lock": ""})
        self.next_run()
        kept = ["pairbench-0123456789ab", "pairbench-main", "pairbench-main.lock"]
        self.assertCountEqual(os.listdir(self.parent), kept)

    def test_another_users_folder_stays(self):
        folder = self.killed_run()
        with mock.patch.object(os, "geteuid", return_value=os.geteuid() + 1):
            self.next_run()
        self.assertTrue((folder / "c").exists())

    def test_a_folder_with_a_mount_in_it_stays(self):
        folder = self.killed_run()
        mounts = mounted(folder / "a")
        with mock.patch.object(Path, "read_bytes", return_value=mounts):
            self.next_run()
        self.assertTrue((folder / "a/b").exists())

    def test_no_tree_is_emptied_through_a_mount(self):
        processes.write_files(self.parent, {"my tree/data/kept": "", "my/gone": ""})
        table = mounted(self.parent / "my tree/data")
        with mock.patch.object(Path, "read_bytes", return_value=table):
            remove_tree(self.parent / "my")
            with self.assertRaisesRegex(OSError, "mounted"):
                remove_tree(self.parent / "my tree")
        self.assertEqual([path.name for path in self.parent.glob("*/*/*")], ["kept"])
        self.assertFalse((self.parent / "my").exists())

    def test_what_there_is_no_time_for_is_left_to_a_later_run(self):
        folder = self.killed_run()
        self.next_run(cleanup_seconds=-1)
        self.assertTrue((folder / "c").exists())
        self.next_run()
        self.assertEmpty(os.listdir(self.parent))


if __name__ == "__main__":
    absltest.main()
