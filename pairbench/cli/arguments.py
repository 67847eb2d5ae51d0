"""The commands and their flags. Nothing heavy is imported here, so --help is quick."""

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from absl.flags import argparse_flags

import pairbench
from pairbench.formats import quantities

EXPORTS = ("csv", "hyperfine", "go", "bencher")

_EXAMPLES = {
    "demo": "pairbench demo",
    "compare": "pairbench compare 'gzip -1 -c big.txt' 'gzip -2 -c big.txt'",
    "measure": "pairbench measure --base main --budget 5m\n"
    "  pairbench measure --base-binary old/tool --head-binary new/tool --output r.json",
    "init": "pairbench init\n  pairbench init --github",
    "check": "pairbench check\n  pairbench check --binary build/tool",
    "rivals": "pairbench rivals --suite rivals.toml --binary build/tool",
    "bisect": "pairbench bisect --good v1.4 --bad main --workload listing",
    "resources": "pairbench resources -- sort big.txt",
    "fixture": "pairbench fixture deep trees --files 500 --depth 20",
    "show": "pairbench show r.json --format markdown",
    "plan": "pairbench plan --suite pairbench.toml",
    "merge": "pairbench merge reports/ --output bundle.json",
    "publish": "pairbench publish --report r.json --site site\n"
    "  pairbench publish --report r.json --remote origin --site benchmarks --keep 50",
    "schema": "pairbench schema report",
}
_EXIT_STATUS = """exit status:
  0 summarized, even with a regression; 1 failed or aborted; 2 wrong usage.
  --fail-on-regression adds 3 for a regression, and 1 if nothing could be judged."""


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Exits with 2 on wrong usage."""
    parser: argparse.ArgumentParser = argparse_flags.ArgumentParser(  # type: ignore[no-untyped-call]
        prog="pairbench",
        description=pairbench.__doc__,
        epilog="examples:\n  " + "\n  ".join(list(_EXAMPLES.values())[:3]) + f"\n\n{_EXIT_STATUS}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"pairbench {pairbench.__version__}")
    commands = parser.add_subparsers(
        dest="command", required=True, metavar="COMMAND", parser_class=argparse.ArgumentParser
    )
    for name, summary, add_flags in (
        ("demo", "measure the bundled reference program", _measuring),
        ("compare", "compare two commands or rank more, with no suite", _compare),
        ("measure", "run a suite over two revisions, or two built binaries", _measure),
        ("init", "write a first suite for this repository", _init),
        ("check", "run each workload once, and time nothing", _check),
        ("rivals", "rank a suite's program among its rivals", _rivals),
        ("bisect", "find the first slow commit", _bisect),
        ("resources", "print one invocation's usage as JSON", _resources),
        ("fixture", "write a fixture", _fixture),
        ("show", "render a stored report or bundle", _show),
        ("plan", "print a suite's entries as a CI matrix", _plan),
        ("merge", "bundle the entries' reports, and list the missing ones", _merge),
        ("publish", "add a report to a history with a static site", _publish),
        ("schema", "print a JSON Schema", _schema),
    ):
        add_flags(
            commands.add_parser(
                name,
                help=summary,
                description=f"{summary[0].upper()}{summary[1:]}.",
                epilog=f"example:\n  {_EXAMPLES[name]}",
                formatter_class=argparse.RawDescriptionHelpFormatter,
                allow_abbrev=False,
            )
        )
    return parser.parse_args(argv)


def _number(parse: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def convert(text: str) -> float:
        try:
            value = parse(text)
        except ValueError as error:
            cause = f"{text!r} is not a whole number" if parse is int else str(error)
            raise argparse.ArgumentTypeError(cause) from error
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"{text!r} is not between {low:g} and {high:g}")
        return value

    return convert


_DURATION = _number(quantities.parse_duration, 0.001, 1e7)


def _measuring(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("sampling").add_argument
    add(
        "--schedule",
        choices=("adaptive", "alternate", "abba"),
        default="adaptive",
        help="adaptive (the default) samples until decided; alternate only describes; "
        "abba makes eight runs",
    )
    add("--repetitions", type=_number(int, 1, 200_000), metavar="N", help="a fixed number of pairs")
    _adaptive(add)
    add("--observe", action="store_true", help="add an untimed run for reads and tree memory")
    parser.add_argument("--output", type=Path, metavar="FILE", help="write the JSON report here")
    parser.add_argument(
        "--development", action="store_true", help="mark the builds as not fit to publish"
    )
    _viewing(parser)


def _adaptive(add: Callable[..., object]) -> None:
    add(
        "--threshold",
        type=_number(quantities.parse_percent, 0, 99),
        metavar="PERCENT",
        help="the least change that is news (default 2; 3 under abba)",
    )
    add("--seed", type=_number(int, 0, 2**53), metavar="N", help="for the order in each pair")
    add("--budget", type=_DURATION, metavar="DURATION", help="for the whole command, such as 90s")
    add(
        "--deadline",
        type=_number(quantities.parse_moment, -1e12, 1e12),
        default=os.environ.get("PAIRBENCH_DEADLINE") or None,
        metavar="TIME",
        help="when to be finished, as Unix seconds or ISO 8601 (default $PAIRBENCH_DEADLINE)",
    )
    add("--timeout", type=_DURATION, metavar="DURATION", help="for one run")
    add(
        "--slicing",
        choices=("auto", "off"),
        default="auto",
        help="whether the sides may take turns when whole runs are too noisy",
    )


def _without_sampling_flags(parser: argparse.ArgumentParser) -> None:
    """For a command that runs or builds, with few of a measurement's flags. Add those later."""
    parser.set_defaults(schedule="adaptive", slicing="off", format="terminal")
    parser.set_defaults(
        **dict.fromkeys(("repetitions", "threshold", "seed", "budget", "deadline", "timeout"))
    )
    parser.set_defaults(
        **dict.fromkeys(("observe", "development", "details", "fail_on_regression"), False)
    )


