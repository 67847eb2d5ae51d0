"""Says what an address in an instruction refers to, in words that a move does not change."""

import re
from collections.abc import Collection, Mapping, Sequence

from pairbench.profiles.disassembly import Reference, UnreadableError
from pairbench.profiles.elf import EDGE, Elf, Symbol
from pairbench.profiles.symbols import stem, without_hashes

_NUMBER = re.compile(r"(?<=\.)(stmp_|gobytes\.)?\d+$")


class Referents:
    """What the addresses of one binary refer to."""

    def __init__(self, elf: Elf, names: Mapping[str, str], slots: Mapping[int, int]) -> None:
        """`names` has each function's name, and `slots` the slot that each PLT entry reads."""
        self._elf = elf
        self._names = names
        self._slots = slots

    def describe(self, reference: Reference, others: Collection[int]) -> str:
        """Returns a reference's referent. `others` are the pointers that its function has."""
        kind, address, size = reference
        if kind == "thread":
            return _place(self._elf.thread_variables.at(address), address)
        section = self._elf.section_at(address)
        if kind != "access":
            is_code = kind == "code" or (section is not None and section.is_code)
            return self._code(address) if is_code else self._pointer(reference, others)
        if section and section.is_constant and size:
            return self._contents(address, size)
        variables = self._elf.variables.at(address)
        if not variables and not (section and section.is_constant):
            raise UnreadableError  # The variable's symbol is stripped, so it could be any.
        return _place(variables, address)

    def function(self, symbol: str) -> str:
        """Returns what tells a function from any other, an overload included."""
        name = stem(symbol)
        is_rust = name.startswith("_R") or without_hashes(name) != name
        return self._names.get(symbol, without_hashes(name)) if is_rust else name

    def _code(self, address: int) -> str:
        if address in self._slots:
            return self._contents(self._slots[address], 8)
        aliases = self._elf.functions.at(address)
        if not aliases:
            raise UnreadableError  # The callee's symbol is stripped, so it could be any function.
        name = min(self.function(one.name) for one in aliases)
        return f"{name}+{address - aliases[0].address}".removesuffix("+0")

    def _pointer(self, reference: Reference, others: Collection[int]) -> str:
        """Returns the place in a variable that a pointer has, if it surely is that variable's.

        A pointer to one variable's start may be another's end, and a loop may begin just ahead
        of its array. Such a pointer must not be named after a neighbour, which a relink changes.
        """
        kind, address, _ = reference
        variables = self._elf.variables.at(address - (kind == "bound"))
        if not variables:
            return "data"
        start, size, _ = max(variables)
        offset = address - start
        is_inside = 0 < offset < max(size - EDGE, size / 2) or (
            kind == "array" and offset == 0 and size > EDGE
        )
        is_used = offset > 0 and any(start <= other < address for other in others)
        return _place(variables, address) if is_inside or is_used else "data"

    def _contents(self, address: int, size: int) -> str:
        """Returns the constant at an address, with what any addresses in it refer to."""
        data = self._elf.read(address, size)
        section = self._elf.section_at(address)
        has_addresses = self._elf.is_fixed or (section is not None and "W" in section.flags)
        words = []
        for at in range(0, size, 8):
            word = data[at : at + 8]
            value = self._elf.relocation_at(address + at)
            if value is None and has_addresses and len(word) == 8:
                number = int.from_bytes(word, "little")
                value = number if self._elf.section_near(number) else None
            if isinstance(value, int):
                words.append(self.describe(Reference("pointer", value), ()))
            else:
                words.append(self.function(value) if value else word.hex())
        return " ".join(words)


def _place(aliases: Sequence[Symbol], address: int) -> str:
    """Returns a variable's name and an offset in it. Compilers number their local variables."""
    if not aliases:
        return "data"
    names = (_NUMBER.sub("", without_hashes(stem(one.name))) for one in aliases)
    return f"{min(names)}+{address - aliases[0].address}"
