"""The `pairbench` command, as a Bazel target."""

from pairbench.cli.main import run

if __name__ == "__main__":
    run()
