"""What the terminal, Markdown and HTML must all say."""

import html
import io
import re

from absl.testing import absltest, parameterized
from rich.console import Console

from pairbench.render.html import render_html
from pairbench.render.markdown import render_markdown
from pairbench.render.terminal import WIDTH, print_report
from pairbench.testing.fakes import took
from pairbench.testing.simulation import cell, noisy, simulate, workload


def terminal(report, *, details=False):
    file = io.StringIO()
    print_report(report, Console(file=file, width=WIDTH, color_system=None), details=details)
    return " ".join(file.getvalue().split())


def markdown(report, *, details=False):
    text = render_markdown(report).replace("\\", "")
    return text if details else text.split("<details>")[0]


def page(report):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", render_html(report))).split())


def printing(elapsed, first_stdout, names):
    """A report in which base takes 1 s and prints after half of it, and head as is given."""
    times = {"base": took(1, first_stdout=0.5), "head": took(elapsed, first_stdout=first_stdout)}
    return simulate(lambda call: times[call.side], [*map(workload, names)], repetitions=20)


class ViewsTest(parameterized.TestCase):
    @parameterized.product(view=[terminal, markdown, page], names=["a", "abcd"])
    def test_a_shared_cell_has_a_star_that_is_explained(self, view, names):
        report = simulate(noisy(1.05, whole=0.2), [*map(workload, names)], budget=10 * len(names))
        self.assertEqual(cell(report).judged_on, "shared")
        text = view(report)
        self.assertIn("regressed*", text)
        self.assertIn("* Judged by CPU time, with both sides on one CPU.", text)
        self.assertRegex(text, r"\d+ whole and \d+ shared pairs")

    @parameterized.parameters(terminal, markdown, page)
    def test_whole_runs_have_no_star(self, view):
        text = view(simulate(noisy(1.05), slicing=False))
        self.assertIn("regressed", text)
        self.assertNotRegex(text, r"regressed\*|one CPU|shared pairs")

    @parameterized.product(
        [
            {"elapsed": 1, "first_stdout": 0.5, "shown": False},
            {"elapsed": 2, "first_stdout": 1, "shown": False},
            {"elapsed": 2, "first_stdout": 0.5, "shown": False},
            {"elapsed": 1, "first_stdout": 0.9, "shown": True},
            {"elapsed": 2, "first_stdout": 0.1, "shown": True},
        ],
        names=["a", "abcd"],
    )
    def test_first_stdout_is_shown_if_it_has_a_signal_of_its_own(
        self, elapsed, first_stdout, shown, names
    ):
        report = printing(elapsed, first_stdout, names)
        for view in (terminal, markdown):
            self.assertEqual("first_stdout" in view(report), shown, view(report))
            self.assertIn("first_stdout", view(report, details=True))

    @parameterized.parameters(terminal, markdown)
    def test_first_stdout_is_shown_if_elapsed_is_not_judged(self, view):
        report = simulate(noisy(1.5), [workload(metrics=["first_stdout"])])
        self.assertRegex(view(report), r"first_stdout[ |]+\d")

    @parameterized.parameters(terminal, markdown)
    def test_no_time_to_decide_is_given_for_a_first_stdout_that_is_not_shown(self, view):
        report = simulate(noisy(1.02, whole=0.1), repetitions=20, slicing=False)
        self.assertTrue(cell(report, "first_stdout").seconds_to_decide)
        self.assertIn("more for elapsed", view(report))
        self.assertNotIn("first_stdout", view(report))


if __name__ == "__main__":
    absltest.main()
