import re
import shlex

from absl.testing import absltest, parameterized

from pairbench.testing.commands import MEASURE, CommandCase

SUITE = """
[build]
command = "exit 1"
binary = "tool"

[[workload]]
name = "parse [big]"
command = ["{binary}", "a b"]
setup = "true"
rivals = { echo = ["echo"] }

[[workload]]
name = "parse"
command = "{binary} {n}"
parameter = { n = [1, 2] }

[[entry."the other".workload]]
name = "print"
command = ["{binary}"]
"""
LISTING = """\
entry default
  build exit 1
  workload 'parse [big]'
    setup     true
    command   {binary} 'a b'
    rival     echo: echo
  workload parse
    command   {binary} {n}
    scenario  'parse n=1'
    scenario  'parse n=2'
entry 'the other'
  build exit 1
  workload print
    command   {binary}
"""
CHECK = ("check", "--binary", "old/tool")
TWICE = ("--repetitions", "2")


class ListTest(CommandCase):
    def setUp(self):
        super().setUp()
        self.sides("", "")
        self.write({"pairbench.toml": SUITE})

    def test_everything_is_listed_and_nothing_is_built(self):
        self.call("list")
        self.assertEqual(self.stdout, LISTING)

    def test_each_listed_name_selects_itself(self):
        for kind, name in re.findall(r"(?m)^ *(entry|workload|scenario) +(.*)", LISTING):
            self.call("list", "--entry" if kind == "entry" else "--workload", *shlex.split(name))
            self.assertRegex(self.stdout, f"{kind} +{re.escape(name)}\n")
            self.assertEqual(self.stdout.count(f"{kind} "), 1)

    @parameterized.parameters(
        (["parse"], ["parse n=1", "parse n=2"]),
        (["*=2", "parse [big]", "*=2"], ["parse [big]", "parse n=2"]),
        (["pr*"], ["print"]),
    )
    def test_only_the_chosen_workloads_run(self, globs, names):
        chosen = [word for glob in globs for word in ("--workload", glob)]
        report = self.report(*MEASURE, *chosen, *TWICE)
        self.assertEqual([one["name"] for one in report["outcome"]["workloads"]], names)
        self.call(*CHECK, *chosen)
        self.assertEqual(self.stdout.splitlines(), [f"ok  {name}" for name in names])

    @parameterized.parameters(
        (["--workload", "prnt"], 2, "The nearest is 'print'"),
        (["--workload", "print", "--entry", "default"], 2, "It is in 'the other'"),
        (["--workload", "p*"], 1, "several entries with those workloads"),
    )
    def test_a_wrong_choice_is_named(self, words, status, message):
        self.call(*CHECK, *words, status=status)
        self.assertIn(message, self.stderr)

    def test_a_report_of_some_workloads_says_so_and_is_not_published(self):
        self.report(*MEASURE, "--workload", "pr*", *TWICE)
        self.call("show", self.output)
        self.assertIn("only the workloads 'pr*'", " ".join(self.stdout.split()))
        self.call("publish", "--report", self.output, "--site", "site", status=1)
        self.assertIn("only the workloads that --workload chose", self.stderr)

    def test_rivals_are_those_of_the_chosen_workloads(self):
        self.call("rivals", "--binary", "old/tool", "--workload", "*big*", *TWICE)
        self.assertIn("parse [big]", self.stdout)
        self.call("rivals", "--binary", "old/tool", "--workload", "parse", status=1)
        self.assertIn("No chosen workload", self.stderr)

    def test_a_report_is_resumed_only_with_the_same_workloads(self):
        self.write({"newer/tool": "#!/bin/sh\necho other work\n"})  # Nothing is left to decide.
        earlier = self.report(*MEASURE, "--workload", "parse n=1", *TWICE)
        resume = (*MEASURE, "--resume", self.output)
        self.call(*resume, "--workload", "parse", status=1)
        self.assertIn("other workloads: 'parse n=1'. Choose the same with --workload", self.stderr)
        report = self.report(*resume, "--workload", "*=1")
        self.assertEqual(report["runs"][: len(earlier["runs"])], earlier["runs"])


if __name__ == "__main__":
    absltest.main()
