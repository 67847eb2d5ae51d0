"""What every view says of an explanation."""

import html
import io
import random
import re

from absl.testing import absltest, parameterized
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console

from pairbench.analysis.bundling import bundle
from pairbench.formats.outcome import Change, Instructions, Note
from pairbench.render.annotation import annotation
from pairbench.render.comment import render_comment
from pairbench.render.html import render_html
from pairbench.render.markdown import render_markdown
from pairbench.render.terminal import WIDTH, print_report
from pairbench.testing import awkward, reports
from pairbench.testing.fakes import took
from pairbench.testing.profiles import change, explained, explanation, profile
from pairbench.testing.simulation import noisy, simulate, workload

LONG = "std::_Hashtable<std::basic_string<char>, std::pair<const 漢字, int>>::_M_find_" + "x" * 120
REMEDY = Note(code="no-profiler", text="Install py-spy with pip.", warning=True)


def regressed(*names, **policy):
    return simulate(noisy(1.5), [*map(workload, names)], repetitions=15, **policy)


def printed(report):
    file = io.StringIO()
    print_report(report, Console(file=file, width=WIDTH, color_system=None))
    return file.getvalue()


def plain(text):
    return " ".join(re.sub(r"[\\|*\u2060]", "", html.unescape(text)).split())


def terminal(report):
    return plain(printed(report))


def markdown(report):
    return plain(render_markdown(report))


def comment(report):
    return plain(render_comment(bundle([report], []), "link", 65_000))


def page(report):
    return plain(
        re.sub(
            "(?s)<style>.*?</style>|<figure class=.flame.*?</figure>|<[^>]*>",
            " ",
            render_html(report),
        )
    )


@parameterized.parameters(terminal, markdown, comment, page)
class EveryViewTest(parameterized.TestCase):
    def test_the_top_five_have_their_figures_in_a_fitting_unit(self, view):
        functions = [
            change("hash", 0.03, file="a.py", called_from=["count", "main"], merged=["old"]),
            change("read", -4e-4, share=-0.01, code="same"),
            change("tiny", 3e-9, share=1.4, code="unknown"),
            *(change(f"rank{n}", 1e-9, code="unknown") for n in (4, 5, 6)),
        ]
        text = view(explained(regressed(), explanation(*functions)))
        for words in (
            "hash (a.py)",
            "+30.0 ms +27.0 ms to +33.0 ms 96%",
            "code changed",
            "called from count, from main;",
            "counted with old",
            "-400 µs -440 µs to -360 µs opposite",
            "same code",
            "+3.00 ns +2.70 ns to +3.30 ns over 100%",
            "rank5",
            "has 1 more",
            "60.0 ms a run in base, 90.0 ms in head",
            "200 M in base, 300 M in head (+50.00%, by valgrind)",
        ):
            self.assertIn(words, text)
        self.assertNotRegex(text, "rank6|Layout|To see which")

    def test_a_caller_whose_code_changed_is_named_once(self, view):
        functions = [change(name, code="same", changed_caller="parse") for name in ("a", "b")]
        text = view(explained(regressed(), explanation(*functions)))
        self.assertIn("2 of these run under parse, whose code changed.", text)

    def test_a_caller_has_no_row_if_a_larger_change_has_none(self, view):
        functions = [change(f"f{n}", 0.01) for n in range(6)]
        callers = [change("large", 0.02), change("slight", 0.001)]
        text = view(explained(regressed(), explanation(*functions, callers=callers)))
        self.assertRegex(text, "large and its callees.*has 2 more")
        self.assertNotIn("slight", text)

    def test_callees_are_given_where_they_add_something(self, view):
        def with_callees(size):
            whole = Change(difference=size, interval=(size, size))
            return view(explained(regressed(), explanation(change(with_callees=whole))))

        self.assertIn("+50.0 ms with its callees", with_callees(0.05))
        self.assertNotIn("callees", with_callees(0.031))
        text = view(explained(regressed(), explanation(callers=[change("parse", share=None)])))
        self.assertIn("parse and its callees", text)
        self.assertIn("No single function's change is established.", text)
        self.assertIn("too uncertain to give shares", text)

    def test_with_no_function_and_no_count_it_says_so(self, view):
        why = explanation(instructions=Instructions(reason="valgrind is missing"), notes=[REMEDY])
        text = view(explained(regressed(), why))
        self.assertIn("No function's change is established.", text)
        self.assertIn("Instructions were not counted: valgrind is missing.", text)
        self.assertIn(f"Warning: {REMEDY.text}", text)

    def test_one_cause_of_no_profile_is_given_once(self, view):
        why = explanation(pairs=0, seconds=None, instructions=Instructions(), notes=[REMEDY])
        text = view(explained(regressed("a", "b"), why))
        self.assertIn(f"No profile of a, b Warning: {REMEDY.text}", text)
        self.assertEqual(text.count(REMEDY.text), 1)
        self.assertNotRegex(text, "established|Instructions|To see which")

    def test_layout_follows_the_headline(self, view):
        text = view(explained(regressed(), explanation(layout_likely=True)))
        self.assertRegex(text, r"by \d+\.\d%\.( Base is None\.)? Layout is the likely cause: ")
        self.assertEqual(text.count("Layout"), 1)

    def test_only_a_regression_in_time_says_how_to_ask(self, view):
        how = "`explain` input" if view is comment else "--explain or `pairbench explain REPORT`"
        self.assertIn(how, view(regressed()))
        sizes = {"base": took(1, peak_rss=1 << 24), "head": took(1, peak_rss=1 << 26)}
        larger = simulate(lambda call: sizes[call.side], repetitions=15)
        self.assertIn("regressed", view(larger))
        faster = simulate(noisy(0.5), repetitions=15)
        for report in (larger, faster, regressed(contest="commands"), reports.failed()):
            self.assertNotIn("explain", view(report))

    def test_extreme_figures_are_shown(self, view):
        functions = [change("huge", 1e300, share=1e300), change("", 5e-324, share=-1e300)]
        why = explanation(*functions, instructions=Instructions(base=0, head=10**18))
        self.assertIn("+1.0e+300 s", view(explained(regressed(), why)))


