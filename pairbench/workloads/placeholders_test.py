import random
import subprocess

from absl.testing import absltest, parameterized

from pairbench.workloads.placeholders import arguments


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

    def test_any_value_survives_any_nesting_of_quotes(self):
        def word(rng, depth):
            """As it is typed, and as sh gives it, with @ for the value."""
            parts = [("{left}", "@"), ("'a\"{left}'", 'a"@'), ('"b\'{left}"', "b'@")]
            parts += [("\\'", "'"), ('"\\\\"', "\\"), ("'{{left}}'", "{left}"), ("x#", "x#")]
            if depth:
                typed, given = word(rng, depth - 1)
                parts += [
                    (f'"$(printf %s {typed})"', given),
                    (f'"$( (printf %s {typed}) )"', given),
                ]
            return tuple(map("".join, zip(*rng.choices(parts, k=3), strict=True)))

        for seed in range(150):
            rng = random.Random(seed)
            value = "".join(rng.choices([*" '\"\\$`#()*;\n", "{left}"], k=4)) + "."
            typed, given = word(rng, 2)
            before = rng.choice(["", "# it's\n", ":;# it's\n", ": `: '\"'`; "])
            command = arguments(f"{before}printf %s {typed}", {"left": value})
            printed = subprocess.check_output(command, text=True)
            self.assertEqual(printed, given.replace("@", value), command[-1])


if __name__ == "__main__":
    absltest.main()
