/* The mode in which two jobs run at once on one CPU, so that both meet the same noise. */
#include "modes.h"

#include <signal.h>

#include "await.h"
#include "cpus.h"
#include "orphans.h"
#include "wire.h"

/* In a cold pair, the pause between two sweeps of the caches. It is shorter than the time for which
 * the scheduler lets one side run. */
#define SWEEP_PAUSE MILLISECOND

static struct child children[2];

/* Starts the jobs in order, up to the first that cannot start. Returns how many did. */
static int start_sides(const struct job jobs[2]) {
  if (!start_child(&children[0], &jobs[0], 0)) return 0;
  mark_new_children(true);
  bool both = start_child(&children[1], &jobs[1], 1);
  mark_new_children(false);
  return both ? 2 : 1;
}

/* Waits until the children have ended, or the clock reaches `until`. A side that fails does not
 * end the other, which may have a lock to give back. */
static void await_sides(int count, int64_t until, bool cold) {
  for (int running = count; running > 0;) {
    if (cold) evict_caches();
    int64_t wake = cold ? min(now() + SWEEP_PAUSE, until) : until;
    struct child *ended = await_any(children, count, wake);
    if (ended) {
      kill(-ended->pid, SIGKILL); /* What it left behind must not slow the other. */
      running--;
    } else if (wake == until) {
      return;
    }
  }
}

void run_shared(const struct request *request) {
  int64_t until = min(now() + request->timeout, request->deadline);
  pin_to_cpu(request->cpu);
  int started = start_sides(request->jobs);
  if (!request->cold) unpin(); /* A sweep must run on the children's CPU. */
  await_sides(started, until, request->cold);
  if (request->cold) unpin();

  enum ending limit = now() < request->deadline ? TIMED_OUT : OUT_OF_BUDGET;
  for (int side = 0; side < started; side++) {
    reap_child(&children[side], children[side].ended ? EXITED : limit);
  }
  clean_up_orphans(children, started);
  for (int side = 0; side < started; side++) {
    release_child(&children[side]);
    children[side].result.first_stdout = ABSENT; /* It would include the other side's time. */
    add_to_reply(&children[side].result);
  }
  if (started < 2) add_to_reply(&children[started].result);
}
