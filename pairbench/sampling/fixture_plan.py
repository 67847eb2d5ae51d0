"""What a fixture holds, as a pure function of its parameters."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pairbench.formats.suite import FixtureSpec

# Raise this whenever the same parameters would give other names, bytes, modes or times.
VERSION = 1

Root = Literal["left", "right"]
ROOTS: tuple[Root, Root] = ("left", "right")

FILE_MODE = 0o644
FOLDER_MODE = 0o755
FOLDER_TIME = 1_577_836_800  # 2020-01-01T00:00:00Z
CHUNK_BYTES = 1 << 20

_FILES_PER_BROAD_FOLDER = 50
_MOST_DIFFERENCES = 10
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
# The two counts share no factor, so that every word occurs with every extension.
_WORDS = ("parser", "cache", "index", "report", "buffer", "stream", "table", "worker", "config")
_EXTENSIONS = (".txt", ".c", ".h", ".py", ".md", ".txt", ".log", ".c")
_SLOT_IN_NAME = re.compile(r"[a-z]+_([0-9]{6})")
# Maps random bytes to words of about five letters, in lines of about fifty.
_TO_TEXT = b"\n" * 5 + b" " * 43 + _LETTERS.encode() * 8


@dataclass(frozen=True)
class Differences:
    """How the two roots differ, as sorted paths below a root."""

    only_left: tuple[str, ...]
    only_right: tuple[str, ...]
    changed: tuple[str, ...]


class File(NamedTuple):
    """One file of a folder. An altered one differs in a single byte from its twin on the left."""

    name: str
    size: int
    time: int
    altered: bool

    def chunks(self) -> Iterator[bytes]:
        """The content, in pieces of CHUNK_BYTES and a last one that may be shorter."""
        # Late in the file, so that a comparison has to read all of it.
        altered_at = max(self.size - 2, 0)
        for start in range(0, self.size, CHUNK_BYTES):
            end = min(start + CHUNK_BYTES, self.size)
            noise = hashlib.shake_128(f"{self.name}:{start}".encode()).digest(end - start)
            chunk = noise.translate(_TO_TEXT)
            if end == self.size:
                chunk = chunk[:-1] + b"\n"
            if self.altered and start <= altered_at < end:
                chunk = chunk[: altered_at - start] + b"#" + chunk[altered_at - start + 1 :]
            yield chunk


class Folder(NamedTuple):
    """One folder below a root. A slot is a file's number, from 0, the same in both roots."""

    path: str
    slots: range


class Plan:
    """The folders and files of a fixture. Files are computed on demand, to bound memory."""

    def __init__(self, spec: FixtureSpec) -> None:
        self.spec = spec
        # A parent comes before its child.
        self.folders = _deep_folders(spec) if spec.kind == "deep" else _broad_folders(spec)
        count = min(_MOST_DIFFERENCES, (spec.files + 1) // 2)
        # The growing offset keeps the slots from lining up with one folder or one extension.
        step = spec.files // count
        slots = [n * step + n % step for n in range(count)]
        # Empty files cannot differ in content.
        self._altered = frozenset(slots[::2] if spec.bytes else ())
        self._replaced = frozenset(slots) - self._altered

    def file(self, root: Root, slot: int) -> File:
        """The file that fills a slot in one root."""
        is_right = root == "right"
        suffix = "_new" if is_right and slot in self._replaced else ""
        word, extension = _WORDS[slot % len(_WORDS)], _EXTENSIONS[slot % len(_EXTENSIONS)]
        return File(
            name=f"{word}_{slot:06d}{suffix}{extension}",
            size=self.spec.bytes,
            time=FOLDER_TIME + 2 * slot,  # Some file systems store only even seconds.
            altered=is_right and slot in self._altered,
        )

    def file_named(self, root: Root, folder: Folder, name: str) -> File | None:
        """The file of that name in a folder, if the fixture has one."""
        match = _SLOT_IN_NAME.match(name)
        if match is None or int(match[1]) not in folder.slots:
            return None
        file = self.file(root, int(match[1]))
        return file if file.name == name else None

    def differences(self) -> Differences:
        """Every way in which the two roots differ."""
        return Differences(
            only_left=self._paths("left", self._replaced),
            only_right=self._paths("right", self._replaced),
            changed=self._paths("left", self._altered),
        )

    def _paths(self, root: Root, slots: frozenset[int]) -> tuple[str, ...]:
        paths = (
            f"{folder.path}/{self.file(root, slot).name}"
            for folder in self.folders
            for slot in slots
            if slot in folder.slots
        )
        return tuple(sorted(paths))


def _broad_folders(spec: FixtureSpec) -> list[Folder]:
    step = _FILES_PER_BROAD_FOLDER
    return [
        Folder(f"dir_{start // step:05d}", range(start, min(start + step, spec.files)))
        for start in range(0, spec.files, step)
    ]


def _deep_folders(spec: FixtureSpec) -> list[Folder]:
    # One-letter names keep 500 levels within PATH_MAX. Slots are dealt from the bottom up, so
    # that the deepest level holds a file however few there are.
    names = [_LETTERS[level % len(_LETTERS)] for level in range(spec.depth)]
    return [
        Folder("/".join(names[:level]), range(spec.depth - level, spec.files, spec.depth))
        for level in range(1, spec.depth + 1)
    ]
