from pathlib import Path

from absl.testing import absltest, parameterized

import layers


class LayersTest(parameterized.TestCase):
    def faults(self, sources):
        root = self.create_tempdir()
        for package, deps in {
            "": [],
            "formats": [],
            "sampling": [],
            "cli": [],
            "render": ["//pairbench/formats"],
            "render/exports": [],
        }.items():
            root.create_file(
                f"pairbench/{package}/BUILD.bazel",
                f"python_library(deps = {deps})\npython_tests(deps = ['//pairbench/sampling'])",
            )
        for name, source in sources.items():
            root.create_file(f"pairbench/{name}", source)
        return list(layers.faults(Path(root)))

    @parameterized.parameters(
        ("import pairbench.sampling.case", "sampling"),
        ("from pairbench import sampling", "sampling"),
        ("def late():\n    from pairbench.sampling.case import Case", "sampling"),
        ("from pairbench.render.exports import csv", "render/exports"),
        ("from ..sampling import case", "sampling"),
    )
    def test_an_import_that_only_the_runfiles_allow_is_named(self, source, package):
        self.assertEqual(
            self.faults({"render/view.py": source}),
            [f"pairbench/render/view.py imports //pairbench/{package}, which is not in its deps"],
        )

    @parameterized.parameters(
        ("view.py", "import json\nfrom pairbench.formats.run import Run"),
        ("view.py", "from pairbench.render import text"),
        ("view_test.py", "from pairbench import sampling"),
    )
    def test_its_own_package_its_deps_and_a_tests_imports_pass(self, name, source):
        self.assertEmpty(self.faults({f"render/{name}": source}))

    def test_a_folder_without_a_build_file_has_the_deps_of_the_one_above(self):
        source = "from pairbench import formats, sampling"
        self.assertEqual(
            self.faults({"render/parts/a.py": source}),
            ["pairbench/render/parts/a.py imports //pairbench/sampling, which is not in its deps"],
        )

    @parameterized.parameters(
        "from pairbench.render import a",
        "from pairbench.render.a import name",
        "from . import a",
        "def late():\n    import pairbench.render.a",
    )
    def test_a_circle_of_modules_is_named_in_the_order_of_its_imports(self, closing):
        sources = {"a": "from . import b", "b": "from . import c", "c": closing}
        circle = " -> ".join(f"pairbench/render/{name}" for name in "abca")
        self.assertEqual(
            self.faults({f"render/{name}.py": source for name, source in sources.items()}),
            [f"These modules import each other: {circle}"],
        )

    def test_a_circle_through_an_init_file_is_named(self):
        (fault,) = self.faults(
            {"render/__init__.py": "from .a import one", "render/a.py": "from . import other"}
        )
        self.assertStartsWith(fault, "These modules import each other")

    def test_a_circle_of_packages_is_named_though_no_modules_form_one(self):
        sources = {
            "render/shared.py": "",
            "render/parts/a.py": "from pairbench.render import shared",
        }
        self.assertEmpty(self.faults(sources))
        (fault,) = self.faults({**sources, "render/view.py": "from .parts import a"})
        self.assertRegex(fault, "^These packages import each other: .*pairbench/render/parts")

    @parameterized.product(
        name=("render/view.py", "render/view_test.py", "render/cli/a.py", "client.py"),
        source=("import argparse", "def late():\n    from argparse import Namespace"),
    )
    def test_only_cli_may_import_argparse(self, name, source):
        self.assertEqual(
            self.faults({name: source, "cli/main.py": source, "cli/commands/a.py": source}),
            [f"pairbench/{name} imports argparse, which only pairbench/cli may"],
        )


if __name__ == "__main__":
    absltest.main()
