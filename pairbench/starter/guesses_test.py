import tomllib

from absl.testing import absltest, parameterized

from pairbench.formats.suite import Suite
from pairbench.starter.files import suite_text
from pairbench.starter.guesses import guess
from pairbench.starter.project import Project
from pairbench.testing import processes

BINARY = 'cc_binary(\n    name = "{}",\n)\n'
MAIN = "package main\n\nfunc main() {}\n"


class GuessesTest(parameterized.TestCase):
    @parameterized.parameters(
        (
            {
                "MODULE.bazel": "",
                "examples/BUILD": BINARY.format("a"),
                "src/x/BUILD": BINARY.format("b"),
            },
            'target = "//src/x:b"',
        ),
        (
            {"Cargo.toml": '[package]\nname = "a"', "src/main.rs": "", "Makefile": ""},
            'binary = "target/release/a"',
        ),
        (
            {
                "Cargo.toml": "[workspace]",
                "c/Cargo.toml": '[package]\nname = "c"\n[[bin]]\nname = "d"',
            },
            '"--package=c", "--bin=d"',
        ),
        (
            {"go.mod": "", "gen.go": "//go:build ignore\n" + MAIN, "cmd/x/m.go": MAIN},
            '"measured", "./cmd/x"',
        ),
        (
            {"go.mod": "", "m.go": MAIN, "p/a_test.go": "func BenchmarkA(b *testing.B) {}"},
            'cwd = "{checkout}/p"\nharness = "go"',
        ),
        (
            {"CMakeLists.txt": "project(tool C)\nadd_executable(${PROJECT_NAME} a.c)"},
            'binary = "_release/tool"',
        ),
        ({"Makefile": "x:\n\tcc -c a.c -o a.o\n\tcc a.o -o tool\n", "a.c": ""}, 'binary = "tool"'),
        (
            {"pyproject.toml": '[project.scripts]\nt = "a:b"', "a.py": "", "Makefile": ""},
            '"{checkout}/.venv/bin/t"',
        ),
        ({"setup.py": "", "src/lib/__init__.py": ""}, '"-Ic", "import lib"'),
        (
            {"setup.py": "", "t/test_a.py": "def test_a(benchmark): pass"},
            'harness = "pytest-benchmark"',
        ),
        ({'a "b".py': "", "Makefile": ""}, r'"{checkout}/a \"b\".py"'),
    )
    def test_a_valid_suite_names_the_program(self, files, expected):
        root = processes.new_folder(self)
        processes.write_files(root, files)
        text = suite_text(guess(Project(root, list(files))))
        Suite.model_validate(tomllib.loads(text))
        self.assertIn(expected, text)


if __name__ == "__main__":
    absltest.main()
