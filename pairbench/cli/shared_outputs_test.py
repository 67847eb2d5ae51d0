"""Builds that share their outputs, with real make and cc. Signals come from output sizes."""

import shutil
import sys

from absl.testing import absltest, parameterized

from pairbench.testing import processes
from pairbench.testing.commands import BY_SIZE, ONE_PAIR, CommandCase, cell, notes
from pairbench.testing.repositories import Repo

MAIN = '#include <stdio.h>\nint size(void);\nint main(void) { printf("%*s", size(), ""); }\n'
MAKEFILE = "SOURCES = main.c size.c\n$(OUT)/tool: $(SOURCES)\n\tcc -o $@ $(SOURCES)\n"
MAKE = "make && cp $OUT/tool tool"
ONCE = "test -e $OUT/tool || make; cp $OUT/tool tool"
SCAN = "git status && git describe --always --dirty && git diff && git diff HEAD; "
LOCAL = "make OUT=."


def size(count):
    return {"size.c": f"int size(void) {{ return {count}; }}\n"}


def suite(build, command='["{binary}"]', binary="tool", keys=BY_SIZE):
    named = f'binary = "{binary}"' if binary else ""
    workload = f'[[workload]]\nname = "job"\ncommand = {command}\n{keys}\n'
    return {"pairbench.toml": f"[build]\ncommand = '''{build} '''\n{named}\n{workload}"}


def reused(report):
    return [report["sides"][side]["reused"] for side in ("base", "head")]


class SharedOutputsCase(CommandCase):
    def setUp(self):
        super().setUp()
        if not (shutil.which("make") and shutil.which("cc")):
            self.skipTest("It needs make and cc.")
        self.shared = processes.new_folder(self)
        self.output = self.cache / "r.json"
        self.environment["OUT"] = str(self.shared)
        self.repo = Repo(self.folder, self.environment).init()
        self.first = self.repo.commit({"main.c": MAIN, "Makefile": MAKEFILE, **size(100)})
        self.write(size(300))

    def measures(self, expected=(100, 300)):
        report = self.report("measure", "--base", self.first, *ONE_PAIR)
        found = cell(report, "stdout_bytes")
        self.assertEqual((found["base"]["median"], found["head"]["median"]), expected)
        return report

    def refuses(self, reason):
        report = self.aborts("side-setup-failed", "measure", "--base", self.first, *ONE_PAIR)
        self.assertRegex(report["outcome"]["reason"], reason)


class SeparatedTest(SharedOutputsCase):
    def test_make_builds_each_side_into_one_folder(self):
        self.write(suite(MAKE))
        self.measures()
        self.write(size(500))
        self.assertEqual(reused(self.measures((100, 500))), [True, False])

    def test_a_shared_cargo_folder_moves_into_each_checkout(self):
        self.environment["CARGO_TARGET_DIR"] = str(self.shared)
        build = "mkdir -p $CARGO_TARGET_DIR && make OUT=$CARGO_TARGET_DIR"
        run = """["sh", "-c", "exec $(printenv CARGO_TARGET_DIR || echo target)/tool"]"""
        self.write(suite(build, run, None, BY_SIZE + '\ncwd = "{checkout}"'))
        self.measures()
        self.assertEmpty(list(self.shared.iterdir()))

    def test_cargos_configured_folder_gives_way_to_a_binary_in_target(self):
        self.environment["CARGO_HOME"] = str(self.cache)
        processes.write_files(self.cache, {"config.toml": f'build.target-dir = "{self.shared}"'})
        self.write(suite("mkdir target && make OUT=$CARGO_TARGET_DIR", binary="target/tool"))
        self.measures()

    def test_a_build_that_names_the_shared_cargo_folder_keeps_it(self):
        self.environment["CARGO_TARGET_DIR"] = str(self.shared)
        self.write(suite(f"make OUT=$CARGO_TARGET_DIR && cp {self.shared}/tool tool"))
        self.measures()


