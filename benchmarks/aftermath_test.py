"""Each check passes what is passed, and finds a planted fault."""

import shutil
import signal
import subprocess

import psutil
from absl.testing import absltest, parameterized

from benchmarks import aftermath
from pairbench.history.store import publish
from pairbench.testing import processes, reports
from pairbench.testing.histories import ROOMY, measured, result


def cut(path):
    path.write_bytes(path.read_bytes()[:-20])


class AftermathTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = processes.new_folder(self)

    @parameterized.product(marked=(True, False), stopped=(True, False))
    def test_a_process_that_is_left(self, marked, stopped):
        mark = str(self.folder)
        child = subprocess.Popen(
            ["/bin/sleep", "600"], env={aftermath.MARK: mark} if marked else {}
        )
        self.enter_context(child)
        self.addCleanup(child.kill)
        process = psutil.Process(child.pid)
        self.assertTrue(processes.wait_until(lambda: process.status() == psutil.STATUS_SLEEPING))
        if stopped:
            child.send_signal(signal.SIGSTOP)
        seen = [] if marked else [process]
        self.assertIsNone(aftermath.survivors("another", [], 0))
        self.assertIn(str(child.pid), aftermath.survivors(mark, seen, 0))
        self.assertIsNone(aftermath.survivors(mark, seen, processes.PATIENCE))

    def test_a_report_that_is_missing_or_cut(self):
        path = self.folder / "r.json"
        self.assertIsNone(aftermath.broken_report(path, required=False))
        self.assertTrue(aftermath.broken_report(path, required=True))
        path.write_text(measured(1).model_dump_json())
        self.assertIsNone(aftermath.broken_report(path, required=True))
        cut(path)
        self.assertTrue(aftermath.broken_report(path, required=False))
        path.write_text(reports.aborted().model_dump_json())
        self.assertIn("budget-exceeded", aftermath.broken_report(path, required=True))

    @parameterized.parameters(
        (cut, "history.json"),
        (cut, "index.html"),
        (cut, "results/run-1-1/report.json"),
        (shutil.rmtree, "results/run-1-1"),
    )
    def test_a_damaged_history(self, damage, name):
        publish(self.folder, result(1), ROOMY)
        self.assertIsNone(aftermath.broken_site(self.folder, ["run-1-1"]))
        self.assertIn("lost", aftermath.broken_site(self.folder, ["run-2-1"]))
        damage(self.folder / name)
        self.assertTrue(aftermath.broken_site(self.folder, []))

    def test_a_changed_tree(self):
        processes.write_files(self.folder, {".git/index": "a"})
        before = aftermath.tree_of(self.folder)
        self.assertIsNone(aftermath.changed_tree(self.folder, before))
        processes.write_files(self.folder, {".git/index": "b"})
        self.assertIn("index", aftermath.changed_tree(self.folder, before))

    def test_a_crash(self):
        self.assertIsNone(aftermath.crash(1, "pairbench: interrupted.", killed=False))
        self.assertTrue(aftermath.crash(1, "Traceback (most recent call last):", killed=False))
        self.assertTrue(aftermath.crash(-signal.SIGTERM, "", killed=False))

    def test_litter(self):
        self.assertIsNone(aftermath.temporary_files(self.folder))
        (self.folder / "pairbench-1").mkdir()
        self.assertTrue(aftermath.temporary_files(self.folder))


if __name__ == "__main__":
    absltest.main()
