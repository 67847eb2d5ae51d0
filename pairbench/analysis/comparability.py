"""Decides from the two sides' identities whether they may be compared."""

import re

from pairbench.analysis.same_work import differing_names
from pairbench.formats.contract import SIDES, Both, Contract, Side
from pairbench.formats.model import listed
from pairbench.formats.outcome import Note

_BAZEL_BUILD = re.compile(r"\bbazel(isk)? (-\S+ ){0,20}build\b")
_MAY_OPTIMIZE = re.compile(r" (-c|--compilation_mode)[ =]opt\b| --config\b")


def build_change(sides: Both[Side]) -> str | None:
    """Returns how the builds differ, or None if their identities are equal or unknown."""
    base, head = sides.base, sides.head
    if None in (base.build_identity, head.build_identity):
        return None
    if base.build_identity == head.build_identity:
        return None
    if base.identity_inputs and head.identity_inputs:
        names = differing_names(base.identity_inputs, head.identity_inputs)
        return f"the builds differ in {listed(names)}"
    return f"the build identities differ ({base.build_identity} and {head.build_identity})"


def refusal(contract: Contract, sides: Both[Side]) -> str | None:
    """Returns why the sides may not be compared, or None if they may."""
    return None if contract.policy.accept_build_change else build_change(sides)


def identical_binaries(sides: Both[Side]) -> bool:
    """Returns whether the binaries, and any runfiles, have the same bytes."""
    base, head = ((s.binary_sha256, s.runfiles_sha256) for s in (sides.base, sides.head))
    return base[0] is not None and base == head


def development_build(contract: Contract, sides: Both[Side]) -> str | None:
    """Returns why the builds count as unoptimized, or None if they do not."""
    if contract.policy.development:
        return "it was measured with --development"
    modes = {sides.of(side).compilation_mode for side in SIDES}
    arguments = " ".join(contract.build_arguments)
    unoptimized_command = (
        None in modes and _BAZEL_BUILD.search(arguments) and not _MAY_OPTIMIZE.search(arguments)
    )
    return (
        "Bazel built it without `-c opt`" if modes - {None, "opt"} or unoptimized_command else None
    )


def _same_arguments(contract: Contract) -> bool:
    return all(s.commands.base[1:] == s.commands.head[1:] for s in contract.scenarios)


def overlay_notes(sides: Both[Side]) -> list[Note]:
    """Returns the notes on the files that `[build] overlay` changed."""
    notes = []
    for name in SIDES:
        if overlaid := sides.of(name).overlaid:
            text = f"The overlay changed {listed(overlaid)} in {name}."
            notes.append(Note(code="overlaid", text=text))
    if source := sorted({file for name in SIDES for file in sides.of(name).overlaid_source or ()}):
        text = (
            f"The overlay covers the program's own source, so it hides the change to "
            f"{listed(source)}. Name only the benchmarks in [build] overlay."
        )
        notes.append(Note(code="overlay-covers-source", text=text, warning=True))
    return notes


def side_notes(contract: Contract, sides: Both[Side]) -> list[Note]:
    """Returns the notes on the sides and their builds."""
    notes = overlay_notes(sides)
    has_suite = contract.versions.suite is not None and not contract.policy.contest
    if identical_binaries(sides) and has_suite:
        notes.append(Note(code="identical-binaries", text="The two binaries are identical."))
    elif identical_binaries(sides) and _same_arguments(contract):
        text = "Both commands start identical binaries, with the same arguments."
        notes.append(Note(code="identical-binaries", text=text))

    base, head = sides.base, sides.head
    if contract.policy.baseline and base.commit == head.commit and not head.dirty:
        text = "Base and head are the same commit. For the last one, use --baseline first-parent."
        notes.append(Note(code="same-commit", text=text, warning=True))

    if not contract.policy.demo and (cause := development_build(contract, sides)):
        text = f"This is a development build, which cannot be published: {cause}."
        notes.append(Note(code="development-build", text=text, warning=True))

    unknown = [side for side in SIDES if sides.of(side).build_identity is None]
    if refusal(contract, sides):
        text = "If that change is what you mean to measure, pass --accept-build-change."
        notes.append(Note(code="build-changed", text=text))
    elif change := build_change(sides):
        text = f"Compared on request, although {change}."
        notes.append(Note(code="build-change-accepted", text=text, warning=True))
    elif unknown and has_suite:
        flags = " and ".join(f"--{side}-identity" for side in unknown)
        flags = "[build] identity in the suite" if contract.policy.baseline else flags
        text = (
            f"The build identity of {' and '.join(unknown)} is unknown, so a change of build "
            f"settings would pass for a change of code. See {flags}."
        )
        notes.append(Note(code="identity-unknown", text=text))
    return notes
