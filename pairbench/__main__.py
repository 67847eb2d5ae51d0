"""`python -m pairbench`."""

from pairbench.cli.main import run

run()
