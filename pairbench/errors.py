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
    """Something that the user can put right. The message names the cause."""


class UsageError(PairbenchError):
    """The command line is wrong."""


class AbortError(PairbenchError):
    """A measurement cannot go on. It becomes an `aborted` report."""

    def __init__(
        self, code: AbortCode, reason: str, next_action: str, output_tail: str | None = None
    ) -> None:
        super().__init__(f"{reason} {next_action}")
        self.code: AbortCode = code
        self.reason = reason
        self.next_action = next_action
        self.output_tail = output_tail


def exceeded(reason: str) -> AbortError:
    """The error for work that was needed and did not fit."""
    remedy = "Raise --budget or move --deadline, or build and measure less."
    return AbortError("budget-exceeded", reason, remedy)
