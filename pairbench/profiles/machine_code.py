"""Digests the machine code of functions, to tell one that changed from one that only moved."""

import contextlib
import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from pairbench.formats.profile import MachineCode
from pairbench.profiles.aarch64 import AARCH64
from pairbench.profiles.disassembly import (
    Architecture,
    Flow,
    Listing,
    UnreadableError,
    disassemble,
)
from pairbench.profiles.elf import Elf, Symbol
from pairbench.profiles.referents import Referents
from pairbench.profiles.symbols import function_names
from pairbench.profiles.tools import Tools, UnavailableError
from pairbench.profiles.x86_64 import X86_64

_ARCHITECTURES = {"Advanced Micro Devices X86-64": X86_64, "AArch64": AARCH64}


def machine_code(binary: Path, names: Collection[str], tools: Tools) -> dict[str, MachineCode]:
    """Returns the code of each of the named functions that a program or a library defines.

    A name stands for all the symbols that `function_names` gives it to. It is left out if its
    code cannot be judged. Raises `UnavailableError` if binutils is missing or fails.
    """
    if not all(map(tools.find, ("readelf", "nm", "objdump"))):
        raise UnavailableError(
            "binutils-missing",
            "Machine code was not compared, because binutils is not installed. "
            "On Debian or Ubuntu, run `sudo apt-get install binutils`.",
        )
    elf = Elf(binary.absolute(), tools)
    architecture = _ARCHITECTURES.get(elf.machine or "")
    if architecture is None:
        return {}
    known = function_names({symbol.name for symbol in elf.functions.symbols}, tools)
    asked = set(names)
    parts: dict[str, dict[int, Symbol]] = defaultdict(dict)
    for symbol in elf.functions.symbols:
        if known[symbol.name] in asked and symbol.size:
            own = parts[known[symbol.name]]
            own[symbol.address] = max(symbol, own.get(symbol.address, symbol))
    if not parts:
        return {}
    plts = [Symbol(one.address, one.size, one.name) for one in elf.sections if one.is_plt]
    wanted = [symbol for symbols in parts.values() for symbol in symbols.values()]
    code = disassemble(elf, plts + wanted, architecture, tools)
    slots = _slots(Listing({plt: code[plt] for plt in plts}), elf, architecture)
    referents = Referents(elf, known, slots)
    found = {}
    for name, symbols in parts.items():
        with contextlib.suppress(UnreadableError):
            listing = Listing({symbol: code[symbol] for symbol in symbols.values()})
            found[name] = _digest(listing, elf, architecture, referents)
    return found


def _slots(plt: Listing, elf: Elf, architecture: Architecture) -> dict[int, int]:
    """Returns, for each instruction of a PLT, the slot that its entry takes its target from."""
    slots: dict[int, int] = {}
    entry, slot = [], None
    for one, (_, references) in zip(plt.instructions, architecture.lines(plt, elf), strict=True):
        entry.append(one.address)
        slot = next((each.address for each in references if each.kind == "access"), slot)
        if one.flow is Flow.JUMP:
            slots |= {} if slot is None else dict.fromkeys(entry, slot)
            entry, slot = [], None
    return slots


def _digest(
    listing: Listing, elf: Elf, architecture: Architecture, referents: Referents
) -> MachineCode:
    """Returns a function's digest, with the address of its longest part."""
    lines = architecture.lines(listing, elf)
    parts = []
    for symbol, indices in listing.parts.items():
        if not indices:
            raise UnreadableError
        own = lines[indices.start : indices.stop]
        used = [reference for _, references in own for reference in references]
        pointers = {one.address for one in used if one.kind in ("pointer", "array")}
        words = []
        for text, references in own:
            words.append(text)
            for reference in references:
                if reference.kind != "thread" and (inside := listing.locate(reference.address)):
                    words.append(str(inside[1] - listing.parts[inside[0]].start))
                    words.append("" if inside[0] == symbol else referents.function(inside[0].name))
                else:
                    words.append(referents.describe(reference, pointers))
        parts.append((-len(indices), _hashed(words), symbol.address))
    digest = _hashed(sorted({digest for _, digest, _ in parts}))
    return MachineCode(digest=digest, address=min(parts)[2])


def _hashed(words: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(words).encode()).hexdigest()[:16]
