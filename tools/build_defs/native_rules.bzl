"""Repositories that offer Bazel 7's built-in rules under the labels of the published rule sets."""

# The built-in rules take no minor version of Python, and use the registered toolchain's.
_FORWARDER = """\
def {rule}(python_version = None, **kwargs):
    native.{rule}(**kwargs)
"""

_BZL_LIBRARY = """\
def bzl_library(deps = [], **kwargs):
    native.filegroup(data = deps, **kwargs)
"""

def _text_repository_impl(ctx):
    for path, text in ctx.attr.files.items():
        ctx.file(path, text)

_text_repository = repository_rule(
    implementation = _text_repository_impl,
    attrs = {"files": attr.string_dict(doc = "The text of each file, by its path.")},
)

def _unless_defined(name, files):
    if not native.existing_rule(name):
        _text_repository(name = name, files = files)

def _forwarding_package(package, rules):
    forwarders = {rule + ".bzl": _FORWARDER.format(rule = rule) for rule in rules}
    files = forwarders | {"BUILD.bazel": "", "defs.bzl": "\n".join(forwarders.values())}
    return {package + "/" + name: text for name, text in files.items()}

# buildifier: disable=unnamed-macro
def native_rule_sets():
    """Defines @rules_python, @rules_cc, @rules_shell and @bazel_skylib without a download."""
    _unless_defined(
        name = "rules_python",
        files = _forwarding_package("python", ["py_binary", "py_library", "py_test"]),
    )
    _unless_defined(
        name = "rules_cc",
        files = _forwarding_package(
            "cc",
            ["cc_binary", "cc_library", "cc_test", "cc_toolchain", "cc_toolchain_suite"],
        ),
    )
    _unless_defined(
        name = "rules_shell",
        files = _forwarding_package("shell", ["sh_binary", "sh_library", "sh_test"]),
    )

    # Toolchain resolution reads Bazel's built-in Java toolchains, which load bzl_library.
    _unless_defined(
        name = "bazel_skylib",
        files = {"BUILD.bazel": "", "bzl_library.bzl": _BZL_LIBRARY},
    )
