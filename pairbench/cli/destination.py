"""Where `publish` writes: a folder, or a folder of a remote's branch."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from pairbench.cli.output import write
from pairbench.errors import UsageError
from pairbench.history import pages, store
from pairbench.history.branch import Branch
from pairbench.history.recording import Result
from pairbench.history.retention import Bounds
from pairbench.render.text import visible

_SAID = {
    "added": "Published {page}.",
    "replayed": "Already published as {page}.",
    "too-old": "Not published: it is older than every result that the site keeps.",
}


class Destination:
    """Made before any work, so that wrong flags are found first."""

    def __init__(
        self,
        options: argparse.Namespace,
        remote: str | None,
        settings: Sequence[tuple[str, str]] = (),
    ) -> None:
        self._site: Path = options.site
        self._export: Path | None = options.export
        self._bounds = Bounds(options.keep, int(options.max_size))
        self._branch = None
        if remote is None:
            if options.branch or options.squash or options.export:
                raise UsageError("--branch, --squash and --export are for a --remote.")
            return
        if self._site.is_absolute() or {"..", ".git"} & set(self._site.parts):
            raise UsageError("With a remote, --site is a folder of its branch, such as benchmarks.")
        if self._export and os.path.lexists(self._export):
            raise UsageError(f"--export makes a new folder, and {self._export} exists.")
        self._branch = Branch(remote, options.branch or "gh-pages", options.squash, settings)

    def page(self, result: Result) -> Path:
        """Where the result's page is."""
        return self._site / pages.result_path(result.record.key)

    def publish(self, result: Result, refresh: store.Refresh = lambda _: ()) -> store.Published:
        """Also says what it did."""

        def change(site: Path) -> store.Published:
            return store.publish(site, result, self._bounds, refresh)

        if self._branch:
            published = self._branch.publish(self._site, change, self._export)
        else:
            published = change(self._site)
        page = f"{self.page(result)}" + (f" on {self._branch.name}" if self._branch else "")
        text = _SAID[published.status].format(page=page)
        if result.record.missing:
            text += f" There is no result for {', '.join(result.record.missing)}."
        count = len(published.history.records)
        kept = f"The site keeps {count:,} of at most {self._bounds.attempts:,}."
        write(f"{visible(text)} {kept}\n", sys.stdout)
        return published
