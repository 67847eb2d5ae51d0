"""The engine, called directly with requests, on real processes."""

import contextlib
import dataclasses
import os
import signal
import tempfile

from absl.testing import absltest, parameterized

from pairbench.engine.contest import rank_commands
from pairbench.engine.listener import Listener
from pairbench.engine.measurement import measure
from pairbench.engine.request import Request, Settings
from pairbench.engine.subjects import Binaries, Binary
from pairbench.engine.typed_commands import Command, Commands
from pairbench.formats.contract import title
from pairbench.testing import processes
from pairbench.testing.commands import LARGE, SMALL

SUITE = """
[fixture.small]
kind = "broad"
files = 3

[[workload]]
name = "list"
command = ["{binary}", "{left}"]
fixtures = ["small"]
"""


class Recorder(Listener):
    """Notes the events, and interrupts the measurement at one of them, as Ctrl-C would."""

    def __init__(self, stop_at=None):
        self.events = []
        self.estimates = []
        self.stop_at = stop_at

    def note(self, event):
        self.events.append(event)
        if event == self.stop_at:
            raise KeyboardInterrupt

    def session_opened(self):
        self.note("opened")

    def session_closed(self):
        self.note("closed")

    def step_started(self, name, slow):
        self.note(name)

    def sampling_started(self, seconds, may_stop_early):
        self.note("sampling")

    def estimate_updated(self, scenario, metric, ratio):
        self.estimates.append((scenario, metric, ratio))

    def contestant_started(self, name, number, count):
        self.note(f"{name}: {number} of {count}")


def settings(**fields):
    return Settings(environment={"PATH": os.defpath}, repetitions=2, **fields)


def commands(base, head):
    return Commands(Command.parse(base, shell=False), Command.parse(head, shell=False))


class MeasurementTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        for number in (signal.SIGALRM, signal.SIGTSTP):
            self.addCleanup(signal.signal, number, signal.getsignal(number))
        tool = '#!/bin/sh\nls "$1"; echo noise >&2\n'
        folder = processes.new_folder(self, {"suite.toml": SUITE, "old": tool, "new": tool})
        subject = Binaries(
            suite=folder / "suite.toml", base=Binary(folder / "old"), head=Binary(folder / "new")
        )
        self.request = Request(subject, settings())

    def test_progress_reaches_the_listener_and_nothing_is_printed(self):
        listener = Recorder()
        with tempfile.TemporaryFile() as printed, contextlib.ExitStack() as restore:
            for number in (1, 2):
                saved = os.dup(number)
                restore.callback(os.close, saved)
                restore.callback(os.dup2, saved, number)
                os.dup2(printed.fileno(), number)
            report = measure(self.request, listener)
            size = os.fstat(printed.fileno()).st_size
        self.assertEqual((report.outcome.kind, size), ("summarized", 0))
        self.assertEqual(
            listener.events,
            ["opened", "identify the sides", "fixture small", "sampling", "closed"],
        )

    @parameterized.parameters(
        ("opened", []),
        ("identify the sides", ["suite"]),
        ("fixture small", ["suite", "sides"]),
        ("sampling", ["suite", "sides", "fixtures", "scenarios", "runs"]),
    )
    def test_an_interrupted_measurement_reports_the_stages_that_ended(self, event, known):
        listener = Recorder(stop_at=event)
        report = measure(self.request, listener)
        parts = {
            "suite": report.contract.entries,
            "sides": report.sides.head.binary_sha256,
            "fixtures": report.contract.fixtures,
            "scenarios": report.contract.scenarios,
            "runs": report.runs,
        }
        self.assertEqual((report.outcome.code, listener.events[-1]), ("interrupted", "closed"))
        self.assertEqual([name for name, part in parts.items() if part], known)

    def test_the_listener_hears_the_estimate_so_far(self):
        suite = self.request.subject.suite
        suite.write_text(f'{SUITE}metrics = ["stdout_bytes"]\nsame_work = "none"')
        tools = {"old": f"#!/bin/sh\n{SMALL}", "new": f"#!/bin/sh\n{LARGE}"}
        processes.write_files(suite.parent, tools)
        listener = Recorder()
        measure(Request(self.request.subject, Settings(environment={"PATH": os.defpath})), listener)
        scenario, metric, ratio = listener.estimates[-1]
        self.assertEqual((scenario, metric), (title("list", "small"), "stdout_bytes"))
        self.assertAlmostEqual(ratio, 2, places=2)

    def test_an_abort_keeps_the_scenarios_that_were_ready(self):
        self.request.subject.suite.write_text(
            f'{SUITE}[[workload]]\nname = "b"\ncommand = ["./none"]'
        )
        report = measure(self.request, Listener())
        self.assertEqual(report.outcome.code, "side-setup-failed")
        self.assertEqual([scenario.name for scenario in report.contract.scenarios], ["list"])

    def test_a_request_can_be_measured_again_with_other_settings(self):
        longer = dataclasses.replace(self.request.settings, repetitions=3)
        again = dataclasses.replace(self.request, settings=longer)
        reports = [measure(request, Listener()) for request in (self.request, again, self.request)]
        samples = [sum(run.kind == "sample" for run in report.runs) for report in reports]
        self.assertEqual(samples, [4, 6, 4])

    def test_contestants_share_the_error_and_the_budget(self):
        listener = Recorder()
        pairings = [commands("true", "echo"), commands("true", "true")]
        ranked = rank_commands(pairings, settings(budget=600), listener)
        first, second = (report.contract.policy for report in ranked.reports)
        self.assertEqual((first.method.error_share, second.method.error_share), (0.005, 0.005))
        self.assertLessEqual(first.budget, 300)
        self.assertGreater(second.budget, 300)
        self.assertContainsSubsequence(
            listener.events, ["echo: 1 of 2", "true (command 3): 2 of 2"]
        )


if __name__ == "__main__":
    absltest.main()
