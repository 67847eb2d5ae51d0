"""The headline, rows and notes that the views share for a contest."""

from collections.abc import Iterator

from pairbench.analysis.outcomes import Problem, entries_by_problem
from pairbench.analysis.ranking import error_bound, leaders, wins, with_other_results
from pairbench.formats.outcome import Note, Ranking, Standing
from pairbench.formats.report import Bundle
from pairbench.render import numbers

HEADINGS = ("contestant", "rank", "elapsed time", "against the first", "interval", "results")


def headline(bundle: Bundle) -> str:
    """Returns sentences on who is fastest, and on who is absent or gave other results."""
    sentences = [_who_is_fastest(bundle)]
    entries = entries_by_problem(bundle)
    lists = {
        "Failed": entries[Problem.FAILED],
        "Aborted": entries[Problem.ABORTED],
        "Other results than the first's": with_other_results(bundle),
        "Missing": entries[Problem.MISSING],
    }
    sentences += [f"{label}: {', '.join(names)}." for label, names in lists.items() if names]
    return " ".join(sentences)


def rows(ranking: Ranking) -> Iterator[list[str]]:
    """Yields a row under `HEADINGS` for each contestant. A shared rank has an equals sign."""
    ranks = [standing.rank for standing in ranking.standings]
    for one in ranking.standings:
        yield [
            one.name,
            f"{'=' * (ranks.count(one.rank) > 1)}{one.rank}" if one.rank else numbers.ABSENT,
            numbers.amount(one.median, "seconds"),
            *_against_first(one),
            "" if one.results in ("first", "unchecked") else one.results,
        ]


def versions(bundle: Bundle) -> Iterator[tuple[str, str]]:
    """Yields the name and version of each rival that states one."""
    return ((r.entry, r.sides.head.version) for r in bundle.reports if r.sides.head.version)


def notes(bundle: Bundle) -> Iterator[Note]:
    """Yields the reports' warnings, each once, and then a note on how to read the ranks."""
    warned: dict[str, dict[str, None]] = {}
    for report in bundle.reports:
        if (outcome := report.outcome).kind == "summarized":
            for note in (*outcome.notes, *(n for w in outcome.workloads for n in w.notes)):
                if note.warning and note.code != "unequal-lengths":
                    warned.setdefault(note.text, {})[report.entry] = None
    for text, names in warned.items():
        yield Note(code="contest", text=f"With {', '.join(names)} as head: {text}", warning=True)
    if bundle.rankings:
        chance = error_bound(bundle)
        text = "Each was paired with the first. Times are medians, each from its own pairs."
        if any(one.rank for ranking in bundle.rankings for one in ranking.standings):
            text += (
                " Those whose intervals overlap share a rank. The chance that any "
                f"interval misses is at most {chance * 100:.2g}%."
            )
        yield Note(code="contest", text=text)


def _against_first(one: Standing) -> tuple[str, str]:
    if one.results == "first":
        return "the first", ""
    bounds = one.interval and " to ".join(map(numbers.factor, one.interval))
    ratio = numbers.ABSENT if one.ratio is None else numbers.factor(one.ratio)
    return ratio, bounds or numbers.ABSENT


def _who_is_fastest(bundle: Bundle) -> str:
    groups = [leaders(ranking) for ranking in bundle.rankings]
    if not any(groups):
        return "Nothing is ranked" + (": no ratio has an interval." if groups else ".")
    if len(groups) == 1:
        label = "Fastest" if len(groups[0]) == 1 else "Tied for fastest"
        return f"{label}: {', '.join(groups[0])}."
    parts = (f"{name or 'undecided'} in {count}" for name, count in wins(bundle))
    return f"Fastest, of {len(groups)} workloads: {', '.join(parts)}."
