from absl.testing import absltest, parameterized

from pairbench.errors import AbortError
from pairbench.formats.suite import Build
from pairbench.sides.identity import identify
from pairbench.testing.processes import new_folder, write_files

WORKSPACE = {
    ".bazelrc": "import %workspace%/ci/a.rc\ntry-import %workspace%/user.rc\n"
    "try-import-if-bazel-version >=9.0.0 %workspace%/nine.rc\n",
    "ci/a.rc": "import '%workspace%/ci/b c.rc' # why\nbuild --platforms=//platforms:arm\n",
    "ci/b c.rc": "import %workspace%/ci/../.bazelrc\n",
    ".bazelversion": "7.4.1\n",
    "MODULE.bazel": 'register_toolchains(\n    "//chains/cc:all",\n)\n'
    'include("//:a.MODULE.bazel")\n',
    "a.MODULE.bazel": 'include("//build:cc.MODULE.bazel")\n',
    "build/cc.MODULE.bazel": 'llvm.toolchain(version = "19")\n',
    "chains/cc/BUILD": "",
    "platforms/BUILD": "",
    "src/main.c": "",
}


class IdentityTest(parameterized.TestCase):
    @parameterized.parameters(
        *((name, "settings") for name in (".bazelrc", "ci/b c.rc", "user.rc", "nine.rc")),
        (".bazelversion", "toolchain"),
        (".bazeliskrc", "toolchain"),
        ("MODULE.bazel", "toolchain"),
        ("build/cc.MODULE.bazel", "toolchain"),
        ("chains/cc/flags.bzl", "toolchain"),
        ("platforms/BUILD", "toolchain"),
    )
    def test_even_a_comment_in_a_file_that_decides_a_bazel_build_counts(self, name, part):
        base = identify(new_folder(self, WORKSPACE), Build())
        head = identify(
            new_folder(self, WORKSPACE | {name: WORKSPACE.get(name, "") + "#"}), Build()
        )
        self.assertNotEqual(base.value, head.value)
        self.assertEqual([k for k, v in head.inputs.items() if base.inputs.get(k) != v], [name])
        self.assertNotEqual(getattr(base.parts, part), getattr(head.parts, part))

    @parameterized.parameters(
        ({"files": ["src"]}, True),
        ({"command": "make", "identity": []}, True),
        ({"command": "make", "files": ["src"]}, False),
        ({}, False),
    )
    def test_it_is_known_if_nothing_is_built_or_no_file_is_said_to_matter(self, keys, known):
        self.assertEqual(identify(new_folder(self), Build(**keys)).value is not None, known)

    def test_sources_and_the_checkouts_place_do_not_count(self):
        shared = new_folder(self, {"ci.rc": "build -c opt"})
        files = WORKSPACE | {"user.rc": f"import {shared}/ci.rc"}
        base, head = new_folder(self, files), new_folder(self) / "one/level/down"
        write_files(head, files | {"src/main.c": "int changed;"})
        before = identify(base, Build())
        self.assertEqual(before, identify(head, Build()))
        write_files(shared, {"ci.rc": "build -c dbg"})
        self.assertNotEqual(before.value, identify(base, Build()).value)

    def test_build_arguments_count(self):
        root = new_folder(self, {"Makefile": ""})
        base, head = (Build(command=c, identity=["Makefile"]) for c in ("make", "make O=3"))
        self.assertNotEqual(identify(root, base).value, identify(root, head).value)

    def test_with_no_file_to_go_by_the_identity_is_unknown(self):
        self.assertIsNone(identify(new_folder(self, {"a.c": ""}), Build(command="make")).value)

    def test_patterns_take_files_globs_and_folders(self):
        root = new_folder(self, dict.fromkeys(["Makefile", "a/b.mk", "conf/x/y", "a/b.c"], ""))
        inputs = identify(root, Build(identity=["Makefile", "**/*.mk", "conf"])).inputs
        self.assertCountEqual(inputs, ["the build arguments", "Makefile", "a/b.mk", "conf/x/y"])

    def test_an_absolute_glob_is_refused_by_name(self):
        root = new_folder(self)
        with self.assertRaisesRegex(AbortError, r"\*\.mk"):
            identify(root, Build(identity=[f"{root}/*.mk"]))


if __name__ == "__main__":
    absltest.main()
