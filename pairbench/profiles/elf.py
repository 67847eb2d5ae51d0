"""Reads the sections, symbols and relocations of an ELF file, through readelf and nm."""

import bisect
import operator
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pairbench.profiles.tools import Tools

EDGE = 64
"""How many bytes ahead of an array a compiler's pointer to it is taken to lie, at most."""

_HEX = "([0-9a-f]+)"
_SECTION = re.compile(
    rf"^ +\[ *\d+\] (\S+) +(\S+) +{_HEX} {_HEX} {_HEX} \w+ +(\w*A\w*) ", re.MULTILINE
)
_THREAD_SEGMENT = re.compile(r"^ +TLS +(?:\S+ +){4}(\S+) .* (\S+)$", re.MULTILINE)
# The kind with a number is that of a function which the loader chooses.
_SYMBOL = re.compile(
    r"^([^|\n]+)\|(\w+)\|[^|]+\| *(FUNC|<OS specific>: 10|OBJECT|TLS)\|(\w*)", re.MULTILINE
)


class Section(NamedTuple):
    """A part of the file that is loaded."""

    address: int
    size: int
    name: str
    flags: str
    offset: int | None
    """Where its bytes are in the file, if it has any."""

    @property
    def is_code(self) -> bool:
        """Returns whether it holds instructions."""
        return "X" in self.flags

    @property
    def is_plt(self) -> bool:
        """Returns whether it holds the stubs through which other files' functions are called."""
        return self.name.startswith((".plt", ".iplt"))

    @property
    def is_constant(self) -> bool:
        """Returns whether only the loader writes to it."""
        return "W" not in self.flags or self.name.startswith((".got", ".data.rel.ro"))


class Symbol(NamedTuple):
    """A function or a variable that the file defines."""

    address: int
    size: int
    name: str


class Ranges:
    """Symbols that can be found by an address inside them."""

    def __init__(self, symbols: Iterable[Symbol]) -> None:
        self.symbols = sorted(symbols, key=operator.itemgetter(0))
        self._starts = [symbol.address for symbol in self.symbols]

    def at(self, address: int) -> list[Symbol]:
        """Returns the symbol that holds an address, with its aliases. There may be none."""
        end = bisect.bisect_right(self._starts, address)
        start = bisect.bisect_left(self._starts, self._starts[end - 1]) if end else 0
        candidates = self.symbols[start:end]
        sized = [one for one in candidates if address < one.address + one.size]
        return sized or [one for one in candidates if address == one.address]


class Elf:
    """A program or a shared library."""

    def __init__(self, path: Path, tools: Tools) -> None:
        self._path = path
        headers = tools.output(["readelf", "--wide", "--headers", path])
        fields = dict(re.findall(r"^  (Class|Data|Type|Machine): +(.*)", headers, re.MULTILINE))
        is_usual = fields.get("Class") == "ELF64" and "little" in fields["Data"]
        self.machine = fields["Machine"] if is_usual else None
        """The architecture of a 64-bit little-endian file, as readelf names it."""
        self.is_fixed = fields.get("Type", "").startswith("EXEC")
        """Whether it is loaded at a fixed address, so that a plain number may be an address."""
        self.sections = [
            Section(
                int(at, 16), int(size, 16), name, flags, None if kind == "NOBITS" else int(o, 16)
            )
            for name, kind, at, o, size, flags in _SECTION.findall(headers)
            if "T" not in flags
        ]
        table = [] if " SYMTAB " in headers else ["--dynamic"]
        symbols = tools.output(["nm", "--format=sysv", "--defined-only", "--no-sort", *table, path])
        tables: dict[str, list[Symbol]] = {"FUNC": [], "OBJECT": [], "TLS": []}
        for name, address, kind, size in _SYMBOL.findall(symbols):
            if size or kind == "FUNC":  # A function in assembly may have no size.
                symbol = Symbol(int(address, 16), int(size or "0", 16), name.rstrip())
                tables.get(kind, tables["FUNC"]).append(symbol)
        self.functions = Ranges(tables["FUNC"])
        self.variables = Ranges(tables["OBJECT"])
        self.thread_variables = Ranges(tables["TLS"])
        """Their addresses count from the start of the thread-local block."""
        block = _THREAD_SEGMENT.search(headers)
        self.thread_size, self.thread_alignment = (
            (int(block[1], 16), max(int(block[2], 16), 1)) if block else (0, 1)
        )
        listing = tools.output(["readelf", "--wide", "--relocs", "--use-dynamic", path])
        if self.is_fixed and " R_" not in listing:  # A static program has no dynamic section.
            listing = tools.output(["readelf", "--wide", "--relocs", path])
        self._relocations = {line[:16]: line for line in listing.splitlines()}

    def section_at(self, address: int) -> Section | None:
        """Returns the section that holds an address."""
        return next((one for one in self.sections if 0 <= address - one.address < one.size), None)

    def section_near(self, address: int) -> Section | None:
        """Returns the section that a pointer is into. It may lie at its end, or just ahead."""
        return (
            self.section_at(address)
            or self.section_at(address - 1)
            or self.section_at(address + EDGE)
        )

    def read(self, address: int, size: int) -> bytes:
        """Returns the bytes at an address, or none if the file does not hold them."""
        section = self.section_at(address)
        if section is None or section.offset is None:
            return b""
        with self._path.open("rb") as file:
            file.seek(section.offset + address - section.address)
            return file.read(min(size, section.address + section.size - address))

    def relocation_at(self, address: int) -> str | int | None:
        """Returns what the loader writes at an address: a symbol, or an address in this file."""
        match self._relocations.get(f"{address:016x}", "").split():
            case [_, _, _, _, symbol, _, _]:
                return symbol
            case [_, _, kind, addend]:
                return int(addend, 16) if kind.endswith("RELATIVE") else kind
        return None
