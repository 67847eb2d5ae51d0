"""The flame graph's layout, and its page in real Chromium."""

from absl.testing import absltest

from pairbench.analysis.bundling import bundle
from pairbench.formats.profile import MAX_DEPTH
from pairbench.render import flame_graph
from pairbench.render.html import render_html
from pairbench.testing import processes, reports
from pairbench.testing.browser import Browser
from pairbench.testing.profiles import (
    SLOWER_HASH,
    change,
    explained,
    explanation,
    largest_profile,
    profile,
)
from pairbench.testing.simulation import noisy, simulate

MARKUP = "\"'></style></p><script>ran=1</script><img src=x onerror='ran=1'>{{7*7}}" + "w" * 120


def walk(frame):
    yield frame
    for callee in frame.callees:
        yield from walk(callee)


def frames(raw, *findings, most=100):
    root = flame_graph.graph(raw, explanation(*findings), most)
    return {frame.name: frame for frame in walk(root)}


class LayoutTest(absltest.TestCase):
    def test_width_is_the_mean_of_both_sides_and_callees_lie_side_by_side(self):
        found = frames(profile())
        places = {name: (round(f.left, 2), round(f.width, 2)) for name, f in found.items()}
        expected = {"main": (0, 1), "count": (0, 0.6), "hash": (0, 0.47), "read": (0.6, 0.33)}
        self.assertEqual(places, {"all": (0, 1), **expected})
        self.assertEqual(found["hash"].figures, "20.0 ms in base, 50.0 ms in head: +30.0 ms.")

    def test_colour_is_by_the_change_against_the_whole_run(self):
        times = {"rest": (0.5, 0.5), "rare": (1e-3, 3e-3), "a": (0.1, 0.12), "b": (0.4, 0.2)}
        times |= {"named": (0.01, 0.015), "old": (0.1, 0), "new": (0, 0.1)}
        found = frames(profile({(k,): v for k, v in times.items()}), change("named", 0.005))
        self.assertEqual(
            [found[name].colour for name in times],
            ["", "", "slower shade1", "faster shade3", "slower established", *["one-sided"] * 2],
        )
        self.assertEqual(found["old"].figures, "100 ms, only in base.")

    def test_only_the_calls_in_which_a_function_changed_stand_out(self):
        raw = profile({**SLOWER_HASH, ("main", "read", "hash"): (0.01, 0.0101)})
        found = frames(raw, change())
        self.assertEqual(found["count"].callees[0].colour, "slower established")
        self.assertEqual(found["read"].callees[0].colour, "")

    def test_the_path_to_an_established_function_outlasts_wider_frames(self):
        raw = profile({("a", "b", "c"): (1e-4, 2e-4), ("wide",): (1, 1), ("less",): (0.5, 0.5)})
        found = frames(raw, change("c", 1e-4), most=4)
        self.assertCountEqual(found, ["all", "wide", "a", "b", "c"])

    def test_a_tall_narrow_stack_is_folded_unless_it_leads_to_an_established_function(self):
        raw = profile({("wide",): (1, 1), tuple("abcdefghij"): (0.1, 0.2)})
        self.assertEqual([name for name, f in frames(raw).items() if f.folded], ["h", "i"])
        self.assertFalse(any(f.folded for f in frames(raw, change("j", 0.1)).values()))

    def test_a_caption_keeps_the_end_of_a_native_name(self):
        captions = {
            "example.org/a/index.(*Reader).decode": "index.(*Reader).decode",
            "std::__1::map<std::pair<int, int>, int>::find": "map::find",
            "<alloc::vec::Vec<T> as core::ops::Drop>::drop": "<vec::Vec as ops::Drop>::drop",
            "operator<<": "operator<<",
        }
        found = frames(profile({(name,): (1, 1) for name in captions}))
        self.assertEqual({name: found[name].caption for name in captions}, captions)

    def test_impossible_times_stay_within_their_callers(self):
        calls = [(None, 0, 1e18, 1e18), (0, 1, 1e18, 1e18), (0, 2, 1e18, 1e18), (1, 3, 0, 0)]
        calls += [(3, 3, 5, 5), (None, 3, 5e-324, 0)]
        found = frames(profile(calls=calls), change(difference=0))
        widths = {name: frame.width for name, frame in found.items()}
        self.assertEqual(widths, {"all": 1, "main": 1, "read": 0.5, "count": 0.5})

    def test_a_page_of_many_reports_is_bounded_and_draws_the_regression(self):
        why, raw = explanation(), largest_profile()
        quiet = explained(simulate(noisy(1), repetitions=6), why, raw)
        entries = [quiet.model_copy(update={"entry": str(n)}) for n in range(20)]
        entries.append(explained(simulate(noisy(1.5), repetitions=15), why, raw))
        graphs = flame_graph.graphs(entries)
        self.assertLen(graphs, flame_graph.MOST_GRAPHS)
        self.assertIn((20, "work", None), graphs)
        drawn = [frame for root in graphs.values() for frame in walk(root)]
        self.assertLessEqual(len(drawn) - len(graphs), flame_graph.MOST_FRAMES)
        self.assertEqual(render_html(bundle(entries, [])).count("has no flame graph"), 9)


