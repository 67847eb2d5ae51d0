"""Errors that reach the user as a message, with no traceback."""

from typing import Literal

AbortCode = Literal[
    "budget-exceeded",
    "environment-incomplete",
    "corpus-unreadable",
    "side-setup-failed",
    "entry-unknown",
    "interrupted",
]


class PairbenchError(Exception):
    """An error that the user can put right. The message names the cause."""


class UsageError(PairbenchError):
    """An error in the command line."""


class AbortError(PairbenchError):
    """An error that stops a measurement. It becomes an `aborted` report."""

    def __init__(
        self, code: AbortCode, reason: str, next_action: str, output_tail: str | None = None
    ) -> None:
        super().__init__(f"{reason} {next_action}")
        self.code: AbortCode = code
        self.reason = reason
        self.next_action = next_action
        self.output_tail = output_tail


def budget_exceeded(reason: str) -> AbortError:
    """Returns the error for necessary work that did not fit in the time budget."""
    remedy = "Raise --budget or move --deadline, or build and measure less."
    return AbortError("budget-exceeded", reason, remedy)
