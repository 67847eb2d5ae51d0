"""Exports profiles as folded stacks, from which `flamegraph.pl` draws a differential graph."""

from collections.abc import Iterator, Sequence

from pairbench.errors import PairbenchError
from pairbench.formats.profile import Profile
from pairbench.formats.report import Report
from pairbench.render.exports.rows import scenario_name
from pairbench.text import visible

_BRIEF_SECONDS = 1e-5
"""If no stack takes this long, as in a benchmark's iteration, parts of a nanosecond count."""


def export(reports: Sequence[Report]) -> str:
    """Returns a `frame;frame BASE HEAD` line for each stack, with its own nanoseconds a run.

    With several profiles, each stack starts with its workload's name.
    """
    profiles = [(report, profile) for report in reports for profile in report.profiles or ()]
    sampled = [(report, profile) for report, profile in profiles if profile.calls]
    if not sampled:
        causes = dict.fromkeys(note.text for _, profile in profiles for note in profile.notes)
        remedy = "To get one, measure with --explain, or run `pairbench explain REPORT`."
        raise PairbenchError(" ".join(["There is no profile to export.", *(causes or [remedy])]))
    lines: list[str] = []
    for report, profile in sampled:
        root = f"{_frame(scenario_name(report, *profile.key))};" if len(sampled) > 1 else ""
        lines += (f"{root}{line}\n" for line in _lines(profile))
    return "".join(lines)


def _lines(profile: Profile) -> Iterator[str]:
    """Yields the lines of one profile. A call's own time is what its stored callees leave."""
    stacks: list[str] = []
    own: list[list[float]] = []
    for caller, function, base, head in profile.calls:
        frame = _frame(profile.functions[function].label)
        stacks.append(frame if caller is None else f"{stacks[caller]};{frame}")
        own.append([base, head])
        if caller is not None:
            own[caller][0] -= base
            own[caller][1] -= head
    decimals = 4 if max(map(max, own)) < _BRIEF_SECONDS else 0
    for stack, seconds in zip(stacks, own, strict=True):
        base, head = (max(round(time * 1e9, decimals), 0) for time in seconds)
        if base or head:
            yield f"{stack} {base:z.{decimals}f} {head:z.{decimals}f}"


def _frame(name: str) -> str:
    """Returns a name that can end neither a frame nor a line."""
    return visible(name).replace(";", ":").strip() or "?"
