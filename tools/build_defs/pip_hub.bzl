"""A pip hub and a Python toolchain that are both made from one interpreter of the host."""

def _pip_hub_impl(ctx):
    result = ctx.execute(
        [
            ctx.getenv("PAIRBENCH_PYTHON") or "python3",
            "-I",
            ctx.path(ctx.attr._installer),
            ctx.path(ctx.attr.lock),
            ctx.path("."),
        ],
        timeout = 3600,
        # Version managers choose the interpreter by the working directory.
        working_directory = str(ctx.workspace_root),
    )
    if result.return_code:
        fail("Could not install {}:\n{}".format(ctx.attr.lock, result.stderr))

    # Compiled extensions fit one interpreter, so replacing or removing it must install them again.
    ctx.watch(result.stdout.strip())
    ctx.watch(ctx.attr._installer)
    ctx.watch(ctx.attr.lock)

pip_hub = repository_rule(
    implementation = _pip_hub_impl,
    doc = "Offers each locked package as `//NAME`, and their interpreter as `//:toolchain`.",
    attrs = {
        "lock": attr.label(doc = "A hashed requirements file.", mandatory = True),
        "_installer": attr.label(default = "//tools/build_defs:pip_hub.py"),
    },
)
