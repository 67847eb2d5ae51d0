"""Makes random text that a view could take for markup, and reports that hold it everywhere."""

import json
import random
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from pairbench.analysis.bundling import bundle, recomputed_bundle
from pairbench.errors import AbortError
from pairbench.formats.contract import Figure, Side
from pairbench.formats.report import Bundle, Report
from pairbench.testing import reports
from pairbench.testing.fakes import Call
from pairbench.testing.simulation import noisy, simulate, workload

_SPELLED = {
    "\n": r"\n",
    "\r": r"\r",
    "\t": r"\t",
    "\x1b": r"\x1b",
    "\x07": r"\x07",
    "\x85": r"\x85",
    "\x9b": r"\x9b",
    "\u2028": r"\u2028",
    "\u202e": r"\u202e",
}
CONTROLS = "".join(_SPELLED)
_PIECES = (
    *CONTROLS,
    *"\\`*_[]()<>|~&$#!'\"=+-@%:;,./{} é漢\N{FULLWIDTH EQUALS SIGN}\N{NO-BREAK SPACE}",
    *("\x1b[2J", "\x1b]0;x\x07", "[bold]", "[/x]", "[link=x]", ":smile:"),
    *("<b>", "</td>", "</pre>", "</title>", "<!--", "<script>", '" onload="', "&amp;", "&#60;"),
    *("**", "__", "~~", "```", "[a](b)", "![a](b)", "1. ", "- ", "# ", "> ", "    ", "---", "==="),
    *("@team", "#12", "https://a.example", "www.a.example", "::error::", "##[error]", "%0A"),
    *("=1+1", "$(x)", "${x}", "{{x}}", "{%", "%s", "-8", "a", "Z9"),
)
_SLOT = re.compile("Slot[a-z]+Slot")


class Case(NamedTuple):
    """The same reports twice: with a plain word in each slot, and with awkward text there."""

    plain: Bundle
    awkward: Bundle
    texts: Mapping[str, str]

    def typed(self, plain: str) -> str:
        """Returns a plain text with each slot replaced by its awkward text, as a user typed it."""
        return _SLOT.sub(lambda slot: self.texts[slot[0]], plain)

    def shown(self, plain: str) -> str:
        """Returns `typed(plain)` as a view should show it, with control characters spelled out."""
        return _SLOT.sub(lambda slot: spelled(self.texts[slot[0]]), plain)


def slot(name: str) -> str:
    """Returns a plain word that marks a place for a user's text."""
    return f"Slot{name}Slot"


def spelled(text: str) -> str:
    """Returns awkward text with its control characters written as escapes."""
    return text.translate(str.maketrans(_SPELLED))


def text(rng: random.Random) -> str:
    """Returns a random awkward text. A number in it keeps it from being blank or repeated."""
    pieces = rng.choices(_PIECES, k=rng.randint(1, 4))
    pieces.insert(rng.randint(0, len(pieces)), f"{rng.randrange(10**6):06}")
    return "".join(pieces)


def case(plain: Bundle, seed: int, *more: str) -> Case:
    """Fills a bundle's slots with random awkward text. `more` names slots outside the reports."""
    rng, data = random.Random(seed), plain.model_dump_json()
    texts = {word: text(rng) for word in sorted({*_SLOT.findall(data), *map(slot, more)})}
    # A stderr tail's lines and tabs are meant as such.
    texts[slot("tail")] = re.sub(r"[\n\r\t]", "", text(rng))
    # A line that starts with an entry's name may be trimmed.
    texts = {word: one.lstrip() if "entry" in word else one for word, one in texts.items()}
    filled = _SLOT.sub(lambda word: json.dumps(texts[word[0]])[1:-1], data)
    return Case(plain, Bundle.model_validate_json(filled), texts)


def bundles() -> dict[str, Bundle]:
    """Returns bundles, by name, that together have a slot wherever a user's text can stand."""
    sides = (_side("old"), _side("new"))
    several = [workload(slot(name)) for name in ("one", "two", "three", "four")]
    found = {
        "one_workload": [_in_fixture(simulate(noisy(1.5), several[:1], sides, repetitions=15))],
        "many_workloads": [simulate(noisy(1.5), several, sides, schedule="abba")],
        "phases_and_benchmarks": [_phases(), _benchmarks()],
        "stopped": [reports.failed(slot("tail") + "\n", slot("one")), _aborted()],
        "rivals": [_rival("near", 1.2), _rival("far", 2)],
    }
    return {
        name: recomputed_bundle(
            bundle(
                [r.model_copy(update={"entry": slot("entry" + "x" * n)}) for n, r in enumerate(rs)],
                [slot("missing")],
            )
        )
        for name, rs in found.items()
    }


def _side(name: str, **fields: Any) -> Side:
    return Side(label=slot(name), build_identity="same", **fields)


def _in_fixture(report: Report) -> Report:
    data = report.model_dump_json().replace('"fixture":null', f'"fixture":"{slot("fixture")}"')
    return Report.model_validate_json(data)


def _phases() -> Report:
    def line(time: int) -> str:
        durations = {slot("phase"): time, slot("later"): 5}
        counts = {slot("count"): 3}
        return json.dumps({"_tag": "verdict", "phaseDurations": durations, "counts": counts})

    return reports.phased(line(100), line(200), policy={"repetitions": 15})


def _benchmarks() -> Report:
    """Returns a harness's report, in which head has one more benchmark than base."""
    data = simulate(noisy(1.5), [workload(slot("one"))], repetitions=15).model_dump()
    figures = [Figure(group=slot("package"), name=slot(name)) for name in ("bench", "added")]
    figures.insert(1, figures[0].model_copy(update={"measure": slot("measure")}))
    floors = {figure.metric: 0 for figure in figures}
    data["contract"]["scenarios"][0] |= {"harness": "go", "figures": figures, "floors": floors}
    for run in data["runs"]:
        metrics = list(floors)[: 2 + (run["side"] == "head")]
        run["figures"] = dict.fromkeys(metrics, run["elapsed"])
    return Report.model_validate(data)


def _aborted() -> Report:
    def program(_: Call) -> Any:
        raise AbortError("side-setup-failed", slot("reason") + ".", slot("action"))

    return simulate(program)


def _rival(name: str, ratio: float) -> Report:
    sides = (_side("own"), _side(name, version=slot("version")))
    return simulate(noisy(ratio), [workload(slot("one"))], sides, repetitions=15, contest="rivals")
