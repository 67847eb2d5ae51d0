// Loaded into every Node process of a run. It adds pairbench's reporter to Vitest's arguments,
// and shortens the benchmarks in Vitest's workers.

const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

// Tinybench's defaults, in milliseconds and iterations, and what replaces each.
const SHORTER = { time: 100, warmupTime: 100, iterations: 10, warmupIterations: 5 };

function addArguments(argv) {
  const added = ["--run", `--reporter=${path.join(__dirname, "reporter.mjs")}`];
  // A reporter that is named replaces the default one, which prints the errors.
  if (!argv.some((word) => word.startsWith("--reporter"))) added.push("--reporter=default");
  const pattern = process.env.PAIRBENCH_VITEST_PATTERN;
  if (pattern) added.push(`--testNamePattern=${pattern}`);
  const end = argv.indexOf("--");
  const missing = added.filter((word) => !argv.includes(word));
  argv.splice(end < 0 ? argv.length : end, 0, ...missing);
}

// Returns Tinybench's ES module, which is the one that Vitest imports.
function findTinybench(vitest) {
  const entry = createRequire(fs.realpathSync(vitest)).resolve("tinybench");
  return pathToFileURL(path.join(path.dirname(entry), "index.js")).href;
}

function shortenBenchmarks({ Bench, Task }) {
  const defaults = new Bench();
  const before = (prototype, method, benchOf) => {
    const original = prototype[method];
    prototype[method] = function (...args) {
      const bench = benchOf(this);
      for (const [option, value] of Object.entries(SHORTER)) {
        if (bench && bench[option] === defaults[option]) Reflect.set(bench, option, value);
      }
      return original.apply(this, args);
    };
  };
  before(Task.prototype, "warmup", (task) => task.bench); // Vitest 4 and older
  before(Bench.prototype, "run", (bench) => bench);
}

// Vitest 2 ignores a pattern for benchmarks. So those that are not wanted do nothing, once.
function emptyOtherBenchmarks({ Task }) {
  const { warmup } = Task.prototype;
  Task.prototype.warmup = function (...args) {
    if (!` > ${process.env.PAIRBENCH_VITEST_NAME}`.endsWith(` > ${this.name}`)) {
      this.fn = () => {};
      Object.assign(this.bench, { time: 0, warmupTime: 0, iterations: 1, warmupIterations: 1 });
    }
    return warmup.apply(this, args);
  };
}

// A Tinybench that cannot be found or changed only makes the run longer.
const script = process.argv[1] ?? "";
if (/^vitest(\.mjs)?$/.test(path.basename(script))) {
  addArguments(process.argv);
  try {
    process.env.PAIRBENCH_TINYBENCH = findTinybench(script);
  } catch {}
} else if (process.env.PAIRBENCH_TINYBENCH) {
  const tinybench = import(process.env.PAIRBENCH_TINYBENCH);
  tinybench.then(shortenBenchmarks).catch(() => {});
  if (process.env.PAIRBENCH_VITEST_NAME) tinybench.then(emptyOtherBenchmarks).catch(() => {});
  delete process.env.PAIRBENCH_TINYBENCH; // A program that a benchmark starts has no use for it.
}
