"""`pairbench plan`: a suite's entries as a CI matrix."""

import argparse
import json

from pairbench.cli.output import print_json, say
from pairbench.formats.suite import slug
from pairbench.formats.suite_file import load_suite
from pairbench.github.event import is_first_commit, is_pull_request


def main(args: argparse.Namespace) -> int:
    """Prints one line, which a job can hand on as an output."""
    pull_request = args.github and is_pull_request(args.environment)
    entries = load_suite(args.suite).planned(pull_request=pull_request)
    if args.github and not pull_request and is_first_commit(args.environment):
        say("nothing is planned: a repository's first commit has no parent to be compared with.")
        entries = []
    print_json(json.dumps({"include": [{"entry": name, "slug": slug(name)} for name in entries]}))
    return 0
