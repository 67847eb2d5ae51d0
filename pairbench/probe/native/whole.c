#include "runs.h"

#include "cpus.h"
#include "orphans.h"
#include "procfs.h"
#include "tree.h"

#define SHORTEST_LOOK (MILLISECOND / 4)

/* Looks often enough to place a wait of a thousandth of the run, and no more often. */
static bool await_watching(struct child *child, const struct job *job, int64_t until) {
  static struct tree tree;
  watch_tree(&tree, child, job->scratch);
  be_urgent(true);
  for (int64_t last = child->started;;) {
    int64_t pause = most(SHORTEST_LOOK, (last - child->started) / 1000);
    await_child(child, least(until, now() + pause));
    int64_t time = now();
    look_at_tree(&tree, time - last, time - last > 3 * pause);
    if (child->ended || time >= until) break;
    last = time;
  }
  be_urgent(false);
  return child->ended != 0;
}

static void run_one(struct child *child, const struct job *job, const struct request *request) {
  struct reads before = {-1, -1};
  if (request->mode == MODE_INSPECTED) before = descendants_reads();
  child->alone = true;
  if (!start_child(child, job, 0)) return;

  int64_t timeout = child->started + request->timeout;
  int64_t until = least(timeout, request->deadline);
  bool exited = request->mode == MODE_WATCHED ? await_watching(child, job, until)
                                              : await_child(child, until);
  enum ending cut = until == timeout ? TIMED_OUT : OUT_OF_BUDGET;
  reap_child(child, child->ready_on ? READY : exited ? EXITED : cut);
  if (request->mode != MODE_LINGERING) settle_orphans(child, 1);
  release_child(child);

  if (before.bytes >= 0) {
    struct reads after = descendants_reads();
    child->result.figures.read_bytes = after.bytes - before.bytes;
    child->result.figures.read_calls = after.calls - before.calls;
  }
}

void run_whole(const struct request *request) {
  static struct child child;
  for (const char *next = request->order; *next; next++) {
    run_one(&child, &request->jobs[*next - '0'], request);
    add_reply(&child.result);
    if (child.result.figures.ending != EXITED || child.result.figures.status != 0) return;
  }
}
