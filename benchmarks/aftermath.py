"""Checks of what an interrupted pairbench left. Each returns what is wrong, or None."""

import contextlib
import re
import time
from collections.abc import Collection, Mapping
from pathlib import Path

import psutil

from pairbench.errors import PairbenchError
from pairbench.formats.history import History
from pairbench.formats.report_file import load_report
from pairbench.history import pages

MARK = "INTERRUPTED_IN"
"""The environment variable that marks every process that the benchmark starts."""

Tree = Mapping[Path, tuple[bytes, int]]


def survivors(mark: str, seen: Collection[psutil.Process], seconds: float) -> str | None:
    """Checks that no process with this mark outlives `seconds`, and kills any that does.

    The launcher has no environment to hold the mark, so it must be among those `seen` earlier.
    """
    deadline = time.monotonic() + seconds
    while (alive := _alive(mark, seen)) and time.monotonic() < deadline:
        time.sleep(0.01)
    for process in alive:
        with contextlib.suppress(psutil.Error):
            process.kill()
    return f"processes are left: {alive}" if alive else None


def _alive(mark: str, seen: Collection[psutil.Process]) -> list[psutil.Process]:
    alive = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            ours = process in seen or process.environ().get(MARK) == mark
            if ours and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def broken_report(path: Path, *, required: bool) -> str | None:
    """Checks that the report opens, and shows no fault but the interruption."""
    try:
        if required or path.exists():
            outcome = load_report(path).outcome
            if outcome.kind == "failed" or getattr(outcome, "code", "interrupted") != "interrupted":
                return f"the report is not of the interruption: {outcome}"
    except PairbenchError as error:
        return str(error)
    return None


def site_keys(site: Path) -> list[str]:
    """Returns the keys of a site's records, oldest first."""
    history = History.model_validate_json((site / pages.MANIFEST).read_bytes())
    return [record.key for record in history.records]


def broken_site(site: Path, kept: Collection[str]) -> str | None:
    """Checks that the site still has the `kept` records, and that all it links to is whole."""
    try:
        keys = site_keys(site)
        if lost := set(kept) - set(keys):
            return f"the history lost {sorted(lost)}"
        results = [site / pages.result_path(key) for key in keys]
        for page in (site / pages.INDEX, site / pages.TRENDS, *results):
            text = page.read_text()
            if not text.endswith("</html>\n"):
                return f"{page} is cut short"
            for link in re.findall(r'href="([^":#]+)"', text):
                (page.parent / link).stat()
        for page in results:
            load_report(page.with_name(pages.RAW))
    except (OSError, ValueError, PairbenchError) as error:
        return f"the history does not open: {error}"
    return None


def tree_of(root: Path) -> Tree:
    """Returns the bytes and modification time of everything in a folder, .git included.

    A folder's time reveals even a file that was created and removed again.
    """
    return {
        path: (path.read_bytes() if path.is_file() else b"", path.lstat().st_mtime_ns)
        for path in (root, *root.rglob("*"))
    }


def changed_tree(root: Path, before: Tree) -> str | None:
    """Checks that a folder is as an earlier `tree_of` found it."""
    changed = {str(path) for path, _ in tree_of(root).items() ^ before.items()}
    return f"the working tree changed: {sorted(changed)}" if changed else None


def crash(status: int, output: str, *, killed: bool) -> str | None:
    """Checks that pairbench exited with 1 and no traceback. Only SIGKILL excuses the status."""
    if "Traceback" in output or "Exception" in output or not (killed or status == 1):
        return f"it exited with {status}: {output}"
    return None


def temporary_files(folder: Path) -> str | None:
    """Checks that pairbench left no temporary file. A killed compiler's files do not count."""
    left = [path.name for path in folder.glob("pairbench*")]
    return f"temporary files are left: {left}" if left else None
