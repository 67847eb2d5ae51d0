"""A report that is damaged in any one field is shown or refused, and never crashes a view."""

import io
import json
import tempfile
import warnings
from pathlib import Path

from absl.testing import absltest, parameterized
from rich.console import Console

from pairbench.analysis.summary import recomputed
from pairbench.errors import PairbenchError
from pairbench.formats.report_file import load_report
from pairbench.render.markdown import render_markdown
from pairbench.render.terminal import print_report
from pairbench.testing import reports
from pairbench.testing.simulation import noisy, simulate

REMOVED = object()
WORDS = [
    "",
    "head",
    "adaptive",
    "abba",
    "shared",
    "sliced",
    "sample",
    "observe",
    "cut",
    "signal",
    "inputs",
]


def damages(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, str):
        return [None, *WORDS]
    if isinstance(value, int | float):
        return [None, -1, 0, 5e-324, 10**18, 10**400]
    return [REMOVED, None, 1] if value is None else [REMOVED, None, type(value)()]


def places(node, path=()):
    """Each field's path, container and key. The first run of each kind stands for the others."""
    keys = list(node) if isinstance(node, dict) else range(len(node))
    if path == ("runs",):
        keys = {node[index]["kind"]: index for index in reversed(keys)}.values()
    for key in keys:
        yield (*path, key), node, key
        if isinstance(node[key], dict | list) and key != "workloads":
            yield from places(node[key], (*path, key))


def damaged_copies(report):
    data = report.model_dump(mode="json")
    for path, container, key in list(places(data)):
        intact = container.copy()
        for damage in damages(container[key]):
            if damage is REMOVED:
                del container[key]
            else:
                container[key] = damage
            yield f"{path} = {damage!r:.20}", json.dumps(data)
            container.clear()
            (container.update if isinstance(container, dict) else container.extend)(intact)


class DamagedReportTest(parameterized.TestCase):
    @parameterized.named_parameters(
        ("abba", lambda: reports.summarized(observe=True)),
        ("shared", lambda: simulate(noisy(1.03, whole=0.2), budget=6)),
        ("failed", reports.failed),
        ("aborted", reports.aborted),
    )
    def test_damage_to_one_field_ends_in_a_view_or_a_message(self, make):
        path = Path(self.enter_context(tempfile.TemporaryDirectory())) / "report.json"
        self.enter_context(warnings.catch_warnings(action="error", category=RuntimeWarning))
        crashes, endings = [], set()
        for damage, text in damaged_copies(make()):
            path.write_text(text)
            try:
                report = recomputed(load_report(path))
                render_markdown(report)
                print_report(report, Console(file=io.StringIO(), width=80))
                endings.add("shown")
            except PairbenchError:
                endings.add("refused")
            except Exception as error:  # noqa: BLE001
                crashes.append(f"{damage}: {error!r:.120}")
        self.assertEmpty(crashes, "\n".join(crashes))
        self.assertEqual(endings, {"shown", "refused"})


if __name__ == "__main__":
    absltest.main()
