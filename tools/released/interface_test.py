"""Checks that every name which the release offered is still accepted."""

import contextlib
import io
import json
from pathlib import Path

from absl.testing import absltest, parameterized

from pairbench import api, phases
from pairbench.cli.arguments import parse
from pairbench.testing.commands import CommandCase
from tools.released import interface
from tools.released.interface import losses, released

COMMANDS = released("commands")


def refusal(argv):
    """Returns the parser's complaint about a command line, or None if it accepts it."""
    printed = io.StringIO()
    try:
        with contextlib.redirect_stderr(printed), contextlib.redirect_stdout(io.StringIO()):
            parse(argv)
    except SystemExit as stop:
        return printed.getvalue() if stop.code else None
    return None


def command_lines(name, command):
    """Yields the command with each of its operands, and with each flag and stored value."""
    yield [name, "--help"]
    for operands in command["operands"]:
        yield [name, *operands]
    for flag, values in command["flags"].items():
        # A flag that some operands hold may exclude the other operands.
        operands = next((o for o in command["operands"] if flag in o), command["operands"][0])
        if values is None:  # It takes no value.
            yield [name, flag, *operands]
        for value in values or ():
            yield [name, flag, value, *operands]
            yield [name, f"{flag}={value}", *operands]


class CommandLineTest(parameterized.TestCase):
    @parameterized.parameters(*COMMANDS)
    def test_each_flag_and_choice_is_accepted(self, name):
        lines = command_lines(name, COMMANDS[name])
        self.assertEmpty({" ".join(line): why for line in lines if (why := refusal(line))})

    @parameterized.parameters("-h", "--help", "--version", "help", "help measure", "measure -h")
    def test_help_and_version_are_accepted(self, line):
        self.assertIsNone(refusal(line.split()))

    @parameterized.parameters("timer", "show r.json --colour", "show r.json --format pdf", "show")
    def test_a_refusal_would_be_noticed(self, line):
        self.assertTrue(refusal(line.split()))


class NamesTest(CommandCase):
    def test_suite_keys(self):
        self.call("schema", "suite")
        current = interface.describe_suite(json.loads(self.stdout))
        self.assertEmpty(list(losses(released("suite"), current)))

    def test_python_names(self):
        current = interface.describe_module(api) | interface.describe_module(phases)
        self.assertEmpty(list(losses(released("python"), current)))

    def test_bazel_macros(self):
        current = interface.describe_starlark(Path(__file__).parents[2])
        self.assertEmpty(list(losses(released("macros"), current)))


class LossesTest(parameterized.TestCase):
    @parameterized.parameters(
        ({"a": {}}, {}, "a is gone"),
        ({}, {"a": {"required": True}}, "a has become required"),
        ({"a": {}}, {"a": {"required": True}}, "a has become required"),
        ({"a": {"default": 1}}, {"a": {"default": 2}}, "the default of a was 1"),
        ({"a": {"position": 0}}, {"a": {}}, "the position of a was 0"),
        ({"a": {"choices": ["x", "y"]}}, {"a": {"choices": ["x"]}}, "a refuses 'y'"),
    )
    def test_a_narrowing_is_a_loss(self, old, new, loss):
        self.assertEqual(list(losses({"f": old}, {"f": new})), [f"f: {loss}"])

    def test_a_widening_is_none(self):
        old = {"f": {"a": {"required": True, "choices": ["x"]}}}
        new = {"f": {"a": {"default": "x", "choices": ["x", "y"]}, "b": {}}, "g": {}}
        self.assertEmpty(list(losses(old, new)))


if __name__ == "__main__":
    absltest.main()
