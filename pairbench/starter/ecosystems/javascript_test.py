import json
import tomllib
from unittest import mock

from absl.testing import absltest, parameterized

from pairbench.errors import PairbenchError
from pairbench.formats.suite import Suite
from pairbench.starter.ecosystems.project import Project
from pairbench.starter.files import suite_text
from pairbench.starter.guesses import guess
from pairbench.testing import processes

BUILD = {"scripts": {"build": "x"}}
VITEST = {"devDependencies": {"vitest": "3"}}
BENCH = 'import { bench, describe } from "vitest";\nbench("a", () => {});'
MONOREPO = {
    "package.json": {"workspaces": ["packages/*"]},
    "packages/app/package.json": {"name": "app", "dependencies": {"lib": "*"}, "bin": "dist/a.js"}
    | BUILD,
    "packages/app/src/a.ts": "",
    "packages/lib/package.json": {"name": "lib", "main": "dist/a.js"} | BUILD,
    "packages/lib/src/a.ts": "",
}
PNPM = MONOREPO | {
    "package.json": {},
    "pnpm-workspace.yaml": "packages:\n  - 'packages/*' # all\n  - '!packages/old'\nother: x\n",
}


class JavaScriptTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.which = self.enter_context(mock.patch("shutil.which", return_value=None))

    def guess(self, files, directory="."):
        """Returns the guess for these files, after checking that it makes a valid suite."""
        root = processes.new_folder(self)
        texts = {name: v if isinstance(v, str) else json.dumps(v) for name, v in files.items()}
        processes.write_files(root, texts)
        found = guess(Project.within(root, list(files), directory))
        found = found if directory == "." else found.within(directory)
        Suite.model_validate(tomllib.loads(suite_text(found)))
        return found

    @parameterized.parameters(
        ({}, {}, "npm install"),
        ({}, {"package-lock.json": ""}, "npm ci"),
        (BUILD, {"npm-shrinkwrap.json": ""}, "npm ci && npm run build"),
        (BUILD, {"pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile && pnpm run build"),
        ({}, {"yarn.lock": "# yarn lockfile v1"}, "yarn install --frozen-lockfile"),
        (
            BUILD,
            {"yarn.lock": "#\n__metadata:\n"},
            "export YARN_NODE_LINKER=node-modules && yarn install --immutable && yarn run build",
        ),
        (
            {"packageManager": "yarn@4.5.0"},
            {},
            "export YARN_NODE_LINKER=node-modules && yarn install --no-immutable",
        ),
        ({"packageManager": "npm@10.0.0"}, {"yarn.lock": "", "package-lock.json": ""}, "npm ci"),
        (
            {"main": "dist/a.js", "devDependencies": {"typescript": "5"}},
            {"tsconfig.json": ""},
            "npm install && node_modules/.bin/tsc",
        ),
        ({"devDependencies": {"typescript": "5"}}, {"tsconfig.json": ""}, "npm install"),
    )
    def test_the_build_uses_the_projects_manager(self, manifest, files, command):
        found = self.guess({"package.json": manifest, "index.js": "", **files})
        self.assertEqual(found.build["command"], command)

    def test_corepack_gives_each_side_the_manager_that_it_pins(self):
        self.which.return_value = "/bin/corepack"
        found = self.guess({"package.json": {"packageManager": "pnpm@9.1.0"}, "index.js": ""})
        self.assertRegex(found.build["command"], "corepack enable .* && pnpm install")

    @parameterized.parameters(
        ({"bin": "./cli.js"}, ["node", "{checkout}/cli.js", "--help"]),
        ({"bin": {"a": "run"}}, ["{checkout}/run", "--help"]),
        (
            {"bin": "a.ts", "devDependencies": {"tsx": "4"}},
            ["{checkout}/node_modules/.bin/tsx", "{checkout}/a.ts", "--help"],
        ),
        ({"main": "lib"}, ["node", "-e", "import('./lib/index.js')"]),
        (
            {"exports": {".": {"types": "./a.d.ts", "browser": "./b.js", "import": "./cli.js"}}},
            ["node", "-e", "import('./cli.js')"],
        ),
    )
    def test_without_benchmarks_the_entry_point_is_started(self, manifest, command):
        files = {"cli.js": "", "lib/index.js": "", "a.ts": "", "run": "#!/bin/sh\n"}
        (workload,) = self.guess({"package.json": manifest, **files}).workloads
        self.assertEqual(workload.command, command)

    def test_the_files_are_the_sources_what_is_built_and_the_lock_file(self):
        others = ["src/a.ts", "test/a.ts", "docs/a.js", "eslint.config.js", "package-lock.json"]
        files = {"package.json": {"main": "dist/a.js"} | BUILD, **dict.fromkeys(others, "")}
        self.assertEqual(self.guess(files).build["files"], ["dist", "src", "package-lock.json"])

    def test_members_are_built_after_those_that_they_use(self):
        build = self.guess(MONOREPO).build
        self.assertRegex(build["command"], "cd packages/lib && .*cd packages/app && ")
        self.assertEqual(build["files"], ["packages/*/dist", "packages/*/src", "package.json"])

    def test_a_member_is_installed_from_the_top_of_its_workspace(self):
        found = self.guess(PNPM | {"pnpm-lock.yaml": ""}, "packages/app")
        self.assertEqual(
            found.build["command"],
            "cd ../.. && pnpm install --frozen-lockfile && pnpm --recursive run build",
        )
        self.assertEqual(found.build["files"], ["../*/dist", "../*/src", "../../pnpm-lock.yaml"])
        self.assertIn("{checkout}/packages/app/dist/a.js", found.workloads[0].command)

    @parameterized.parameters(
        ({"pyproject.toml": "[project]", "a/__init__.py": ""}, "Python"),
        ({"requirements.txt": "", "a.py": "", "b.py": ""}, "Python"),
        ({"go.mod": "", "a.go": "package main\nfunc main() {}"}, "Go"),
        ({"go.mod": "", "a.go": "package a", "b.go": "package a"}, "unknown"),
        ({"Cargo.toml": '[package]\nname = "a"', "src/lib.rs": ""}, "Cargo"),
        ({"Makefile": "", "a.c": ""}, "make"),
    )
    def test_tools_do_not_win_over_the_project(self, files, kind):
        tools = {"main": "index.js", "devDependencies": {"prettier": "3"}} | BUILD
        files = {"package.json": tools, "prettier.config.js": "", "static/a.js": "", **files}
        self.assertEqual(self.guess(files).kind, kind)

    @parameterized.parameters("Makefile", "scripts/release.py", "pyproject.toml")
    def test_other_tools_do_not_win_over_javascript(self, name):
        found = self.guess({"package.json": {}, "index.js": "", name: ""})
        self.assertEqual(found.kind, "JavaScript")

    def test_each_of_vitests_files_is_a_workload(self):
        found = self.guess(
            {
                "package.json": VITEST | {"scripts": {"bench": "vitest bench -c b.config.ts"}},
                "src/a.bench.ts": BENCH,
                "src/b.bench.ts": 'bench("global", () => {});',
                "src/c.bench.ts": 'import { bench } from "mitata";\nbench("c", () => {});',
            }
        )
        self.assertEqual([one.name for one in found.workloads], ["a", "b"])
        self.assertEqual(found.overlay, ["src/a.bench.ts", "src/b.bench.ts"])
        first = found.workloads[0]
        self.assertEqual((first.harness, first.cwd), ("vitest", "{checkout}"))
        self.assertEqual(first.command[-2:], ["--config=b.config.ts", "src/a.bench.ts"])

    @parameterized.parameters((MONOREPO, "{checkout}"), (PNPM, "{checkout}/packages/lib"))
    def test_a_members_vitest_is_found_where_its_manager_puts_it(self, files, folder):
        files = files | {"packages/lib/package.json": VITEST, "packages/lib/a.bench.ts": BENCH}
        for directory in (".", "packages/lib"):
            (workload,) = self.guess(files, directory).workloads
            self.assertEqual(workload.command[0], f"{folder}/node_modules/.bin/vitest")
            self.assertEqual(workload.cwd, "{checkout}/packages/lib")

    def test_a_script_of_set_work_is_timed_in_each_checkout(self):
        found = self.guess(
            {
                "package.json": {"scripts": {"bench": "npm run build && node --expose-gc speed 5"}},
                "index.js": "while (busy) setTimeout(work);",
                "speed.js": 'const f = require("./"); console.time(); for (const x of xs) f(x);',
            }
        )
        (workload,) = found.workloads
        self.assertEqual(workload.command, ["node", "--expose-gc", "speed.js", "5"])
        self.assertEqual((workload.cwd, workload.steady), ("{checkout}", False))

    @parameterized.parameters(
        {"bench/index.js": 'const Benchmark = require("benchmark");'},
        {"bench/index.js": 'import { Bench } from "tinybench";'},
        {"bench/index.js": 'const { run } = await import("mitata/src/main.mjs");'},
        {"bench/index.js": 'import time from "stopwatch";'},
        {"bench/index.js": 'import "./a.js";', "bench/a.js": 'import "benny";'},
        {"bench/index.js": 'import "../run.js";', "run.js": 'import "mitata";'},
        {"bench/index.js": 'require("child_process").fork(file);'},
        {"bench/index.js": "const end = Date.now() + 1000; while (Date.now() < end) f();"},
        {"bench/index.js": "for (let n = 0; performance.now() < end; n++) f();"},
        {"bench/index.js": "setTimeout(stop, 1000); start();"},
    )
    def test_a_script_that_may_run_for_a_set_time_is_never_a_workload(self, **files):
        for scripts in ({}, {"bench": "node bench"}):
            manifest = {"scripts": scripts, "devDependencies": {"stopwatch": "1"}}
            found = self.guess({"package.json": manifest, "index.js": "", **files})
            self.assertEqual([one.name for one in found.workloads], ["start-up"])
            self.assertIn("bench/index.js is left out", found.notes[0])

    def test_a_bench_script_that_cannot_be_read_is_left_out(self):
        found = self.guess({"package.json": {"scripts": {"bench": "matcha"}}, "index.js": ""})
        self.assertIn("'bench' of package.json is left out", found.notes[0])

    def test_a_broken_manifest_is_named(self):
        with self.assertRaisesRegex(PairbenchError, "package.json is not valid JSON"):
            self.guess({"package.json": "{,}"})

    def test_fields_of_the_wrong_type_are_passed_over(self):
        fields = ("bin", "main", "exports", "scripts", "workspaces", "packageManager")
        self.assertTrue(self.guess({"package.json": dict.fromkeys(fields, 1)}).is_example)


if __name__ == "__main__":
    absltest.main()
