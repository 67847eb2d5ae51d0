import fcntl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from absl.testing import absltest

import cache


class EnsureTest(absltest.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = Path(self.create_tempdir().full_path, "tools", "tool-1")
        self.installs = []

    def install(self, folder, _lock):
        self.installs.append(folder)
        (folder / "program").touch()

    def test_concurrent_callers_wait_for_one_install(self):
        # No caller gets the lock until all of them have found the folder missing.
        barrier, flock = threading.Barrier(4, timeout=60), fcntl.flock

        def flock_together(*arguments):
            barrier.wait()
            flock(*arguments)

        def use(_):
            return (cache.ensure(self.folder, self.install) / "program").exists()

        with mock.patch.object(fcntl, "flock", flock_together), ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(use, range(4))), [True] * 4)
        self.assertLen(self.installs, 1)

    def test_an_interrupted_install_starts_again_from_nothing(self):
        def interrupted(folder, _lock):
            (folder / "half").touch()
            raise KeyboardInterrupt

        with self.assertRaises(KeyboardInterrupt):
            cache.ensure(self.folder, interrupted)
        cache.ensure(self.folder, self.install)
        self.assertTrue((self.folder / "program").exists())
        self.assertFalse((self.folder / "half").exists())

    def test_a_surviving_child_keeps_the_lock(self):
        def interrupted(_folder, lock):
            self.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=[lock]))
            raise KeyboardInterrupt

        with self.assertRaises(KeyboardInterrupt):
            cache.ensure(self.folder, interrupted)
        with self.folder.with_name("tool-1.lock").open() as lock:
            self.assertRaises(BlockingIOError, fcntl.flock, lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


if __name__ == "__main__":
    absltest.main()
