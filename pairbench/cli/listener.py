"""Shows the engine's progress on stderr."""

from pathlib import Path

from rich.console import Console

from pairbench import signals
from pairbench.cli.output import say
from pairbench.engine.listener import Listener
from pairbench.render.progress import Progress


class TerminalListener(Listener):
    """Gives each session a progress bar, and prints a line for what is worth keeping in a log."""

    def __init__(self) -> None:
        self.progress = Progress(Console(stderr=True, highlight=False))

    def session_opened(self) -> None:
        self.progress.open()

    def session_closed(self) -> None:
        self.progress.close()

    def step_started(self, name: str, slow: bool) -> None:
        self.progress.step(name, slow)

    def suite_differs(self, head: str, path: Path) -> None:
        say(f"Using the suite of {head}, which differs from {path}.")

    def sampling_started(self, seconds: float, may_stop_early: bool) -> None:
        self.progress.announce(seconds, may_stop_early)

    def pairs_made(self, scenario: str, pairs: int) -> None:
        self.progress.update(f"{scenario}: {pairs} pairs")

    def contestant_started(self, name: str, number: int, count: int) -> None:
        self.progress.close()
        say(f"measuring {name}, {number} of {count}.")

    def series_finished(self) -> None:
        signals.allow_clean_up()
