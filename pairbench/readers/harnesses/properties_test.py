"""Generated output of each harness reads back as written, and damage never changes a number."""

import contextlib
import json
import random
import statistics
from xml.sax.saxutils import quoteattr

from absl.testing import absltest, parameterized

from pairbench.readers.harnesses.readings import NoResultsError
from pairbench.readers.harnesses.registry import collect
from pairbench.testing import processes

SEEDS = range(25)
NOISE = ("", "PASS it on", "3 4 apples", "1\t2 pears", "Benchmarking...", "    x_test.go:9: é", "{")
JUNK = (None, True, "7", "", [], {}, [1], -1, float("nan"), float("inf"), 10**400)


def some_names(rng, letters):
    return ["".join(rng.choices(letters, k=rng.randint(0, 6))) + f"n{n}x" for n in range(5)]


def some_amounts(rng, count):
    return [round(10 ** rng.uniform(-1, 9), 3) for _ in range(count)]


def go(rng):
    """Returns the files that Go would leave, and each figure's true values. So do the next two."""
    lines, truth, verbose = [], {}, rng.random() < 0.5
    for package in ("m/a", "m/b"):
        lines += ["goos: linux", f"pkg: {package}"]
        for part in some_names(rng, "aZ9_/=#-é"):
            name = f"BenchmarkX{part}{rng.choice(('', '-8'))}"
            lines += [name] if verbose else []
            for _ in range(rng.randint(1, 3)):
                time, rate, size = some_amounts(rng, 3)
                head, printed = f"{name:30}\t", rng.choice(("", f"{rng.choice(NOISE)}\n"))
                result = f"{rng.randint(1, 10**9):8}\t{time:12} ns/op\t{rate:7} MB/s\t{size:8} B/op"
                lines.append((printed + head if verbose else head + printed) + result)
                for label, value in (("", time / 1e9), (" [MB/s]", rate * 1e6), (" [B/op]", size)):
                    truth.setdefault(f"{package}.{name}{label}", []).append(value)
        lines += ["PASS", f"ok  \t{package}\t1.5s"]
    return {"stdout": "\n".join(lines) + "\n"}, truth


def google(rng):
    rows, truth = [], {}
    for family, name in enumerate(some_names(rng, 'a<, >/:"\\é')):
        unit, factor = rng.choice((("ns", 1e-9), ("us", 1e-6), ("ms", 1e-3), ("s", 1)))
        own = {"name": name, "family_index": family, "time_unit": unit}
        for _ in range(rng.randint(1, 3)):
            real, cpu, hits = some_amounts(rng, 3)
            figures = {"real_time": real, "cpu_time": cpu, "hits": hits}
            rows.append({**own, "run_type": "iteration", **figures})
            labels = {"": real * factor, " [cpu_time]": cpu * factor, " [hits]": hits}
            for label, value in labels.items():
                truth.setdefault(name + label, []).append(value)
        mean = {"name": f"{name}_mean", "run_type": "aggregate", "aggregate_name": "mean"}
        rows.append({**own, **mean, "real_time": 1e15, "cpu_time": 1e15})
    rng.shuffle(rows)
    return {"results": json.dumps({"benchmarks": rows}, indent=1, ensure_ascii=False)}, truth


def pytest(rng):
    rows, cases, truth = [], [], {}
    for parameters in some_names(rng, 'a[].:/"<&é'):
        name, (median, mean, hits) = f"test_a[{parameters}]", some_amounts(rng, 3)
        node_id, fails = f"t/x.py::C::{name}", len(rows) > 1 and rng.random() < 0.3
        stats = {"median": median, "mean": mean}
        rows.append({"fullname": node_id, "stats": stats, "extra_info": {"hits": hits}})
        body = "<failure/>" if fails else ""
        attributes = f'file="t/x.py" classname="t.x.C" name={quoteattr(name)}'
        cases.append(f"<testcase {attributes}>{body}</testcase>")
        truth |= {} if fails else {node_id: [median], f"{node_id} [hits]": [hits]}
    junit = "\n".join(["<testsuite>", *cases, "</testsuite>"])
    return {"results": json.dumps({"benchmarks": rows}, indent=1), "results.xml": junit}, truth


def damaged(rng, text):
    """Returns the text cut short, with a line lost, repeated or added, or with a junk value."""
    lines = text.split("\n")
    place = rng.randrange(len(lines))
    key, colon, value = lines[place].partition('": ')
    junk = key + colon + json.dumps(rng.choice(JUNK)) + ("," if value.endswith(",") else "")
    middle = rng.choice(([], [lines[place]] * 2, [rng.choice(NOISE), lines[place]], [junk]))
    if rng.random() < 0.2 or (middle == [junk] and not colon):
        return text[: rng.randrange(len(text))]
    return "\n".join([*lines[:place], *middle, *lines[place + 1 :]])


@parameterized.parameters(("go", go), ("google-benchmark", google), ("pytest-benchmark", pytest))
class PropertiesTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = processes.new_folder(self)

    def read(self, harness, files):
        processes.write_files(self.folder, files)
        values = collect(harness, self.folder / "results", self.folder / "stdout", {}).values()
        return {metric.removeprefix("benchmark:"): value for metric, value in values.items()}

    def test_each_figure_is_the_median_of_what_was_written(self, harness, generate):
        for seed in SEEDS:
            files, truth = generate(random.Random(seed))
            values = self.read(harness, files)
            self.assertCountEqual(values, truth, seed)
            for name, written in truth.items():
                self.assertAlmostEqual(values[name] / statistics.median(written), 1, 9, seed)

    def test_damage_gives_an_error_or_no_wrong_number(self, harness, generate):
        checked = 0
        for seed in SEEDS:
            rng = random.Random(seed)
            files, truth = generate(rng)
            for name in rng.choices(sorted(files), k=6):
                with contextlib.suppress(NoResultsError, ValueError):
                    values = self.read(harness, {**files, name: damaged(rng, files[name])})
                    for metric in values.keys() & truth.keys():
                        low, high = min(truth[metric]), max(truth[metric])
                        self.assertBetween(values[metric], low * 0.999999, high * 1.000001, seed)
                        checked += 1
        self.assertGreater(checked, 100)


if __name__ == "__main__":
    absltest.main()
