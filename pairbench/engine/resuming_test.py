"""Resumed measurements, made by the engine on real processes."""

import dataclasses
import json
import os
import signal

from absl.testing import absltest, parameterized

from pairbench.analysis.bundling import bundle
from pairbench.analysis.pairs import pairs_of
from pairbench.analysis.summary import recomputed
from pairbench.engine.listener import Listener
from pairbench.engine.measurement import measure
from pairbench.engine.request import Request, Settings
from pairbench.engine.subjects import Binaries, Binary
from pairbench.engine.typed_commands import Command, Commands
from pairbench.errors import PairbenchError, UsageError
from pairbench.formats.report_file import save_report
from pairbench.testing import processes
from pairbench.testing.commands import LARGE, SMALL
from pairbench.testing.simulation import cell

SUITE = """
[fixture.small]
kind = "broad"
files = 3

[[workload]]
name = "job"
command = ["{binary}", "{left}"]
fixtures = ["small"]
metrics = ["stdout_bytes"]
same_work = "none"
"""
# Each run adds to a log and prints it. Sizes that vary take a dozen pairs, whatever the speed.
TOOL = "#!/bin/sh\necho >> {log}; cat {log}; {command}\n"


class StopAt(Listener):
    """Interrupts the measurement as Ctrl-C would, once it has this many pairs."""

    def __init__(self, pairs):
        self.pairs = pairs

    def pairs_made(self, scenario, pairs):
        if pairs >= self.pairs:
            raise KeyboardInterrupt


class StopAtOnce(Listener):
    def session_opened(self):
        raise KeyboardInterrupt


def order(report):
    return [pair.head_first for pair in pairs_of(report.runs, "sample")]


def abort(code):
    return lambda data: data.update(
        outcome={"kind": "aborted", "code": code, "reason": "It ended.", "next_action": "Go on."}
    )


class ResumingTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        for number in (signal.SIGALRM, signal.SIGTSTP):
            self.addCleanup(signal.signal, number, signal.getsignal(number))
        self.folder = folder = processes.new_folder(self)
        self.log, self.path = folder / "log", folder / "r.json"
        old, new = (TOOL.format(log=self.log, command=command) for command in (SMALL, LARGE))
        processes.write_files(folder, {"suite.toml": SUITE, "old": old, "new": new})
        self.subject = Binaries(
            suite=folder / "suite.toml", base=Binary(folder / "old"), head=Binary(folder / "new")
        )

    def measure(self, listener=None, **fields):
        settings = Settings(environment={"PATH": os.defpath}, **fields)
        return measure(Request(self.subject, settings), listener or Listener())

    def start(self, repetitions=2, **fields):
        """Makes the earlier report, and saves it."""
        report = self.measure(repetitions=repetitions, **fields)
        save_report(report, self.path)
        return report

    def resume(self, listener=None, **fields):
        return self.measure(listener, resume=self.path, **fields)

    def edit(self, change):
        data = json.loads(self.path.read_text())
        change(data)
        self.path.write_text(json.dumps(data))

    def assertRefused(self, message, **fields):
        """Checks the message, and that no program was run."""
        log = self.log.read_text()
        with self.assertRaisesRegex(PairbenchError, message):
            self.resume(**fields)
        self.assertEqual(self.log.read_text(), log)

    def test_new_runs_join_the_earlier_ones_and_decide(self):
        earlier = self.start()
        report = self.resume()
        self.assertEqual(report.runs[: len(earlier.runs)], earlier.runs)
        before, after = (cell(one, "stdout_bytes") for one in (earlier, report))
        self.assertEqual((before.verdict, after.verdict), ("no-signal", "regressed"))
        self.assertEqual(after.pairs, len(order(report)))
        self.assertEqual(recomputed(report), report)

    def test_the_same_seed_gives_fresh_coins(self):
        earlier = order(self.start(repetitions=4, seed=1))
        self.assertEqual(order(self.measure(seed=1))[:4], earlier)
        added = order(self.resume(seed=1))[4:8]
        self.assertLen(added, 4)
        self.assertNotEqual(added, earlier)

    def test_output_that_names_a_fixtures_folder_is_still_the_same_work(self):
        suite = SUITE.replace('"none"', '"stdout"')
        tool = '#!/bin/sh\necho "$1"\n'
        processes.write_files(self.folder, {"suite.toml": suite, "old": tool, "new": tool})
        self.start()
        self.assertEqual(self.resume().outcome.workloads[0].same_work.status, "same")

    def test_an_interrupted_resumption_keeps_all_runs_and_can_be_resumed(self):
        earlier = self.start()
        stopped = self.resume(StopAt(3))
        self.assertEqual(stopped.outcome.code, "interrupted")
        self.assertIn("--resume", stopped.outcome.next_action)
        self.assertEqual(stopped.runs[: len(earlier.runs)], earlier.runs)
        save_report(stopped, self.path)
        report = self.resume()
        self.assertEqual(report.runs[: len(stopped.runs)], stopped.runs)
        self.assertEqual(cell(report, "stdout_bytes").verdict, "regressed")

    def test_an_interruption_before_the_runs_are_taken_on_gives_no_report(self):
        self.start()
        self.assertRefused("Cannot resume .*told to stop", listener=StopAtOnce())

    @parameterized.named_parameters(
        ("half_a_pair", lambda data: data["runs"].pop(), 1),
        ("a_cut_run", lambda data: data["runs"][-1].update(status="cut"), 2),
    )
    def test_a_pair_that_an_abort_left_open_is_discarded(self, change, discarded):
        self.start()
        self.edit(change)
        self.edit(abort("budget-exceeded"))
        report = self.resume()
        self.assertEqual(sum(run.kind == "discarded" for run in report.runs), discarded)
        self.assertEqual(cell(report, "stdout_bytes").verdict, "regressed")

    @parameterized.parameters(
        (lambda d: d["contract"]["host"].update(cpu_model="Z80"), "another host, whose CPU is Z80"),
        (lambda d: d["contract"]["host"].update(cpu_count=999), "number of CPUs is 999"),
        (lambda d: d["contract"]["policy"]["method"].update(version=1), "judged by method 1"),
        (lambda d: d["contract"]["policy"]["method"].update(error_share=0.005), "ranking"),
        (lambda d: d["contract"]["policy"].update(contest="rivals"), "ranking"),
        (lambda d: d["sides"]["base"].update(commit="a" * 40), "the commit of base changed"),
        (lambda d: d["runs"][3].update(status="nonzero-exit"), "a run of it failed"),
        (lambda d: d["runs"].pop(2), "damaged"),
        (lambda d: d.update(runs=None), "Cannot read the report .*runs"),
        (abort("side-setup-failed"), "aborted as side-setup-failed"),
    )
    def test_an_unfit_report_is_refused(self, change, message):
        self.start()
        self.edit(change)
        self.assertRefused(message)

    def test_a_report_with_no_samples_is_refused(self):
        save_report(self.measure(StopAt(0)), self.path)
        self.assertRefused("it has no samples")

    def test_a_bundle_is_refused(self):
        save_report(bundle([self.start()], []), self.path)
        self.assertRefused("is a bundle")

    @parameterized.parameters(
        ({}, {"threshold": 5}, "its threshold is 2%, not 5%"),
        ({"threshold": 0.5}, {}, "its threshold is 0.5%, not 2%"),
        ({}, {"slicing": "off"}, "the slicing setting of the workload job.* changed"),
        ({"schedule": "alternate"}, {}, "its schedule is alternate"),
        ({"development": True}, {}, "measured with --development"),
    )
    def test_other_settings_are_refused(self, before, now, message):
        self.start(**before)
        self.assertRefused(message, **now)

    @parameterized.parameters(
        ("new", "echo", "echo ", "the program of head changed"),
        ("old", "echo", "echo ", "the program of base changed"),
        ("suite.toml", "files = 3", "files = 4", "the fixtures changed"),
        ("suite.toml", '"job"', '"task"', "it has other workloads"),
        ("suite.toml", "{left}", "{right}", "the definition of the workload job.* changed"),
        ("suite.toml", '"none"', '"stdout"', "same-work check"),
        ("suite.toml", '"stdout_bytes"', '"stdout_bytes", "cpu"', "metrics or floors"),
        ("suite.toml", "same_work", "floors.stdout_bytes = 9\nsame_work", "metrics or floors"),
        ("suite.toml", "same_work", "threshold = 9\nsame_work", "its threshold is 2%, not 9%"),
    )
    def test_another_side_or_suite_is_refused(self, name, old, new, message):
        self.start()
        path = self.folder / name
        path.write_text(path.read_text().replace(old, new))
        self.assertRefused(message)

    def test_other_commands_or_another_stdin_are_refused(self):
        base, head, other = (Command.parse(f"{self.folder}/old {n}", shell=False) for n in "abc")
        self.subject = same = Commands(base, head)
        self.start()
        self.subject = dataclasses.replace(same, head=other)
        self.assertRefused("the command of head changed")
        self.subject = dataclasses.replace(same, stdin=self.log)
        self.assertRefused("the stdin of .* changed")

    @parameterized.parameters(("sh {}", False), ("cd .; sh '{}'|cat", True))
    def test_a_script_that_was_edited_since_is_refused(self, text, shell):
        names = ("old", "new")
        base, head = (Command.parse(text.format(self.folder / n), shell=shell) for n in names)
        self.subject = Commands(base, head)
        self.start()
        self.resume(StopAt(3))
        later = self.path.stat().st_mtime + 5
        os.utime(self.folder / "new", (later, later))
        self.assertRefused("new changed after the report was saved")

    @parameterized.parameters({"repetitions": 3}, {"schedule": "abba"})
    def test_a_fixed_number_of_pairs_cannot_be_added(self, **fields):
        with self.assertRaisesRegex(UsageError, "--resume .* Leave out --repetitions"):
            self.resume(**fields)


if __name__ == "__main__":
    absltest.main()
