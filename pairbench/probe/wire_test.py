"""Generated jobs cross the wire unchanged, and a short or mismatched message is an error."""

import json
import os
import random
import shutil
import subprocess
from unittest import mock

from absl.testing import absltest, parameterized

from pairbench.errors import AbortError
from pairbench.probe import client, wire
from pairbench.probe.invocation import MAX_BATCH
from pairbench.testing import processes
from pairbench.testing.processes import LIMITS, make_job, shell_job

SEEDS = range(40)


def random_word(rng):
    size = rng.choice((0, 1, 3, 50, 5000, 30_000))
    return os.fsdecode(rng.randbytes(size).replace(b"\0", b"="))


def nul_ended(words):
    return b"".join(os.fsencode(word) + b"\0" for word in words)


class WireTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = processes.new_folder(self)

    def exchange(self, request):
        done = subprocess.run([client.LAUNCHER], input=request, capture_output=True, check=True)
        return done.stdout

    def fields(self, job):
        return wire.request_fields("watched", [job], [0], LIMITS)

    def test_two_jobs_each_get_their_own_arguments_and_environment(self):
        probe = self.enter_context(client.Probe())
        for seed in SEEDS:
            rng = random.Random(seed)
            words = [random_word(rng) for _ in range(rng.randint(1, 8))]
            variables = {f"V{n}": random_word(rng) for n in range(rng.randint(0, 8))}
            kept = [self.folder / "words", self.folder / "variables"]
            script = 'printf "%s\\0" "$@"'
            jobs = [
                make_job(self.folder, "/bin/sh", "-c", script, "sh", *words, capture=kept[0]),
                make_job(
                    self.folder, shutil.which("env"), "-0", environment=variables, capture=kept[1]
                ),
            ]
            sent = [nul_ended(words), nul_ended(map("=".join, variables.items()))]
            order = rng.sample([0, 0, 1, 1], 4)
            sizes = [seen.stdout_bytes for seen in probe.run(jobs, order, LIMITS)]
            self.assertEqual([path.read_bytes() for path in kept], sent, seed)
            self.assertEqual(sizes, [len(sent[side]) for side in order], seed)

    def test_each_reply_of_a_batch_has_its_own_status_and_tail(self):
        probe = self.enter_context(client.Probe())
        for seed in SEEDS:
            rng = random.Random(seed)
            tails = [rng.randbytes(rng.choice((0, 1, 4095, 4096, 4097, 70_000))) for _ in range(2)]
            codes, jobs = (0, rng.randint(1, 255)), []
            for side, tail in enumerate(tails):
                (self.folder / str(side)).write_bytes(tail)
                script = f"cat {side} >&2; exit {codes[side]}"
                jobs.append(shell_job(self.folder, script, keep_tail=True))
            order = [0] * rng.randint(0, 3) + [1]
            self.assertEqual(
                [(seen.exit_code, seen.stderr_tail) for seen in probe.run(jobs, order, LIMITS)],
                [(codes[side], tails[side][-4096:].decode(errors="replace")) for side in order],
                seed,
            )

    def test_a_request_that_is_cut_short_starts_nothing(self):
        request = wire.encode_request(self.fields(shell_job(self.folder, "touch ran")))
        for size in random.Random(0).sample(range(len(request)), 30):
            self.assertEqual(self.exchange(request[:size]), b"", size)
        self.assertEmpty(list(self.folder.iterdir()))

    def test_a_reply_that_is_cut_short_aborts(self):
        job = make_job(self.folder, str(self.folder / "missing"))
        reply = self.exchange(wire.encode_request(self.fields(job)))
        processes.write_files(self.folder, {"launcher": '#!/bin/sh\nexec /bin/cat "$0.reply"\n'})
        self.enter_context(mock.patch.object(client, "LAUNCHER", self.folder / "launcher"))
        for size in (0, len(reply) - 1, *random.Random(0).sample(range(len(reply)), 20)):
            (self.folder / "launcher.reply").write_bytes(reply[:size])
            with client.Probe() as probe, self.assertRaisesRegex(AbortError, "ended early"):
                probe.run([job], [0], LIMITS)

    def test_a_nul_within_a_word_is_never_sent(self):
        with self.assertRaisesRegex(ValueError, "NUL"):
            wire.encode_request(self.fields(shell_job(self.folder, "a\0b")))

    def test_a_path_can_hold_every_byte(self):
        folder = self.folder / os.fsdecode(bytes(range(1, 256)).replace(b"/", b""))
        folder.mkdir()
        (folder / "cat").symlink_to("/bin/cat")
        (folder / "in").write_text("abc")
        job = make_job(folder, str(folder / "cat"), stdin=folder / "in", capture=folder / "out")
        self.enter_context(client.Probe()).run([job], [0], LIMITS)
        self.assertEqual((folder / "out").read_text(), "abc")

    def test_a_full_batch_of_the_longest_tails_fits_in_a_reply(self):
        (self.folder / "tail").write_text('"\\' * 2048)
        job = shell_job(self.folder, "cat tail >&2", keep_tail=True)
        runs = self.enter_context(client.Probe()).run([job], [0] * MAX_BATCH, LIMITS)
        self.assertEqual([seen.stderr_tail for seen in runs], ['"\\' * 2048] * MAX_BATCH)

    def test_the_order_of_a_requests_fields_does_not_matter(self):
        job = shell_job(self.folder, "echo a >&2; exit 3")
        fields, probe = list(self.fields(job).items()), self.enter_context(client.Probe())
        for seed in range(5):
            random.Random(seed).shuffle(fields)
            with mock.patch.object(wire, "request_fields", return_value=dict(fields)):
                seen = probe.watch(job, LIMITS)
            self.assertEqual((seen.exit_code, seen.stderr_tail), (3, "a\n"))

    @parameterized.parameters(
        ("colour", 1, "unknown or repeated field `colour`"),
        ("job1.path", "/bin/sh", "unknown or repeated field `job1.path`"),
        ("job0.until", None, "no field `job0.until`"),
        ("mode", "sideways", "unknown mode `sideways`"),
        ("mode", ["whole", "whole"], "a list in the field `mode`"),
        *(("cold", bad, "no whole number .* `cold`") for bad in (0.5, -1, "", 1 << 63)),
    )
    def test_a_request_that_does_not_match_aborts_and_starts_nothing(self, name, value, cause):
        job = shell_job(self.folder, "touch ran")
        fields = {**self.fields(job), name: value}
        if value is None:
            del fields[name]
        with (
            mock.patch.object(wire, "request_fields", return_value=fields),
            client.Probe() as probe,
            self.assertRaisesRegex(AbortError, f"does not match.*{cause}"),
        ):
            probe.run([job], [0], LIMITS)
        self.assertEmpty(list(self.folder.iterdir()))

    @parameterized.parameters(
        b"a", b"a\0", b"a\0x\0", b"a\x001\0", b"a\x002\0b\0", b"a\x000\0" * 99
    )
    def test_a_malformed_request_is_an_error(self, body):
        with self.assertRaises(subprocess.CalledProcessError) as raised:
            self.exchange(wire.SIZE.pack(len(body)) + body)
        self.assertRegex(raised.exception.stderr, b"(malformed field|too many fields, at) `a`")

    def real_reply(self):
        with client.Probe() as probe, mock.patch.object(wire, "decode_reply", lambda body: [body]):
            return probe.watch(shell_job(self.folder, "true"), LIMITS)

    def test_the_order_of_a_replys_fields_does_not_matter(self):
        reply = self.real_reply()
        reordered = json.dumps(json.loads(reply), sort_keys=True).encode()
        self.assertEqual(wire.decode_reply(reordered), wire.decode_reply(reply))

    @parameterized.parameters(
        (b'"leftovers":0,', b"", r"missing fields \['leftovers'\]"),
        (b'"errno"', b'"colour":1,"errno"', r"unknown fields \['colour'\]"),
        (b'"parallel"', b'"serial"', r"\['parallel'\], unknown fields \['serial'\]"),
        (b"EXITED", b"VANISHED", "unknown ending 'VANISHED'"),
        (b"[", b"\0", "Expecting value"),
    )
    def test_a_reply_that_does_not_match_aborts(self, old, new, cause):
        with self.assertRaisesRegex(AbortError, f"does not match.*{cause}"):
            wire.decode_reply(self.real_reply().replace(old, new))


if __name__ == "__main__":
    absltest.main()