def _viewing(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--format",
        choices=("terminal", "markdown", "json", "html", *EXPORTS),
        default="terminal",
        help="of stdout",
    )
    add("--details", action="store_true", help="show every metric and statistic in the terminal")
    add(
        "--fail-on-regression",
        action="store_true",
        help="exit with 3 on a regression, and with 1 if nothing could be judged",
    )


def _compare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("base", metavar="'BASE CMD'")
    parser.add_argument("head", metavar="'HEAD CMD'")
    parser.add_argument("more", nargs="*", metavar="'CMD'", help="each is paired with the first")
    parser.add_argument("--shell", action="store_true", help="run the commands with sh")
    _stdin(parser)
    parser.add_argument(
        "--same-work",
        choices=("none", "stdout", "sorted-lines"),
        default="none",
        help="judge only if the outputs agree in this way (default none)",
    )
    _measuring(parser)


def _suite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--suite",
        type=Path,
        default=Path("pairbench.toml"),
        metavar="FILE",
        help="default %(default)s",
    )


def _entry(parser: argparse.ArgumentParser) -> None:
    _suite(parser)
    parser.add_argument("--entry", metavar="NAME", help="which of the suite's entries to run")


def _build_change(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--accept-build-change", action="store_true", help="compare though the identities differ"
    )


def _binary(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--binary", type=Path, metavar="PATH", help="default: build the working tree"
    )


def _init(parser: argparse.ArgumentParser) -> None:
    _without_sampling_flags(parser)
    _suite(parser)
    add = parser.add_argument
    add("--github", action="store_true", help="also write the workflows")
    add("--install", metavar="URL", help="what the workflows give to pip, to install pairbench")
    add("--no-build", action="store_true", help="guess from the files alone, and run nothing")


def _check(parser: argparse.ArgumentParser) -> None:
    _without_sampling_flags(parser)
    _entry(parser)
    _binary(parser)
    parser.add_argument("--timeout", type=_DURATION, metavar="DURATION", help="for one run")


def _rivals(parser: argparse.ArgumentParser) -> None:
    _entry(parser)
    _binary(parser)
    _measuring(parser)


