/* The modes that run one job at a time, from its start to its end. */
#include "modes.h"

#include "await.h"
#include "cpus.h"
#include "orphans.h"
#include "procfs.h"
#include "tree.h"
#include "wire.h"

#define MIN_SAMPLING_INTERVAL (MILLISECOND / 4)

static struct child child;
static struct tree tree;

/* Does what `await_child` does, while sampling the child's tasks. The interval grows with the
 * run, and stays short enough to find a wait of a thousandth of it. */
static bool await_watching(struct child *child, int64_t until) {
  watch_tree(&tree, child);
  set_prompt_wakeups(true);
  for (int64_t last = child->started;;) {
    int64_t interval = max(MIN_SAMPLING_INTERVAL, (last - child->started) / 1000);
    bool ended = await_child(child, min(until, now() + interval));
    int64_t time = now();
    sample_tree(&tree, time - last, time - last > 3 * interval);
    if (ended || time >= until) break;
    last = time;
  }
  set_prompt_wakeups(false);
  return child->ended != 0;
}

/* Runs the job that an item of the request's order names, and fills in `child.result`. */
static void run_job(const struct request *request, char index,
                    bool (*await)(struct child *, int64_t), bool keep_descendants) {
  if (!start_child(&child, &request->jobs[index - '0'], 0)) return;
  int64_t timeout = child.started + request->timeout;
  int64_t until = min(timeout, request->deadline);
  bool exited = await(&child, until);
  enum ending limit = until == timeout ? TIMED_OUT : OUT_OF_BUDGET;
  reap_child(&child, child.output.ready_on ? READY : exited ? EXITED : limit);
  if (!keep_descendants) clean_up_orphans(&child, 1);
  release_child(&child);
}

void run_whole(const struct request *request) {
  for (const char *next = request->order; *next; next++) {
    run_job(request, *next, await_child, false);
    add_to_reply(&child.result);
    if (!succeeded(&child.result)) return;
  }
}

void run_lingering(const struct request *request) {
  run_job(request, *request->order, await_child, true);
  add_to_reply(&child.result);
}

void run_watched(const struct request *request) {
  run_job(request, *request->order, await_watching, false);
  if (child.result.ending == EXITED) check_usage(&tree);
  add_to_reply(&child.result);
}

void run_inspected(const struct request *request) {
  struct reads before = descendants_reads();
  run_job(request, *request->order, await_child, false);
  if (before.bytes >= 0 && child.result.ending != NOT_STARTED) {
    struct reads after = descendants_reads();
    child.result.read_bytes = after.bytes - before.bytes;
    child.result.read_calls = after.calls - before.calls;
  }
  add_to_reply(&child.result);
}
