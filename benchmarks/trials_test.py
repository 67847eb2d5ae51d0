import tempfile
from pathlib import Path

from absl.testing import absltest

from benchmarks.trials import Trial, Trials


class TrialsTest(absltest.TestCase):
    def setUp(self):
        self.path = Path(self.enter_context(tempfile.TemporaryDirectory())) / "trials.jsonl"

    def test_resumes_after_the_last_whole_line(self):
        Trials(self.path).add(Trial(case="a", tool="pairbench", number=0, seconds=1))
        with self.path.open("a") as file:
            file.write('{"case": "a", "to')

        resumed = Trials(self.path)
        self.assertEqual(resumed.missing({"a": {"pairbench": 2}}), [("a", "pairbench", 1)])
        resumed.add(Trial(case="a", tool="pairbench", number=1, seconds=2))
        self.assertEqual([t.seconds for t in Trials(self.path).of("a", "pairbench")], [1, 2])

    def test_spreads_the_peers_trials_among_ours(self):
        order = Trials(self.path).missing({"a": {"pairbench": 4, "hyperfine": 2}})
        self.assertEqual("".join(tool[0] for _, tool, _ in order), "phpphp")


if __name__ == "__main__":
    absltest.main()
