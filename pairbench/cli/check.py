"""`pairbench check`: runs each workload once to see that it works, and times nothing."""

import argparse

from pairbench.cli import measuring, suites
from pairbench.cli.output import print_lines
from pairbench.cli.presenting import present
from pairbench.cli.revision_sides import one_side
from pairbench.cli.session import session
from pairbench.errors import AbortError
from pairbench.sampling.case import Case
from pairbench.sampling.python_imports import arrange_import_check
from pairbench.sampling.runner import RunFailedError
from pairbench.sampling.suite_cases import add_suite_cases


def main(options: argparse.Namespace) -> int:
    """Returns the exit status."""
    draft = measuring.new_draft(options)
    try:
        with session(draft, options) as (setting, runner, _):
            chosen = suites.choose(options.suite, options.entry, draft)
            side = one_side(options.binary, chosen.entry, setting)
            draft.sides = (side, side)
            add_suite_cases(draft, chosen.variants, chosen.folder, setting)
            arrange_import_check(draft, runner, setting.setup)
            for case in draft.cases:
                runner.warm_up(case, sides=[1])
            faults = {case.title: _fault(case) for case in draft.cases}
    except (RunFailedError, AbortError) as error:
        return present(draft.report(error if isinstance(error, AbortError) else None), options)
    for title, fault in faults.items():
        print_lines(f"FAILED  {title}: {fault}" if fault else f"ok  {title}")
    return int(any(faults.values()))


def _fault(case: Case) -> str | None:
    if case.fixture_altered():
        return "a workload writes to this fixture, and must list it in `pristine`"
    failed = [name for name, mishap in (case.runs[-1].mishaps or {}).items() if mishap == "failed"]
    return f"the harness failed in {', '.join(failed)}" if failed else None
