"""The facts on what was measured and where, for a view's details."""

from collections.abc import Iterator

from pairbench.formats.contract import SIDES
from pairbench.formats.report import Report
from pairbench.render import numbers, wording


def facts(report: Report, digits: int = 16) -> Iterator[tuple[str, str]]:
    """Yields a label and a text for each known fact. Digests are cut to `digits` characters."""
    for name in SIDES:
        side = report.sides.of(name)
        digests = {
            "binary SHA-256": side.binary_sha256,
            "runfiles SHA-256": side.runfiles_sha256,
        }
        known = [f"{label} {value[:digits]}" for label, value in digests.items() if value]
        if side.build_identity:  # One that was typed is no digest, so each character counts.
            length = digits if side.identity_inputs else None
            known.append(f"build identity {side.build_identity[:length]}")
        if known:
            yield name, ", ".join(known)

    contract = report.contract
    host, versions = contract.host, contract.versions
    if contract.build_arguments:
        yield "build", " ".join(contract.build_arguments)
    for fixture in contract.fixtures:
        size = f"{fixture.files:,} files of {numbers.amount(fixture.bytes, 'bytes')}"
        yield "fixture", f"{fixture.name}: {size}, identity {fixture.identity[:digits]}"
    if contract.policy.baseline:
        yield "steps", wording.steps(report.setup_steps)
    yield "memory", "peak_rss is of the largest single process. --observe adds the whole tree's."
    cpus = f"{host.cpu_count} x {host.cpu_model or 'CPU'}"
    yield "host", f"{host.runner_class}, {host.platform}, {cpus}, load {host.load_average:.1f}"
    bazel = f", Bazel {versions.bazel}" if versions.bazel else ""
    yield "versions", f"pairbench {versions.pairbench}, Python {versions.python}{bazel}"
    created = f"{report.created:%Y-%m-%d %H:%M %z}"
    yield "measured", f"{created}, with {contract.policy.cache} caches"
