"""What to use in place of each of hyperfine's flags. The manual has the same table."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

_PARAMETER = "Write the commands out, or give a suite's workload a `parameter`."
_NO_MARKUP = "There is none. Convert the table of `--format markdown`."

EQUIVALENTS: Mapping[tuple[str, ...], str] = {
    ("--runs", "-r"): "Use `--repetitions N`.",
    ("--min-runs", "-m", "--max-runs", "-M"): (
        "Use `--repetitions N` for an exact number, or `--budget DURATION` for a time."
    ),
    ("--warmup", "-w"): "Leave it out: there is always a warm-up run, and no flag asks for more.",
    ("--prepare", "-p"): "Use `--prepare CMD`.",
    ("--conclude", "-C"): "Use `--conclude CMD`.",
    ("--setup", "-s"): "Run it yourself first. `--prepare CMD` runs before every run.",
    ("--cleanup", "-c"): "Run it yourself afterwards. `--conclude CMD` runs after every run.",
    ("--ignore-failure", "-i"): (
        "Use `--ignore-failure`, with no value. A suite's `exit_codes` can list only some codes."
    ),
    ("-N",): "Leave it out: no shell is used unless you pass `--shell`.",
    ("--shell", "-S"): (
        "`--shell` takes no value, and means sh. For no shell, leave it out. For another, write "
        "`'bash -c \"CMD\"'`."
    ),
    ("--input",): "Use `--stdin FILE`.",
    ("--output",): (
        "`--output FILE` saves the results. A command's own output goes to a pipe, unless you "
        "redirect it under `--shell`."
    ),
    ("--show-output",): "There is none. A run that fails shows the end of its stderr.",
    ("--export-json",): "Use `--format hyperfine > FILE`.",
    ("--export-csv",): "Use `--format csv > FILE`.",
    ("--export-markdown",): "Use `--format markdown > FILE`.",
    ("--export-asciidoc", "--export-orgmode"): _NO_MARKUP,
    ("--parameter-scan", "-P", "--parameter-step-size", "-D"): _PARAMETER,
    ("--parameter-list", "-L"): _PARAMETER,
    ("--reference",): "Give that command first to `pairbench compare`.",
    ("--command-name", "-n", "--reference-name"): (
        "There is none: a command is called by its text. A suite's workloads and rivals have names."
    ),
    ("--sort",): "There is none: a ranking starts with the fastest.",
    ("--time-unit", "-u"): "There is none: the unit suits the times, and exports are in seconds.",
    ("--style",): "There is none. Set `NO_COLOR=1` for no colours.",
    ("--version", "-V"): "Use `pairbench --version`.",
}
_BY_FLAG = {flag: text for flags, text in EQUIVALENTS.items() for flag in flags}
_LOOKALIKE = re.compile(
    r"--shell (none|default|(\S*/)?(ba|da|z|k|fi)?sh)|--output[ =](null|pipe|inherit)"
)


def equivalent(flag: str) -> str | None:
    """Returns what to do in place of one of hyperfine's flags, or None if it is not one."""
    return _BY_FLAG.get(flag)


def lookalikes(words: Sequence[str]) -> Iterator[str]:
    """Yields a warning for each flag that is valid here, but has the value of hyperfine's."""
    for text in (*words, *map(" ".join, itertools.pairwise(words))):
        if _LOOKALIKE.fullmatch(text):
            flag = re.split("[ =]", text)[0]
            yield f"`{text}` does not mean what it does to hyperfine. {_BY_FLAG[flag]}"
