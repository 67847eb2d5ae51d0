import json
import tempfile
from pathlib import Path

from absl.testing import absltest, parameterized

from pairbench.errors import PairbenchError
from pairbench.formats.suite import MAX_WORKLOADS, Suite
from pairbench.formats.suite_file import load_suite

WORKLOAD = '[[workload]]\nname = "café"\ncommand = ["{binary}"]\n'
BROAD = WORKLOAD + '[fixture.b]\nkind = "broad"\n'


class SuiteFileTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.path = Path(self.enter_context(tempfile.TemporaryDirectory())) / "suite.toml"

    def load(self, text, encoding="utf-8"):
        self.path.write_bytes(text.encode(encoding))
        return load_suite(self.path)

    def refusal(self, text, encoding="utf-8"):
        with self.assertRaises(PairbenchError) as caught:
            self.load(text, encoding)
        self.assertIn(str(self.path), str(caught.exception))
        return str(caught.exception)

    def test_a_workload_needs_only_a_name_and_a_command(self):
        (workload,) = self.load(WORKLOAD).workload
        self.assertEqual((workload.name, workload.same_work), ("café", "stdout"))
        self.assertEqual(workload.metrics, ["elapsed", "first_stdout", "cpu", "peak_rss"])

    def test_data_is_not_held_to_the_rules_for_keys(self):
        values = ["caf\xe9", "cafe\u0301", "0." * 32 + "ip6.arpa"]
        keys = f"parameter.x = {json.dumps(values)}\nenv.X = '{{x}}'\n"
        self.assertEqual(self.load(WORKLOAD + keys).workload[0].parameter["x"], values)

    def test_half_a_surrogate_pair_in_a_key_is_refused(self):
        self.path = self.path.with_suffix(".json")
        workload = {"name": "a", "command": "true", "env": {"\ud800": "x"}}
        self.assertIn("surrogate", self.refusal(json.dumps({"workload": [workload]})))

    def test_quantities_may_have_units(self):
        keys = 'threshold = "2.5%"\nfloors = { elapsed = "2s", peak_rss = "1.5MiB" }\n'
        (workload,) = self.load(WORKLOAD + keys).workload
        self.assertEqual(workload.threshold, 2.5)
        self.assertEqual((workload.floors.elapsed, workload.floors.peak_rss), (2, 3 << 19))

    def test_an_entry_has_the_suites_build_unless_it_has_its_own(self):
        def entry(name):
            return WORKLOAD.replace("workload", f"entry.{name}.workload")

        builds = '[build]\nbinary = "shared"\n[entry.b.build]\nbinary = "own"\n'
        entries = self.load(builds + WORKLOAD + entry("a") + entry("b")).entries
        binaries = {name: one.build.binary for name, one in entries.items()}
        self.assertEqual(binaries, {"default": "shared", "a": "shared", "b": "own"})

    @parameterized.parameters(
        (r"until = 'port \d+'", "write [0-9]"),
        ("until = 'x*'", "before anything is printed"),
        ("ignore = ['(']", "not a regular expression"),
        ("same_work = 'counts'", "add `phases`"),
        ("phases = { source = 'metrics' }", "pass that to the program"),
        ("phases = { duration = 'x' }", "nearest valid key is 'durations'"),
        ("pristine = ['a/in', 'b/in']", "named twice"),
        ("[build]\ncopy = ['../x']", "inside the checkout"),
        ("[build]\ntarget = '//:a'\nbinary = 'a'", "takes the place of"),
    )
    def test_keys_that_cannot_work_are_refused(self, keys, cause):
        self.assertIn(cause, self.refusal(WORKLOAD + keys))

    def test_a_suite_survives_a_round_trip(self):
        suite = self.load(BROAD + 'bytes = "2KiB"')
        self.assertEqual(Suite.model_validate(suite.model_dump(exclude_unset=True)), suite)

    def test_a_file_saved_on_windows_reads_like_a_clean_one(self):
        text = '[[workload]]\nname = "a"\ncommand = """\none\ntwo"""\n'
        self.assertEqual(self.load(text.replace("\n", "\r\n"), "utf-8-sig"), self.load(text))

    @parameterized.parameters("utf-16", "cp1252")
    def test_another_encoding_is_named_as_the_cause(self, encoding):
        self.assertIn("Save it as UTF-8", self.refusal(WORKLOAD, encoding))

    def test_only_known_names_in_single_braces_are_placeholders(self):
        suite = self.load(WORKLOAD.replace("{binary}", "{} {hash} {{left}} {scratch}"))
        self.assertEqual(suite.workload[0].placeholders, {"scratch"})

    @parameterized.parameters(
        (WORKLOAD.replace("workload", "workloads"), "", "workloads", "workload"),
        (WORKLOAD + 'same-work = "none"', "workload[0]: ", "same-work", "same_work"),
        (WORKLOAD.replace("name", "NAME"), "workload[0]: ", "NAME", "name"),
        (WORKLOAD + "floors.rss = 1", "workload[0].floors: ", "rss", "peak_rss"),
        (WORKLOAD + "[build]\nidentities = []", "build: ", "identities", "identity"),
        (BROAD + "file = 3", "fixture.b: ", "file", "files"),
    )
    def test_an_unknown_key_is_named_with_the_nearest_valid_one(self, text, place, key, valid):
        expected = f"{place}unknown key {key!r}; the nearest valid key is {valid!r}"
        self.assertIn(expected, self.refusal(text))

    @parameterized.parameters(
        ("", "is empty"),
        ("# To do.", "[[workload]]"),
        (WORKLOAD.replace("\n", "\r"), "lines end in CR alone"),
        ("version =\N{NO-BREAK SPACE}1", "has a no-break space"),
        ("\N{ZERO WIDTH SPACE}version = 1", "has a zero width space"),
        (WORKLOAD.replace("[[workload]]", "[workload]"), "double brackets"),
        (WORKLOAD + "threshold = 2%", "(at line 4, column 14) in 'threshold = 2%'"),
        ("version =\N{NO-BREAK SPACE}1", r"in 'version =\xa01'"),
        (WORKLOAD + "cwd = \u201csrc\u201d", "Use straight quotes"),
        (WORKLOAD + 'name = "b"', "in 'name = \"b\"'"),
        ("version = 2\nlater = 1", "has version 2, and this pairbench reads up to 1"),
        ('[[workload]]\nname = "a"', "workload[0].command: this key is required"),
        (WORKLOAD.replace('"{binary}"', '"a", 1'), "command: must be a string or a list of"),
        (WORKLOAD.replace("{binary}", " "), "the command is empty"),
        (WORKLOAD.replace("{binary}", r"\u0000"), "wrong: workload[0].command: a NUL"),
        (WORKLOAD.replace("binary", "left"), "list `fixtures`"),
        (WORKLOAD * 2, "'café' is named twice"),
        (WORKLOAD + 'fixtures = ["x"]', "unknown fixture 'x' (defined: none)"),
        (WORKLOAD + 'fixtures = "x"', "fixtures: must be a list"),
        (WORKLOAD + 'same_work = "inputs"', "go together"),
        (WORKLOAD + 'same_work = "sorted"', "'sorted-lines'"),
        (WORKLOAD + "threshold = 100", "threshold: input should be less than 100"),
        (WORKLOAD + "threshold = nan", "threshold: input should be"),
        (WORKLOAD + 'threshold = "2,5"', "'2,5' is not a percentage"),
        (WORKLOAD + 'slicing = "no"', "slicing: input should be a valid boolean, not 'no'"),
        (WORKLOAD + "floors = 1", "floors: must be a table"),
        (WORKLOAD + "floors.user_cpu = 1", "user_cpu has a floor but is not judged"),
        (WORKLOAD + "floors.cpu = 1e30", "floors.cpu: input should be less than"),
        (WORKLOAD + f"workers = {10**19}", "workers: input should be less than"),
        (WORKLOAD + '[fixture]\nkind = "broad"', "[fixture.NAME]"),
        (WORKLOAD + "[fixture.command]\nkind = 1", "fixture.command.kind: input should be 'b"),
        (BROAD + "depth = 3", "only a deep fixture has a depth"),
        (BROAD + "files = 0", "fixture.b.files"),
        (BROAD + 'bytes = "5MiB"', "8 GiB for a root"),
    )
    def test_a_wrong_suite_gets_a_message_that_names_the_cause(self, text, cause):
        self.assertIn(cause, self.refusal(text))

    def test_the_number_of_workloads_is_limited(self):
        tables = [WORKLOAD.replace("café", str(n)) for n in range(MAX_WORKLOADS + 1)]
        self.assertLen(self.load("".join(tables[1:])).workload, MAX_WORKLOADS)
        self.assertIn("at most 1000", self.refusal("".join(tables)))

    def test_a_long_value_is_not_quoted_in_full(self):
        self.assertLess(len(self.refusal("a" * 5000 + " = 1")), 1000)

    def test_a_json_suite_cannot_hide_a_key_or_hold_half_a_character(self):
        self.path = self.path.with_suffix(".JSON")
        text = '{"workload": [{"name": "a",\n"command": %s}]}'
        self.assertIn("'name' is named twice", self.refusal(text % '"x", "name": "b"'))
        self.assertIn("surrogates not allowed", self.refusal(text % r'"\ud800"'))
        self.assertIn("straight quotes", self.refusal(text % "\u201cx\u201d"))

    def test_names_that_look_alike_are_one_name(self):
        text = WORKLOAD + 'fixtures = ["%s"]\n[fixture."%s"]\nkind = "broad"\n'
        one, other = "\xe9", "e\u0301"
        self.assertEqual(self.load(text % (one, other)), self.load(text % (one, one)))
        self.assertIn("named twice", self.refusal(WORKLOAD + WORKLOAD.replace(one, other)))
        twice = text % (one, one) + f'[fixture."{other}"]\nkind = "deep"'
        self.assertIn("named twice", self.refusal(twice))

    def test_a_size_is_rounded_to_whole_bytes(self):
        self.assertEqual(self.load(BROAD + 'bytes = "0.1KiB"').fixture["b"].bytes, 102)

    def test_a_missing_file_is_named_as_the_cause(self):
        with self.assertRaisesRegex(PairbenchError, "suite.toml: No such file"):
            load_suite(self.path)


if __name__ == "__main__":
    absltest.main()
