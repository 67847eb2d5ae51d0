import re

from absl.testing import absltest

from pairbench.errors import PairbenchError
from pairbench.formats.outcome import Note
from pairbench.render.exports.folded import export
from pairbench.testing import reports
from pairbench.testing.profiles import explained, explanation, profile


def folded(raw, *names):
    return export([explained(reports.summarized(*names), explanation(), raw)])


class FoldedTest(absltest.TestCase):
    def test_each_stack_has_its_own_nanoseconds(self):
        self.assertEqual(
            folded(profile()),
            "main 5000000 5000000\n"
            "main;read 25000000 25000000\n"
            "main;count 10000000 10000000\n"
            "main;count;hash 20000000 50000000\n",
        )

    def test_a_stack_of_one_side_has_a_zero_and_one_of_neither_has_no_line(self):
        text = folded(profile({("main", "old"): (1e-3, 0), ("main", "new"): (0, 2e-3)}))
        self.assertEqual(text, "main;old 1000000 0\nmain;new 0 2000000\n")

    def test_a_brief_iteration_keeps_its_stacks_of_under_a_nanosecond(self):
        text = folded(profile({("f",): (2.4e-9, 1.6e-9), ("f", "g"): (0, 0.25e-9)}))
        self.assertEqual(text, "f 2.4000 1.6000\nf;g 0.0000 0.2500\n")

    def test_several_profiles_start_with_their_workloads(self):
        text = folded(profile({("f",): (1, 2)}), "a;b", "c")
        self.assertEqual(re.findall(r"(?m)^\S+", text), ["a:b;f", "c;f"])

    def test_a_name_ends_no_frame_and_no_line(self):
        text = folded(profile({("[u8; 4]", "a\nb\r\u2028 7", " "): (1, 1)}))
        self.assertEqual(text, "[u8: 4];a\\nb\\r\\u2028 7;? 1000000000 1000000000\n")

    def test_callees_larger_than_their_caller_give_no_negative_time(self):
        text = folded(profile(calls=[(None, 0, 1, 3), (0, 1, 2, 2)]))
        self.assertEqual(text, "main 0 1000000000\nmain;read 2000000000 2000000000\n")

    def test_with_no_profile_the_error_says_how_to_get_one(self):
        with self.assertRaisesRegex(PairbenchError, "--explain.*pairbench explain REPORT"):
            export([reports.summarized(), reports.failed()])
        with self.assertRaisesRegex(PairbenchError, "Install perf"):
            folded(profile({}, pairs=0, notes=[Note(code="missing", text="Install perf.")]))


if __name__ == "__main__":
    absltest.main()
