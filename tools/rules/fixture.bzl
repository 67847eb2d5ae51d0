"""Defines a fixture that benchmarks can share."""

visibility("//tools/...")

FixtureInfo = provider("A fixture's table in a suite.", fields = ["keys"])

def _fixture_impl(ctx):
    for name, least in (("files", 1), ("bytes", 0), ("depth", 0)):
        if getattr(ctx.attr, name) < least:
            fail("must be at least {}".format(least), attr = name)
    keys = {"kind": ctx.attr.kind, "files": ctx.attr.files, "bytes": ctx.attr.bytes}
    if ctx.attr.depth:
        if ctx.attr.kind != "deep":
            fail("only a deep fixture has a depth", attr = "depth")
        keys["depth"] = ctx.attr.depth
    return [FixtureInfo(keys = keys)]

pairbench_fixture = rule(
    implementation = _fixture_impl,
    doc = "Two trees of files, which each measurement writes afresh as `{left}` and `{right}`.",
    attrs = {
        "kind": attr.string(doc = "Its shape.", mandatory = True, values = ["broad", "deep"]),
        "files": attr.int(doc = "In each root.", default = 2000),
        "bytes": attr.int(doc = "In each file.", default = 1024),
        "depth": attr.int(doc = "Levels of folders, for a deep one. By default 40."),
    },
    provides = [FixtureInfo],
)
