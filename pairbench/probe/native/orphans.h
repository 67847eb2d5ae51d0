/* Reaps and kills orphans: descendants that outlive their parents. */
#ifndef PAIRBENCH_ORPHANS_H
#define PAIRBENCH_ORPHANS_H

#include "child.h"

/* Makes orphans become this process's children. Only Linux can do that. */
void adopt_orphans(void);

/* Starts or stops marking the children that are started. Of two children the second must be marked,
 * so that its orphans can be told from the first's even if they leave its group. */
void mark_new_children(bool mark);

/* Reaps the orphans that have exited during a run, and adds their usage to the child's. A program
 * that stops a daemon may be waiting for its pid to vanish. Unless the child runs `alone`, only
 * those in its group are reaped. */
void reap_finished_orphans(struct child *child, bool alone);

/* Adds the orphans' usage to the results of reaped children. Those that still run are killed, and
 * counted as leftovers. With no children, it only kills whatever is left. */
void clean_up_orphans(struct child *children, int count);

#endif
