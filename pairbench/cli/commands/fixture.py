"""`pairbench fixture`: writes a fixture into a folder."""

import argparse
import json

import pydantic

from pairbench.errors import UsageError
from pairbench.fixtures import plan, writing
from pairbench.formats.model import cause_of
from pairbench.formats.suite import FixtureSpec


def main(args: argparse.Namespace) -> int:
    """Prints the fixture's roots, version and identity as JSON."""
    given = {key: getattr(args, key) for key in FixtureSpec.model_fields}
    try:
        spec = FixtureSpec.model_validate({k: v for k, v in given.items() if v is not None})
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        flag = f"--{problem['loc'][0]}: " if problem["loc"] else ""
        raise UsageError(f"{flag}{cause_of(problem)}.") from error
    fixture = writing.write_fixture(spec, args.directory)
    facts = {
        "left": str(fixture.left),
        "right": str(fixture.right),
        "version": plan.VERSION,
        "identity": fixture.identity,
    }
    print(json.dumps(facts, indent=2))
    return 0
