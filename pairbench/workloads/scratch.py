"""The scratch folder of one side, which is emptied and refilled before each run."""

import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.temporary import remove_tree


@dataclass(frozen=True)
class Scratch:
    """The places where a side's runs may write: `{scratch}`, and `{metrics}` beside it."""

    folder: Path
    metrics: Path
    copies: Mapping[Path, Path]
    """For each pristine copy in the folder, the original."""

    def reset(self, check: Callable[[], None]) -> None:
        """Removes what the last run wrote, and makes fresh copies.

        `check` is called for each file, and may raise to stop the work.
        """

        def copy(source: str | Path, target: str | Path) -> None:
            check()
            shutil.copy2(source, target)

        try:
            remove_tree(self.folder.parent)
            self.folder.mkdir(parents=True)
            for target, source in self.copies.items():
                if source.is_dir():
                    shutil.copytree(source, target, symlinks=True, copy_function=copy)
                    _redirect_links(source.resolve(), target, copy)
                else:
                    copy(source, target)
        except OSError as error:
            raise AbortError(
                "environment-incomplete",
                f"Cannot make {{scratch}} ready for the next run: {str(error)[:500]}.",
                "Check the free disk space, and that the pristine sources can be read.",
            ) from error


def _redirect_links(source: Path, target: Path, copy: Callable[[Path, Path], None]) -> None:
    """Replaces the links in a copied folder through which a run would write to an original."""
    for link in [path for path in target.rglob("*") if path.is_symlink()]:
        real = Path(os.path.realpath(source / link.relative_to(target)))
        inside = real.is_relative_to(source)
        if inside and os.path.realpath(link).startswith(f"{target.resolve()}/"):
            continue
        link.parent.chmod(link.parent.stat().st_mode | 0o200)
        link.unlink()
        if real.is_file() and not inside:
            copy(real, link)
        else:
            link.symlink_to(target / real.relative_to(source) if inside else real)
