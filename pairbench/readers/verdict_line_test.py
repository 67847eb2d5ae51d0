import json
import random

from absl.testing import absltest, parameterized

from pairbench import phases
from pairbench.formats.workload import Phases
from pairbench.readers.verdict_line import read_verdict_line
from pairbench.readers.verdict_search import StreamError
from pairbench.testing import processes

LINE = (
    '{"_tag":"verdict","phaseDurations":{"préparer":812,"dry-run":2040,'
    '"check":{"_tag":"measured","ms":950},"reporting":{"_tag":"not-recorded"}}}'
)
PHASES = {"préparer": 0.812, "dry-run": 2.04, "check": 0.95, "reporting": "not-recorded"}


def line(durations="{}", counts="{}"):
    return f'{{"_tag":"verdict","phaseDurations":{durations},"counts":{counts}}}\n'


class VerdictLineTest(parameterized.TestCase):
    def read(self, text, **keys):
        path = processes.new_folder(self) / "stream"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_verdict_line(path, Phases(**keys), lambda: None)

    @parameterized.named_parameters(
        ("clean", LINE + "\n"),
        ("no_newline", LINE),
        ("bom_and_crlf", f"\ufeff{LINE}\r\n"),
        ("indented", f"\n  {LINE}  \n\n"),
        ("among_logs", f'start\n{{"_tag":"progress"}}\n{{oops\n[1]\n{LINE}\ndone\n'),
        ("after_binary_output", b"\xff\x00\xfe\n" + LINE.encode()),
        ("after_a_long_line", "x" * (3 << 20) + f"\n{LINE}\n"),
        ("after_a_progress_bar", f"10%\r100%\r{LINE}\n"),
        ("decomposed_accent", LINE.replace("\xe9", "e\u0301")),
        ("beside_a_broken_look_alike", f'{{debug}} next is "_tag": "verdict"\n{LINE}\n'),
        ("beside_a_long_look_alike", f'{LINE}\n{{"log":"_tag","verdict":"{"x" * (1 << 20)}"}}\n'),
        ("mentioned_elsewhere", f'{{"_tag":"plan","next":"verdict"}}\n{LINE}\n'),
    )
    def test_streams_as_programs_write_them_give_the_same_phases(self, text):
        self.assertEqual(self.read(text).phases, PHASES)

    def test_suite_keys_fit_another_programs_line(self):
        data = {"event": {"type": "done"}, "s": {"times": {"a": 2, "b": None}, "n": 7}, "rows": 3}
        found = self.read(
            json.dumps(data),
            line={"event": {"type": "done"}},
            durations="s.times",
            counts=["s.n", "rows"],
            unit="s",
        )
        self.assertEqual(found.phases, {"a": 2, "b": "not-recorded"})
        self.assertEqual(found.counts, {"s.n": 7, "rows": 3})

    def test_intervals_give_their_union_and_mark_the_phase_as_overlapping(self):
        found = self.read(line('{"a":{"intervals":[[0,30],[10,40],[90,100]]},"b":{"us":5}}'))
        self.assertEqual((found.phases, found.overlapping), ({"a": 0.05, "b": 5e-6}, {"a"}))

    def test_the_programs_own_total_is_no_phase(self):
        self.assertEqual(self.read(line('{"a":1,"Total":1}')).phases, {"a": 0.001})

    @parameterized.parameters(
        ("", "stream-invalid", "no line is"),
        ('{"_tag":"progress"}\n', "stream-invalid", "no line is"),
        (f"{LINE}\nx\n{LINE}\n", "stream-invalid", "lines 1 and 3"),
        (line('{"read":1,5}'), "stream-undecodable", "locale put a decimal comma"),
        (LINE[:-9], "stream-undecodable", "line 1 is not JSON"),
        (f"{LINE}\n{LINE[:-9]}", "stream-undecodable", "line 2 .* may be a second verdict line"),
        (f'{{"t":1,{LINE[1:]}\n{{"t":2,{LINE[1:-9]}', "stream-undecodable", "may be a second"),
        (line('{"a":{"ms":1,"s":1}}'), "stream-undecodable", "just one of"),
        (line(counts=f'{{"n":{10**400}}}'), "stream-undecodable", "no number"),
        (f"INFO {LINE}", "stream-undecodable", "no JSON object"),
        (LINE.encode("utf-16"), "stream-undecodable", "UTF-16"),
        (f"\ufefflog\n{LINE}".encode("utf-16-be"), "stream-undecodable", "UTF-16"),
        ("\ufeffdone\n", "stream-invalid", "no line is"),
        ("d\xe9j\xe0 vu\n".encode("latin-1"), "stream-invalid", "no line is"),
        (f"\ufeff{LINE[:-9]}\n{LINE}", "stream-undecodable", "may be a second"),
        (LINE.encode("latin-1"), "stream-undecodable", "not UTF-8"),
        (line('{"a":-1}'), "stream-undecodable", "no duration"),
        (line('{"a":NaN}'), "stream-undecodable", "no duration"),
        (line('{"a":true}'), "stream-undecodable", "no duration"),
        (line('{"a":"12"}'), "stream-undecodable", "no duration"),
        (line('{"a":1,"a":2}'), "stream-undecodable", "'a' is named twice"),
        (line('{"a":{"_tag":"skipped"}}'), "stream-undecodable", "not measured, not-run"),
        (line('{"a":{"intervals":[[2,1]]}}'), "stream-undecodable", "before its start"),
        (line("[1]"), "stream-undecodable", "not an object"),
        (line(counts='{"n":"many"}'), "stream-undecodable", "no number"),
    )
    def test_a_fault_is_named(self, text, code, cause):
        with self.assertRaisesRegex(StreamError, cause) as caught:
            self.read(text)
        self.assertEqual(caught.exception.code, code)

    def test_what_the_python_helper_writes_is_read_back_from_among_any_logs(self):
        logs = [b"\xff\x00", b"{", b"[1]", b'{"_tag":"log"}', b'"_tag" "verdict"', b"", b"50%"]
        for seed in range(200):
            rng = random.Random(seed)
            names = rng.sample(["a", "b.c", "d e", "\xe9", '"', "\n"], rng.randint(1, 5))
            expected, now, writer = {}, 0, phases.Phases(*names)
            for name in names:
                if rng.random() < 0.2:
                    writer.skip(name)
                    expected[name] = "not-run"
                else:
                    writer.mark(name, at=now)
                    expected[name] = rng.randrange(999) / 8
                    now += expected[name]
            writer.finish(at=now)
            busy = [sorted(rng.choices(range(30), k=2)) for _ in range(rng.randint(1, 6))]
            for start, end in busy:
                writer.interval("busy", start, end)
            expected["busy"] = len({second for one in busy for second in range(*one)})
            counts = {name: rng.randrange(10**20) for name in names}
            lines = rng.choices(logs, k=6)
            lines.insert(rng.randint(0, 6), writer.line(counts).encode())
            found = self.read(rng.choice([b"\n", b"\r\n", b"\r"]).join(lines))
            self.assertEqual(found[1:], (expected, {"busy"}, counts), seed)

    def test_a_garbled_line_gives_durations_or_a_fault(self):
        whole = line('{"a":{"intervals":[[0,3]]},"b":{"_tag":"measured","s":2},"c":1}', '{"n":4}')
        rng, faults = random.Random(1), 0
        for _ in range(500):
            place = rng.choice([i for i, letter in enumerate(whole) if letter.isdigit()])
            odd = rng.choice(["-", "[]", "{}", "null", "1e999", "9" * 5000, '"\\ud800"', "7", "}"])
            try:
                found = self.read(whole[:place] + odd + whole[place + rng.randint(0, 1) :])
            except StreamError as error:
                self.assertBetween(len(str(error).encode()), 10, 600)
                faults += 1
            else:
                for value in found.phases.values():
                    self.assertTrue(value == "not-recorded" or 0 <= value < 100, value)
        self.assertBetween(faults, 100, 499)

    def test_a_long_line_is_one_line_and_its_end_is_no_verdict_line(self):
        with self.assertRaisesRegex(StreamError, "lines 2 and 3"):
            self.read("x" * ((1 << 20) + 1) + f"{LINE}\n" * 3)

    def test_with_no_words_to_select_by_a_broken_line_is_still_passed_over(self):
        self.assertEqual(self.read(f"{{oops\n{LINE}\n", line={}).phases, PHASES)


if __name__ == "__main__":
    absltest.main()