class PageTest(absltest.TestCase):
    def setUp(self):
        super().setUp()
        self.browser, self.page = Browser(self), processes.new_folder(self) / "page.html"

    def open(self, stacks, *findings, **display):
        report = explained(reports.summarized(), explanation(*findings), profile(stacks))
        self.page.write_text(render_html(report))
        self.browser.open(self.page, **display)

    def of_frame(self, name, script):
        """Evaluates a script in which `p` is the named frame."""
        every = "[...document.querySelectorAll('.frames p')]"
        return self.browser.evaluate(
            f"(p => {script})({every}.find(p => p.firstChild.data == {name!r}))"
        )

    def test_a_name_stays_text_and_a_phone_needs_no_scrolling(self):
        found = change(MARKUP, file=MARKUP, merged=[MARKUP], called_from=[MARKUP])
        self.open({(MARKUP,) * MAX_DEPTH: (0.01, 0.04)}, found, width=390)
        self.browser.evaluate("document.querySelectorAll('.frames p')[50].focus()")
        self.assertIn(MARKUP, self.browser.evaluate("document.activeElement.lastChild.innerText"))
        self.assertEqual(self.browser.evaluate("document.querySelectorAll('script,img').length"), 0)
        self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 390)
        self.assertNotIn("Log.entryAdded", [event["method"] for event in self.browser.events])

    def test_focus_zooms_in_and_shows_the_figures(self):
        self.open(SLOWER_HASH, change(), width=390)
        whole = self.of_frame("all", "p.offsetWidth")
        self.assertAlmostEqual(self.of_frame("hash", "p.offsetWidth") / whole, 0.47, delta=0.02)
        self.assertEqual(self.of_frame("hash", "p.innerText"), "hash")
        self.of_frame("hash", "p.focus()")
        self.assertEqual(self.of_frame("hash", "p.offsetWidth"), whole)
        self.assertEqual(self.of_frame("read", "p.offsetWidth"), 0)
        self.assertIn("+30.0 ms (+27.0 ms to +33.0 ms)", self.of_frame("hash", "p.innerText"))

    def test_callees_that_fill_their_caller_stay_in_one_row(self):
        self.open({(f"f{n}",): (0.01 + n / 7e3,) * 2 for n in range(150)}, width=390)
        tops = "new Set([...document.querySelectorAll('.frames p')].map(p => p.offsetTop)).size"
        self.assertEqual(self.browser.evaluate(tops), 2)

    def test_slower_is_red_and_faster_is_blue_in_light_and_in_dark(self):
        stacks = {("up",): (0.01, 0.04), ("down",): (0.04, 0.01)}
        channels = r"getComputedStyle(p).backgroundColor.match(/[\d.]+/g).map(Number)"
        for scheme in ("light", "dark"):
            self.open(stacks, change("up"), scheme=scheme)
            (red, _, blue), down = (self.of_frame(name, channels) for name in ("up", "down"))
            self.assertGreater(red, 2 * blue)
            self.assertGreater(down[2], 1.3 * down[0])


if __name__ == "__main__":
    absltest.main()
