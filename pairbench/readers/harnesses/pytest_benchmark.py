"""pytest-benchmark's JSON, and pytest's JUnit XML for what that leaves out."""

import json
import re
from xml.etree import ElementTree

from pairbench.formats.contract import Figure
from pairbench.readers.harnesses.readings import Readings


def read(text: str, junit: str, readings: Readings) -> None:
    """A benchmark is named by its test's node ID, and its time is the median of its rounds."""
    known = {}
    for row in json.loads(text)["benchmarks"] if text else ():
        benchmark = _named(row["fullname"])
        known[_dotted(row["fullname"])] = row["fullname"]
        readings.add(benchmark, row["stats"]["median"])
        for key, value in (row.get("extra_info") or {}).items():
            readings.add_counter(benchmark, key, value)
    for case in ElementTree.fromstring(junit).iter("testcase") if junit else ():
        node_id = known.get(f"{case.get('classname')}.{case.get('name')}") or _node_id(case)
        skipped = case.find("skipped")
        if case.find("failure") is not None or case.find("error") is not None:
            readings.add_mishap(_named(node_id), "failed")
        elif skipped is not None and "non-benchmark" not in skipped.get("message", ""):
            readings.add_mishap(_named(node_id), "skipped")


def _named(node_id: str) -> Figure:
    file, separator, name = node_id.partition("::")
    return Figure(group=file + separator, name=name) if name else Figure(name=node_id)


def _dotted(node_id: str) -> str:
    """As JUnit names it."""
    path, bracket, parameters = node_id.partition("[")
    file, *names = path.split("::")
    return ".".join([_module(file), *names]) + bracket + parameters


def _module(file: str) -> str:
    return file.removesuffix(".py").replace("/", ".")


def _node_id(case: ElementTree.Element) -> str:
    """JUnit's class name is the file's path with dots, followed by any classes."""
    file, dotted = case.get("file", ""), case.get("classname", "")
    module = _module(file)
    if not dotted:  # A whole file was skipped, or could not be imported.
        return file or case.get("name", "")
    if not f"{dotted}.".startswith(f"{module}."):  # The file is the one that it is inherited from.
        module = re.split(r"\.(?=[A-Z])", dotted)[0]
        file = module.replace(".", "/") + ".py"
    classes = dotted.removeprefix(module).split(".")[1:]
    return "::".join([file, *classes, case.get("name", "")])
