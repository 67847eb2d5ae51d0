#include "await.h"

#include <errno.h>
#include <signal.h>
#include <sys/select.h>

#include "orphans.h"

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

bool await_child(struct child *child, int64_t until) {
  struct output *output = &child->output;
  int count = 0;
  for (int64_t time = now(); !output->ready_on && !has_exited(child);) {
    if (time >= until) return false;
    if (count < 0 && child->only_child) reap_finished_orphans(child);
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(STDIN_FILENO, &readable);
    FD_SET(output->out[0], &readable);
    FD_SET(output->err[0], &readable);
    int64_t wait = min(until - time, 3600 * SECOND);
    struct timespec limit = {wait / SECOND, wait % SECOND};
    int files = (int)max(output->out[0], output->err[0]) + 1;
    count = pselect(files, &readable, NULL, NULL, &limit, &no_signals);
    if (count < 0 && errno != EINTR) die("pselect");
    if (count > 0) {
      /* The client sends nothing during a run, so this means that it has closed its pipe. */
      if (FD_ISSET(STDIN_FILENO, &readable)) {
        kill(-child->pid, SIGKILL);
        clean_up_orphans(NULL, 0); /* The supervisor may be gone too. */
        _exit(0);
      }
      if (FD_ISSET(output->out[0], &readable)) drain_stdout(output);
      if (FD_ISSET(output->err[0], &readable)) drain_stderr(output);
    }
    time = now();
  }
  child->ended = now();
  drain_until_ready(output); /* It may have said that it is ready just before it exited. */
  return true;
}
