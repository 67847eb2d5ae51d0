import json
import shutil
import sys

from absl.testing import absltest, parameterized

from pairbench.testing.commands import ABBA, ONE_PAIR, CommandCase, cell, notes, workload
from pairbench.testing.repositories import Repo

PYTHON = "python3"
SHOW = "import word; print(word.WORD)"
OWN = 'env = { PYTHONPATH = "{checkout}/src:{checkout}" }'
STAGED = 'env = { PYTHONPATH = "{scratch}:." }'
MEASURE = ("measure", "--base", "HEAD", *ONE_PAIR)


class OwnCodeCase(CommandCase):
    def project(self, old, new, build, command, keys=""):
        """Commits `old`, and leaves `new` in the working tree."""
        self.repo = Repo(self.folder, self.environment).init()
        self.repo.commit({".gitignore": "__pycache__\n", **old})
        suite = f'[build]\n{build}\n[[workload]]\nname = "job"\n{keys}\n'
        self.write({**new, "pairbench.toml": f"{suite}command = {json.dumps(command)}\n"})

    def assert_ran_its_own(self, *arguments):
        report = self.report(*(arguments or MEASURE))
        self.assertEqual(workload(report)["same_work"]["status"], "changed", self.stdout)

    def assert_unverified(self, words, *arguments):
        same_work = workload(self.report(*(arguments or MEASURE)))["same_work"]
        self.assertEqual(same_work["status"], "unverified", self.stdout)
        self.assertIn(words, same_work["reason"])
        self.assertIn("{checkout}", same_work["reason"])


