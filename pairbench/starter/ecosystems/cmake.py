"""Recognizes a CMake project."""

import posixpath
import re

from pairbench.starter.ecosystems.project import JOBS_FLAG, BuildTable, Guess, Project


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
    command = f"{configure} && cmake --build _release {JOBS_FLAG}"
    build: BuildTable = {"command": command, "binary": binary, "identity": ["CMakeLists.txt"]}
    return Guess(build, finds_program=True)
