from absl.testing import absltest, parameterized

from pairbench.analysis.timing import describe
from pairbench.formats.contract import Host
from pairbench.formats.timing import TimedCommand, TimedRun

STEADY = [0.100, 0.101, 0.099] * 10


def run(kind, elapsed):
    times = {"elapsed": elapsed, "cpu": elapsed, "user_cpu": elapsed, "system_cpu": 0}
    sizes = {"peak_rss": 4096, "stdout_bytes": 0}
    return TimedRun(kind=kind, status="ok", exit_code=0, first_stdout=None, **times, **sizes)


def described(times, *, warm_up=None, shell=False, load=0):
    command = TimedCommand.model_construct(shell=shell)
    host = Host.model_construct(load_average=load, cpu_count=2)
    runs = [run("warmup", warm_up or times[0]), *(run("sample", time) for time in times)]
    return describe(command, host, [*runs, run("discarded", 50)])


class TimingTest(parameterized.TestCase):
    def test_only_samples_are_described(self):
        elapsed = described([1, 2, 6], warm_up=40).elapsed
        self.assertEqual((elapsed.count, elapsed.mean, elapsed.median), (3, 3, 2))
        self.assertEqual((elapsed.min, elapsed.max), (1, 6))
        self.assertAlmostEqual(elapsed.stdev, 7**0.5)

    def test_one_sample_has_no_deviation(self):
        self.assertIsNone(described([1]).elapsed.stdev)

    @parameterized.parameters(
        (STEADY, {"shell": True}, []),
        ([0.0] * 30, {}, []),
        ([*STEADY, 0.12], {}, []),
        ([*STEADY, 0.5], {}, ["outliers"]),
        ([0.1 + n / 500 for n in range(30)], {}, ["drift"]),
        (STEADY[:9], {}, ["few-runs"]),
        (STEADY, {"warm_up": 1}, ["slow-warmup"]),
        (STEADY, {"load": 3}, ["busy-host"]),
        ([0.001] * 30, {"shell": True}, ["shell-start"]),
    )
    def test_a_note_needs_its_cause(self, times, conditions, codes):
        self.assertEqual([note.code for note in described(times, **conditions).notes], codes)


if __name__ == "__main__":
    absltest.main()
