"""Disassembles chosen functions with one call of objdump, and follows values through them."""

import bisect
import enum
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pairbench.profiles.elf import Elf, Symbol
from pairbench.profiles.tools import Tools

_LINE = re.compile(r"^ *([0-9a-f]+):\t(.*)", re.MULTILINE)


class UnreadableError(Exception):
    """A function's code cannot be told apart from its place, so it gets no digest."""


class Flow(enum.Enum):
    """Where execution goes after an instruction."""

    NEXT = enum.auto()
    CALL = enum.auto()
    BRANCH = enum.auto()
    JUMP = enum.auto()
    STOP = enum.auto()


class Instruction(NamedTuple):
    """One instruction, as objdump prints it."""

    address: int
    operation: str
    operands: str
    flow: Flow = Flow.NEXT
    target: int | None = None
    """The address that it gives relative to its own. The operands have `@` in its place."""


class Reference(NamedTuple):
    """An address in an instruction, and what the instruction does with it.

    It jumps there (`code`), reads or writes `size` bytes there (`access`), keeps it (`pointer`),
    adds an index to it (`array`), or compares with it (`bound`). A `thread` address is an offset
    in the thread-local block.
    """

    kind: Literal["code", "access", "pointer", "array", "bound", "thread"]
    address: int
    size: int = 0


Line = tuple[str, Sequence[Reference]]
"""An instruction's text less its addresses, and those addresses."""


class Listing:
    """The instructions of all the symbols of one function, less those that only align others."""

    def __init__(self, parts: Mapping[Symbol, Sequence[Instruction]]) -> None:
        self.instructions: list[Instruction] = []
        self.parts: dict[Symbol, range] = {}
        """Each symbol's indices."""
        for symbol in sorted(parts):
            start = len(self.instructions)
            self.instructions += parts[symbol]
            self.parts[symbol] = range(start, len(self.instructions))
        self._symbols = list(self.parts)
        self._starts = [symbol.address for symbol in self.parts]
        self._addresses = [one.address for one in self.instructions]

    def locate(self, address: int) -> tuple[Symbol, int] | None:
        """Returns the symbol and the index that a jump reaches, if they are this function's."""
        symbol = self._symbols[bisect.bisect_right(self._starts, address) - 1]
        if not 0 <= address - symbol.address < symbol.size:
            return None
        return symbol, bisect.bisect_left(self._addresses, address)

    def reach(
        self, start: int, holder: str, holders: Callable[[Instruction, str], Collection[str]]
    ) -> Iterator[tuple[int, str, bool]]:
        """Yields each index that a value reaches, what holds it there, and whether that is sure.

        Instruction `start` leaves the value in `holder`. `holders` says where a value is after an
        instruction. It is not sure where a computed jump goes, nor that every call returns.
        """
        seen: set[tuple[int, str]] = set()
        pending = {True: [(start + 1, holder)], False: []}
        while pending[True] or pending[False]:
            is_sure = bool(pending[True])
            index, holder = state = pending[is_sure].pop()
            if state in seen or index >= len(self.instructions):
                continue
            seen.add(state)
            yield index, holder, is_sure
            for after in holders(self.instructions[index], holder):
                for successor, is_known in self._successors(index):
                    pending[is_sure and is_known].append((successor, after))

    def _successors(self, index: int) -> Iterator[tuple[int, bool]]:
        one = self.instructions[index]
        if one.flow in (Flow.BRANCH, Flow.JUMP):
            found = None if one.target is None else self.locate(one.target)
            if found and found[0].address != one.target:
                yield found[1], True
            elif found:  # It is a tail call, unless it enters a cold part.
                yield found[1], ".cold" in found[0].name
            elif one.flow is Flow.JUMP and (one.target is None):
                part = next(part for part in self.parts.values() if index in part)
                ends = (Flow.JUMP, Flow.STOP, Flow.CALL)
                yield from ((at + 1, False) for at in part if self.instructions[at].flow in ends)
        if one.flow not in (Flow.JUMP, Flow.STOP):
            yield index + 1, one.flow is not Flow.CALL


@dataclass(frozen=True)
class Architecture:
    """How objdump is asked for one architecture's code, and how what it prints is read."""

    options: tuple[str, ...]
    filler: bytes
    """No-ops to put between functions, so that a misread one does not spoil the next."""
    parse: Callable[[int, int, str], Instruction | None]
    """From the true address, the one that objdump assumed, and its text. None for a no-op."""
    lines: Callable[[Listing, Elf], list[Line]]


def disassemble(
    elf: Elf, symbols: Sequence[Symbol], architecture: Architecture, tools: Tools
) -> dict[Symbol, list[Instruction]]:
    """Returns each symbol's instructions. A symbol with no bytes in the file has none.

    objdump takes one range at a time, and sorts all of a binary's symbols for each. So it is
    given a file that holds just these symbols' bytes.
    """
    image, spans = bytearray(), []
    for symbol in symbols:
        code = elf.read(symbol.address, symbol.size)
        spans.append((len(image), len(image) + len(code)))
        image += code + architecture.filler
    path = tools.work / "machine-code"
    path.write_bytes(image)
    options = ["--disassemble-all", "--disassemble-zeroes", "--no-show-raw-insn", "--target=binary"]
    printed = tools.output(["objdump", *options, *architecture.options, path])
    lines = [(int(offset, 16), text) for offset, text in _LINE.findall(printed)]
    found = {}
    for symbol, span in zip(symbols, spans, strict=True):
        first, last = (bisect.bisect_left(lines, (offset,)) for offset in span)
        shift = symbol.address - span[0]
        parsed = (architecture.parse(at + shift, at, text) for at, text in lines[first:last])
        found[symbol] = [one for one in parsed if one]
    return found
