"""Says at intervals what a command that has no progress bar is doing."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from pairbench.cli.output import say
from pairbench.render import numbers

_SECONDS = 10.0


@contextlib.contextmanager
def heartbeat(first_step: str, seconds: float = _SECONDS) -> Iterator[Callable[[str], None]]:
    """Yields a function that names the next step. Work that is quick prints nothing."""
    steps, done, start = [first_step], threading.Event(), time.monotonic()

    def beat() -> None:
        while not done.wait(seconds):
            say(f"after {numbers.duration(time.monotonic() - start)}: {steps[-1]}.")

    thread = threading.Thread(target=beat)
    thread.start()
    try:
        yield steps.append
    finally:
        done.set()
        thread.join()
