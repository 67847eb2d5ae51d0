"""The interface of a verdict method, and the choice of one by a report's version.

To add method N, write the package `method_vN/` with a class `Rules` in its `rules.py`, and list N
in `formats.contract.Method.version`. A released method never changes, so that stored reports keep
their verdicts.
"""

import importlib
from collections.abc import Sequence
from typing import Protocol

from pairbench.formats.contract import Contract, Scenario
from pairbench.formats.outcome import Cell, Note, WorkloadResult
from pairbench.formats.run import Run


class VerdictMethod(Protocol):
    """The rules that give the cells of one report their verdicts."""

    def __init__(self, contract: Contract) -> None:
        """Prepares to judge the report that has this contract."""

    def judge(
        self, scenario: Scenario, runs: Sequence[Run], cells: Sequence[Cell]
    ) -> tuple[list[Cell], list[Note]]:
        """Returns the cells with their verdicts, and any notes on the scenario.

        The sides are comparable, and are not in doubt of doing the same work. Each cell is one
        that the suite wants judged, and has a value from every whole run.
        """

    def report_notes(self) -> list[Note]:
        """Returns the notes on the whole report. It is called only if the sides are comparable."""

    def headline(self, workloads: Sequence[WorkloadResult]) -> str:
        """Returns the report's first line. It is called only if the sides are comparable."""


def method_of(contract: Contract) -> VerdictMethod:
    """Returns the method whose version the contract names."""
    version = contract.policy.method.version
    rules: type[VerdictMethod] = importlib.import_module(
        f"pairbench.analysis.method_v{version}.rules"
    ).Rules
    return rules(contract)
