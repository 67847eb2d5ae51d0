import errno
import hashlib
import os
import stat
import tempfile
import tracemalloc
from pathlib import Path
from unittest import mock

from absl.testing import absltest, parameterized

from pairbench.errors import PairbenchError
from pairbench.formats.suite import FixtureSpec
from pairbench.sampling.fixtures import VERSION, Differences, differences, write_fixture

BROAD = FixtureSpec(kind="broad", files=5, bytes=64)
DEEP = FixtureSpec(kind="deep", files=5, bytes=64, depth=3)
MARKER = "pairbench-fixture.json"
A_FILE = "left/dir_00000/cache_000001.c"


def contents(root):
    return {
        str(Path(folder, name).relative_to(root)): Path(folder, name).read_bytes()
        for folder, _, names in os.walk(root)
        for name in names
    }


def snapshot(root):
    """The mode, time and content of a folder and of all that it holds, in a fixed order."""
    entries = []
    for path in sorted([root, *root.rglob("*")]):
        status = path.lstat()
        content = path.read_bytes() if stat.S_ISREG(status.st_mode) else None
        entries.append((str(path.relative_to(root)), status.st_mode, status.st_mtime_ns, content))
    return entries


class DeadlineError(Exception):
    pass


def stop_at(call):
    return mock.Mock(side_effect=[None] * (call - 1) + [DeadlineError])


