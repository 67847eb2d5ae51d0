"""What the views show of a harness's benchmarks, and of a server."""

import html
import io
import json
import re

from absl.testing import absltest, parameterized
from rich.console import Console

from pairbench.analysis import outcomes
from pairbench.analysis.summary import recomputed
from pairbench.render.html import render_html
from pairbench.render.markdown import render_markdown
from pairbench.render.terminal import WIDTH, print_report
from pairbench.testing.fakes import FakeExecutor, took
from pairbench.testing.simulation import simulate, workload

LONG = "BenchmarkUnmarshalDeeplyNestedConfiguration/internationalization-2"
BASE = {"BenchmarkA": (100, 1), "BenchmarkB": (100, 1), LONG: (100, 1)}
HEAD = {"BenchmarkA": (800, 1), "BenchmarkB": (100, 3), LONG: (100, 1)}


def terminal(report, *, details=False):
    file = io.StringIO()
    print_report(report, Console(file=file, width=WIDTH, color_system=None), details=details)
    return file.getvalue()


def markdown(report):
    return render_markdown(report).replace("\\", "").split("<details>")[0].replace("|", " ")


def page(report):
    unfolded = render_html(report).split("All metrics")[0].replace("<wbr>", "")
    return html.unescape(re.sub("<[^>]*>", " ", unfolded.split("</style>")[1]))


def words(text):
    return " ".join(text.split())


def go(base=BASE, head=HEAD, names="a", policy=(), **keys):
    """A report of Go benchmarks, each given with its nanoseconds and allocations."""

    def output(call):
        lines = (
            f"{name} 1 {time} ns/op 8 B/op {allocs} allocs/op\n"
            for name, (time, allocs) in (base if call.side == "base" else head).items()
        )
        return "".join(lines).encode()

    workloads = [workload(name, harness="go", **keys) for name in names]
    executor = FakeExecutor(lambda _: took(0.1), output)
    return simulate(executor, workloads, schedule="abba", **dict(policy))


def server(names="a", **policy):
    seen = took(0.1, service_cpu=0.05, service_peak_rss=1 << 20)
    report = simulate(lambda _: seen, [workload(n, metrics=["elapsed"]) for n in names], **policy)
    data = json.loads(report.model_dump_json())
    for scenario in data["contract"]["scenarios"]:
        scenario["service"] = {"commands": {"base": ["s"], "head": ["s"]}, "ready": "ready"}
        scenario["floors"] |= {"service_cpu": 0, "service_peak_rss": 0}
    return recomputed(type(report).model_validate_json(json.dumps(data)))


class BenchmarksTest(parameterized.TestCase):
    @parameterized.product(view=[terminal, markdown, page], names=["a", "abcd"])
    def test_another_figure_is_shown_only_where_it_signals(self, view, names):
        text = words(view(go(names=names)))
        self.assertNotIn("B/op", text)
        self.assertRegex(text, r"allocs/op\]? 1 3 3.00x")
        self.assertNotRegex(text, r"allocs/op\]? 1 1 ")

    def test_details_have_every_figure(self):
        self.assertIn("BenchmarkA [B/op] 8 B 8 B", words(terminal(go(), details=True)))
        self.assertIn(r"BenchmarkA \[B/op\]", render_markdown(go()))
        self.assertIn("BenchmarkA [B/op]", render_html(go()))

    def test_the_table_has_a_row_for_each_benchmark_and_whole_names(self):
        table = terminal(go()).split("\n\n")[2]
        self.assertEqual(
            [words(line) for line in table.splitlines()],
            [
                "metric base head change verdict",
                "BenchmarkA 100 ns 800 ns 8.00x regressed",
                "BenchmarkB 100 ns 100 ns +0.0% no-signal",
                "allocs/op 1 3 3.00x regressed",
                LONG,
                "100 ns 100 ns +0.0% no-signal",
                "geometric mean 2.00x",
            ],
        )

    @parameterized.parameters(terminal, markdown, page)
    def test_the_geometric_mean_covers_what_both_sides_have(self, view):
        text = words(view(go(head=HEAD | {"BenchmarkNew": (5, 1)})))
        self.assertIn("geometric mean 2.00x", text)
        self.assertIn("covers the times of 3 of 4 benchmarks, and has no verdict", text)

    def test_one_benchmark_has_no_geometric_mean(self):
        self.assertNotIn("geometric", terminal(go(head={"BenchmarkA": (5, 1)})))

    def test_a_judged_figure_stands_for_a_benchmark_whose_time_is_not_judged(self):
        text = words(terminal(go(figures=["allocs/op"])))
        self.assertIn("BenchmarkA [allocs/op] 1 1 +0.0% no-signal", text)

    @parameterized.parameters(terminal, markdown, page)
    def test_the_geometric_mean_is_not_of_times_that_the_table_hides(self, view):
        self.assertNotIn("geometric", view(go(figures=["allocs/op"])))

    @parameterized.parameters(terminal, page)
    def test_an_overview_does_not_call_benchmarks_elapsed(self, view):
        self.assertNotIn("elapsed base head", words(view(go(names="abcd"))))
        self.assertIn("elapsed base head", words(view(server("abcd", schedule="abba"))))

    @parameterized.parameters(
        ([77, 25_000, None], 77), ([None, 25_000, None], 25_000), ([None, None, None], 3)
    )
    def test_the_headline_waits_for_the_next_time_and_the_note_for_all(self, waits, expected):
        report = go(head=BASE, names="ab")
        for result in report.outcome.workloads:
            times = dict(zip(BASE, waits, strict=True)) | {"BenchmarkA [B/op]": 3}
            result.cells[:] = [
                cell.model_copy(update={"seconds_to_decide": times.get(cell.name)})
                for cell in result.cells
            ]
        self.assertEqual(outcomes.seconds_to_decide(result), expected)
        longest = "7 h" if any(waits) else "3 s"
        self.assertIn(f"about {longest} more for each", words(terminal(report)))

    @parameterized.product(view=[terminal, markdown, page], baseline=["tip", None])
    def test_an_overlay_is_suggested_if_base_was_built(self, view, baseline):
        report = go(head=HEAD | {"BenchmarkNew": (5, 1)}, policy={"baseline": baseline})
        self.assertEqual("Only head has BenchmarkNew." in words(view(report)), bool(baseline))
        self.assertEqual("`overlay`" in view(report), bool(baseline))

    def test_no_overlay_is_suggested_for_a_removed_benchmark(self):
        report = go(base=BASE | {"BenchmarkOld": (5, 1)}, policy={"baseline": "tip"})
        self.assertNotIn("overlay", terminal(report))


class ServerTest(parameterized.TestCase):
    @parameterized.product(view=[terminal, page], schedule=["abba", "alternate"])
    def test_the_servers_usage_is_shown_and_the_load_generators_is_not(self, view, schedule):
        text = view(server(schedule=schedule))
        shown = set(re.findall(r"\b(\w*(?:cpu|rss|stdout|elapsed))\b", text))
        self.assertEqual(shown, {"elapsed", "service_cpu", "service_peak_rss"})

    @parameterized.parameters(terminal, markdown, page)
    def test_an_overview_has_each_servers_cpu_time(self, view):
        text = words(view(server("abcd", schedule="abba")))
        self.assertEqual(text.split("pairs,")[0].count("service_cpu 50.0 ms"), 4)

    def test_details_have_the_load_generators_usage(self):
        self.assertIn(" peak_rss 8.00 MiB", words(terminal(server(schedule="abba"), details=True)))


if __name__ == "__main__":
    absltest.main()
