/* One fresh child, in a process group of its own: starting it, draining it and reaping it. */
#ifndef PAIRBENCH_CHILD_H
#define PAIRBENCH_CHILD_H

#include "ready.h"
#include "wire.h"

#include <sys/resource.h>

struct child {
  pid_t pid;
  int64_t started, ended; /* `ended` is 0 while it runs. */
  int out[2], err[2], sink;
  const struct job *job;
  int fuse;
  bool alone;           /* The launcher has no other child of its own. */
  enum stream ready_on; /* Where the job's `until` matched. */
  struct result result;
};

void prepare_for_children(void);

/* `slot`, 0 or 1, tells two living children apart. On failure the result is complete. */
bool start_child(struct child *child, const struct job *job, int slot);

/* Drains the child's output until it ends or is ready (true), or the clock reaches `until`. */
bool await_child(struct child *child, int64_t until);

/* Empties the child's pipes, and says whether they held anything. */
bool drain_child(struct child *child);

/* Takes the child's status and usage. Any ending but EXITED first kills its whole group. */
void reap_child(struct child *child, enum ending ending);

/* Call once its descendants are gone too. */
void release_child(struct child *child);

void add_usage(struct figures *figures, const struct rusage *usage);

#endif
