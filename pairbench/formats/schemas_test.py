import json
import tomllib
from pathlib import Path

import jsonschema
from absl.testing import absltest, parameterized

from pairbench.formats.schemas import FORMATS, schema_text
from pairbench.testing import reports
from pairbench.testing.simulation import noisy, simulate

FOLDER = Path(__file__).parents[2] / "schemas"


def problems(name, data):
    schema = json.loads((FOLDER / f"{name}.schema.json").read_text(encoding="utf-8"))
    jsonschema.Draft202012Validator.check_schema(schema)
    return [error.message for error in jsonschema.Draft202012Validator(schema).iter_errors(data)]


class SchemasTest(parameterized.TestCase):
    @parameterized.parameters(*FORMATS)
    def test_the_published_schema_is_current(self, name):
        self.assertMultiLineEqual(
            (FOLDER / f"{name}.schema.json").read_text(encoding="utf-8"),
            schema_text(name),
            "Update it with: make schemas",
        )

    @parameterized.named_parameters(
        ("abba", "summarized", lambda: reports.summarized(observe=True)),
        ("alternate", "summarized", lambda: reports.summarized(schedule="alternate")),
        ("adaptive", "summarized", lambda: simulate(noisy(1.03, whole=0.2), budget=6)),
        ("failed", "failed", reports.failed),
        ("aborted", "aborted", reports.aborted),
    )
    def test_a_report_of_any_outcome_is_valid(self, kind, make):
        data = json.loads(make().model_dump_json())
        self.assertEqual(data["outcome"]["kind"], kind)
        self.assertEmpty(problems("report", data))

    def test_a_negative_time_is_invalid(self):
        data = reports.summarized().model_dump(mode="json")
        data["runs"][0]["elapsed"] = -1
        self.assertLen(problems("report", data), 1)

    @parameterized.parameters(
        ('threshold = "2%"\nfloors = { cpu = "1ms", peak_rss = 4096 }', 0),
        ("treshold = 2", 1),
        ("threshold = true", 1),
    )
    def test_the_suite_schema_takes_units_and_refuses_mistakes(self, keys, count):
        data = tomllib.loads(f'[[workload]]\nname = "a"\ncommand = "b"\n{keys}')
        self.assertLen(problems("suite", data), count)


if __name__ == "__main__":
    absltest.main()
