/* Reaps and kills orphans: descendants that outlive their parents. */
#ifndef PAIRBENCH_ORPHANS_H
#define PAIRBENCH_ORPHANS_H

#include "child.h"

/* Makes orphans become this process's children. Only Linux can do that. */
void adopt_orphans(void);

/* Reaps the orphans that have exited during a run, and adds their usage to the child's. A program
 * that stops a daemon may be waiting for its pid to vanish. */
void reap_finished_orphans(struct child *child);

/* Adds the orphans' usage to the results of reaped children. Those that still run are killed, and
 * counted as leftovers. With no children, it only kills whatever is left. */
void clean_up_orphans(struct child *children, int count);

#endif
