"""Installs packages from conda-forge, with no conda client on the machine.

Usage: conda_forge.py PREFIX SPEC...
"""

import asyncio
import sys
import tempfile
from pathlib import Path

import rattler


async def _install(prefix: Path, specs: list[str]) -> None:
    # Downloads stay inside the prefix, so that they are discarded with an interrupted install.
    with tempfile.TemporaryDirectory(dir=prefix) as downloads:
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=Path(downloads, "packages"), show_progress=False
        )


if __name__ == "__main__":
    asyncio.run(_install(Path(sys.argv[1]), sys.argv[2:]))
