import errno
import json
import os
import random
import resource
import tempfile
import tracemalloc
from pathlib import Path
from unittest import mock

from absl.testing import absltest, parameterized

from pairbench.errors import PairbenchError
from pairbench.formats import report_file
from pairbench.formats.report_file import check_writable, load_report, printed_json, save_report
from pairbench.testing import reports


class ReportFileTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.path = self.folder / "report.json"
        self.report = reports.summarized("日本語")

    def edited(self, **fields):
        return json.dumps(self.report.model_dump(mode="json") | fields)

    def refusal(self, text):
        self.path.write_text(text)
        with self.assertRaises(PairbenchError) as caught:
            load_report(self.path)
        return str(caught.exception)

    @parameterized.parameters(reports.summarized, reports.failed, reports.aborted)
    def test_a_report_survives_a_round_trip(self, make):
        report = make()
        save_report(report, self.path)
        self.assertEqual(load_report(self.path), report)

    def test_a_whole_number_may_be_written_with_a_point(self):
        text = json.dumps(json.loads(self.report.model_dump_json(), parse_int=float))
        self.assertRegex(text, r'"cpu_count": \d+\.0,')
        self.path.write_text(text)
        self.assertEqual(load_report(self.path), self.report)
        halved = text.replace('"stdout_bytes": ', '"read_calls": 2.5, "stdout_bytes": ')
        self.assertIn("read_calls: input should be a valid integer", self.refusal(halved))

    def test_a_reformatted_report_reads_the_same(self):
        text = self.report.model_dump_json(indent=2).replace("\n", "\r\n")
        self.path.write_bytes(text.encode("utf-8-sig"))
        self.assertEqual(load_report(self.path), self.report)

    def test_a_newer_version_is_named_before_its_unknown_fields(self):
        message = self.refusal(self.edited(schema_version="1.1", later=1))
        self.assertIn("needs a pairbench that reads format '1.1'", message)

    @parameterized.parameters(
        ("", "it is empty"),
        ('{"id": ', "cut short"),
        ("{}\n{}", "line 2"),
        ("[]", "object"),
        ("{}", "did not write it"),
    )
    def test_a_file_that_is_no_report_gets_a_cause(self, text, cause):
        self.assertIn(cause, self.refusal(text))

    def test_a_newer_report_in_a_bundle_is_named_too(self):
        report = json.loads(self.edited(schema_version="2.0"))
        text = json.dumps({"schema_version": "1.0", "reports": [report], "missing": []})
        self.assertIn("needs a pairbench that reads format '2.0'", self.refusal(text))

    def test_a_newer_verdict_method_is_named(self):
        data = json.loads(self.edited())
        data["contract"]["policy"]["method"]["version"] = 3
        self.assertIn("needs a pairbench that has verdict method 3", self.refusal(json.dumps(data)))

    def test_a_field_of_a_later_release_is_named_with_that_release(self):
        data = json.loads(self.edited(later=1))
        self.assertEndsWith(self.refusal(json.dumps(data)), "later: this field is unknown.")
        data["contract"]["versions"]["pairbench"] = "9.1"
        self.assertIn(
            "unknown. pairbench 9.1 wrote it, and this is", self.refusal(json.dumps(data))
        )

    def test_a_report_with_sorted_keys_and_short_numbers_as_from_jq_reads_the_same(self):
        def shortened(text):
            return int(float(text)) if float(text).is_integer() else float(text)

        data = json.loads(self.edited(), parse_float=shortened)
        self.path.write_text(json.dumps(data, sort_keys=True, indent=2))
        self.assertEqual(load_report(self.path), self.report)

    def test_a_report_that_ends_anywhere_is_cut_short(self):
        text = self.edited()
        for end in random.Random(1).sample(range(1, len(text)), 200):
            self.assertIn("it is cut short", self.refusal(text[:end]))

    def test_a_wrong_field_is_named(self):
        self.assertIn("runs[0].", self.refusal(self.edited(runs=[{"elapsed": "fast"}])))

    def test_a_run_must_belong_to_a_scenario(self):
        run = self.report.runs[0].model_dump() | {"workload": "other"}
        self.assertIn("runs[0] belongs to no scenario", self.refusal(self.edited(runs=[run])))

    def test_a_report_that_could_not_be_read_again_is_not_written(self):
        large = self.report.model_copy(update={"id": "x" * (1 << 20)})
        with mock.patch.object(report_file, "LIMIT_MIB", 1):
            self.assertRaisesRegex(PairbenchError, "limit of 1 MiB", save_report, large, self.path)
            self.assertRaisesRegex(PairbenchError, "limit of 1 MiB", printed_json, large)
        self.assertEmpty(list(self.folder.iterdir()))

    def test_only_a_small_report_is_printed_with_indentation(self):
        large = self.report.model_copy(update={"id": "x" * (1 << 20)})
        self.assertEqual(printed_json(large), large.model_dump_json())
        self.assertEqual(printed_json(self.report), self.report.model_dump_json(indent=2))

    def test_a_lack_of_room_is_found_beforehand(self):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
        try:
            self.assertRaisesRegex(PairbenchError, "too large", check_writable, self.path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    def test_a_failed_write_leaves_the_old_file_and_nothing_else(self):
        self.path.write_text("old")
        full = OSError(errno.ENOSPC, "No space left")
        with (
            mock.patch.object(os, "fsync", side_effect=full),
            self.assertRaisesRegex(PairbenchError, "No space left"),
        ):
            save_report(self.report, self.path)
        self.assertEqual([path.read_text() for path in self.folder.iterdir()], ["old"])

    def test_a_reader_of_the_old_file_is_not_disturbed(self):
        self.path.write_text("old")
        with self.path.open() as reader:
            save_report(self.report, self.path)
            self.assertEqual(reader.read(), "old")

    def test_a_link_is_written_through(self):
        self.path.symlink_to("target.json")
        save_report(self.report, self.path)
        self.assertEqual(load_report(self.folder / "target.json"), self.report)

    def test_a_small_report_needs_little_memory(self):
        save_report(self.report, self.path)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        load_report(self.path)
        self.assertLess(tracemalloc.get_traced_memory()[1], 32 << 20)

    def test_a_pipe_is_read(self):
        report, (reader, writer) = reports.aborted(), os.pipe()
        self.addCleanup(os.close, reader)
        with os.fdopen(writer, "w") as pipe:
            pipe.write(report.model_dump_json())
        self.assertEqual(load_report(Path(f"/dev/fd/{reader}")), report)

    def test_a_pipe_is_written_to_and_not_replaced(self):
        os.mkfifo(self.path)
        with os.fdopen(os.open(self.path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
            save_report(reports.aborted(), self.path)
            self.assertEqual(json.loads(pipe.read())["outcome"]["kind"], "aborted")

    def test_checking_a_path_changes_nothing(self):
        self.path.write_text("old")
        check_writable(self.path)
        self.assertEqual([path.read_text() for path in self.folder.iterdir()], ["old"])

    @parameterized.parameters(
        (".", "it is a folder"), ("absent/r.json", "No such file"), ("x" * 300, "too long")
    )
    def test_an_unwritable_path_is_found_beforehand(self, name, cause):
        with self.assertRaisesRegex(PairbenchError, cause):
            check_writable(self.folder / name)


if __name__ == "__main__":
    absltest.main()
