"""Programs of many functions, and their copies with extra work in one function or with padding."""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks import tools
from benchmarks.tools import Words

_SOURCES = Path(__file__).with_name("programs")
# Independent chains keep the core full, so that a busy sibling thread slows the planted work as it
# does the program. Otherwise the planted share would change with the machine's load.
_STEP = "a ^= step + 5; b ^= step >> 2; c ^= a + 7; d ^= b + c;"


@dataclass(frozen=True)
class Program:
    """A program in one source file, and the way to plant extra work in its functions."""

    label: str
    source: str
    prepare: Callable[[Path], Words]
    """Builds a copy of the source if it needs that, and returns the command that runs it."""
    definition: str
    """A pattern for the first line of the function NAME."""
    loop: str
    """One line that makes STEPS steps. It calls nothing, so its time is the function's own."""
    functions: dict[str, int]
    """A hot, a middling and a cold function, each with a first guess at the steps for 10%."""

    def function_of(self, trial: int) -> str:
        """Returns the function that has the extra work in the trial with this number."""
        return list(self.functions)[trial % len(self.functions)]

    def text(self, function: str | None = None, steps: int = 0) -> str:
        """Returns the source, with a loop at the start of the function if one is named."""
        text = (_SOURCES / self.source).read_text()
        if function is None:
            return text
        definition = self.definition.replace("NAME", function)
        (line,) = re.finditer(f"^( *){definition}\n", text, re.MULTILINE)
        loop = self.loop.replace("STEPS", str(steps))
        return f"{text[: line.end()]}{line[1]}    {loop}\n{text[line.end() :]}"

    def build(self, folder: Path, function: str | None = None, steps: int = 0) -> Words:
        """Builds a copy in the folder, and returns the command that runs it."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / self.source).write_text(self.text(function, steps))
        return self.prepare(folder / self.source)


def _build_c(*sources: Path) -> Words:
    binary = sources[-1].with_suffix("")
    compiler = [os.environ.get("CC", "cc"), "-O2"]
    subprocess.run([*compiler, *sources, "-o", binary, "-l:libsqlite3.a", "-lm"], check=True)
    return (binary,)


def _build_go(source: Path) -> Words:
    subprocess.run([tools.program("go"), "build", source.name], cwd=source.parent, check=True)
    return (source.with_suffix(""),)


PROGRAMS = {
    "c": Program(
        "C",
        "orders.c",
        _build_c,
        r"\w.*\bNAME\(.*\{",
        "{ static volatile int kept; unsigned a = kept, b = 2, c = 3, d = 4;"
        f" for (unsigned step = 0; step < STEPS; step++) {{ {_STEP} }} kept = d; }}",
        {"store_order": 1300, "format_value": 65, "check_order": 1300},
    ),
    "go": Program(
        "Go",
        "wiki.go",
        _build_go,
        r"func NAME\(.*\{",
        f"{{ a, b, c, d := 1, 2, 3, 4; for step := 0; step < STEPS; step++ {{ {_STEP} }};"
        " if d == -1 { panic(d) } }",
        {"indexPage": 45_000, "stem": 100, "resolveLink": 3500},
    ),
    "python": Program(
        "Python",
        "sheets.py",
        lambda source: (sys.executable, source),
        r"def NAME\(.*:",
        "for step in range(STEPS): step = step * 31 ^ step >> 3",
        {"_tokens": 140, "evaluate": 25, "arguments": 180},
    ),
    "node": Program(
        "Node",
        "shop.js",
        lambda source: (tools.program("node"), source),
        r"function NAME\(.*\{",
        "{ let a = 1, b = 2, c = 3, d = 4;"
        f" for (let step = 0; step < STEPS; step++) {{ {_STEP} }} if (d === -1) throw d; }}",
        {"renderNodes": 700, "slug": 5000, "tokenize": 120_000},
    ),
}
PADDINGS = (16, 4144, 208, 70_000, 1072, 48)
"""Bytes of padding, one size for each trial."""


def padded_sqlite(folder: Path, padding: int) -> Words:
    """Builds SQLite's driver behind this many bytes of unused code, and returns its command."""
    folder.mkdir(parents=True, exist_ok=True)
    driver, inert = folder / "queries.c", folder / "inert.c"
    driver.write_text((_SOURCES / driver.name).read_text())
    inert.write_text(f'__asm__(".text; inert: .skip {padding}");\n')
    return _build_c(inert, driver) if padding else _build_c(driver)
