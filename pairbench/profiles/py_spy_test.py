import tempfile
from pathlib import Path

from absl.testing import absltest

from pairbench.profiles.py_spy import PySpy


def _stat(user, system):
    return f" R 1 1 1 0 -1 0 0 0 0 0 {user} {system} 0 0 20\n"


class ReadTest(absltest.TestCase):
    def seconds(self, files):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in files.items():
            (folder / name).write_text(text)
        samples = PySpy("py-spy").read(folder)
        each = samples.seconds / samples.stacks.total()
        return {stack[-1].name: round(n * each, 1) for stack, n in samples.stacks.items()}

    def test_each_process_s_samples_stand_for_its_own_cpu_time(self):
        files = {"1.stacks": "wait (m.py:1) 500", "2.stacks": "work (m.py:5) 500"}
        self.assertEqual(
            self.seconds(files | {"1.cpu": "0.1", "2.cpu": "0.9"}), {"wait": 0.1, "work": 0.9}
        )

    def test_a_process_that_was_killed_has_the_cpu_time_that_was_polled(self):
        files = {"1.stacks": "work (m.py:5) 500", "1.stat": _stat(5, 5) + _stat(25, 15) + " R 1"}
        self.assertEqual(self.seconds(files), {"work": 0.3})

    def test_with_no_cpu_time_the_samples_stand_for_their_periods(self):
        self.assertEqual(self.seconds({"1.stacks": "work (m.py:5) 500"}), {"work": 1})


if __name__ == "__main__":
    absltest.main()
