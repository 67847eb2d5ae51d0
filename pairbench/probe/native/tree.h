/* Watches the tasks (threads and processes) of a run, to tell whether it can be sliced.
 *
 * A task that lost its CPU to a neighbour is still runnable, and one that sleeps is not. So a tree
 * with no runnable task, and no output held up in its pipes, waits for something outside it. */
#ifndef PAIRBENCH_TREE_H
#define PAIRBENCH_TREE_H

#include "child.h"

#define MAX_TASKS 4096

struct task {
  pid_t id;
  int misses; /* An id is handed out shortly before /proc shows its task. */
  bool member, runnable;
  int64_t sleeps;
};

struct tree {
  struct child *child;
  pid_t peer;          /* The group of the other side, if that is alive too. */
  const char *scratch; /* NULL not to look at open files and at what tasks sleep on. */
  pid_t newest;
  int count;
  struct task tasks[MAX_TASKS];
};

void watch_tree(struct tree *tree, struct child *child, const char *scratch);

/* Adds a span of time, just ended, to the child's sighting. A short span is judged by the state
 * at its end. One that is `blind`, too long for that, counts as waiting unless some task never
 * slept in it. */
void look_at_tree(struct tree *tree, int64_t span, bool blind);

#endif
