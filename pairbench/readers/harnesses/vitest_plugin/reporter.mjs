// A Vitest reporter that appends one line of JSON to the results: the tree of files, suites and
// benchmarks. Vitest's own JSON differs between versions, and leaves out what failed.

import { appendFileSync } from "node:fs";

function tree(task) {
  // Until Vitest 4 a benchmark is a task. Since then, a test runs any number of them.
  const result = task.meta?.benchmark ? task.result?.benchmark : undefined;
  const inTest = (task.benchmarks ?? [])
    .flatMap((group) => group.tasks)
    .filter((one) => !one.fromStore)
    .map((one) => ({ name: one.name, state: "pass", mean: one.latency.mean, tasks: [] }));
  const only = process.env.PAIRBENCH_VITEST_NAME;
  const emptied = only && task.meta?.benchmark && !` > ${only}`.endsWith(` > ${task.name}`);
  const skipped = emptied || ["skip", "todo"].includes(task.mode) || task.result?.state === "skip";
  // A benchmark that throws in its warm-up is just left without a result.
  const failed = task.result?.state === "fail" || (task.meta?.benchmark && !skipped && !result?.hz);
  return {
    name: task.name,
    state: failed ? "fail" : skipped ? "skip" : "pass",
    mean: result?.hz ? result.mean : undefined,
    tasks: task.tasks?.map(tree) ?? inTest,
  };
}

export default class Reporter {
  onInit(vitest) {
    this.vitest = vitest;
  }

  // Vitest 4 and newer call this one, and Vitest 3 calls both.
  onTestRunEnd() {
    this.onFinished();
  }

  onFinished() {
    if (this.written) return;
    this.written = true;
    const files = this.vitest.state.getFiles();
    const results = {
      package: process.env.npm_package_name ?? "",
      filtered: Boolean(this.vitest.config.testNamePattern),
      files: files.map((file) => ({ ...tree(file), project: file.projectName ?? "" })),
    };
    appendFileSync(process.env.PAIRBENCH_VITEST_RESULTS, `${JSON.stringify(results)}\n`);
  }
}
