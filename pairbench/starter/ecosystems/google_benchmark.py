"""Recognizes Google Benchmark, in projects that are built by Bazel, CMake or make."""

from pairbench.starter.ecosystems.guess import WorkloadGuess
from pairbench.starter.ecosystems.project import Project, is_borrowed


def sources(project: Project) -> list[str]:
    """Returns the project's own source files that use the library."""
    include = r"^\s*#\s*include\s*[<\"](.*/)?benchmark/benchmark\.h[>\"]"
    return [f for f in project.containing(include, "*.cc", "*.c[px][px]") if not is_borrowed(f)]


def is_linked_into(program: bytes) -> bool:
    """Returns whether a compiled program holds the library, or loads it."""
    return b"benchmark_list_tests" in program or b"libbenchmark." in program


def workload(name: str, program: str) -> WorkloadGuess:
    """Returns the workload that runs a program's benchmarks."""
    command = [program, "--benchmark_min_time=0.05"]
    return WorkloadGuess(command, harness="google-benchmark", name=name)
