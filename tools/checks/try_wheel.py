"""Builds the wheel from the sdist, and uses it in a new environment outside the checkout."""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

_CHECKOUT = Path(__file__).resolve().parents[2]


def _run(folder: Path, *command: str | Path) -> str:
    # PYTHONPATH could make the checkout stand in for a file that the wheel lacks.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    if result.returncode:
        typed = " ".join(map(str, command))
        sys.exit(f"{result.stdout}{result.stderr}Exit status {result.returncode} from: {typed}")
    return result.stdout


def _build(folder: Path) -> Path:
    _run(folder, sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, _CHECKOUT)
    (wheel,) = folder.glob("*.whl")
    if "-py3-none-" not in wheel.name or wheel.name.endswith("-any.whl"):
        sys.exit(f"{wheel.name} is not tagged py3-none-PLATFORM")
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if name.endswith("_test.py") or name.startswith("pairbench/testing/"):
                sys.exit(f"{wheel.name} holds test code: {name}")
    return wheel


def _install(wheel: Path, folder: Path) -> Path:
    _run(folder, sys.executable, "-m", "venv", "venv")
    pip: list[str | Path] = [folder / "venv/bin/python", "-m", "pip", "install"]
    _run(folder, *pip, "--require-hashes", "-r", _CHECKOUT / "requirements/runtime.txt")
    # With no index, this fails if the lock lacks something that pyproject.toml asks for.
    _run(folder, *pip, "--no-index", wheel)
    return folder / "venv/bin/pairbench"


def main() -> None:
    """Builds, installs and runs the wheel. Exits with a message at the first step that fails."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        wheel = _build(folder)
        pairbench = _install(wheel, folder)
        usage = json.loads(_run(folder, pairbench, "resources", "--", "true"))
        if usage["exit_code"] != 0 or usage["peak_rss"] <= 0:
            sys.exit(f"`pairbench resources -- true` printed {usage}")
        _run(
            folder,
            pairbench,
            "demo",
            "--schedule",
            "alternate",
            "--repetitions",
            "1",
            "--output=r.json",
        )
        _run(folder, pairbench, "show", "r.json", "--format", "html")
        project = folder / "project"
        _run(folder, "git", "init", project)
        (project / "Makefile").write_text("tool: tool.c\n")
        _run(project, pairbench, "init", "--no-build", "--github")
    print(f"{wheel.name} installs, and runs `resources`, `demo`, `show` and `init`")


if __name__ == "__main__":
    main()
