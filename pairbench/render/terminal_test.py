import io

from absl.testing import absltest, parameterized
from rich.cells import cell_len
from rich.console import Console

from pairbench.formats.contract import Side
from pairbench.render.terminal import WIDTH, print_report
from pairbench.testing import reports
from pairbench.testing.fakes import took
from pairbench.testing.simulation import simulate, workload

NAMES = ["x" * 190, "漢字" * 90, "a\x1b[2J\r\n\x9b\u202e", "[bold]a[/red] :smile:"]
MANY = ["a", "b", "c", "d"]


def view(report, *, details=False, room=WIDTH):
    file = io.StringIO()
    print_report(report, Console(file=file, width=room, color_system=None), details=details)
    return "".join(line.rstrip(" ") + "\n" for line in file.getvalue().split("\n")[:-1])


def words(report, **options):
    return " ".join(view(report, **options).split())


class TerminalTest(parameterized.TestCase):
    def assertFits(self, text):
        self.assertLessEqual(max(map(cell_len, text.splitlines())), WIDTH)
        self.assertNotIn("…", text)

    def test_the_answer_leads_and_the_abba_bound_follows_it(self):
        report = reports.summarized()
        lines = view(report).splitlines()
        self.assertEqual(lines[0], report.outcome.headline)
        self.assertIn("2 of 70", " ".join(lines[1:3]))
        self.assertEqual(words(report).count("2 of 70"), 1)

    def test_the_figures_stand_in_columns(self):
        self.assertEndsWith(
            view(reports.summarized()),
            "base  old\n"
            "head  new\n"
            "\n"
            "metric        base      head  change  verdict\n"
            "elapsed    60.0 ms   66.0 ms  +10.0%  regressed\n"
            "cpu        60.0 ms   66.0 ms  +10.0%  regressed\n"
            "peak_rss  8.00 MiB  8.00 MiB   +0.0%  no-signal\n"
            "\n"
            "To see which function got slower, use --explain or `pairbench explain REPORT`.\n"
            "4 pairs, abba schedule, threshold 3%.\n",
        )

    def test_a_change_across_a_unit_boundary_is_small(self):
        times = {"base": 990e-6, "head": 1.01e-3}
        report = simulate(lambda call: took(times[call.side]), schedule="alternate")
        self.assertIn("elapsed 990 µs 1010 µs +2.0%", words(report))

    def test_a_descriptive_report_has_no_verdict_and_no_threshold(self):
        text = words(reports.summarized(schedule="alternate"))
        self.assertIn("metric base head change elapsed", text)
        self.assertEndsWith(text, "5 pairs, alternate schedule.")

    def test_details_give_each_workload_its_threshold_and_statistics(self):
        workloads = [workload("a"), workload("b", threshold=7.5)]
        text = words(simulate(lambda _: took(1), workloads, schedule="abba"), details=True)
        self.assertContainsInOrder(["Threshold 3%.", "Threshold 7.5%.", "3% to 7.5%"], text)
        self.assertIn("elapsed base 4 1.00 s 1.00 s 1.00 s 0 s", text)

    def test_details_give_each_workload_its_time_to_decide(self):
        report = reports.with_elapsed_cells(reports.summarized(*MANY), seconds_to_decide=9)
        self.assertEqual(words(report, details=True).count("9 s more for elapsed"), len(MANY))

    @parameterized.product(name=NAMES, count=[1, 2, 5], details=[False, True])
    def test_any_name_fits_and_cannot_steer_the_terminal(self, name, count, details):
        sides = (Side(label=name, commit=name), Side(label=name))
        names = [f"{name}{n}" for n in range(count)]
        text = view(reports.summarized(*names, sides=sides, observe=True), details=details)
        self.assertFits(text)
        self.assertIn("60.0 ms", text)
        self.assertTrue(text.replace("\n", "").isprintable(), text)

    @parameterized.parameters(
        ("Benchmark", "Decode", "Nested", "Records/", "compressed=", "true/", "workers-", "16"),
        ("test_", "parse_", "document_", "with_", "comments", "[nested-", "tables-", "large]"),
    )
    def test_a_long_name_breaks_between_its_parts(self, *parts):
        for start in range(8):
            name = "x" * start + "_" + "".join(parts) * 2
            text = view(reports.summarized(name, *MANY))
            table = text[text.index("\nelapsed") :].split("\n\n")[0]
            self.assertEqual([table.count(part) for part in parts], list(map(name.count, parts)))

    def test_a_name_is_not_read_as_markup(self):
        self.assertIn(NAMES[-1], words(reports.summarized(NAMES[-1], "b")))

    @parameterized.product(names=[["a"], [*MANY, NAMES[1]]], details=[False, True])
    def test_extreme_figures_are_shown_in_full(self, names, details):
        report = reports.with_elapsed_cells(
            simulate(lambda _: took(1e17), [workload(n) for n in names], schedule="abba"),
            ratio=None,
            difference=-1e17,
            interval=(-2e17, -3e16),
            verdict="workload-unverified",
        )
        text = view(report, details=details)
        self.assertFits(text)
        for figure in ("-1.0e+17 s", "-2.0e+17", "-3.0e+16", "workload-unverified"):
            self.assertIn(figure, text)

    def test_a_failure_names_the_run_and_spells_out_escapes(self):
        text = view(reports.failed("early\n" * 50 + "\x1b[31mred\x07\r\n" + "y" * 5000))
        self.assertStartsWith(text, "Failed: head exited with 3 in work (run 1, nonzero-exit).")
        self.assertIn("\\x1b[31mred\\x07\n", text)
        self.assertLess(len(text.splitlines()), 25)
        self.assertFits(text)

    def test_a_revision_typed_as_a_hash_is_printed_once(self):
        sides = (Side(label="main", commit="a" * 40), Side(label="b" * 40, commit="b" * 40))
        self.assertIn(
            f"base main at {'a' * 12} head the commit at {'b' * 12} ",
            words(reports.summarized(sides=sides)),
        )

    def test_a_failure_says_what_to_do(self):
        self.assertIn("list 3 in a suite's `exit_codes`", words(reports.failed()))

    def test_an_undecided_report_names_the_flag_that_gives_it_time(self):
        report = reports.with_elapsed_cells(
            simulate(lambda _: took(0.01)), verdict="no-signal", seconds_to_decide=9
        )
        self.assertIn("9 s more for elapsed. Allow for that with --budget.", words(report))

    def test_phases_have_a_table_with_shares_and_a_total(self):
        base = {"read": 100, "solve": 300, "check": 50}
        head = {"read": 100, "solve": 400, "check": 50, "log": {"_tag": "not-run"}}
        text = words(reports.phased(base, head, overlapping=["check"]))
        self.assertIn("phase base head difference verdict", text)
        self.assertIn("solve 300 ms (75%) 400 ms (80%) +100 ms +33.3% regressed", text)
        self.assertIn("check † 50.0 ms", text)
        self.assertIn("total 400 ms (100%) 500 ms (100%)", text)
        self.assertIn("The phase log is not compared: base did not record it.", text)

    def test_an_abort_gives_its_code_and_what_to_do(self):
        report = reports.aborted()
        self.assertStartsWith(words(report), "Aborted (budget-exceeded): ")
        self.assertEndsWith(words(report), report.outcome.next_action)


if __name__ == "__main__":
    absltest.main()