class RefusedTest(SharedOutputsCase):
    @parameterized.product(scan=("", SCAN), committed=(False, True))
    def test_a_stale_head_is_refused_even_if_git_scans_it(self, scan, committed):
        self.write(suite(scan + ONCE))
        if committed:
            self.repo.commit()
        self.refuses("head is stale: it never opened size.c")

    def test_a_changed_makefile_does_not_excuse_it(self):
        self.write({"Makefile": MAKEFILE + "# More.\n", **suite("make -n && " + ONCE)})
        self.refuses("head is stale: it never opened size.c")

    def test_a_stale_build_is_not_reused_and_a_good_one_is(self):
        self.write(suite(ONCE))
        self.refuses("head is stale")
        self.refuses("head is stale")
        (self.shared / "tool").unlink()
        self.assertEqual(reused(self.measures()), [True, False])

    def test_base_can_be_the_stale_one(self):
        self.write(suite(ONCE))
        self.call("check")
        self.refuses("base is stale: it never opened size.c")

    def test_both_can_be_stale_and_are_built_again_once_that_is_put_right(self):
        shutil.copy(shutil.which("true"), self.shared / "tool")
        self.write(suite(ONCE))
        self.refuses("Both builds are stale.*size.c")
        self.call("check")
        (self.shared / "tool").unlink()
        self.refuses("head is stale")

    @parameterized.parameters(
        "make && ln -s $OUT/tool tool",
        f"{LOCAL} && cp tool $OUT/tool && ln -f $OUT/tool tool",
        r'make && printf "#!/bin/sh\nexec $OUT/tool" > tool && chmod +x tool',
        "cc -shared -fPIC -o $OUT/libs.so size.c && cc -o tool main.c -L$OUT -ls -Wl,-rpath,$OUT",
    )
    def test_a_binary_that_leads_to_one_shared_file_is_refused_each_time(self, build):
        self.write(suite(build))
        for _ in range(2):
            self.refuses("share their outputs: base runs .*(tool|libs.so)")

    def test_a_program_that_is_installed_on_the_path_is_refused(self):
        self.environment["PATH"] += f":{self.shared}"
        self.write(suite("make", '["tool"]', None))
        self.refuses(f"base runs {self.shared}/tool")

    def test_so_is_one_that_a_workloads_shell_starts(self):
        self.write(suite("make", f'["sh", "-c", "{self.shared}/tool | cat"]', None))
        self.refuses(f"base runs {self.shared}/tool")

    def test_a_shared_virtual_environment_is_refused(self):
        record = "lib/python3/site-packages/tool-1.dist-info/RECORD"
        processes.write_files(
            self.shared, {"pyvenv.cfg": "", "bin/python": "#!/bin/sh", record: ""}
        )
        build = f"cp size.c $OUT/{record} && ln -s $OUT .venv"
        self.write(suite(build, '["{checkout}/.venv/bin/python"]', None))
        self.refuses("base runs .*tool-1.dist-info")

    def test_bisect_names_no_commit_from_stale_builds(self):
        last = self.repo.commit(suite(ONCE))
        self.call("bisect", "--good", self.first, status=1)
        self.assertIn("is stale", self.stdout + self.stderr)
        self.assertEqual(self.stdout.splitlines()[-1], f"{self.first}..{last}")


class AcceptedTest(SharedOutputsCase):
    @parameterized.parameters(MAKE, SCAN + LOCAL, "make && ln -s $OUT/tool tool")
    def test_a_change_that_leaves_the_binary_alone(self, build):
        self.first = self.repo.commit({"notes.txt": "old"})
        self.write({"size.c": size(300)["size.c"] + "// More.\n", "notes.txt": "new"})
        self.write(suite(build))
        self.assertEqual(
            "identical-binaries" in notes(self.measures((300, 300))), "ln" not in build
        )

    def test_a_cache_that_goes_by_content(self):
        key = "key=$OUT/$(cat *.c | cksum | cut -d' ' -f1)"
        self.write(suite(f"{key}; test -e $key || cc -o $key *.c; cp $key tool"))
        self.measures()
        self.repo.commit()
        self.measures()

    @parameterized.parameters(False, True)
    def test_a_source_that_head_no_longer_uses(self, deleted):
        makefile = MAKEFILE.replace("size.c", "other.c")
        self.write({"Makefile": makefile, "other.c": size(200)["size.c"], **suite(LOCAL)})
        if deleted:
            (self.folder / "size.c").unlink()
        self.measures((100, 200))

    def test_a_source_that_only_heads_build_rewrites(self):
        self.write(suite(f"grep -q 300 size.c && sed -i s/300/200/ size.c; {LOCAL}"))
        self.measures((100, 200))

    def test_a_source_that_head_starts_to_use(self):
        self.first = self.repo.commit({"extra.h": "// Nothing.\n"})
        self.write({"extra.h": size(200)["size.c"], "size.c": '#include "extra.h"\n'})
        self.write(suite(LOCAL))
        self.measures((300, 200))

    def test_each_sides_own_interpreter_is_identical_only_for_the_same_sources(self):
        build = "mkdir -p .venv/bin && touch .venv/pyvenv.cfg && ln -s /bin/sh .venv/bin/python"
        run = '["{binary}", "{checkout}/main.sh"]'
        self.first = self.repo.commit(
            {"main.sh": "printf a", **suite(build, run, ".venv/bin/python")}
        )
        self.assertIn("identical-binaries", notes(self.measures((1, 1))))
        self.write({"main.sh": "printf ab"})
        report = self.measures((1, 2))
        self.assertFalse(report["outcome"]["identical_binaries"])
        self.environment["ANOTHER"] = "checkout"
        self.assertEqual(self.measures((1, 2))["sides"]["head"], report["sides"]["head"])

    def test_without_inotify_it_goes_on(self):
        start = (
            "import runpy, pathlib, pairbench.probe.file_watch as watch;"
            "watch._WATCH_LIMIT = pathlib.Path('/absent');"
            "runpy.run_module('pairbench', run_name='__main__')"
        )
        self.program = (sys.executable, "-Pc", start)
        self.write(suite(MAKE))
        self.measures()


if __name__ == "__main__":
    absltest.main()
