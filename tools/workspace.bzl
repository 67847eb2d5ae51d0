"""Sets pairbench up from a WORKSPACE file, in Bazel 7. Bzlmod needs none of it."""

load("//tools/build_defs:native_rules.bzl", "native_rule_sets")
load("//tools/build_defs:pip_hub.bzl", "pip_hub")

# buildifier: disable=unnamed-macro
def pairbench_workspace():
    """Installs pairbench's packages for the host's Python, and registers that as a toolchain.

    Any of rules_python, rules_cc, rules_shell and bazel_skylib that the WORKSPACE has not defined
    yet stands for Bazel's built-in rules, so that nothing but the packages is downloaded.
    """
    native_rule_sets()
    pip_hub(name = "pairbench_pypi", lock = Label("//requirements:runtime.txt"))
    native.register_toolchains("@pairbench_pypi//:toolchain")
