"""Reads pytest-benchmark's JSON, and pytest's JUnit XML for the tests that failed or skipped."""

import hashlib
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from pairbench.formats.contract import Figure
from pairbench.formats.metrics import BENCHMARK_CPU_TIME
from pairbench.readers.harnesses.bulky_json import read_without
from pairbench.readers.harnesses.reader import Alone, HarnessReader, read_text
from pairbench.readers.harnesses.readings import Readings, other_figure

_PLUGINS = Path(__file__).with_name("pytest_plugin")
_ROUNDS_FOR_EACH_WAIT = 5
_OTHER_THREADS_LIMIT = 0.01
_LONGEST_NODE_ID = 990
_SHORTENED = 120


class Reader(HarnessReader):
    """Reads each test's median time. A benchmark's name is its test's node ID."""

    hint = "leave out --benchmark-json and --benchmark-skip, and turn xdist off"
    time_names = ("median",)
    timed_frames = r"\brunner \(.*pytest_benchmark/fixture\.py\)$"

    def can_share(self, argv: Sequence[str]) -> bool:
        return True

    def variables(self, results: Path, environment: Mapping[str, str]) -> dict[str, str]:
        # These go after the project's own `addopts`, which often turn benchmarks off.
        flags = [
            "--benchmark-enable",
            f"--benchmark-json={results}",
            f"--junitxml={results}.xml",
            "--junit-prefix=",
            "-ojunit_family=xunit1",
        ]
        return {"PYTEST_ADDOPTS": f"{environment.get('PYTEST_ADDOPTS', '')} {shlex.join(flags)}"}

    def shared_variables(self, common: Path, environment: Mapping[str, str]) -> dict[str, str]:
        flags = "--benchmark-timer=time.process_time -p pairbench_waits"
        variables = _with_plugins(flags, environment)
        return variables | {"PAIRBENCH_ARRIVALS": str(common)}

    def alone(
        self, benchmark: Figure, seconds: float, argv: Sequence[str], environment: Mapping[str, str]
    ) -> Alone:
        variables = _with_plugins("-p pairbench_alone", environment)
        return Alone(argv, variables | {"PAIRBENCH_TEST": benchmark.full_name})

    def read_shared(self, results: Path, stdout: Path, readings: Readings) -> None:
        # Both sides' means cover the same moments. Their medians may fall on different speeds.
        self.read(results, stdout, readings)
        for row in _rows(results):
            if _is_cpu_bound(row):
                figure = other_figure(_benchmark(row["fullname"]), BENCHMARK_CPU_TIME, "seconds")
                readings.add(figure, row["stats"]["mean"])

    def read(self, results: Path, stdout: Path, readings: Readings) -> None:
        junit = read_text(Path(f"{results}.xml"))
        node_ids = {}
        for row in _rows(results):
            benchmark = _benchmark(row["fullname"])
            node_ids[_junit_name(row["fullname"])] = row["fullname"]
            readings.add(benchmark, row["stats"]["median"])
            for key, value in (row.get("extra_info") or {}).items():
                readings.add_counter(benchmark, key, value)
        for test in ElementTree.fromstring(junit).iter("testcase") if junit else ():
            node_id = node_ids.get(f"{test.get('classname')}.{test.get('name')}") or _node_id(test)
            skipped = test.find("skipped")
            if test.find("failure") is not None or test.find("error") is not None:
                readings.add_mishap(_benchmark(node_id), "failed")
            elif skipped is not None and "non-benchmark" not in skipped.get("message", ""):
                readings.add_mishap(_benchmark(node_id), "skipped")


def _with_plugins(flags: str, environment: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables that give pytest these flags, and let it find pairbench's plugins."""
    return {
        "PYTEST_ADDOPTS": f"{environment['PYTEST_ADDOPTS']} {flags}",
        "PYTHONPATH": ":".join(filter(None, (environment.get("PYTHONPATH"), str(_PLUGINS)))),
    }


def _rows(results: Path) -> Any:
    """Returns the benchmarks, without their parameters and the times of all their rounds."""
    data = read_without(results, ("params", "param", "name", "data"))
    return () if data is None else data["benchmarks"]


def _is_cpu_bound(row: dict[str, Any]) -> bool:
    """Returns whether a test was timed by a CPU clock, ran on one thread, and seldom waited."""
    seen = (row.get("extra_info") or {}).get("pairbench")
    return bool(
        seen
        and row["options"]["timer"] == "process_time"  # A test's own mark can choose another.
        and seen["waits"] * _ROUNDS_FOR_EACH_WAIT <= row["stats"]["rounds"]
        and seen["other_threads"] <= _OTHER_THREADS_LIMIT
    )


def _benchmark(node_id: str) -> Figure:
    """Returns a test's figure. A node ID holds any text parameter in full, so it may be cut."""
    if len(encoded := node_id.encode(errors="replace")) > _LONGEST_NODE_ID:
        node_id = f"{node_id[:_SHORTENED]}...{hashlib.sha256(encoded).hexdigest()[:8]}"
    file, separator, name = node_id.partition("::")
    return Figure(group=file + separator, name=name) if name else Figure(name=node_id)


def _junit_name(node_id: str) -> str:
    """Returns a test's name in JUnit XML: `t/x.py::C::test_a` becomes `t.x.C.test_a`."""
    path, bracket, parameters = node_id.partition("[")
    file, *names = path.split("::")
    return ".".join([_module(file), *names]) + bracket + parameters


def _module(file: str) -> str:
    return file.removesuffix(".py").replace("/", ".")


def _node_id(test: ElementTree.Element) -> str:
    """Returns the node ID of a `<testcase>`, whose class name is its module and any classes."""
    file, dotted = test.get("file", ""), test.get("classname", "")
    module = _module(file)
    if not dotted:  # A whole file was skipped, or could not be imported.
        return file or test.get("name", "")
    if not f"{dotted}.".startswith(f"{module}."):
        # The test is inherited, and `file` is its base class's.
        module = re.split(r"\.(?=[A-Z])", dotted)[0]
        file = module.replace(".", "/") + ".py"
    classes = dotted.removeprefix(module).split(".")[1:]
    return "::".join([file, *classes, test.get("name", "")])
