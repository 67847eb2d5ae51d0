"""Finds the addresses in AArch64 instructions.

Most take two instructions: `adrp` puts a page in a register, and a later one adds the low bits.
"""

import re

from pairbench.profiles.disassembly import (
    Architecture,
    Flow,
    Instruction,
    Line,
    Listing,
    Reference,
    UnreadableError,
    Values,
    assigned,
)
from pairbench.profiles.elf import Elf

_PAGE = 4096
_TARGET = re.compile(r"(?<![#\w-])0x[0-9a-f]+$")
_LOW_BITS = re.compile(r"\[(x\d+)(?:, #(\d+))?\]$")
_ADDED = re.compile(r"(?<=, )(x\d+), #(0x\w+)$")
_SLOT = re.compile(r"\[(sp|x29)(?:, #(-?\d+))?\]$")
_FLOWS = {"bl": Flow.CALL, "blr": Flow.CALL, "b": Flow.JUMP, "br": Flow.JUMP}
_FLOWS |= dict.fromkeys(("ret", "retaa", "retab", "brk", "udf"), Flow.STOP)
_SIZES = {"b": 1, "h": 2, "s": 4, "w": 4, "d": 8, "x": 8, "q": 16}
_READERS = ("st", "cmp", "cmn", "ccm", "tst", "prfm")
"""The operations that do not write to their first operand."""


def _parse(address: int, assumed: int, text: str) -> Instruction | None:
    operation, _, operands = text.partition("//")[0].strip().partition("\t")
    if operation == "nop":
        return None
    is_branch = operation.startswith(("b.", "cbz", "cbnz", "tbz", "tbnz"))
    flow = _FLOWS.get(operation, Flow.BRANCH if is_branch else Flow.NEXT)
    number = _TARGET.search(operands)
    if number is None or operation == ".inst":
        return Instruction(address, operation, operands, flow)
    unit = _PAGE if operation == "adrp" else 1
    target = (int(number[0], 16) + (address // unit - assumed // unit) * unit) % 2**64
    return Instruction(address, operation, operands[: number.start()] + "@", flow, target)


def _lines(listing: Listing, _: Elf) -> list[Line]:
    def is_page(one: Instruction) -> bool:
        # Linkers replace an `adrp` at the end of a page with `adr`, for a fault of the Cortex-A53.
        is_replaced = one.operation == "adr" and one.address % _PAGE >= _PAGE - 8
        return one.operation == "adrp" or (is_replaced and (one.target or 0) % _PAGE == 0)

    def step(index: int, pages: Values) -> Values:
        one = listing.instructions[index]
        if is_page(one):
            return {**pages, one.operands.partition(",")[0]: one.target}
        return _pages_after(one, pages) if pages else pages

    lines: list[Line] = []
    for one, pages in zip(listing.instructions, listing.trace(step), strict=True):
        if "tpidr_el0" in one.operands or one.operation == ".inst":
            raise UnreadableError  # The offsets of thread-local data are not followed.
        lines.append((f"adrp {one.operands}", []) if is_page(one) else _line(one, pages))
    return lines


def _line(one: Instruction, pages: Values) -> Line:
    """Returns an instruction less its address, or less the low bits that it adds to a page."""
    operands, address = one.operands, one.target
    low = (_ADDED if one.operation == "add" else _LOW_BITS).search(operands)
    if low and low[1] in pages:
        page = pages[low[1]]
        if page is None:
            raise UnreadableError
        operands, address = f"{operands[: low.end(1)]}, @", page + int(low[2] or "0", 0)
    text = f"{one.operation} {operands}"
    if address is None:
        return text, []
    if one.flow is not Flow.NEXT:
        return text, [Reference("code", address)]
    if one.operation in ("add", "adr"):
        return text, [Reference("pointer", address)]
    # The size is in the operation's last letter, as in `ldrb`, or else in the register's first.
    size = _SIZES.get(one.operation[-1]) or _SIZES.get(operands[0], 0)
    return text, [Reference("access", address, size)]


def _pages_after(one: Instruction, pages: Values) -> Values:
    """Returns the registers and stack slots that hold a page after an instruction."""
    if one.flow is not Flow.NEXT:
        # A compiler keeps a page in any register that it knows the callee to leave alone.
        return assigned(assigned(pages, "x0"), "x1") if one.flow is Flow.CALL else pages
    words = one.operands.split(", ")
    registers = words[: 2 if one.operation in ("ldp", "stp", "ldpsw") else 1]
    slot = _SLOT.search(one.operands)
    for position, register in enumerate(registers):
        place = f"{slot[1]}+{int(slot[2] or 0) + 8 * position}" if slot else None
        if place and one.operation.startswith("st"):
            pages = assigned(pages, place, register)
        elif not one.operation.startswith(_READERS):
            source = words[-1] if one.operation == "mov" else place
            pages = assigned(pages, register.replace("w", "x"), source)
    return pages


AARCH64 = Architecture(("--architecture=aarch64",), b"", _parse, _lines)
