"""`[build] overlay`, through real git history. The benchmark prints a time that it computes."""

from absl.testing import absltest, parameterized

from pairbench.testing import processes
from pairbench.testing.commands import ABBA, CommandCase, cell, notes
from pairbench.testing.repositories import Repo, files_below

SUITE = """\
[build]
{keys}
overlay = {patterns}

[[workload]]
name = "job"
command = ["sh", "bench/run.sh"]
cwd = "{{checkout}}/{directory}"
harness = "go"
"""
BENCHMARK = '. ./lib.sh; echo "BenchmarkNew 1 $((COST * {})) ns/op"\n'
METRIC = "benchmark:BenchmarkNew"


def suite(*patterns, keys="", directory="."):
    keys += f'\ndirectory = "{directory}"'
    text = SUITE.format(patterns=list(patterns), keys=keys, directory=directory)
    return {"pairbench.toml": text}


def medians(report):
    return tuple(cell(report, METRIC)[side]["median"] for side in ("base", "head"))


class OverlayTest(CommandCase):
    def setUp(self):
        super().setUp()
        self.outside = processes.new_folder(self)
        self.output = self.outside / "r.json"
        self.repo = Repo(self.folder, self.environment).init()
        self.first = self.repo.commit({"lib.sh": "COST=200", "bench/old/gone.sh": ""})
        self.repo.git("rm", "-r", "--quiet", "bench")
        self.write({"lib.sh": "COST=100", "bench/run.sh": BENCHMARK.format(1), **suite("bench")})

    def measure(self, *flags):
        return self.report("measure", "--base", self.first, *ABBA, *flags)

    @parameterized.product(pattern=("bench", "**/[rg]*.sh", "./bench/"), committed=(False, True))
    def test_base_runs_the_benchmark_that_head_adds(self, pattern, committed):
        self.write(suite(pattern, keys='command = "test ! -e bench/old"'))
        flags = ("--head", self.repo.commit()) if committed else ()
        if committed:
            self.write({"bench/run.sh": "exit 1"})
        report = self.measure(*flags)
        self.assertEqual(cell(report, METRIC)["verdict"], "improved")
        self.assertEqual(report["sides"]["base"]["overlaid"], ["bench/old/gone.sh", "bench/run.sh"])
        self.assertNotIn("overlaid", report["sides"]["head"])
        self.assertIn("overlaid", notes(report))
        self.assertNotIn("overlay-covers-source", notes(report))

    def test_base_is_built_again_only_when_the_overlay_changes(self):
        first = self.measure()
        self.write({"lib.sh": "COST=50"})
        again = self.measure()["sides"]["base"]
        self.assertEqual(again, first["sides"]["base"] | {"reused": True})
        self.write({"bench/run.sh": BENCHMARK.format(3)})
        self.assertAlmostEqual(medians(self.measure())[0] / medians(first)[0], 3)

    @parameterized.parameters("", 'files = ["lib.sh"]')
    def test_covering_the_programs_source_gets_a_warning(self, keys):
        self.write(suite("bench", "*.sh", keys=keys))
        report = self.measure()
        self.assertEqual(report["sides"]["base"]["overlaid_source"], ["lib.sh"])
        self.assertIn("overlay-covers-source", notes(report))

    def test_patterns_start_at_the_build_directory(self):
        self.first = self.repo.commit({"examples/a/lib.sh": "COST=1", "examples/a/x.c": "old"})
        files = {"examples/a/bench/run.sh": BENCHMARK.format(1), "examples/a/x.c": "new"}
        self.write(files | suite("bench", "*.c", keys='binary = "lib.sh"', directory="examples/a"))
        base = self.measure()["sides"]["base"]
        self.assertEqual((base["overlaid"], base["overlaid_source"]), ([*files], [*files][1:]))

    @parameterized.parameters(("bench", ""), ("bench/*.sh", ""), ("bench", "run.sh"))
    def test_a_link_in_base_is_replaced_and_not_followed(self, pattern, name):
        shared = processes.new_folder(self, {"run.sh": "mine", "other.sh": "mine"})
        self.repo.git("clean", "-dfq", "bench")
        (self.folder / "bench" / name).parent.mkdir(exist_ok=True)
        (self.folder / "bench" / name).symlink_to(shared / name)
        self.first = self.repo.commit(suite(pattern))
        (self.folder / "bench" / name).unlink()
        self.write({"bench/run.sh": BENCHMARK.format(1)})
        before = files_below(shared)
        self.assertEqual(*medians(self.measure()))
        self.assertEqual(files_below(shared), before)

    def test_copied_files_within_the_overlay_stay(self):
        keys = 'copy = ["bench/key"]\ncommand = "test -e bench/key"'
        self.write({".gitignore": "key", "bench/key": "", **suite("bench", keys=keys)})
        self.assertNotIn("bench/key", self.measure()["sides"]["base"]["overlaid"])

    def test_a_pattern_that_head_lacks_is_an_error(self):
        self.write(suite("bench", "bench/old"))
        report = self.aborts("side-setup-failed", "measure", "--base", self.first)
        self.assertIn("'bench/old' matches no file in head", report["outcome"]["reason"])

    def test_a_failed_build_of_base_names_the_overlay(self):
        self.write(suite("bench", keys='command = "grep 100 lib.sh"'))
        report = self.aborts("side-setup-failed", "measure", "--base", self.first)
        self.assertRegex(report["outcome"]["reason"], "base exited.*overlay may be why.*run.sh")

    @parameterized.parameters(False, True)
    def test_bisect_takes_the_working_trees_files_or_else_the_bad_commits(self, in_tree):
        self.repo.git("clean", "-dfq", "bench")
        self.repo.commit({"lib.sh": "COST=200"})
        slow = self.repo.commit({"lib.sh": "COST=300"})
        bad = self.repo.commit({"bench/run.sh": "exit 1" if in_tree else BENCHMARK.format(1)})
        self.repo.git("rm", "-r", "--quiet", "bench")
        if in_tree:
            self.write({"bench/run.sh": BENCHMARK.format(1)})
        self.call("bisect", "--good", self.first, "--bad", bad)
        self.assertEqual(self.stdout.splitlines()[-1], slow)
        self.assertIn("The overlay changed bench/old/gone.sh, bench/run.sh in base.", self.stdout)


if __name__ == "__main__":
    absltest.main()
