"""Finds the addresses in x86-64 instructions, which objdump prints in Intel's syntax."""

import functools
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

# Assemblers and linkers add these prefixes to fill space, or they are hints.
_TEXT = re.compile(r"(?:(?:[cdes]s|data16|addr32|rex\.W|bnd|notrack) +)*(\S*) *([^#]*)(?:# (\w+))?")
_RELATIVE = re.compile(r"\[rip[+-]\w+\]")
_ABSOLUTE = re.compile(r"(?<![\w-])0x[0-9a-f]{5,8}\b")
_MEMORY = re.compile(r"\[(.*)\]")
_THREAD_POINTER = re.compile(r"fs:(?!0x28\b)")  # That one is the stack's guard.
_THREAD_OFFSET = re.compile(r"(?<=fs:)0x\w+|[+-]0x\w+(?=\])|(?:(?<=^r\w,)|(?<=^r\w\w,))0x\w+")
_SIZES = {"BYTE": 1, "WORD": 2, "DWORD": 4, "QWORD": 8, "TBYTE": 10}
_SIZES |= {"OWORD": 16, "XMMWORD": 16, "YMMWORD": 32, "ZMMWORD": 64}
_SIZE = re.compile(r"(\w+) (?:PTR|BCST) ")
_FLOWS = {"call": Flow.CALL, "jmp": Flow.JUMP, "ret": Flow.STOP, "ud2": Flow.STOP}
_SCRATCH = {"rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11"}
_NEGATIVE = re.compile(r"r\w+,0xf{9}\w{7}")
_SLOT = re.compile(r"QWORD PTR \[r[sb]p(?:[+-]0x\w+)?\]")


def _parse(address: int, assumed: int, text: str) -> Instruction | None:
    match = _TEXT.match(text)
    assert match
    operation, operands, target = match[1], match[2].rstrip(), match[3]
    if operation in ("nop", "int3") or (operation, operands) == ("xchg", "ax,ax"):
        return None
    is_branch = operation.startswith(("j", "loop", "xbegin"))
    flow = _FLOWS.get(operation, Flow.BRANCH if is_branch else Flow.NEXT)
    if target:
        operands = _RELATIVE.sub("[@]", operands)
    elif flow is not Flow.NEXT and flow is not Flow.STOP and operands.startswith("0x"):
        target, operands = operands, "@"
    else:
        return Instruction(address, operation, operands, flow)
    return Instruction(
        address, operation, operands, flow, (int(target, 16) + address - assumed) % 2**64
    )


def _lines(listing: Listing, elf: Elf) -> list[Line]:
    thread_offsets = _thread_offsets(listing, elf) if elf.thread_size else {}
    # Go loads at a fixed address, but puts no address in an instruction.
    is_absolute = elf.is_fixed and not any(one.name == ".gopclntab" for one in elf.sections)
    lines: list[Line] = []
    for index, one in enumerate(listing.instructions):
        operands = one.operands
        references: list[Reference] = []
        if "(bad)" in one.operation + operands or one.operation == ".byte":
            raise UnreadableError
        if index in thread_offsets:
            operands, references = thread_offsets[index]
        if one.target is not None:
            references.append(_relative(listing, index, one.target))
        for number in _ABSOLUTE.findall(operands) if is_absolute else ():
            if reference := _absolute(listing, index, number, elf):
                operands = operands.replace(number, "@", 1)
                references.append(reference)
        lines.append((f"{one.operation} {operands}", references))
    return lines


def _relative(listing: Listing, index: int, target: int) -> Reference:
    """Returns how an instruction uses the address that it gives relative to its own."""
    one = listing.instructions[index]
    if one.operands == "@":
        return Reference("code", target)
    if one.operation == "lea":
        return Reference("bound" if _is_compared(listing, index) else "pointer", target)
    # `movsxd` loads an entry of a jump table, which is a distance and no constant.
    size = one.operation != "movsxd" and _SIZE.search(one.operands)
    return Reference("access", target, _SIZES.get(size[1], 0) if size else 0)


def _absolute(listing: Listing, index: int, number: str, elf: Elf) -> Reference | None:
    """Returns how an instruction uses a number as an address, or None if it is a constant."""
    one, value = listing.instructions[index], int(number, 16)
    section = elf.section_near(value)
    if section is None:
        return None
    is_displacement = f"{number}]" in one.operands or f":{number}" in one.operands
    # Only `mov` puts an address in fewer than 64 bits, and only in a register.
    is_wide = re.match(r"QWORD|r(?!\d+[dwb])|0x", one.operands)
    can_be_address = (
        is_displacement
        or (one.operation in ("mov", "movabs") and not re.match(r"\w+ PTR", one.operands))
        or (one.operation in ("mov", "cmp", "add", "sub", "push") and is_wide)
    )
    if not can_be_address:
        return None
    if section.is_code:
        starts = [symbol.address for symbol in elf.functions.at(value)]
        is_entry = value in starts or (section.is_plt and value % 8 == 0)
        return Reference("code", value) if is_entry else None
    variables = elf.variables.at(value)
    depth = min((value - one.address for one in variables), default=0)
    is_round = value % 10_000 == 0 or (value + 1) % 0x10000 < 2
    if is_round or (depth > 0x4000 and not is_displacement):
        raise UnreadableError  # It may as well be a constant that equals an address.
    if is_displacement:
        return Reference("array", value)
    is_bound = one.operation == "cmp" or _is_compared(listing, index)
    return Reference("bound" if is_bound else "pointer", value)


