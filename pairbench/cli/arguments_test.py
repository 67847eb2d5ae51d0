import contextlib
import io

from absl.testing import absltest, parameterized

from pairbench.cli.arguments import parse


class ArgumentsTest(parameterized.TestCase):
    def test_quantities_take_units(self):
        options = parse(["demo", "--budget", "2m", "--timeout", "500ms", "--threshold", "5%"])
        self.assertEqual((options.budget, options.timeout, options.threshold), (120, 0.5, 5))

    @parameterized.parameters(
        ("--repetitions", "0"),
        ("--repetitions", "1.5"),
        ("--threshold", "nan"),
        ("--budget", "soon"),
        ("--timeout", "0s"),
        ("--seed", "-1"),
    )
    def test_a_bad_value_is_wrong_usage_and_is_quoted(self, flag, value):
        with contextlib.redirect_stderr(io.StringIO()) as err, self.assertRaises(SystemExit) as end:
            parse(["demo", flag, value])
        self.assertEqual(end.exception.code, 2)
        self.assertRegex(err.getvalue(), f"argument {flag}: .*{value}")


if __name__ == "__main__":
    absltest.main()
