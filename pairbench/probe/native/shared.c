/* The mode in which two jobs run at once on one CPU, so that both meet the same noise. */
#include "modes.h"

#include <signal.h>

#include "await.h"
#include "cpus.h"
#include "orphans.h"
#include "wire.h"

/* In a cold pair, the pause between two sweeps of the caches. It is shorter than a time slice. */
#define SWEEP_PAUSE MILLISECOND

static struct child children[2];

/* Waits until both children have ended, or the clock reaches `until`. A side that fails does not
 * end the other, which may have a lock to give back. */
static void await_both(int64_t until, bool cold) {
  while (!(children[0].ended && children[1].ended) && now() < until) {
    if (cold) evict_caches();
    struct child *ended = await_any(children, 2, cold ? min(now() + SWEEP_PAUSE, until) : until);
    if (ended) kill(-ended->pid, SIGKILL); /* What it left behind must not slow the other. */
  }
}

void run_shared(const struct request *request) {
  int64_t until = min(now() + request->timeout, request->deadline);
  int started = 0;
  pin_to_this_cpu(true);
  while (started < 2 && start_child(&children[started], &request->jobs[started], started)) started++;
  if (!request->cold) pin_to_this_cpu(false); /* A sweep must run on the children's CPU. */
  if (started == 2) await_both(until, request->cold);
  if (request->cold) pin_to_this_cpu(false);

  enum ending limit = now() < request->deadline ? TIMED_OUT : OUT_OF_BUDGET;
  for (int side = 0; side < started; side++) {
    reap_child(&children[side], children[side].ended ? EXITED : limit);
  }
  clean_up_orphans(children, started);
  for (int side = 0; side < started; side++) {
    release_child(&children[side]);
    children[side].result.first_stdout = ABSENT; /* It would include the other side's turns. */
    add_to_reply(&children[side].result);
  }
  if (started < 2) add_to_reply(&children[started].result);
}
