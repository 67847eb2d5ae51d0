import contextlib
import os
import pwd
import tempfile
from unittest import mock

from absl.testing import absltest, parameterized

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


class PlaceTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.home = processes.new_folder(self)
        self.temporary = processes.new_folder(self)
        self.enter_context(mock.patch.object(tempfile, "tempdir", str(self.temporary)))
        self.enter_context(mock.patch.object(pwd, "getpwuid", side_effect=KeyError))

    def root(self, **environment):
        return BuildCache(environment, contextlib.ExitStack()).root

    def test_a_relative_cache_folder_is_ignored(self):
        root = self.root(HOME=str(self.home), XDG_CACHE_HOME="~/cache")
        self.assertEqual(root, self.home / ".cache/pairbench/builds")

    @parameterized.parameters(None, "", "relative", "/absent/home")
    def test_with_no_home_it_is_one_private_temporary_folder(self, home):
        root = self.root() if home is None else self.root(HOME=home)
        self.assertEqual(root.parent.parent, self.temporary)
        self.assertEqual(root.parent.stat().st_mode & 0o777, 0o700)
        self.assertEqual(self.root(), root)

    def test_a_home_that_cannot_be_written_is_passed_over(self):
        with mock.patch.object(os, "access", return_value=False):
            self.assertEqual(self.root(HOME=str(self.home)), self.root())

    def test_a_link_or_an_open_folder_in_its_place_is_passed_over(self):
        first = self.root().parent
        first.chmod(0o777)
        second = self.root().parent
        second.rmdir()
        second.symlink_to(self.home)
        self.assertNotIn(self.root().parent, (first, second, self.home))

    def test_another_users_folder_in_its_place_is_passed_over(self):
        with mock.patch.object(os, "geteuid", return_value=os.geteuid() + 1):
            self.assertNotEqual(self.root(), self.root())


if __name__ == "__main__":
    absltest.main()