def _bisect(parser: argparse.ArgumentParser) -> None:
    _without_sampling_flags(parser)
    add = parser.add_argument
    add("--good", required=True, metavar="REV", help="a commit that is fast")
    add("--bad", default="HEAD", metavar="REV", help="a later one that is slow (default HEAD)")
    _entry(parser)
    add("--workload", metavar="NAME", help="default: the one that regressed most")
    add("--metric", metavar="NAME", help="default: a time if one regressed, or else the worst")
    _build_change(parser)
    add("--output", type=Path, metavar="FILE", help="write the last measurement's report here")
    _adaptive(parser.add_argument_group("sampling").add_argument)


def _measure(parser: argparse.ArgumentParser) -> None:
    _entry(parser)
    _build_change(parser)
    parser.add_argument("--workspace", type=Path, help=argparse.SUPPRESS)  # For the Bazel rules.

    add = parser.add_argument_group("revisions").add_argument
    add("--base", metavar="REV", help="the branch or commit to compare with")
    add("--head", metavar="REV", help="default: the working tree, with its uncommitted changes")
    add(
        "--baseline",
        choices=("merge-base", "tip", "first-parent"),
        help="base is where head left --base (the default), --base itself, or head's first parent",
    )
    add("--rebuild", action="store_true", help="reuse no earlier build")
    add("--github", action="store_true", help="take them from the event of GitHub Actions")

    add = parser.add_argument_group("or built binaries").add_argument
    for side in ("base", "head"):
        add(f"--{side}-binary", type=Path, metavar="PATH")
        add(f"--{side}-commit", metavar="SHA", help="recorded in the report")
        add(
            f"--{side}-identity",
            metavar="DIR|TEXT",
            help="a checkout, whose identity files are hashed, or text to compare as typed",
        )
    _measuring(parser)


def _plan(parser: argparse.ArgumentParser) -> None:
    _suite(parser)
    parser.add_argument(
        "--github", action="store_true", help="leave out main_only entries for a pull request"
    )


def _publish(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--report", type=Path, metavar="FILE", help="a report or a bundle")
    add("--github", action="store_true", help="the reports of the workflow_run event's run")
    add = parser.add_argument
    add("--site", type=Path, required=True, metavar="DIR", help="with a remote, within its branch")
    add("--keep", type=_number(int, 1, 100_000), default=100, metavar="N", help="default 100")
    add(
        "--max-size",
        type=_number(quantities.parse_size, 1e5, 1e12),
        default="500MB",
        metavar="SIZE",
        help="of the site (default %(default)s)",
    )
    add("--repository", metavar="URL", help="with --report: where commits are linked to")
    add(
        "--workflow",
        default="benchmarks.yml",
        metavar="FILE",
        help="with --github: the one that measures (default %(default)s)",
    )
    add = parser.add_argument_group("a git branch").add_argument
    add("--remote", metavar="NAME|URL", help="default with --github: the repository itself")
    add("--branch", metavar="NAME", help="default gh-pages")
    add("--squash", action="store_true", help="replace the branch's commits by one")
    add("--export", type=Path, metavar="DIR", help="also copy the whole branch here, to deploy")


def _merge(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reports", nargs="*", type=Path, metavar="REPORT", help="or a bundle, or a folder of them")
    add("--suite", type=Path, metavar="FILE", help="expect its entries, even if no report came")
    add("--output", type=Path, metavar="FILE", help="write the bundle here, and not to stdout")
    _viewing(parser)
    parser.set_defaults(format=None)


def _stdin(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdin", type=Path, metavar="FILE", help="what each run reads")


def _resources(parser: argparse.ArgumentParser) -> None:
    _stdin(parser)
    parser.add_argument("--timeout", type=_DURATION, metavar="DURATION")
    parser.add_argument("--observe", action="store_true", help="add reads and tree memory")
    parser.add_argument("argv", nargs=argparse.REMAINDER, metavar="-- CMD ARG...")


def _fixture(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", choices=("broad", "deep"))
    add("directory", type=Path, metavar="DIR", help="gets the roots left/ and right/")
    add("--files", type=int, metavar="N", help="in each root (default 2000)")
    add("--bytes", metavar="SIZE", help="in each file (default 1024)")
    add("--depth", type=int, metavar="N", help="levels of a deep fixture (default 40)")


def _show(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("report", type=Path, metavar="REPORT")
    _viewing(parser)


def _schema(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        choices=("report", "bundle", "history", "suite", "resources"),
        default="report",
    )
