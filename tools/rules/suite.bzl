"""Turns a benchmark's attributes into a suite."""

load(":fixture.bzl", "FixtureInfo")

visibility("//tools/...")

def write_suite(ctx, build):
    """Writes a benchmark's suite as JSON, in the package's folder of the runfiles.

    Args:
      ctx: The context of a rule with `workloads`, `fixtures` and `data`.
      build: The suite's table of that name.

    Returns:
      The file.
    """
    text, paths = _with_placeholders(ctx)
    fixtures = {name: target[FixtureInfo].keys for target, name in ctx.attr.fixtures.items()}

    # As under `bazel run`, each side starts in its own runfiles.
    usual = {"cwd": "{binary}.runfiles/" + ctx.workspace_name}
    workloads = [
        usual | workload | {"paths": {n: p for n, p in paths.items() if "{%s}" % n in json.encode(workload)}}
        for workload in json.decode(text)
    ]
    suite = ctx.actions.declare_file(ctx.label.name + ".suite.json")
    ctx.actions.write(suite, json.encode_indent({"build": build, "fixture": fixtures, "workload": workloads}))
    return suite

def _with_placeholders(ctx):
    """Returns the workloads' JSON with a placeholder for each `$(rootpath X)`, and their paths.

    Where `data` lies is known only at run time.
    """
    to_root = "../" * len([part for part in ctx.label.package.split("/") if part])
    pieces = ctx.attr.workloads.replace("$(location ", "$(rootpath ").split("$(rootpath ")
    text, paths = pieces[0], {}
    for piece in pieces[1:]:
        label, _, rest = piece.partition(")")
        path = to_root + _unquoted(ctx.expand_location("$(rootpath {})".format(label), ctx.attr.data))

        # Named after the path, so that adding a file leaves other workloads' identities alone.
        name = "data_{}".format(hash(path) & 0xffffffff)
        if paths.setdefault(name, path) != path:
            fail("rename {}, whose hash is that of {}".format(path, paths[name]), attr = "data")
        text += "{" + name + "}" + rest
    return text, paths

def _unquoted(path):
    """Removes the shell quotes that Bazel puts around a path with a space, an accent or the like."""
    return path[1:-1].replace("'\\''", "'") if path.startswith("'") else path
