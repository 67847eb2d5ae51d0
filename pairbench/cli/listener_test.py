import io
import time
from unittest import mock

from absl.testing import absltest
from rich.console import Console

from pairbench.cli.listener import TerminalListener


def drawn(updates, *, terminal):
    """What a sampling of ten seconds prints, given the time and the text of each update."""
    file = io.StringIO()
    console = Console(file=file, width=80, force_terminal=terminal, _environ={"TERM": "xterm"})
    with mock.patch.object(time, "monotonic", return_value=100) as clock:
        bar = TerminalListener(console)
        bar.session_opened()
        bar.sampling_started(10, may_stop_early=True)
        for seconds, doing in updates:
            clock.return_value = 100 + seconds
            bar.pairs_made(doing, 1)
        bar.session_closed()
    return file.getvalue()


class TerminalListenerTest(absltest.TestCase):
    def test_a_log_gets_one_plain_line(self):
        text = drawn([(5, "listing")], terminal=False)
        self.assertEqual(text, "Sampling until decided, for at most 10 s.\n")

    def test_a_terminal_gets_a_bar_and_its_cursor_back(self):
        text = drawn([(5, "listing"), (60, "hashing")], terminal=True)
        self.assertContainsInOrder(["━", "50% listing", "100% hashing", "\x1b[?25h"], text)

    def test_updates_in_quick_succession_are_not_drawn(self):
        self.assertNotIn("hashing", drawn([(5, "listing"), (5.01, "hashing")], terminal=True))

    def test_a_long_name_is_cut_and_cannot_steer_the_terminal(self):
        text = drawn([(5, "\x1b[2J" + "漢" * 200)], terminal=True)
        self.assertIn("50% \\x1b[2J漢", text)
        self.assertIn("…", text)


if __name__ == "__main__":
    absltest.main()