class ShellTest(OwnCodeCase):
    def library(self, command, keys="", build="", bench=". ./lib/word.sh"):
        old = {"lib/word.sh": "echo old", "lib/same.sh": ":", "bench.sh": bench, "data.txt": "1"}
        self.project(old, {"lib/word.sh": "echo new", "data.txt": "2"}, build, command, keys)

    @parameterized.parameters("", 'files = ["lib"]', 'files = ["."]')
    def test_a_script_that_loads_the_working_tree_fails_the_gate(self, build):
        self.library(["sh", "bench.sh"], build=build)
        report = self.report("measure", "--base", "HEAD", *ABBA, "--fail-on-regression", status=1)
        self.assertEqual(cell(report, "elapsed")["verdict"], "workload-unverified")
        self.assertIn("base ran lib/word.sh from your working tree", report["outcome"]["headline"])

    def test_check_says_so_too(self):
        self.library(["sh", "bench.sh"])
        self.call("check", status=1)
        self.assertIn("ran lib/word.sh from your working tree", self.stdout)

    def test_with_a_named_head_the_script_loads_heads_checkout(self):
        self.library(["sh", "bench.sh"])
        self.repo.commit()
        flags = ("--head", "HEAD", "--baseline", "first-parent", *ONE_PAIR)
        self.assert_unverified("base ran lib/word.sh from head's checkout", "measure", *flags)

    def test_one_changed_file_from_elsewhere_is_enough(self):
        self.library(["sh", "bench.sh", "{checkout}"], bench='. "$1/lib/same.sh"; . lib/word.sh')
        self.assert_unverified("lib/word.sh")

    def test_a_shared_script_its_data_and_an_unchanged_helper_are_fine(self):
        bench = '. lib/same.sh; cat data.txt; . "$1/lib/word.sh"'
        self.library(["sh", "bench.sh", "{checkout}"], bench=bench)
        self.assert_ran_its_own()

    @parameterized.parameters(
        ('. "$1/lib/word.sh"; cat lib/word.sh', ""),
        ('. "$1/lib/same.sh"; cat "$2"; cat "$1/data.txt"', ""),
        ('. "$1/lib/same.sh"; cat lib/* "$1/data.txt"', 'paths = { corpus = "lib" }'),
    )
    def test_the_projects_source_can_be_its_data(self, bench, keys):
        arguments = ["lib/word.sh"] if "$2" in bench else []
        self.library(["sh", "bench.sh", "{checkout}", *arguments], keys, bench=bench)
        self.assert_ran_its_own()

    def test_a_copy_that_the_build_installs_for_both_is_refused(self):
        build = f'command = "cp lib/word.sh {self.cache}/tool.sh"'
        self.library(["sh", f"{self.cache}/tool.sh"], build=build)
        self.aborts("side-setup-failed", *MEASURE)
        self.assertIn("share their outputs", self.stderr)

    def test_an_installed_copy_is_unverified(self):
        (self.cache / "tool.sh").write_text("echo installed")
        self.library(["sh", f"{self.cache}/tool.sh"])
        self.assert_unverified("opened no file of its own program")

    def test_so_is_one_that_the_sides_own_benchmark_loads(self):
        build = f'command = "cp lib/word.sh {self.cache}/tool.sh"'
        self.library(["sh", "{checkout}/bench.sh"], build=build, bench=f". {self.cache}/tool.sh")
        self.assert_unverified("opened no file of its own program")

    def test_a_program_that_is_named_like_a_benchmark_is_its_own(self):
        old, new = {"bench.sh": "echo old"}, {"bench.sh": "echo new"}
        self.project(old, new, "", ["sh", "{checkout}/bench.sh"])
        self.assert_ran_its_own()

    def test_a_script_that_the_change_does_not_concern_is_judged(self):
        self.library(["sh", "{checkout}/lib/same.sh"])
        self.assertEqual(workload(self.report(*MEASURE))["same_work"]["status"], "same")

    def test_the_working_trees_binary_is_not_the_sides(self):
        old = {".gitignore": "tool", "tool.in": "#!/bin/sh\necho old"}
        new = {"tool.in": "#!/bin/sh\necho new", "tool": "#!/bin/sh\necho stale"}
        self.project(old, new, 'command = "cp tool.in tool"\nbinary = "tool"', ["./tool"])
        self.assert_unverified("base ran tool from your working tree")

    @parameterized.parameters(
        ("word.sh", ["{binary}"]), ("bench.sh", ["sh", "out/bench.sh", "{checkout}/data.txt"])
    )
    def test_nor_is_anything_else_that_was_built_there(self, name, command):
        old = {".gitignore": "out", "src/word": "echo old", "data.txt": "1"}
        old["src/tool"] = "#!/bin/sh\n. out/word.sh"
        new = {"src/word": "echo new", f"out/{name}": 'cat "${1:-/dev/null}"'}
        build = f'command = "mkdir out; cp src/word out/{name}; cp src/tool out"\n'
        self.project(old, new, f'{build}binary = "out/tool"\nfiles = ["src"]', command)
        self.assert_unverified(f"base ran out/{name} from your working tree")

    @parameterized.parameters("input/a.txt", "input/b.gz")
    def test_an_installed_copy_is_unverified_though_it_reads_the_sides_data(self, data):
        old = {"lib/word.sh": "echo old", "input/a.txt": "1", "input/b.gz": "\0"}
        command = ["cat", f"{{checkout}}/{data}"]
        self.project(old, {"lib/word.sh": "echo new"}, 'files = ["lib"]', command)
        self.assert_unverified("opened no file of its own program")

    def test_data_that_the_change_concerns_is_judged(self):
        self.library(["cat", "{checkout}/data.txt"], build='files = ["lib"]')
        self.assert_ran_its_own()

    def test_the_sides_own_load_does_not_vouch_for_the_working_trees_server(self):
        old = {"server.sh": "echo up; exec sleep 99", "load.sh": ":"}
        new = {"server.sh": "echo up; exec sleep 98"}
        keys = 'service = { command = ["sh", "server.sh"], ready = "up" }'
        self.project(old, new, "", ["sh", "{checkout}/load.sh"], keys)
        self.assert_unverified("base ran server.sh from your working tree")

    def test_a_file_that_something_else_opened_once_is_not_blamed(self):
        once = f"mkdir {self.cache}/once 2>&- && cat lib/word.sh >/dev/null"
        bench = f'{once}; . "$1/lib/same.sh"; cat "$1/data.txt"'
        self.library(["sh", "bench.sh", "{checkout}"], bench=bench)
        self.assert_ran_its_own()

    @absltest.skipUnless(shutil.which("node"), "needs Node")
    def test_node_requires_the_working_tree_unless_it_runs_the_checkouts_script(self):
        old = {"index.js": "console.log('old')", "bench.js": "require('./')"}
        self.project(old, {"index.js": "console.log('new')"}, "", ["node", "bench.js"])
        self.assert_unverified("base ran index.js from your working tree")
        with (self.folder / "pairbench.toml").open("a") as suite:
            suite.write('cwd = "{checkout}"\n')
        self.assert_ran_its_own()


