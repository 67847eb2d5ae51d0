// Loaded into each Node process of a profiled run. It has child processes profiled too, and notes
// how long each thread waited for a CPU.

const fs = require("node:fs");
const path = require("node:path");
const { isMainThread, threadId } = require("node:worker_threads");

const folder = process.env.PAIRBENCH_PROFILES;

// Returns the nanoseconds for which this thread has run, and has waited to run. Linux only.
function clocks() {
  try {
    return fs.readFileSync("/proc/thread-self/schedstat", "utf8").split(" ", 2).map(Number);
  } catch {
    return [0, 0];
  }
}

const start = clocks();
process.on("exit", () => {
  const seconds = clocks().map((value, index) => (value - start[index]) / 1e9);
  fs.writeFileSync(path.join(folder, `${process.pid}.${threadId}.clocks`), seconds.join(" "));
});

if (isMainThread) {
  process.execPath = path.join(folder, "node");
  // Node writes no profile when a signal ends it, as happens to servers and pools of workers.
  process.on("SIGTERM", () => {
    if (process.listenerCount("SIGTERM") === 1) process.exit(143);
  });
}
