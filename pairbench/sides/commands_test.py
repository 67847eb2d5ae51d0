import os
from pathlib import Path
from unittest import mock

from absl.testing import absltest, parameterized

from pairbench.errors import AbortError, UsageError
from pairbench.sides.commands import find_program, of_equal_length, split_command
from pairbench.testing.processes import new_folder


class CommandsTest(parameterized.TestCase):
    @parameterized.parameters(
        ("grep 'a|b' \"c > d\" ''", ["grep", "a|b", "c > d", ""]),
        (r"find . -exec rm {} \;", ["find", ".", "-exec", "rm", "{}", ";"]),
        ("dd if=a end$", ["dd", "if=a", "end$"]),
        ("ls ~/a '~/b'", ["ls", "/home/me/a", "~/b"]),
    )
    def test_splits_as_a_shell_would(self, command, words):
        with mock.patch.dict(os.environ, HOME="/home/me"):
            self.assertEqual(split_command(command), words)

    @parameterized.parameters("a|b", "a > b", "a; b", "a && b", "a $HOME", "a `b`", "A=1 b")
    def test_refuses_what_needs_a_shell(self, command):
        with self.assertRaisesRegex(UsageError, "--shell"):
            split_command(command)

    @parameterized.parameters((" ", "empty"), ("echo 'a", "no closing quotation"))
    def test_refuses_a_broken_command(self, command, cause):
        with self.assertRaisesRegex(UsageError, cause):
            split_command(command)

    def test_searches_the_jobs_own_path_from_its_own_directory(self):
        folder = new_folder(self, {"bin/tool": "#!/bin/sh"})
        self.assertEqual(find_program("tool", folder, {"PATH": "bin"}), f"{folder}/bin/tool")

    @parameterized.parameters(
        ("./absent", "does not exist"), ("./text", "chmod"), ("text", r"Write \./text")
    )
    def test_says_why_a_program_cannot_be_run(self, name, advice):
        with self.assertRaisesRegex(AbortError, advice):
            find_program(name, new_folder(self, {"text": ""}), {"PATH": "bin"})

    @parameterized.parameters(("./a", "build/long/a"), ("/é/é/a", "/b/a"))
    def test_padding_evens_the_bytes_and_keeps_the_meaning(self, base, head):
        padded = of_equal_length(base, head)
        self.assertEqual(len(padded[0].encode()), len(padded[1].encode()))
        self.assertEqual(list(map(Path, padded)), [Path(base), Path(head)])

    def test_a_name_from_the_path_is_not_padded(self):
        self.assertEqual(of_equal_length("ls", "./my-ls"), ("ls", "./my-ls"))


if __name__ == "__main__":
    absltest.main()
