/* Watches the tasks (threads and processes) of a run, to tell whether its time is its CPU time.
 *
 * A task that lost its CPU to a neighbour is still runnable, and one that sleeps is not. So a tree
 * with no runnable task, and no output held up in its pipes, waits for something outside it. */
#ifndef PAIRBENCH_TREE_H
#define PAIRBENCH_TREE_H

#include "child.h"

#define MAX_TASKS 4096

struct task {
  pid_t id;
  int misses;  /* How often /proc did not show it. An id is handed out shortly before it does. */
  bool member; /* Whether it has been seen in the child's process group. */
  bool runnable;
  int64_t sleeps; /* Its voluntary context switches so far. */
  int64_t cpu;    /* For a main thread, its process's CPU time so far. */
};

struct tree {
  struct child *child;
  pid_t newest; /* The last id that was added to `tasks`. */
  int64_t cpu;  /* The CPU time that its processes were seen to use. */
  int count;
  struct task tasks[MAX_TASKS];
  char written[WRITTEN_BYTES];
};

/* Starts watching a child. */
void watch_tree(struct tree *tree, struct child *child);

/* Reads the tasks' states, and adds the `span` of time since the last sample to the child's task
 * stats. The span is judged by the states at its end. If the sample is `late`, the span is too long
 * for that, and counts as waiting unless some task never slept in it. */
void sample_tree(struct tree *tree, int64_t span, bool late);

/* Notes whether the child's usage, now that it is reaped, lacks CPU time that was seen. */
void check_usage(struct tree *tree);

#endif
