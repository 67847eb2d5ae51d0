"""Measures each example through real git history. Its patch keeps the same work."""

import os
import shutil
import sys
from pathlib import Path

from absl.testing import absltest

from pairbench.testing import processes
from pairbench.testing.commands import ONE_PAIR, CommandCase, cell, notes, workload
from pairbench.testing.repositories import Repo

EXAMPLES = Path(__file__).parent
CHECKOUT = Path(__file__).resolve().parents[1]

# For the air-gapped Bazel. With Bzlmod the file is not read.
WORKSPACE = """\
load("//:native_rules.bzl", "native_rule_sets")
native_rule_sets()
"""


class ExamplesTest(CommandCase):
    def start_from(self, name):
        shutil.copytree(EXAMPLES / name, self.folder, dirs_exist_ok=True)
        self.output = processes.new_folder(self) / "r.json"
        self.repo = Repo(self.folder, self.environment).init()
        self.tools = processes.new_folder(self)
        self.environment["PATH"] = f"{self.tools}{os.pathsep}{os.environ['PATH']}"

    def provide(self, name, script):
        processes.write_files(self.tools, {name: f'#!/bin/sh\n{script} "$@"\n'})

    def measure(self, *flags):
        self.repo.commit()
        self.repo.git("checkout", "--quiet", "-b", "change")
        self.repo.git("apply", "slower.patch")
        self.repo.commit()
        report = self.report("measure", "--base", "main", *flags)
        self.assertEqual(workload(report)["same_work"]["status"], "same")
        self.assertNoCommonElements(notes(report), {"identical-binaries", "unequal-lengths"})
        return report

    def test_python_phases(self):
        self.start_from("python-phases")
        path = self.environment["PYTHONPATH"]
        self.provide("python3", f"PYTHONPATH='{path}' exec '{sys.executable}'")
        report = self.measure(*ONE_PAIR)
        self.assertEqual(workload(report)["same_work"]["counts"]["head"]["files"], 300)
        shares = [cell(report, f"phase:{p}")["head"]["shares"] for p in ("read", "index", "report")]
        self.assertAlmostEqual(sum(share for (share,) in shares), 1)
        self.assertIn("checksum †", self.stdout)

    @absltest.skipUnless(shutil.which("node"), "needs Node")
    def test_http_server(self):
        self.start_from("http-server")
        self.provide("python3", f"exec '{sys.executable}'")
        report = self.measure(*ONE_PAIR)
        self.assertGreater(cell(report, "service_cpu")["head"]["median"], 0)
        self.assertGreater(cell(report, "service_peak_rss")["head"]["median"], 10 << 20)

    def test_bazel_c(self):
        self.start_from("bazel-c")
        shutil.copy(CHECKOUT / "tools/build_defs/native_rules.bzl", self.folder)
        self.write({"WORKSPACE.bazel": WORKSPACE})
        cache, path = os.environ.get("XDG_CACHE_HOME", ""), os.environ["PATH"]
        wrapper = CHECKOUT / "tools/bazel"
        self.provide("bazel", f"XDG_CACHE_HOME='{cache}' PATH='{path}' exec '{wrapper}'")
        report = self.measure(*ONE_PAIR)

        base, head = report["sides"].values()
        self.assertIsNotNone(base["build_identity"])
        self.assertEqual(base["build_identity"], head["build_identity"])
        self.assertNotEqual(base["binary_sha256"], head["binary_sha256"])
        self.assertEmpty(list(self.cache.glob("pairbench/builds/*/bazel/server/server.pid.txt")))

        # Only the runfiles differ now, and each side must read its own.
        self.write({"seeds.txt": "2\n3\n4\n"})
        report = self.report("measure", "--base", "change", *ONE_PAIR)
        self.assertTrue(report["sides"]["base"]["reused"])
        self.assertEqual(workload(report)["same_work"]["status"], "changed")


if __name__ == "__main__":
    absltest.main()
