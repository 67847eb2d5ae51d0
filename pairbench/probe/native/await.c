#include "await.h"

#include <errno.h>
#include <signal.h>
#include <sys/select.h>
#include <sys/wait.h>

#include "orphans.h"

#define CLIENT_SPOKE (-2)

static sigset_t no_signals;

static void interrupt_sleep(int signal) { (void)signal; }

void prepare_to_await(void) {
  /* SIGCHLD arrives only inside pselect, so an exit can never slip between check and sleep. */
  sigset_t blocked;
  sigemptyset(&no_signals);
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGCHLD);
  sigprocmask(SIG_SETMASK, &blocked, NULL);
  struct sigaction action = {.sa_handler = interrupt_sleep, .sa_flags = SA_NOCLDSTOP};
  sigaction(SIGCHLD, &action, NULL);
}

/* Sleeps until a running child has output or exits, or for `wait`. Returns what pselect did, or
 * CLIENT_SPOKE if the client has sent something or closed its pipe. */
static int drain_some(struct child *children, int count, int64_t wait) {
  fd_set readable;
  FD_ZERO(&readable);
  FD_SET(STDIN_FILENO, &readable);
  int highest = STDIN_FILENO;
  for (struct child *child = children; child < children + count; child++) {
    if (child->ended) continue;
    FD_SET(child->output.out[0], &readable);
    FD_SET(child->output.err[0], &readable);
    highest = (int)max(highest, max(child->output.out[0], child->output.err[0]));
  }
  struct timespec limit = {wait / SECOND, wait % SECOND};
  int ready = pselect(highest + 1, &readable, NULL, NULL, &limit, &no_signals);
  if (ready < 0 && errno != EINTR) die("pselect");
  if (ready <= 0) return ready;
  if (FD_ISSET(STDIN_FILENO, &readable)) return CLIENT_SPOKE;
  for (struct child *child = children; child < children + count; child++) {
    if (FD_ISSET(child->output.out[0], &readable)) drain_stdout(&child->output);
    if (FD_ISSET(child->output.err[0], &readable)) drain_stderr(&child->output);
  }
  return ready;
}

struct child *await_any(struct child *children, int count, int64_t until) {
  /* An earlier call may have taken an orphan's SIGCHLD, so each begins as if interrupted. */
  for (int ready = -1;;) {
    int64_t time = now();
    for (struct child *child = children; child < children + count; child++) {
      if (child->ended || !(child->output.ready_on || has_exited(child))) continue;
      child->ended = now();
      drain_until_ready(&child->output); /* It may have said so just before it exited. */
      return child;
    }
    if (time >= until) return NULL;
    for (int i = 0; ready < 0 && i < count; i++) {
      if (!children[i].ended) reap_finished_orphans(&children[i], count == 1);
    }
    ready = drain_some(children, count, min(until - time, 3600 * SECOND));
    /* The client sends nothing during a run, so it has closed its pipe. */
    if (ready == CLIENT_SPOKE) {
      for (int i = 0; i < count; i++) kill(-children[i].pid, SIGKILL);
      clean_up_orphans(NULL, 0); /* The supervisor may be gone too. */
      _exit(0);
    }
  }
}

void await_request(struct child *child) {
  for (int ready = -1; ready != CLIENT_SPOKE; ready = drain_some(child, 1, 3600 * SECOND)) {
    if (ready < 0) reap_finished_orphans(child, true);
  }
}

void await_group(struct child *child, int64_t until) {
  child->ended = 0; /* Its output is still drained. */
  for (int64_t time; (time = now()) < until;) {
    reap_finished_orphans(child, true);
    siginfo_t info;
    if (waitid(P_PGID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return;
    if (drain_some(child, 1, until - time) == CLIENT_SPOKE) return;
  }
}

bool await_child(struct child *child, int64_t until) {
  return child->ended || await_any(child, 1, until);
}
