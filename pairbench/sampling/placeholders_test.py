import subprocess

from absl.testing import absltest, parameterized

from pairbench.sampling.placeholders import arguments


class PlaceholdersTest(parameterized.TestCase):
    def test_a_list_is_filled_once_and_other_braces_stay(self):
        words = arguments(["{left}/x", "{}", "{hash}", "{{left}}"], {"left": "/a {right}"})
        self.assertEqual(words, ["/a {right}/x", "{}", "{hash}", "{left}"])

    @parameterized.product(
        path=("/plain/path", '/it\'s a "$path"'),
        command=(
            "printf %s {left}",
            "printf %s '{left}'",
            'printf %s "{left}"',
            'printf %s "$(printf %s {left})"',
            'printf %s "$(printf %s "{left}")"',
            ": \"it's ($(true))\" \\' \\\" '\\'; printf %s {left}",
            "# it's a comment\nprintf %s {left}",
        ),
    )
    def test_a_path_reaches_the_shell_as_one_word_in_any_quoting(self, path, command):
        printed = subprocess.check_output(arguments(command, {"left": path}), text=True)
        self.assertEqual(printed, path)


if __name__ == "__main__":
    absltest.main()
