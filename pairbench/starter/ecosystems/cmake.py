"""Recognizes a CMake project."""

import posixpath
import re

from pairbench.starter.ecosystems import google_benchmark
from pairbench.starter.ecosystems.guess import JOBS_FLAG, BuildTable, Guess, distinct
from pairbench.starter.ecosystems.project import Project, is_borrowed


def guess(project: Project) -> Guess | None:
    """Returns a suite for the likeliest executable, if there is a CMakeLists.txt."""
    if not project.present("CMakeLists.txt"):
        return None
    title = re.search(r"(?im)^\s*project\s*\(\s*\"?([\w.+-]+)", project.text("CMakeLists.txt"))
    paths = [
        posixpath.join("_release", posixpath.dirname(file), name)
        for file in project.named("CMakeLists.txt")
        for name in re.findall(
            r"(?im)^\s*add_executable\s*\(\s*\"?([\w.+-]+)[\s)\"]",
            project.text(file).replace("${PROJECT_NAME}", title[1] if title else ""),
        )
    ]
    binary = min(paths, key=project.rank, default=f"_release/{project.root.name}")
    configure = "cmake -S . -B _release -DCMAKE_BUILD_TYPE=Release"
    if sources := google_benchmark.sources(project):
        configure += "".join(f" -D{option}=ON" for option in _benchmark_options(project))
    command = f"{configure} && cmake --build _release {JOBS_FLAG}"
    build: BuildTable = {"command": command, "binary": binary, "identity": ["CMakeLists.txt"]}
    return Guess(build, overlay=sources, finds_program=True)


def _benchmark_options(project: Project) -> list[str]:
    """Returns the options that seem to turn the project's benchmarks on."""
    files = (file for file in project.named("CMakeLists.txt") if not is_borrowed(file))
    text = "\n".join(map(project.text, files))
    options = re.findall(r"(?im)^\s*(?:cmake_dependent_)?option\s*\(\s*(\w*BENCH\w*)\s", text)
    # Others choose what is benchmarked, or where the library comes from.
    switch = r"(?i)(\w+_)?BENCH(MARKS?|MARKING|ES)?(_ENABLED?)?"
    other = r"(?i)(^|_)(NO|SKIP|DISABLE|SYSTEM|EXTERNAL|BUNDLED|DOWNLOAD|FETCH|INSTALL)_"
    return distinct(o for o in options if re.fullmatch(switch, o) and not re.search(other, o))