class FixtureTestCase(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.scratch = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.folder = self.scratch / "fixture"


class ContentTest(FixtureTestCase):
    @parameterized.product(kind=("broad", "deep"), files=(1, 2, 3, 19, 130), size=(0, 1, 2, 200))
    def test_roots_have_the_asked_size_and_the_known_differences(self, kind, files, size):
        spec = FixtureSpec(kind=kind, files=files, bytes=size)
        fixture = write_fixture(spec, self.folder)
        left, right = contents(self.folder / "left"), contents(self.folder / "right")
        self.assertEqual(
            (fixture.left, fixture.right), (self.folder / "left", self.folder / "right")
        )
        for root in (left, right):
            self.assertEqual([len(content) for content in root.values()], [size] * files)
        found = Differences(
            only_left=tuple(sorted(left.keys() - right.keys())),
            only_right=tuple(sorted(right.keys() - left.keys())),
            changed=tuple(sorted(n for n in left.keys() & right.keys() if left[n] != right[n])),
        )
        self.assertEqual(differences(spec), found)
        self.assertBetween(len(found.only_left) + len(found.changed), 1, 10)

    @parameterized.parameters((1, 1), (1, 40), (100, 7), (2, 500))
    def test_deep_has_the_asked_levels(self, files, depth):
        spec = FixtureSpec(kind="deep", files=files, bytes=1, depth=depth)
        for _ in range(2):
            fixture = write_fixture(spec, self.folder)
        self.assertLen(list(os.walk(fixture.left)), depth + 1)
        self.assertEqual(max(name.count("/") for name in contents(fixture.left)), depth)

    def test_files_are_distinct_texts_with_several_extensions(self):
        files = contents(write_fixture(FixtureSpec(kind="broad", files=40), self.folder).left)
        self.assertLen({Path(name).suffix for name in files}, 6)
        self.assertLen(set(files.values()), 40)
        for content in files.values():
            self.assertRegex(content, rb"\A([a-z ]*\n){5,}\Z")

    @parameterized.parameters(0, 1, 2)
    def test_a_changed_file_differs_in_one_byte_around_a_chunk_boundary(self, extra):
        spec = FixtureSpec(kind="broad", files=1, bytes=(1 << 20) + extra)
        fixture = write_fixture(spec, self.folder)
        (left,), (right,) = contents(fixture.left).values(), contents(fixture.right).values()
        self.assertLen(left, spec.bytes)
        self.assertEqual(right, left[:-2] + b"#\n")

    def test_memory_does_not_grow_with_a_file(self):
        spec = FixtureSpec(kind="broad", files=1, bytes=16 << 20)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        for _ in range(2):
            write_fixture(spec, self.folder)
        self.assertLess(tracemalloc.get_traced_memory()[1], 10 << 20)


class IdentityTest(FixtureTestCase):
    @parameterized.parameters(
        (BROAD, "577e9a62dcd3892ffac5569cd92cd4ee0ec11e7d1377b93f9387d7c437831bb4"),
        (DEEP, "71d83db7aaf7a661e0cd78b182d2a7b82b4d640529395debf059d7a3c463757d"),
    )
    def test_identity_is_pinned(self, spec, identity):
        found = write_fixture(spec, self.folder).identity
        self.assertEqual((VERSION, found), (1, identity), "New output needs a new VERSION.")

    def test_identity_is_the_hash_of_what_lies_on_disk(self):
        spec = FixtureSpec(kind="broad", files=2, bytes=10)
        identity = write_fixture(spec, self.folder).identity
        expected = hashlib.sha256(b"pairbench fixture %d\n" % VERSION)
        for name in ("left", "left/dir_00000", "right", "right/dir_00000"):
            status = (self.folder / name).stat()
            mode, time = stat.S_IMODE(status.st_mode), int(status.st_mtime)
            expected.update(f"folder {name} {mode:o} {time}\n".encode())
            for path in sorted((self.folder / name).glob("*.*"), key=os.path.getmtime):
                status = path.stat()
                mode, time = stat.S_IMODE(status.st_mode), int(status.st_mtime)
                expected.update(f"file {path.name} {mode:o} {time} {status.st_size}\n".encode())
                expected.update(path.read_bytes())
        self.assertEqual(identity, expected.hexdigest())

    def test_every_parameter_changes_the_identity(self):
        changes = ({}, {"files": 6}, {"bytes": 65}, {"depth": 4}, {"kind": "broad"})
        specs = [DEEP.model_copy(update=change) for change in changes]
        self.assertLen({write_fixture(spec, self.folder).identity for spec in specs}, len(specs))

    def test_umask_changes_nothing(self):
        self.addCleanup(os.umask, os.umask(0))
        first = write_fixture(DEEP, self.scratch / "first")
        os.umask(0o077)
        second = write_fixture(DEEP, self.scratch / "second")
        self.assertEqual(snapshot(first.left), snapshot(second.left))
        self.assertEqual(snapshot(first.right), snapshot(second.right))


class ReplacementTest(FixtureTestCase):
    def assert_can_be_replaced(self):
        fresh = write_fixture(DEEP, self.scratch / "missing" / "fresh")
        again = write_fixture(DEEP, self.folder)
        self.assertCountEqual([p.name for p in self.folder.iterdir()], ["left", "right", MARKER])
        self.assertEqual(snapshot(again.left), snapshot(fresh.left))
        self.assertEqual(snapshot(again.right), snapshot(fresh.right))

    def assert_refused(self, message):
        before = snapshot(self.scratch)
        with self.assertRaisesRegex(PairbenchError, message):
            write_fixture(DEEP, self.folder)
        self.assertEqual(snapshot(self.scratch), before)

    def test_an_empty_folder(self):
        self.folder.mkdir()
        self.assert_can_be_replaced()

    def test_a_fixture_with_other_parameters(self):
        write_fixture(BROAD, self.folder)
        self.assert_can_be_replaced()

    def test_a_fixture_that_lost_a_file(self):
        write_fixture(BROAD, self.folder)
        (self.folder / A_FILE).unlink()
        self.assert_can_be_replaced()

    @parameterized.parameters({"files": 300, "bytes": 1}, {"files": 1, "bytes": 5 << 20})
    def test_a_write_stopped_at_any_check(self, **size):
        spec = FixtureSpec(kind="broad", **size)
        write_fixture(spec, self.folder)
        counter = mock.Mock()
        write_fixture(spec, self.folder, counter)
        self.assertGreaterEqual(counter.call_count, 5)
        for call in range(1, counter.call_count + 1):
            write_fixture(spec, self.folder)
            with self.assertRaises(DeadlineError):
                write_fixture(spec, self.folder, stop_at(call))
            self.assert_can_be_replaced()

    def test_a_marker_that_was_never_filled(self):
        self.folder.mkdir()
        (self.folder / "pairbench-fixture.unfinished").touch()
        self.assert_can_be_replaced()

    def test_a_full_disk(self):
        full = OSError(errno.ENOSPC, "No space left on device")
        with (
            mock.patch.object(os, "write", side_effect=full),
            self.assertRaisesRegex(PairbenchError, "Cannot write a fixture .* No space left"),
        ):
            write_fixture(BROAD, self.folder)
        self.assert_can_be_replaced()

    def test_a_timeout_from_check_reaches_the_caller(self):
        with self.assertRaises(TimeoutError):
            write_fixture(BROAD, self.folder, mock.Mock(side_effect=TimeoutError))

    def test_refuses_a_second_writer(self):
        with self.assertRaisesRegex(PairbenchError, "Another process is writing"):
            write_fixture(BROAD, self.folder, lambda: write_fixture(DEEP, self.folder))

    def test_refuses_roots_without_a_marker(self):
        (self.folder / "left").mkdir(parents=True)
        self.assert_refused("left is not part of a generated fixture")

    @parameterized.parameters(
        ".notes", "right/notes", "left/dir_00000/cache_000001.c.bak", "left/cache_000001.c"
    )
    def test_refuses_an_added_file(self, name):
        write_fixture(BROAD, self.folder)
        (self.folder / name).write_text("mine")
        self.assert_refused(f"{name} is not part of")

    def test_refuses_an_added_folder(self):
        write_fixture(BROAD, self.folder)
        (self.folder / "right/dir_00001").mkdir()
        self.assert_refused("right/dir_00001 is not part of")

    @parameterized.product(
        name=(A_FILE, MARKER),
        edit=(bytes.upper, lambda old: old + b"\n", lambda old: old[:-1], lambda old: b""),
    )
    def test_refuses_an_edit_even_if_it_keeps_the_time(self, name, edit):
        write_fixture(BROAD, self.folder)
        path = self.folder / name
        time = path.stat().st_mtime
        path.write_bytes(edit(path.read_bytes()))
        os.utime(path, (time, time))
        self.assert_refused(f"{name} was edited")

    def test_refuses_an_edit_in_an_unfinished_fixture(self):
        with self.assertRaises(DeadlineError):
            write_fixture(FixtureSpec(kind="broad"), self.folder, stop_at(2))
        (self.folder / A_FILE).write_text("Mine")
        self.assert_refused(f"{A_FILE} was edited")

    @parameterized.parameters("", "left", "left/dir_00000", A_FILE)
    def test_refuses_a_symbolic_link(self, name):
        write_fixture(BROAD, self.folder)
        moved = (self.folder / name).rename(self.scratch / "moved")
        (self.folder / name).symlink_to(moved)
        self.assert_refused(f"{name} is a symbolic link")

    def test_refuses_a_file_in_the_way(self):
        self.folder.write_text("mine")
        self.assert_refused("it is not a folder")
        self.folder /= "below"
        self.assert_refused("Cannot write a fixture .* Not a directory")


if __name__ == "__main__":
    absltest.main()
