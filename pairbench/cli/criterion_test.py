"""Measures with Debian's Criterion, through Cargo and without. Its benchmarks state their times."""

import shutil
import subprocess
from pathlib import Path

from absl.testing import absltest

from pairbench.testing.commands import MEASURE, ONE_PAIR, CommandCase, workload

REGISTRY = Path("/usr/share/cargo/registry")

_MANIFEST = """
[package]
name = "sums"
version = "0.1.0"
edition = "2021"

[dev-dependencies]
criterion = "*"

[profile.bench]
opt-level = 0

[[bench]]
name = "one"
harness = false

[[bench]]
name = "two"
harness = false
"""
_CONFIG = f"""
source.crates-io.replace-with = "debian"
source.debian.directory = "{REGISTRY}"
"""
_BENCHMARK = """
use criterion::*;
use std::time::Duration;

fn sum(c: &mut Criterion) {
    let each = Duration::from_nanos(NANOSECONDS);
    c.bench_function("sum", |b| {
        b.iter_custom(|count| {
            std::thread::sleep(Duration::from_millis(count));
            each * count as u32
        })
    });
}
criterion_group!(all, sum);
criterion_main!(all);
"""
_FROM_VARIABLE = 'std::env::var("STEP").map_or(7, |text| text.parse().unwrap())'


@absltest.skipUnless(
    shutil.which("cargo") and any(REGISTRY.glob("criterion-[0-9]*")),
    "needs Cargo and Debian's Criterion, which .ci/run installs",
)
class CriterionTest(CommandCase):
    def medians(self, *arguments):
        cells = workload(self.report(*arguments, *ONE_PAIR))["cells"]
        return {
            c["label"]: (c["base"]["median"], c["head"]["median"]) for c in cells if "label" in c
        }

    def test_each_target_and_side_has_its_own_results(self):
        self.write(
            {
                "Cargo.toml": _MANIFEST,
                ".cargo/config.toml": _CONFIG,
                "src/lib.rs": "",  # Its own harness would refuse Criterion's flags.
                "benches/one.rs": _BENCHMARK.replace("NANOSECONDS", _FROM_VARIABLE),
                "benches/two.rs": _BENCHMARK.replace("NANOSECONDS", "123456789"),
            }
        )
        self.environment |= {"CARGO_HOME": str(self.cache), "CARGO_TARGET_DIR": "target"}
        build = ["cargo", "bench", "--no-run", "--quiet"]
        subprocess.run(build, cwd=self.folder, env=self.environment, check=True)

        self.sides("STEP=100 cargo bench", "STEP=300 cargo bench", 'harness = "criterion"')
        self.assertEqual(
            self.medians(*MEASURE),
            {"sums::one::sum": (1e-7, 3e-7), "sums::two::sum": (0.123456789, 0.123456789)},
        )
        self.assertFalse((self.folder / "target/criterion").exists())

        (binary,) = (p for p in self.folder.glob("target/release/deps/one-*") if not p.suffix)
        direct = self.medians("measure", "--base-binary", binary, "--head-binary", binary)
        self.assertEqual(direct, {"sum": (7e-9, 7e-9)})


if __name__ == "__main__":
    absltest.main()
