"""Disassembles chosen functions with one call of objdump, and follows values through them."""

import bisect
import enum
import re
from collections.abc import Callable, Mapping, Sequence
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


Values = Mapping[str, int | None]
"""The registers and stack slots that hold a value of interest. None is one that is in doubt."""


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

    def trace(self, step: Callable[[int, Values], Values]) -> list[Values]:
        """Returns the values before each instruction. `step` gives those after an index.

        A register that is used as a base is one on every path, so one real path is enough. The
        surest paths are taken first: a call may never return, and nothing says where a computed
        jump or an exception goes.
        """
        before: dict[int, Values] = {}
        jumps = {
            index: found[1]
            for index, one in enumerate(self.instructions)
            if one.flow in (Flow.BRANCH, Flow.JUMP) and (found := self.locate(one.target or 0))
        }
        joins = set(jumps.values())
        returns: list[tuple[int, Values]] = []
        exits: dict[Flow, list[Values]] = {Flow.JUMP: [], Flow.CALL: []}

        def walk(pending: list[tuple[int, Values]]) -> None:
            while pending or returns:
                index, values = (pending or returns).pop()
                if index in before or index >= len(self.instructions):
                    continue
                before[index] = values
                one, after = self.instructions[index], step(index, values)
                if index in jumps:
                    pending.append((jumps[index], after))
                if one.flow is Flow.CALL or (one.flow is Flow.JUMP and one.target is None):
                    exits[one.flow].append(after)
                if one.flow not in (Flow.JUMP, Flow.STOP):
                    is_doubtful = one.flow is Flow.CALL and index + 1 in joins
                    (returns if is_doubtful else pending).append((index + 1, after))

        walk([(part.start, {}) for one, part in self.parts.items() if ".cold" not in one.name])
        rest = [index for index in range(len(self.instructions)) if index not in before]
        assumed = _merged(exits[Flow.JUMP] or exits[Flow.CALL])
        for index in sorted(rest, key=joins.__contains__):
            walk([(index, assumed)])
        return [before[index] for index in range(len(self.instructions))]


def _merged(choices: Sequence[Values]) -> Values:
    """Returns the values that all the choices agree on, with any others in doubt."""
    holders = {holder for values in choices for holder in values}
    found = {holder: {values.get(holder) for values in choices} for holder in holders}
    return {holder: seen.pop() if len(seen) == 1 else None for holder, seen in found.items()}


def assigned(values: Values, destination: str, source: str | None = None) -> Values:
    """Returns the values after `destination` gets a copy of `source`, or something of its own."""
    if source is not None and source in values:
        return {**values, destination: values[source]}
    if destination in values:
        return {holder: value for holder, value in values.items() if holder != destination}
    return values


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
