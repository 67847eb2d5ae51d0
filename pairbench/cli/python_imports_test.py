import json
import sys

from absl.testing import absltest, parameterized

from pairbench.testing.commands import ONE_PAIR, CommandCase, notes, workload
from pairbench.testing.repositories import Repo

PYTHON = "python3"
SHOW = "import word; print(word.WORD)"
OWN = 'env = { PYTHONPATH = "{checkout}/src:{checkout}" }'
STAGED = 'env = { PYTHONPATH = "{scratch}:." }'
NAMED = 'env = { PYTHONPATH = "{scratch}:.", FROM = "{checkout}" }'


class PythonImportsTest(CommandCase):
    def project(self, module, command, keys=""):
        """The word that it prints differs between the last commit and the working tree."""
        repo = Repo(self.folder, self.environment).init()
        files = {"pyproject.toml": "", "tests/__init__.py": "", "scripts/run.py": SHOW}
        files |= {"scripts/__init__.py": ""}
        repo.commit(files | {module: "WORD = 'old'", "bench.py": SHOW})
        suite = f'[build]\nfiles = ["{module}"]\n[[workload]]\nname = "job"\n{keys}\n'
        self.write(
            {module: "WORD = 'new'", "pairbench.toml": f"{suite}command = {json.dumps(command)}"}
        )
        tools = self.cache / "bin"
        tools.mkdir()
        (tools / PYTHON).write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        (tools / PYTHON).chmod(0o755)
        self.environment["PATH"] = f"{tools}:{self.environment['PATH']}"
        self.environment["TOOLS"] = str(tools)
        self.environment.pop("PYTHONSAFEPATH", None)

    @parameterized.parameters(
        ("word/__init__.py", [PYTHON, "-c", SHOW], OWN),
        ("word/__init__.py", [PYTHON, "-X", "utf8", "bench.py"], OWN),
        ("word.py", [PYTHON, "-Bm", "word"], OWN),
        ("word.py", [PYTHON, "bench.py"], f'{OWN}\nsetup = "echo > {{scratch}}/input"'),
        ("word.py", [PYTHON, "bench.py"], f'{OWN}\npristine = ["scripts"]'),
        ("word.py", [PYTHON, "bench.py"], f'{OWN}\npristine = ["{{checkout}}/scripts"]'),
        ("word.py", [PYTHON, "{checkout}/scripts/run.py"], f'{STAGED}\npristine = ["word.py"]'),
        ("word.py", [PYTHON, "{script}"], f'{OWN}\ncwd = "{{scratch}}"\npaths.script = "bench.py"'),
        ("word/__init__.py", f"{PYTHON} bench.py", OWN),
        ("word/__init__.py", f"PYTHONPATH={{checkout}} {PYTHON} bench.py", ""),
        ("word/__init__.py", ["env", "PYTHONPATH={checkout}", PYTHON, "bench.py"], ""),
        (
            "src/word/__init__.py",
            [PYTHON, "{checkout}/scripts/run.py"],
            'env = { PYTHONPATH = "src" }',
        ),
    )
    def test_sides_that_would_import_one_copy_are_refused(self, module, command, keys):
        self.project(module, command, keys)
        report = self.aborts("environment-incomplete", "measure", "--base", "HEAD", *ONE_PAIR)
        self.assertIn("word from outside the sides' checkouts", report["outcome"]["reason"])
        self.assertIn(str(self.folder.resolve()), report["outcome"]["reason"])

    @parameterized.parameters(
        ("word/__init__.py", [PYTHON, "-Pc", SHOW], OWN),
        ("word.py", [PYTHON, "{checkout}/bench.py"], ""),
        ("src/word/__init__.py", [PYTHON, "bench.py"], OWN),
        ("word.py", [PYTHON, "-Pc", SHOW], f'{STAGED}\npristine = ["{{checkout}}/word.py"]'),
        ("word.py", [PYTHON, "-Pc", SHOW], f'{STAGED}\nsetup = "cp {{checkout}}/*.py {{scratch}}"'),
        ("word.py", [PYTHON, "-Pc", SHOW], f'{NAMED}\nsetup = "cp $FROM/word.py {{scratch}}"'),
        ("word.py", [PYTHON, "bench.py"], 'pristine = ["{checkout}"]\ncwd = "{checkout}"'),
        (
            "word.py",
            ["{scratch}/python", "{checkout}/bench.py"],
            f'setup = "cp $(command -v {PYTHON}) {{scratch}}/python"',
        ),
        ("word.py", f"$TOOLS/{PYTHON} {{checkout}}/bench.py", ""),
    )
    def test_sides_that_import_their_own_are_measured(self, module, command, keys):
        self.project(module, command, keys)
        report = self.report("measure", "--base", "HEAD", *ONE_PAIR)
        self.assertEqual(workload(report)["same_work"]["status"], "changed")
        self.assertNotIn("outside-imports", notes(report))

    def test_a_setup_that_is_told_its_checkout_gets_a_warning_and_keeps_its_server(self):
        setup = "cp {checkout}/pyproject.toml {scratch}; sleep 600 & echo $! > {scratch}/pid"
        hooks = f'setup = "{setup}"\nteardown = "kill $(cat {{scratch}}/pid)"'
        self.project("word.py", [PYTHON, "bench.py"], f"{OWN}\n{hooks}")
        result = workload(self.report("measure", "--base", "HEAD", *ONE_PAIR))
        self.assertIn("outside-imports", [note["code"] for note in result["notes"]])

    def test_asking_takes_one_step_and_no_setup_or_teardown_of_its_own(self):
        hooks = f'setup = "echo >> {self.cache}/setups"\nteardown = "rm {{scratch}}/out"'
        self.project("word.py", f"{PYTHON} {{checkout}}/bench.py > {{scratch}}/out", hooks)
        report = self.report("measure", "--base", "HEAD", *ONE_PAIR)
        self.assertLen((self.cache / "setups").read_text(), len(report["runs"]))
        steps = [step["name"] for step in report["setup_steps"]]
        self.assertEqual(steps.count("find what Python imports"), 1)

    def test_a_script_of_a_copied_virtual_environment_is_asked_too(self):
        keys = 'pristine = ["{checkout}"]\nenv = { PYTHONPATH = "." }'
        self.project("word.py", ["{checkout}/env/bin/tool"], keys)
        python = (self.cache / "bin" / PYTHON).read_text()
        tool = f"#!/bin/sh\nexec {PYTHON} -c '{SHOW}'\n"
        files = {"env/pyvenv.cfg": "", "env/bin/python": python, "env/bin/tool": tool}
        Repo(self.folder, self.environment).commit(files)
        report = self.aborts("environment-incomplete", "measure", "--base", "HEAD", *ONE_PAIR)
        self.assertIn("word from outside the sides' checkouts", report["outcome"]["reason"])

    def test_a_setup_that_copies_the_working_trees_code_is_refused(self):
        keys = f'{STAGED}\nsetup = "cp word.py {{scratch}}"'
        self.project("word.py", [PYTHON, "{checkout}/scripts/run.py"], keys)
        report = self.aborts("environment-incomplete", "measure", "--base", "HEAD", *ONE_PAIR)
        self.assertIn("scratch/word.py", report["outcome"]["reason"])

    def test_check_refuses_them_too(self):
        self.project("word.py", [PYTHON, "bench.py"], OWN)
        self.call("check", status=1)
        self.assertIn("Python would import word", " ".join((self.stdout + self.stderr).split()))

    def test_a_program_that_is_told_its_checkout_is_measured_with_a_warning(self):
        code = f"import sys; sys.path.insert(0, sys.argv[1]); {SHOW}"
        self.project("word/__init__.py", [PYTHON, "-c", code, "{checkout}"])
        result = workload(self.report("measure", "--base", "HEAD", *ONE_PAIR))
        self.assertEqual(result["same_work"]["status"], "changed")
        self.assertIn("outside-imports", [note["code"] for note in result["notes"]])


if __name__ == "__main__":
    absltest.main()
