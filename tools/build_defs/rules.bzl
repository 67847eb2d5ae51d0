"""The conventions that pairbench's own BUILD files share."""

load("@rules_cc//cc:cc_binary.bzl", "cc_binary")
load("@rules_python//python:py_binary.bzl", "py_binary")
load("@rules_python//python:py_library.bzl", "py_library")
load("@rules_python//python:py_test.bzl", "py_test")

visibility("//...")

def c_program(name, folder, **kwargs):
    """Defines an optimized C11 program that needs only libc.

    tools/packaging/build_hook.py compiles the same programs for the wheel.

    Args:
      name: The executable's name.
      folder: The folder that holds all of its sources and headers.
      **kwargs: Passed to cc_binary.
    """
    cc_binary(
        name = name,
        srcs = native.glob([folder + "/*.c"]) + native.glob([folder + "/*.h"], allow_empty = True),
        copts = ["-std=c11", "-O2", "-Wall", "-Wextra"],
        # The default libraries, libstdc++ and libm, would add to the program's resident size.
        features = ["-default_link_libs"],
        **kwargs
    )

def python_library(name, exclude = [], **kwargs):
    """A library of the package's modules, without their tests.

    Args:
      name: The library's name.
      exclude: Modules to leave out.
      **kwargs: Passed to py_library.
    """
    py_library(
        name = name,
        srcs = native.glob(["**/*.py"], exclude = ["**/*_test.py"] + exclude),
        **kwargs
    )

def python_program(name, **kwargs):
    """Defines a program whose only source is NAME.py.

    Args:
      name: The program's name.
      **kwargs: Passed to py_binary.
    """
    py_binary(
        name = name,
        srcs = [name + ".py"],
        legacy_create_init = False,
        # The one that MODULE.bazel has packages for, whatever a dependent module's default is.
        python_version = "3.11",
        **kwargs
    )

def python_tests(name, deps = [], **kwargs):
    """A py_test for each `*_test.py` of the package, named after its file.

    Args:
      name: The test suite that holds them all.
      deps: What the tests import besides absltest.
      **kwargs: Passed to each py_test.
    """
    sources = native.glob(["**/*_test.py"], allow_empty = True)
    for source in sources:
        py_test(
            name = source.removesuffix(".py"),
            srcs = [source],
            deps = deps + ["@pairbench_pypi//absl_py"],
            legacy_create_init = False,
            **kwargs
        )
    native.test_suite(name = name)
