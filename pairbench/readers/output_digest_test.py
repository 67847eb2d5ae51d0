from absl.testing import absltest, parameterized

from pairbench.readers.output_digest import output_digest
from pairbench.testing.processes import MIB, new_folder

OWN_PATHS = {"/old": "checkout", "/old/a": "binary", "/new": "checkout", "/new/b": "binary"}


class OutputDigestTest(parameterized.TestCase):
    @parameterized.named_parameters(
        ("order_counts", "a\nb\n", "b\na\n", False, False),
        ("order_is_ignored", "a\nb\n", "b\na", True, True),
        ("repeats_count", "a\na\nb\n", "b\n", True, False),
        ("own_paths_are_masked", "/old/a /old/x", "/new/b /new/x", False, True),
        ("long_lines_stay_whole", "x" * 3 * MIB + "\na\n", "a\n" + "x" * 3 * MIB, True, True),
    )
    def test_sameness(self, base, head, in_any_order, same):
        folder = new_folder(self, {"base": base, "head": head})
        digests = {
            output_digest(folder / side, OWN_PATHS, in_any_order=in_any_order, check=lambda: None)
            for side in ("base", "head")
        }
        self.assertLen(digests, 1 if same else 2)

    @parameterized.parameters("{1}\nanswer\n", "answer\n{1} \r\n", "{1}\ranswer\n", "answer\n{1}")
    def test_the_verdict_line_is_left_out_and_nothing_else(self, text):
        folder = new_folder(self, {"timed": text, "plain": "answer\n"})
        keys = {"in_any_order": False, "check": lambda: None, "timing_line": b"{1}"}
        timed, plain = (output_digest(folder / name, {}, **keys) for name in ("timed", "plain"))
        self.assertEqual(timed, plain)


if __name__ == "__main__":
    absltest.main()
