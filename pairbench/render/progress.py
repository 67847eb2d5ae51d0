"""Progress on stderr: a bar on a terminal, and plain lines elsewhere."""

import time

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from pairbench.render import numbers
from pairbench.text import visible

_REDRAW_SECONDS = 0.1


class Progress:
    """A progress bar, with a few lines that stay.

    It draws only when told, between runs: a drawing thread would compete with the program.
    """

    def __init__(self, console: Console) -> None:
        self.quiet = False
        """Whether to leave out the lines, and show the bar alone."""
        self._console = console
        self._live = Live(console=console)
        self._drawn = self._start = 0.0
        self._seconds: float | None = None

    def open(self) -> None:
        """Starts an empty bar, in place of any earlier one."""
        self.close()
        self._live = Live(
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._drawn, self._seconds = 0.0, None
        if self._console.is_interactive:
            self._live.start()
        self._console.show_cursor()  # The bar hides it, and Ctrl-Z or a kill would leave it so.

    def close(self) -> None:
        """Removes the bar."""
        self._live.stop()

    def announce(self, seconds: float, may_stop_early: bool) -> None:
        """Says how long sampling will take."""
        length = numbers.duration(seconds)
        text = f"until decided, for at most {length}" if may_stop_early else f"for about {length}"
        self._say(f"Sampling {text}.")
        self._start, self._seconds = time.monotonic(), max(seconds, 1e-3)

    def step(self, name: str, slow: bool) -> None:
        """Shows a setup step. A slow one gets a line, so that a log shows what is waited for."""
        if slow:
            self._say(f"Step: {visible(name)}.")
        self._drawn = 0.0
        self.update(name)

    def update(self, doing: str) -> None:
        """Redraws the bar, with this text beside it."""
        now = time.monotonic()
        if not self._live.is_started or now - self._drawn < _REDRAW_SECONDS:
            return
        self._drawn = now
        done = 0.0 if self._seconds is None else min((now - self._start) / self._seconds, 1)
        line = Table.grid(padding=(0, 1))
        line.add_column(no_wrap=True)
        line.add_column(no_wrap=True)
        line.add_row(
            ProgressBar(total=1, completed=done, width=24),
            f"{done:4.0%}",
            Text(visible(doing), no_wrap=True, overflow="ellipsis"),
        )
        self._live.update(line, refresh=True)

    def _say(self, text: str) -> None:
        if not self.quiet:
            self._console.print(Text(text, style="dim"))
