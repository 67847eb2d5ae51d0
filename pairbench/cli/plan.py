"""`pairbench plan`: a suite's entries as a CI matrix."""

import argparse
import json

from pairbench.cli.output import print_json
from pairbench.formats.suite import slug
from pairbench.formats.suite_file import load_suite
from pairbench.github.event import is_pull_request


def main(options: argparse.Namespace) -> int:
    """Prints one line, which a job can hand on as an output."""
    pull_request = options.github and is_pull_request(options.environment)
    entries = load_suite(options.suite).planned(pull_request=pull_request)
    print_json(json.dumps({"include": [{"entry": name, "slug": slug(name)} for name in entries]}))
    return 0
