#include "runs.h"

#include <signal.h>

#include "cpus.h"
#include "orphans.h"
#include "tree.h"

static struct child children[2];
static struct tree trees[2];

/* Returns the turn's length. The last side alive is not stopped, as nobody waits for a turn. */
static int64_t take_turn(int side, int64_t began, int64_t until, bool alone) {
  struct child *child = &children[side];
  if (!await_child(child, until)) look_at_tree(&trees[side], now() - began, false);
  if (child->ended) {
    kill(-child->pid, SIGKILL); /* What it left behind must not run in the other's turns. */
    return child->ended - began;
  }
  if (!alone) kill(-child->pid, SIGSTOP);
  return now() - began;
}

/* A side that fails does not end the other, which may have a lock to give back. */
void run_sliced(const struct request *request) {
  int64_t own[2] = {0, 0};
  int started = 0;
  int64_t timeout = now() + 2 * request->timeout;
  int64_t until = least(timeout, request->deadline);
  /* CPUs differ in speed from moment to moment, so sides that need only one get the same one. */
  if (request->one_cpu) stay_on_this_cpu(true);

  for (int side = 0; started < 2 || !children[0].ended || !children[1].ended; side = !side) {
    struct child *child = &children[side];
    int64_t began;
    if (side == started) {
      if (!start_child(child, &request->jobs[request->order[side] - '0'], side)) break;
      began = child->started;
      watch_tree(&trees[side], child, NULL);
      if (++started == 2) {
        be_urgent(true);
        if (request->one_cpu && !request->cold) stay_on_this_cpu(false);
        trees[0].peer = children[1].pid;
        trees[1].peer = children[0].pid;
      }
    } else {
      if (child->ended) continue;
      if (request->cold) empty_caches();
      began = now();
      if (began >= until) break;
      kill(-child->pid, SIGCONT);
    }
    bool alone = started == 2 && children[!side].ended && !request->cold;
    /* A busy machine makes turns overrun. Each makes up for that, to keep the sides abreast. */
    int64_t length = most(own[!side] - own[side] + request->turn / 2, request->turn / 4);
    if (started == 2 && children[!side].ended) length = request->turn;
    own[side] += take_turn(side, began, least(began + length, until), alone);
  }

  be_urgent(false);
  if (request->one_cpu) stay_on_this_cpu(false);
  enum ending cut = now() < request->deadline ? TIMED_OUT : OUT_OF_BUDGET;
  for (int side = 0; side < started; side++) {
    reap_child(&children[side], children[side].ended ? EXITED : cut);
    children[side].result.figures.elapsed = own[side];
  }
  settle_orphans(children, started);
  for (int side = 0; side < started; side++) {
    release_child(&children[side]);
    children[side].result.figures.first_stdout = -1; /* It includes the other side's turns. */
    add_reply(&children[side].result);
  }
  if (started < 2) add_reply(&children[started].result);
}
