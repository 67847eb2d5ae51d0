"""Starts a Rust program for Cargo. If it is a Criterion benchmark, its run is made short.

Cargo runs this file as a script, so it imports only the standard library.
"""

import mmap
import os
import re
import sys
from collections.abc import Sequence

TARGET_LINE = "pairbench runs the target "
"""Precedes a target's name on stdout, where its output starts."""
_SHORT = {"--warm-up-time": "0.05", "--measurement-time": "0.1"}
_SHORTEST_BEFORE_0_4 = {"--warm-up-time": "1", "--measurement-time": "1"}
_LESS_ANALYSIS = {"--sample-size": "10", "--nresamples": "1001"}
_SWITCH = re.compile(r"-[nv]|--(bench|noplot|verbose|quiet|quick|exact|nocapture|discard-baseline)")
"""Criterion's flags that take no value."""


def added_flags(program: str, arguments: Sequence[str]) -> list[str] | None:
    """Returns the flags of a short run that `arguments` lack. Returns None if it is not Criterion.

    The program is known by the texts in it, since asking it would run its setup code.
    """
    try:
        with open(program, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as code:
            if code.find(b"Criterion Benchmark") < 0 or code[:4] != b"\x7fELF":
                return None
            times = _SHORT if code.find(b"discard-baseline") >= 0 else _SHORTEST_BEFORE_0_4
    except (OSError, ValueError):
        return None
    given = {word.partition("=")[0] for word in arguments}
    given |= {"--sample-size"} if "--quick" in given else set()  # Criterion refuses the two.
    given |= {"--noplot"} if "-n" in given else set()
    return [flag for flag in ("--bench", "--noplot") if flag not in given] + [
        f"{flag}={value}" for flag, value in (times | _LESS_ANALYSIS).items() if flag not in given
    ]


def with_filter(arguments: Sequence[str], pattern: str) -> list[str]:
    """Returns the arguments with `pattern` in place of their filter, of which there may be one."""

    def takes_value(word: str) -> bool:
        return word.startswith("-") and "=" not in word and not _SWITCH.fullmatch(word)

    before = ["", *arguments]
    kept = [w for i, w in enumerate(arguments) if w.startswith("-") or takes_value(before[i])]
    return [*(word for word in kept if word != "--exact"), pattern]


def main(program: str, *arguments: str) -> None:
    """Runs the program. Each target gets a folder, since two may name a benchmark alike."""
    flags = added_flags(program, arguments) if "--bench" in arguments else None
    if flags is not None:
        name = re.sub(r"-[0-9a-f]{16}$", "", os.path.basename(program))
        target = f"{os.environ.get('CARGO_PKG_NAME', '')}::{name}::"
        os.environ["CRITERION_HOME"] = os.path.join(os.environ["CRITERION_HOME"], target)
        print(TARGET_LINE + target, flush=True)
        if pattern := os.environ.get("PAIRBENCH_FILTER"):
            if target != os.environ["PAIRBENCH_TARGET"]:
                return
            arguments = tuple(with_filter(arguments, pattern))
    os.execv(program, [program, *(flags or ()), *arguments])


if __name__ == "__main__":
    main(*sys.argv[1:])
