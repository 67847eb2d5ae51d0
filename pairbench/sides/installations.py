"""Tells whether a program's bytes are all of it, or it loads more code from where it lies."""

import mmap
import re
from pathlib import Path

_SCRIPT_BYTES = 1 << 20
_PACKAGE_FILES = ("*.dist-info/RECORD", "*.pth", "*.egg-link")
# The ways in which a script finds its own folder, or imports what may lie there.
_LOOKS_AROUND = re.compile(
    r"dirname|\$\{0%|BASH_SOURCE|__(file|FILE|dir|DIR)__|FindBin|\brequire(_relative)?\b"
    r"|\bimport\b"
)


def is_native(path: Path) -> bool:
    """Returns whether a file is a compiled program or library."""
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def script_text(path: Path) -> str:
    """Returns the start of a script that begins with `#!`, and nothing for any other file."""
    with path.open("rb") as file:
        return file.read(_SCRIPT_BYTES).decode(errors="replace") if file.read(2) == b"#!" else ""


def python_environment(program: Path) -> Path | None:
    """Returns the virtual or Conda environment in whose `bin` a program lies, if it does."""
    prefix = program.parent.resolve().parent
    is_conda = program.name.startswith("python") and (prefix / "conda-meta").is_dir()
    return prefix if is_conda or (prefix / "pyvenv.cfg").is_file() else None


def package_records(program: Path) -> list[Path]:
    """Returns the files that say what is installed in the environment of a Python program."""
    prefix = python_environment(program)
    if prefix is None or (is_native(program) and not program.name.startswith(("python", "pypy"))):
        return []
    patterns = (f"lib/*/site-packages/{name}" for name in _PACKAGE_FILES)
    return sorted(file for pattern in patterns for file in prefix.glob(pattern) if file.is_file())


def home_of(program: Path) -> Path | None:
    """Returns the folder from which a program may load more code, or None if it stands alone."""
    if prefix := python_environment(program):
        return prefix
    if is_native(program):
        with program.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            looks_around = data.find(b"$ORIGIN") >= 0
    else:
        looks_around = bool(_LOOKS_AROUND.search(script_text(program)))
    return program.resolve().parent if looks_around else None