class PythonTest(OwnCodeCase):
    def package(self, module, command, keys="", build=""):
        """The word that it prints differs between the last commit and the working tree."""
        old = {"scripts/run.py": SHOW, module: "WORD = 'old'", "bench.py": SHOW}
        build = f'files = ["{module}"]\n{build}'
        self.project(old, {module: "WORD = 'new'"}, build, command, keys)
        tools = self.cache / "bin"
        tools.mkdir()
        (tools / PYTHON).write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        (tools / PYTHON).chmod(0o755)
        self.environment["PATH"] = f"{tools}:{self.environment['PATH']}"
        for name in ("PYTHONSAFEPATH", "PYTHONDONTWRITEBYTECODE"):
            self.environment.pop(name, None)

    @parameterized.parameters(
        ("word/__init__.py", [PYTHON, "-c", SHOW], OWN),
        ("word.py", [PYTHON, "-Bm", "word"], OWN),
        ("word.py", [PYTHON, "bench.py"], f'{OWN}\npristine = ["{{checkout}}"]'),
        ("word.py", [PYTHON, "{checkout}/scripts/run.py"], f'{STAGED}\npristine = ["word.py"]'),
        (
            "word.py",
            f"{PYTHON} {{checkout}}/scripts/run.py",
            f'{STAGED}\nsetup = "cp word.py {{scratch}}"',
        ),
        ("word.py", [PYTHON, "{script}"], f'{OWN}\ncwd = "{{scratch}}"\npaths.script = "bench.py"'),
        ("word/__init__.py", f"PYTHONPATH={{checkout}} {PYTHON} bench.py", ""),
        ("src/word/__init__.py", [PYTHON, "{checkout}/bench.py"], 'env = { PYTHONPATH = "src" }'),
    )
    def test_sides_that_import_one_copy_are_unverified(self, module, command, keys):
        self.package(module, command, keys)
        self.assert_unverified(f"base ran {module} from your working tree")

    @parameterized.parameters(
        ("word/__init__.py", [PYTHON, "-Pc", SHOW], OWN),
        ("word.py", [PYTHON, "{checkout}/bench.py"], ""),
        ("src/word/__init__.py", [PYTHON, "bench.py"], OWN),
        ("word.py", [PYTHON, "-Pc", SHOW], f'{STAGED}\npristine = ["{{checkout}}/word.py"]'),
        ("word.py", [PYTHON, "-Pc", SHOW], f'{STAGED}\nsetup = "cp {{checkout}}/*.py {{scratch}}"'),
        ("word.py", [PYTHON, "bench.py"], 'pristine = ["{checkout}"]\ncwd = "{checkout}"'),
        (
            "word.py",
            [PYTHON, "-c", f"import sys; sys.path[0] = sys.argv[1]; {SHOW}", "{checkout}"],
            "",
        ),
    )
    def test_sides_that_import_their_own_are_measured(self, module, command, keys):
        self.package(module, command, keys)
        self.assert_ran_its_own()

    @parameterized.parameters(True, False)
    def test_an_installed_copy_is_own_code_and_a_dependency_is_not(self, isolated):
        packages = ".venv/lib/site-packages"
        build = f'command = "mkdir -p {packages}; cp -r word {packages}; touch {packages}/dep.py"'
        command = [PYTHON, "-Pc" if isolated else "-c", f"import dep; {SHOW}"]
        self.package(
            "word/__init__.py", command, f'env.PYTHONPATH = "{{checkout}}/{packages}"', build
        )
        if isolated:
            self.assert_ran_its_own()
        else:
            self.assert_unverified("word/__init__.py from your working tree")

    def test_a_shared_dependency_is_not_taken_for_a_module_of_the_same_name(self):
        packages = ".venv/lib/site-packages"
        keys = f'env.PYTHONPATH = "{{checkout}}/src:{packages}"'
        self.package("src/word/__init__.py", [PYTHON, "-Pc", f"import dep.config; {SHOW}"], keys)
        self.write({"src/word/__init__.py": "WORD = 'old'", "src/word/config/__init__.py": "A = 1"})
        suite = self.folder / "pairbench.toml"
        suite.write_text(suite.read_text().replace("src/word/__init__.py", "src"))
        self.repo.commit({".gitignore": "__pycache__\n.venv\n"})
        self.write(
            {"src/word/__init__.py": "WORD = 'new'", f"{packages}/dep/config/__init__.py": ""}
        )
        self.assert_ran_its_own()

    def test_an_own_script_that_imports_a_copy_from_elsewhere_is_unverified(self):
        (self.cache / "word.py").write_text("WORD = 'installed'")
        command = [PYTHON, "{checkout}/scripts/run.py"]
        self.package("src/word/__init__.py", command, f'env.PYTHONPATH = "{self.cache}"')
        self.assert_unverified("opened no file of its own program")

    @parameterized.parameters(True, False)
    def test_cached_bytecode_stands_for_its_source(self, prefixed):
        second = f'command = ["{PYTHON}", "-Pc", "{SHOW}"]\n{OWN}\n[[workload]]\nname = "again"'
        self.package("word.py", [PYTHON, "-Pc", SHOW], f"{second}\n{OWN}")
        if prefixed:
            self.environment["PYTHONPYCACHEPREFIX"] = str(self.cache / "bytecode")
        results = self.report(*MEASURE)["outcome"]["workloads"]
        self.assertEqual([one["same_work"]["status"] for one in results], ["changed"] * 2)


class StderrTest(CommandCase):
    def test_a_side_that_alone_writes_to_stderr_is_named_with_its_first_line(self):
        noisy = "echo >&2; echo 'no such syntax' >&2; head -c 100000 /dev/zero >&2"
        self.assertIn(
            "stderr-differs", notes(self.report("compare", "--shell", ":", noisy, *ONE_PAIR))
        )
        self.assertIn("Only head wrote to stderr, starting with: no such syntax\n", self.stdout)

    def test_sides_that_both_do_get_no_note(self):
        report = self.report("compare", "--shell", "echo a >&2", "echo b >&2", *ONE_PAIR)
        self.assertNotIn("stderr-differs", notes(report))


if __name__ == "__main__":
    absltest.main()
