/* Descendants that outlive their parents. On Linux they become this process's children. */
#ifndef PAIRBENCH_ORPHANS_H
#define PAIRBENCH_ORPHANS_H

#include "child.h"

void adopt_orphans(void);

/* Does init's job during a run: a program that stops a daemon waits for its id to vanish. */
void reap_finished_orphans(struct child *child);

/* For children that have been reaped: adds the usage of their orphans that have finished, and
 * ends and counts the others. With no children, it only ends whatever is left. */
void settle_orphans(struct child *children, int count);

#endif
