import contextlib
import io
import os
import re
import shlex
from unittest import mock

from absl.testing import absltest, parameterized

from pairbench.cli.arguments import parse
from pairbench.cli.hyperfine import EQUIVALENTS, equivalent


def answer(*words):
    """The exit status of a command line that ends in the parser, and all that it printed."""
    with (
        contextlib.redirect_stdout(io.StringIO()) as printed,
        contextlib.redirect_stderr(printed),
    ):
        try:
            parse(words)
        except SystemExit as end:
            return end.code, printed.getvalue()
    raise AssertionError(f"{words} was accepted")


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

    def test_a_bad_deadline_in_the_environment_is_named_unless_the_flag_replaces_it(self):
        self.enter_context(mock.patch.dict(os.environ, PAIRBENCH_DEADLINE="5m"))
        status, text = answer("demo")
        self.assertEqual(status, 2)
        self.assertStartsWith(text, "pairbench demo: $PAIRBENCH_DEADLINE: ")
        self.assertEqual(parse(["demo", "--deadline", "1900000000"]).deadline, 1.9e9)

    def test_every_help_has_examples_that_parse(self):
        _, overview = answer("--help")
        commands = re.findall(r"(?m)^    (\w+)", overview)
        self.assertContainsSubset(["demo", "resources", "schema"], commands)
        for words in [[], *([command] for command in commands)]:
            examples = re.findall(r"(?m)^  pairbench (.*)", answer(*words, "--help")[1])
            self.assertNotEmpty(examples, words)
            for example in map(shlex.split, examples):
                self.assertEqual(parse(example).command, (words or example)[0])

    def test_the_program_has_no_flags_of_its_libraries(self):
        self.assertStartsWith(answer("--help")[1], "usage: pairbench [-h] [--version] COMMAND")

    def test_help_is_also_a_word_and_the_answer_to_no_arguments(self):
        self.assertEqual(answer("help", "bisect"), answer("bisect", "--help"))
        self.assertEqual(answer(), (2, answer("help")[1]))

    def test_flags_may_stand_between_the_commands(self):
        options = parse(["compare", "--prepare", "1", "a", "--prepare", "2", "b", "--shell", "c"])
        self.assertEqual((options.commands, options.prepare), (["a", "b", "c"], ["1", "2"]))

    @parameterized.parameters(*(flag for flags in EQUIVALENTS for flag in flags))
    def test_each_flag_of_hyperfine_is_ours_or_names_its_equivalent(self, flag):
        if f"[{flag}" not in answer("time", "--help")[1]:
            self.assertIn(equivalent(flag), answer("time", flag, "1", "ls")[1])

    @parameterized.parameters(
        ("--shell bash ls pwd", True),
        ("--output=null ls pwd", True),
        ("--output pipe ls pwd", True),
        ("--shell ls bash --output null.json", False),
    )
    def test_a_flag_with_a_value_that_is_meant_for_hyperfine_gets_a_warning(self, line, warned):
        with contextlib.redirect_stderr(io.StringIO()) as printed:
            parse(["compare", *line.split()])
        self.assertEqual("hyperfine" in printed.getvalue(), warned)

    @parameterized.parameters(
        ("mesure", "no command 'mesure'. Did you mean measure?"),
        ("zzz", "no command 'zzz'. `pairbench --help`"),
        ("--base main measure", "the command goes before --base"),
        ("measure --bse main", "no flag --bse. Did you mean --base?"),
        ("measure --treshold=3", "no flag --treshold. Did you mean --threshold?"),
        ("measure --quick", "no flag --quick.\n"),
        ("measure main", "'main' follows no flag"),
        ("compare ls -l ls -a", "put that whole command in quotes"),
        ("time ls -l", "put that whole command in quotes"),
        ("time", "required: 'CMD'\n"),
        ("./tool", "put `time` before it"),
        ("time --runs 5 ls", "no flag --runs. That is hyperfine's. Use `--repetitions N`.\n"),
        ("compare -r5 ls pwd", "Use `--repetitions N`. If it belongs to a command"),
        ("compare ls pwd --export-json=r.json", "Use `--format hyperfine > FILE`"),
        ("time --shell=none ls", "For no shell, leave it out"),
        ("time --ignore-failure=1,2 ls", "`exit_codes` can list only some"),
        ("measure --runs 5", "Use `--repetitions N`"),
        ("measure --input words", "no flag --input.\n"),
        ("bisect", "required: --good\n\nexamples:\n  pairbench bisect --good"),
    )
    def test_a_mistake_is_named_with_what_to_type(self, line, expected):
        status, text = answer(*line.split())
        self.assertEqual(status, 2)
        self.assertIn(expected, text)


if __name__ == "__main__":
    absltest.main()
