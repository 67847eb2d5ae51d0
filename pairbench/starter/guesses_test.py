import tomllib

from absl.testing import absltest, parameterized

from pairbench.formats.suite import Suite
from pairbench.starter.ecosystems.project import Project
from pairbench.starter.files import suite_text
from pairbench.starter.guesses import NAMES, guess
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
            '"--bin=d", "--manifest-path=c/Cargo.toml"',
        ),
        (
            {"Cargo.toml": '[package]\nname = "a"', "src/lib.rs": "", "examples/e.rs": ""},
            '"--example=e"]\nbinary = "target/release/examples/e"',
        ),
        (
            {"Cargo.toml": '[package]\nname = "a"', "src/bin/b/main.rs": "", "examples/a.rs": ""},
            '"--bin=b"',
        ),
        (
            {
                "Cargo.toml": '[package]\nname = "a"\n[[bin]]\nname = "b"\npath = "src/main.rs"',
                "src/main.rs": "",
                "src/bin/c.rs": "",
            },
            'measured: ["c"]',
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
        ({"setup.py": "", "lib/a/__init__.py": "", "tests/__init__.py": ""}, '"import a"'),
        ({"setup.py": "", "a/__init__.py": "", "a/__main__.py": ""}, '"-Im", "a", "--help"'),
        ({"setup.py": "", "src/a/__init__.py": "", "fuzzer/f.py": ""}, 'files = ["**/a/"]'),
        ({"Cargo.toml": '[package]\nname = "a"', "src/main.rs": ""}, "identity = []"),
        (
            {"Cargo.toml": '[package]\nname = "a"\n[profile.release]', "src/main.rs": ""},
            'identity = ["Cargo.toml"]',
        ),
        ({"setup.py": "", "a.py": ""}, "identity = []"),
        ({"setup.py": "", "a.py": "", "fast.c": ""}, 'identity = ["setup.py"]'),
        ({"a.py": "", "tests/t.py": ""}, 'files = ["*.py"]'),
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

    @parameterized.parameters(
        (["Makefile", "a.c"], "make", True),
        (["Makefile", "a.c", "gen.py"], "make", True),
        (["Makefile", "a.c", "a.py", "setup.py"], "Python", False),
        (["Makefile", "a.py"], "Python", False),
        (["Makefile", "CMakeLists.txt"], "CMake", True),
    )
    def test_a_makefile_is_the_build_only_if_nothing_else_is(self, files, kind, finds_program):
        root = processes.new_folder(self)
        processes.write_files(root, dict.fromkeys(files, ""))
        found = guess(Project(root, files))
        self.assertEqual((found.kind, found.finds_program), (kind, finds_program))
        self.assertIn(kind, NAMES)


if __name__ == "__main__":
    absltest.main()
