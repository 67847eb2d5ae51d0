import tomllib

from absl.testing import absltest, parameterized

from pairbench.formats.suite import Suite
from pairbench.starter.ecosystems.project import Project
from pairbench.starter.files import suite_text
from pairbench.starter.guesses import NAMES, guess
from pairbench.testing import processes

BINARY = 'cc_binary(\n    name = "{}",\n)\n'
GO_BENCHMARK = "func BenchmarkA(b *testing.B) {}"
CRATE = '[package]\nname = "a"\n'
BENCH = '[[bench]]\nname = "{}"\nharness = false\n'
CRITERION = "use criterion::Criterion;"
GOOGLE = "#include <benchmark/benchmark.h>\n"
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
        (
            {"a.py": "", "t/test_a.py": "def test_a(benchmark): pass"},
            '--quiet pytest pytest-benchmark"',
        ),
        ({"setup.py": "", "test_a.py": "def test_a(benchmark): 1"}, '# overlay = ["test_a.py"]'),
        (
            {"go.mod": "", "a_test.go": GO_BENCHMARK, "b_test.go": "func TestB() {}"},
            '# overlay = ["a_test.go"]',
        ),
        (
            {"go.mod": "", "p/a_test.go": GO_BENCHMARK, "q/a_test.go": GO_BENCHMARK},
            "-o measured-1 ./p && go test -c -trimpath -o measured-2 ./q",
        ),
        (
            {"go.mod": "", "p/x/a_test.go": GO_BENCHMARK, "q/x/a_test.go": GO_BENCHMARK},
            'name = "./q/x"\ncommand = ["{checkout}/measured-2"',
        ),
        (
            {"go.mod": ""} | {f"p{n}/a_test.go": GO_BENCHMARK for n in range(9)},
            'Others that could be measured: ["./p8"]',
        ),
        (
            {"go.mod": "", "m.go": MAIN, "a_test.go": "//go:build slow\n" + GO_BENCHMARK},
            '["go", "build"',
        ),
        (
            {"Cargo.toml": CRATE + BENCH.format("b"), "benches/b.rs": CRITERION, "src/main.rs": ""},
            r'--target-dir=target --bench=b -- --emit=link=\"$PWD/measured\""',
        ),
        (
            {
                "Cargo.toml": "[workspace]",
                "c/Cargo.toml": CRATE + BENCH.format("b") + 'required-features = ["x", "y"]',
                "c/benches/b/main.rs": CRITERION,
            },
            "--bench=b --manifest-path=c/Cargo.toml --features=x,y",
        ),
        (
            {
                "Cargo.toml": "[workspace]",
                "c/Cargo.toml": CRATE + BENCH.format("b") + 'path = "speed.rs"',
                "c/speed.rs": CRITERION,
                "d/Cargo.toml": CRATE + BENCH.format("b"),
                "d/benches/b.rs": CRITERION,
            },
            'name = "d/b"\ncommand = ["{checkout}/measured-2"]\ncwd = "{checkout}/d"',
        ),
        (
            {"Cargo.toml": CRATE, "src/main.rs": "", "benches/b.rs": "#[bench]"},
            "which leaves out benches/b.rs",
        ),
        ({"Cargo.toml": CRATE, "src/lib.rs": "", "scripts/gen.py": ""}, '"--example=bench"'),
        (
            {
                "Cargo.toml": CRATE,
                "fuzz/Cargo.toml": CRATE + "metadata.cargo-fuzz = true",
                "fuzz/src/main.rs": "",
            },
            '"--example=bench"',
        ),
        ({"Cargo.toml": CRATE, "src/lib.rs": "", "setup.py": "", "a.py": ""}, '"import a"'),
        (
            {
                "MODULE.bazel": "",
                "BUILD": BINARY.format("a"),
                "x/BUILD": 'cc_test(\n    name = "b",\n    srcs = glob(["*.cc"]),\n'
                '    deps = ["@com_github_google_benchmark//:benchmark_main"],\n)\n',
            },
            'target = "//x:b"',
        ),
        (
            {
                "CMakeLists.txt": 'option(A_BUILD_BENCHMARKS "" OFF)\n'
                'option(A_SYSTEM_BENCHMARK "" OFF)\noption(A_BENCH_RIVALS "" OFF)',
                "bench/b.cc": GOOGLE,
            },
            "=Release -DA_BUILD_BENCHMARKS=ON &&",
        ),
        (
            {"CMakeLists.txt": 'option(A_BENCH "" OFF)', "third_party/b/b.cc": GOOGLE},
            "=Release &&",
        ),
        (
            {
                "Makefile": "a:\n\tcc a.c -o a\nrun: b\n\t./b\nb: b.o\n\tc++ b.o -o b $(LIBS)\n",
                "b.cc": GOOGLE,
            },
            r'ONLN)\" b"',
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
