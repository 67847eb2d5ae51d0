"""Runs tools/bazel against scripts that stand in for each kind of Bazel."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

from absl.testing import absltest, parameterized

import cache
import provide

_WRAPPER = Path(__file__).parents[1] / "bazel"

_REPORT = "import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ)]))"


def _script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def _fake_bazel(path, version):
    return _script(
        path,
        f'[ "$*" = --version ] && echo "bazel {version}" && exit\n'
        f'exec {shlex.join([sys.executable, "-c", _REPORT])} "$0" "$@"',
    )


class WrapperTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.home = Path(self.create_tempdir().full_path).resolve() / "a user's home"
        self.bin = self.home / "bin"
        self.bin.mkdir(parents=True)
        for program in ("dirname", "false", "readlink"):
            (self.bin / program).symlink_to(shutil.which(program))
        self.environment = {
            "PATH": str(self.bin),
            "PAIRBENCH_PYTHON": sys.executable,
            "XDG_CACHE_HOME": str(self.home / "cache"),
        }
        self.installed = self.install_into_cache()

    def install_into_cache(self):
        def install(folder, _lock):
            _fake_bazel(folder / "bin/bazel-real", "7.7.1- (@non-git)")

        ensure = cache.ensure
        with (
            mock.patch.dict(os.environ, self.environment),
            mock.patch.object(cache, "ensure", lambda folder, _: ensure(folder, install)),
        ):
            return provide.environment("bazel")

    def start(self, *command, **variables):
        return subprocess.run(
            command,
            env=self.environment | variables,
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )

    def report(self, *command, **variables):
        result = self.start(*command, **variables)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def chosen(self, **variables):
        command, _ = self.report(_WRAPPER, "info", **variables)
        return command

    def assertAirGapped(self, command):
        self.assertEqual(
            command,
            [
                f"{self.installed}/bin/bazel-real",
                f"--output_user_root={self.installed}/share/bazel",
                f"--server_javabase={self.installed}/lib/jvm",
                f"--bazelrc={provide.CHECKOUT}/tools/build_defs/workspace.bazelrc",
                "info",
            ],
        )

    def test_uses_conda_forge_without_a_bazel(self):
        self.assertAirGapped(self.chosen())

    @parameterized.product(name=["bazel", "bazelisk"], version=["7.7.1", "8.4.2", "9.0.0rc1"])
    def test_uses_a_fitting_bazel_as_it_is(self, name, version):
        bazel = _fake_bazel(self.bin / name, version)
        self.assertEqual(self.chosen(), [str(bazel), "info"])

    @parameterized.parameters("4.2.3", "7.1.0", "10.0.0", "no_version")
    def test_passes_over_an_unfit_bazel(self, version):
        _fake_bazel(self.bin / "bazel", version)
        self.assertAirGapped(self.chosen())

    def test_conda_forge_can_be_asked_for(self):
        _fake_bazel(self.bin / "bazel", "9.0.0")
        self.assertAirGapped(self.chosen(PAIRBENCH_BAZEL="conda-forge"))

    def test_refuses_an_unknown_choice(self):
        result = self.start(_WRAPPER, "info", PAIRBENCH_BAZEL="mine")
        self.assertEqual(result.returncode, 1)
        self.assertStartsWith(result.stderr, "tools/bazel: PAIRBENCH_BAZEL is 'mine'")

    @parameterized.parameters(False, True)
    def test_bazelisk_reaches_its_bazel(self, through_wrapper):
        real = _fake_bazel(self.home / "downloads/bazel", "9.0.0")
        bazelisk = _script(self.bin / "bazel", f'BAZEL_REAL="{real}" exec "{_WRAPPER}" "$@"')
        command, _ = self.report(_WRAPPER if through_wrapper else bazelisk, "info")
        self.assertEqual(command, [str(real), "info"])

    def test_a_link_to_the_wrapper_is_not_a_bazel(self):
        (self.bin / "bazel").symlink_to(_WRAPPER)
        self.assertAirGapped(self.chosen())

    def test_a_script_that_calls_the_wrapper_is_not_a_bazel(self):
        bazel = _script(self.bin / "bazel", f'exec "{_WRAPPER}" "$@"')
        self.assertAirGapped(self.chosen())
        self.assertAirGapped(self.chosen(BAZEL_REAL=str(bazel)))

    def test_avoids_the_script_of_a_users_conda_environment(self):
        (self.home / "conda-meta").mkdir()
        real = _fake_bazel(self.bin / "bazel-real", "9.0.0- (@non-git)")
        _script(self.bin / "bazel", f'exec "{real}" --batch $*')
        command, _ = self.report(_WRAPPER, "two words")
        self.assertEqual([command[0], command[-1]], [str(real), "two words"])
        self.assertEmpty([word for word in command if word.startswith("--bazelrc")])

    def test_keeps_arguments_whole(self):
        arguments = ["run", "--", "two words", "", "*", "$HOME", "it's", '"', "a\nb"]
        command, _ = self.report(_WRAPPER, *arguments)
        self.assertEqual(command[-len(arguments) :], arguments)

    def test_keeps_the_environment(self):
        _, direct = self.report(self.installed / "bin/bazel-real", "info", tools="mine")
        _, wrapped = self.report(_WRAPPER, "info", tools="mine")
        self.assertEqual(wrapped, direct)

    def test_prints_the_version(self):
        self.assertStartsWith(self.start(_WRAPPER, "--version").stdout, "bazel 7.7.1")


if __name__ == "__main__":
    absltest.main()
