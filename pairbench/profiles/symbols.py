"""Turns ELF symbols into the names by which functions are matched across builds and shown."""

import re
from collections.abc import Collection

from pairbench.profiles.tools import Tools

_CLONE = r"isra|constprop|part|cold|llvm|lto_priv|localalias|clone|specialized|__uniq|\d+"
# A Go name has a dot after its package, so `main.init.0` has no such stem.
_SUFFIXED = re.compile(rf"(_ZN[\w$.]+17h[0-9a-f]{{16}}E|[\w$]+)(?:\.(?:{_CLONE}))*(?:@[\w@.]+)?")
# c++filt splits its input at any other character, and in a longer word.
_MANGLED = re.compile(r"_[ZR][\w$.]{1,32000}", re.ASCII)
_RUST_HASH = re.compile(r"17h[0-9a-f]{16}(?=E$)")
_RUST_CRATE = re.compile(r"(?<=C)s[0-9A-Za-z]{8,11}_")
_GO_ONLY = ("main.main", "runtime.main", "runtime.goexit.abi0")


def function_names(symbols: Collection[str], tools: Tools) -> dict[str, str]:
    """Returns each symbol's name: demangled, and less what differs between builds.

    Overloads and a compiler's clones of one function get the same name. Without c++filt, names
    stay mangled.
    """
    names = {symbol: stem(symbol) for symbol in symbols}
    if any(symbol in names for symbol in _GO_ONLY):
        # In Go, `main.cold` is a function of its own, and no part of `main`.
        names |= {symbol: symbol for symbol in names if re.fullmatch(r"[a-z]+\.cold", symbol)}
    mangled = [name for name in set(names.values()) if _MANGLED.fullmatch(name)]
    printed = mangled
    if mangled and tools.find("c++filt"):
        argv = ["c++filt", "--no-params", "--no-verbose", "--no-strip-underscore"]
        printed = tools.output(argv, "\n".join(mangled) + "\n").splitlines()
    demangled = {
        name: without_hashes(name) if text == name else text
        for name, text in zip(mangled, printed, strict=True)
    }
    return {symbol: demangled.get(name, name) for symbol, name in names.items()}


def stem(symbol: str) -> str:
    """Returns a symbol less its version, and the suffixes that a compiler gives its copies."""
    match = ("." in symbol or "@" in symbol) and _SUFFIXED.fullmatch(symbol)
    return match[1] if match else symbol.removesuffix(".abi0")


def without_hashes(mangled: str) -> str:
    """Returns a mangled name less the hashes that Rust puts in it."""
    return (_RUST_CRATE if mangled.startswith("_R") else _RUST_HASH).sub("", mangled)