class OneViewTest(absltest.TestCase):
    def test_a_long_name_is_whole_within_80_columns(self):
        text = printed(explained(regressed(), explanation(change(LONG, called_from=[LONG]))))
        self.assertLessEqual(max(map(cell_len, text.splitlines())), WIDTH)
        self.assertEqual("".join(text.split()).count(LONG.replace(" ", "")), 2)

    def test_users_text_adds_no_markup_and_no_line(self):
        report, rng = regressed(), random.Random(0)
        as_html = MarkdownIt().enable(["table", "strikethrough"]).render

        def views(text):
            name = text()
            named = change(name, file=text(), merged=[text()], called_from=[text()])
            why = explanation(
                named,
                profiler=text(),
                callers=[change(name)],
                instructions=Instructions(reason=text()),
                notes=[Note(code="any", text=text())],
            )
            one = explained(report, why, profile({(text(), name): (0.02, 0.05)}))
            texts = (render_markdown(one), render_comment(bundle([one], []), "link", 65_000))
            return [*map(as_html, texts), render_html(one)], printed(one)

        def tags(pages):
            return [re.findall(r"<[^\s>]*", page) for page in pages]

        expected, _ = views(lambda: f"word{rng.random()}")
        for _ in range(40):
            pages, text = views(lambda: awkward.text(rng))
            self.assertEqual(tags(pages), tags(expected))
            self.assertNoCommonElements(set(awkward.CONTROLS) - {"\n"}, "".join([*pages, text]))

    def test_a_workload_that_was_left_out_is_not_sent_to_the_flag_again(self):
        report = explained(regressed("a", "b"), explanation())
        report.outcome.workloads[1] = regressed("a", "b").outcome.workloads[1]
        self.assertIn("To explain b too, use `pairbench explain REPORT`", terminal(report))
        self.assertNotIn("input", comment(report))

    def test_the_annotation_names_the_workloads_with_a_layout_cause(self):
        report = explained(regressed("a", "b"), explanation(layout_likely=True))
        self.assertIn("%0ALayout is the likely cause in a, b: ", annotation(report))

    def test_a_comment_on_many_explained_reports_fits_with_the_regression_first(self):
        functions = [change(LONG, called_from=[LONG] * 3, merged=[LONG] * 9)] * 9
        why = explanation(*functions, callers=functions, layout_likely=True)
        quiet = explained(simulate(noisy(1), [*map(workload, "abcdefgh")], repetitions=6), why)
        entries = [quiet.model_copy(update={"entry": f"e{n}"}) for n in range(40)]
        entries.append(explained(regressed(), why).model_copy(update={"entry": "last"}))
        text = render_comment(bundle(entries, []), "link", 65_000)
        self.assertLessEqual(len(text.encode()), 65_000)
        shown = re.findall("#### (.*): Where", text)
        self.assertEqual(shown[0], "last")
        self.assertIn(f"do not fit here: {321 - len(shown)}.", text)
        self.assertIn("entries.**\n\nLayout is the likely cause in e0, e1", text)
        self.assertEndsWith(text, "(link)\n")


if __name__ == "__main__":
    absltest.main()
