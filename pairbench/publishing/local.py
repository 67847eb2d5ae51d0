"""Publishes a report file that was measured outside CI."""

from pathlib import Path

from pairbench.formats.history import Source
from pairbench.formats.model import read_text
from pairbench.formats.report_file import PUBLISHED_LIMIT_MIB
from pairbench.history.admission import admit
from pairbench.history.recording import result_of
from pairbench.publishing.destination import Destination, Publication


def publish_report(path: Path, repository: str | None, destination: Destination) -> Publication:
    """Publishes a report or a bundle. Its commits link to `repository`, a web address."""
    bundle = admit({str(path): read_text(path, "report", PUBLISHED_LIMIT_MIB)})
    source = Source(
        kind="local",
        measured=max(report.created for report in bundle.reports),
        repository=repository.rstrip("/").removesuffix(".git") if repository else None,
    )
    return destination.publish(result_of(bundle, source))