def _is_compared(listing: Listing, index: int) -> bool:
    """Returns whether the next use of the register that an instruction sets is a comparison."""
    register = _register(listing.instructions[index].operands.partition(",")[0])
    for one in listing.instructions[index + 1 : index + 200]:
        if register in one.operands:
            return one.operation == "cmp"
    return False


def _thread_offsets(listing: Listing, elf: Elf) -> dict[int, tuple[str, list[Reference]]]:
    """Returns the operands that hold an offset of thread-local data, less it, by their index.

    A program's offsets count back from the end of its block, where `fs` points. A library's
    count from the start, which `__tls_get_addr` returns.
    """
    code = listing.instructions
    lookups = {
        index + 1
        for index, one in enumerate(code)
        if one.operands == "rdi,[@]" and _is_own_block(one.target, elf)
    }
    if not lookups and not any(_THREAD_POINTER.search(one.operands) for one in code):
        return {}
    end = -(-elf.thread_size // elf.thread_alignment) * elf.thread_alignment

    def step(index: int, values: Values) -> Values:
        """A value is a place in the block, or the complement of a negative constant's index."""
        one = code[index]
        destination, _, source = one.operands.partition(",")
        if one.flow is Flow.CALL:
            kept = {holder: value for holder, value in values.items() if holder not in _SCRATCH}
            return kept | {"rax": 0} if index in lookups else kept
        if one.operation in ("cmp", "test", "push") or one.flow is not Flow.NEXT:
            return values
        if one.operation == "mov" and source == "QWORD PTR fs:0x0":
            return {**values, destination: end}
        if one.operation == "mov" and _NEGATIVE.fullmatch(one.operands):
            return {**values, destination: ~index}
        if one.operation in ("add", "lea") and not re.search(r"(?<!fs:)0x", source):
            # An index is added to the block's address, and the offset is still to come.
            terms = re.findall(r"\w+", source if one.operation == "lea" else one.operands)
            held = [values[term] for term in terms if term in values]
            held += [end] if source == "QWORD PTR fs:0x0" else []
            if held in ([0], [end]) and "[" not in destination:
                return {**values, destination: held[0]}
        is_copy = one.operation == "mov" and (" " not in destination or _SLOT.match(destination))
        return assigned(values, _register(destination), source if is_copy else None)

    origins = {}
    for index, (one, values) in enumerate(zip(code, listing.trace(step), strict=True)):
        memory = _MEMORY.search(one.operands)
        terms = memory[1] if memory else one.operands if one.operation == "add" else ""
        held = [values[word] for word in re.findall(r"\w+", terms) if word in values]
        if None in held:
            raise UnreadableError
        places = [value for value in held if value is not None and value >= 0]
        constants = [~value for value in held if value is not None and value < 0]
        if places or "fs:" in one.operands:
            origins[constants[0] if constants else index] = places[0] if places else end
    found = {}
    for index, origin in origins.items():
        operands = code[index].operands
        if number := _THREAD_OFFSET.search(operands):
            offset = (int(number[0], 16) + 2**63) % 2**64 - 2**63
            if (offset < 0) == (origin > 0):  # Beyond the end lie the C library's own fields.
                text = operands[: number.start()] + "@" + operands[number.end() :]
                found[index] = text, [Reference("thread", origin + offset)]
    return found


def _is_own_block(address: int | None, elf: Elf) -> bool:
    """Returns whether an address is of the slots that stand for a library's thread-local block."""
    return (
        address is not None
        and elf.relocation_at(address) == "R_X86_64_DTPMOD64"
        and not any(elf.read(address + 8, 8))
    )


@functools.lru_cache(256)
def _register(operand: str) -> str:
    """Returns the 64-bit register that an operand is a part of, or else the operand."""
    match = re.fullmatch(r"e(\w\w)|r(\d+)d", operand)
    return f"r{match[1] or match[2]}" if match else operand


X86_64 = Architecture(
    ("--architecture=i386:x86-64", "--disassembler-options=intel"), b"\x90" * 16, _parse, _lines
)
