/* Starts and reaps the process of one run, in a process group of its own. */
#ifndef PAIRBENCH_CHILD_H
#define PAIRBENCH_CHILD_H

#include "output.h"

struct child {
  const struct job *job;
  pid_t pid;
  int64_t started, ended; /* The two clock readings of the run. `ended` is 0 while it runs. */
  int slot;               /* 0 or 1. Children that are alive together have different slots. */
  struct output output;
  struct result result;
};

/* Opens the files that all children use. Call it once, before `start_child`. */
void prepare_for_children(void);

/* Starts a job. Returns false if it cannot, and the result then says why. */
bool start_child(struct child *child, const struct job *job, int slot);

/* Returns whether the child has exited, without reaping it. */
bool has_exited(const struct child *child);

/* Records the child's status and usage. For any ending but EXITED, it first kills its group. */
void reap_child(struct child *child, enum ending ending);

/* Completes the result and closes the child's files. Call it after `clean_up_orphans`, since
 * descendants can still write. */
void release_child(struct child *child);

#endif
