"""Check the library's imports: each is declared, none forms a circle, and only cli/ has argparse.

Bazel's visibility judges only what is declared, and Python imports whatever lies in the runfiles.
An import counts wherever it stands, even inside a function.
"""

import ast
import collections
import graphlib
import importlib.util
import sys
from collections.abc import Container, Iterator, Mapping
from pathlib import Path

_Imports = Mapping[Path, set[Path]]
"""What each source imports. The name `a.b` is the path `a/b`, whether or not there is one."""


def faults(root: Path) -> Iterator[str]:
    """Yield a line for each fault in the checkout at `root`."""
    sources = (path.relative_to(root) for path in sorted(root.glob("pairbench/**/*.py")))
    imports = {source: set(_imports(root, source)) for source in sources}
    for source, names in imports.items():
        uses_argparse = any(name.parts[0] == "argparse" for name in names)
        if uses_argparse and not source.is_relative_to("pairbench/cli"):
            yield f"{source} imports argparse, which only pairbench/cli may"
    # Tests and the entry point stand above every layer.
    library = {
        source: names
        for source, names in imports.items()
        if not source.name.endswith("_test.py") and source.name != "__main__.py"
    }
    yield from _undeclared_imports(root, library)
    yield from _circles(library)


def _undeclared_imports(root: Path, imports: _Imports) -> Iterator[str]:
    """Yield each import that `deps` lacks. A module belongs to the nearest BUILD file above it."""
    declared = {
        build.parent.relative_to(root): _declared(build)
        for build in root.glob("pairbench/**/BUILD.bazel")
    }
    for source, names in imports.items():
        (own,) = _owners({source}, declared)
        for other in sorted(_owners(names, declared) - {own, *declared[own]}):
            yield f"{source} imports //{other}, which is not in its deps"


def _circles(imports: _Imports) -> Iterator[str]:
    """Yield a circle of modules and a circle of packages, if any. Every folder is a package."""
    modules = {s: s.parent if s.stem == "__init__" else s.with_suffix("") for s in imports}
    packages = {source: source.parent for source in imports}
    for kind, nodes in (("modules", modules), ("packages", packages)):
        known = set(nodes.values())
        graph: dict[Path, list[Path]] = collections.defaultdict(list)
        for source, node in nodes.items():
            graph[node] += sorted(_owners(imports[source], known) - {node})
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            circle = " -> ".join(map(str, reversed(error.args[1])))
            yield f"These {kind} import each other: {circle}"


def _owners(paths: set[Path], known: Container[Path]) -> set[Path]:
    """Return the longest known prefix of each path that has one."""
    prefixes = ([one for one in (path, *path.parents) if one in known] for path in paths)
    return {found[0] for found in prefixes if found}


def _declared(build: Path) -> set[Path]:
    """Return the packages in the `deps` of a BUILD file's library. Starlark parses as Python."""
    return {
        Path(label.removeprefix("//").partition(":")[0])
        for call in ast.walk(ast.parse(build.read_bytes()))
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "python_library"
        for keyword in call.keywords
        if keyword.arg == "deps"
        for label in ast.literal_eval(keyword.value)
    }


def _imports(root: Path, source: Path) -> Iterator[Path]:
    for node in ast.walk(ast.parse((root / source).read_bytes())):
        if isinstance(node, ast.Import):
            yield from (Path(*alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            written = "." * node.level + (node.module or "")
            module = importlib.util.resolve_name(written, ".".join(source.parent.parts))
            yield from (Path(*module.split("."), alias.name) for alias in node.names)


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path.cwd())) or None)
