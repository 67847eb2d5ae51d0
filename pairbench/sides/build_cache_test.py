import contextlib
import os
from unittest import mock

from absl.testing import absltest

from pairbench.errors import AbortError
from pairbench.sides.build_cache import KEPT, BuildCache
from pairbench.sides.digests import combined
from pairbench.testing import processes


class BuildCacheTest(absltest.TestCase):
    def setUp(self):
        super().setUp()
        self.environment = {"XDG_CACHE_HOME": str(processes.new_folder(self))}
        self.build_cache = BuildCache(self.environment, self.enter_context(contextlib.ExitStack()))

    def filled(self, build_cache, number):
        folder = build_cache.claim(combined({"": str(number)}))
        processes.write_files(folder, {"checkout/tool": "half"})
        (folder / "checkout").chmod(0o500)
        os.utime(folder, (number, number))
        return folder

    def test_a_checkout_that_cannot_be_removed_is_not_built_on(self):
        folder = self.filled(self.build_cache, 0)
        with (
            mock.patch.object(os, "rmdir", side_effect=PermissionError(13, "Permission denied")),
            self.assertRaisesRegex(AbortError, "Cannot remove .*checkout"),
        ):
            self.build_cache.empty(folder)
        self.build_cache.empty(folder)
        self.assertEmpty(os.listdir(folder))

    def test_the_oldest_go_unless_another_run_has_them(self):
        held = self.filled(self.build_cache, 0)
        with contextlib.ExitStack() as claims:
            other = BuildCache(self.environment, claims)
            folders = [self.filled(other, number) for number in range(1, KEPT + 3)]
        other.make_room()
        self.assertCountEqual(other.root.iterdir(), [held, *folders[2:]])


if __name__ == "__main__":
    absltest.main()
