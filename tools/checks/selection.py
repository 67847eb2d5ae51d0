"""Finds the Bazel tests of one package or test file."""

from pathlib import Path


def label_of(root: Path, path: Path) -> str:
    """Returns the label of a test file's target, or of all targets in a folder's package.

    Raises `ValueError` if `path` is neither a test file nor a folder below `root`.
    """
    root, path = root.resolve(), (root / path).resolve()
    is_test = path.name.endswith("_test.py") and path.is_file()
    if root not in path.parents or not (is_test or path.is_dir()):
        raise ValueError("give a folder of the checkout, or a *_test.py file")
    package = next(one for one in (path, *path.parents) if (one / "BUILD.bazel").exists())
    name = path.relative_to(package).with_suffix("") if is_test else "all"
    return f"//{'/'.join(package.relative_to(root).parts)}:{name}"
