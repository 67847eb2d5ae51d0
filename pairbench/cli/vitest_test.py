"""Measures with the real Vitest that is on PATH. Its benchmarks state their times."""

import json
import shutil
from pathlib import Path

from absl.testing import absltest, parameterized

from pairbench.testing.commands import MEASURE, ONE_PAIR, CommandCase, workload

VITEST = shutil.which("vitest")

_START = """
import * as vitest from "vitest";
const { describe } = vitest;
const step = Number(process.env.STEP);
"""
_UNTIL_4 = """
const bench = (name, body, ms, time = 0) => vitest.bench(name, body, { now: () => (time += ms) });
const skip = vitest.bench.skip;
"""
_SINCE_5 = """
const bench = (name, body, ms) =>
  vitest.test(name, ({ bench }) => bench(name, () => (body(), { overriddenDuration: ms })).run());
const skip = vitest.test.skip;
"""
_BENCHMARKS = """
describe("sum", () => {
  bench("twice", () => {}, step);
  bench("twice", () => {}, 0.25);
  skip("skipped", () => {});
  bench("throws", () => { if (step > 1) throw new Error("broken"); }, 1);
});
"""


@absltest.skipUnless(VITEST, "needs Vitest, which .ci/run installs")
class VitestTest(CommandCase):
    @parameterized.parameters("vitest bench", "npm run --silent bench")
    def test_each_side_reports_its_own_benchmarks(self, command):
        package = Path(VITEST).resolve().parent
        major = int(json.loads((package / "package.json").read_text())["version"].split(".")[0])
        self.write(
            {
                "package.json": '{"type": "module", "scripts": {"bench": "vitest bench"}}',
                "sum.bench.js": _START + (_UNTIL_4 if major < 5 else _SINCE_5) + _BENCHMARKS,
            }
        )
        (self.folder / "node_modules").mkdir()
        (self.folder / "node_modules/vitest").symlink_to(package)
        self.environment["HOME"] = str(self.cache)
        self.sides(f"STEP=0.5 {command}", f"STEP=2 {command}", 'harness = "vitest"')

        cells = [c for c in workload(self.report(*MEASURE, *ONE_PAIR))["cells"] if "label" in c]
        self.assertEqual(
            {c["label"]: c.get("absence") or (c["base"]["median"], c["ratio"]) for c in cells},
            {
                "sum > twice": (0.0005, 4),
                "sum > twice #2": (0.00025, 1),
                "sum > skipped": "skipped",
                "sum > throws": "failed",
            },
        )


if __name__ == "__main__":
    absltest.main()
