/* The mode in which two jobs are alive at once, and take turns to run. */
#include "modes.h"

#include <signal.h>

#include "await.h"
#include "cpus.h"
#include "orphans.h"
#include "tree.h"
#include "wire.h"

static struct child children[2];
static struct tree trees[2];

/* Lets a side run until `until`, stops it, and returns the turn's length. A side that is `alone`
 * is not stopped, as nobody waits for a turn. */
static int64_t take_turn(int side, int64_t began, int64_t until, bool alone) {
  struct child *child = &children[side];
  if (!await_child(child, until)) sample_tree(&trees[side], now() - began, false);
  if (child->ended) {
    kill(-child->pid, SIGKILL); /* What it left behind must not run in the other's turns. */
    return child->ended - began;
  }
  if (!alone) kill(-child->pid, SIGSTOP);
  return now() - began;
}

void run_sliced(const struct request *request) {
  int64_t elapsed[2] = {0, 0};
  int started = 0;
  int64_t timeout = now() + 2 * request->timeout;
  int64_t until = min(timeout, request->deadline);
  /* CPUs differ in speed from moment to moment, so sides that need only one get the same one. */
  if (request->one_cpu) pin_to_this_cpu(true);

  /* A side that fails does not end the other, which may have a lock to give back. */
  for (int side = 0; started < 2 || !children[0].ended || !children[1].ended; side = !side) {
    struct child *child = &children[side];
    int64_t began;
    if (side == started) {
      if (!start_child(child, &request->jobs[request->order[side] - '0'], side)) break;
      began = child->started;
      watch_tree(&trees[side], child, NULL);
      if (++started == 2) {
        set_prompt_wakeups(true);
        if (request->one_cpu && !request->cold) pin_to_this_cpu(false);
        trees[0].other_group = children[1].pid;
        trees[1].other_group = children[0].pid;
      }
    } else {
      if (child->ended) continue;
      if (request->cold) evict_caches();
      began = now();
      if (began >= until) break;
      kill(-child->pid, SIGCONT);
    }
    bool alone = started == 2 && children[!side].ended && !request->cold;
    /* A busy machine makes turns overrun. Each makes up for that, to keep the two times level. */
    int64_t length = max(elapsed[!side] - elapsed[side] + request->turn / 2, request->turn / 4);
    if (started == 2 && children[!side].ended) length = request->turn;
    elapsed[side] += take_turn(side, began, min(began + length, until), alone);
  }

  set_prompt_wakeups(false);
  if (request->one_cpu) pin_to_this_cpu(false);
  enum ending limit = now() < request->deadline ? TIMED_OUT : OUT_OF_BUDGET;
  for (int side = 0; side < started; side++) {
    reap_child(&children[side], children[side].ended ? EXITED : limit);
    children[side].result.elapsed = elapsed[side];
  }
  clean_up_orphans(children, started);
  for (int side = 0; side < started; side++) {
    release_child(&children[side]);
    children[side].result.first_stdout = ABSENT; /* It would include the other side's turns. */
    add_to_reply(&children[side].result);
  }
  if (started < 2) add_to_reply(&children[started].result);
}
