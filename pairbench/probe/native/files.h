/* Finds the files that a process writes to, which the other side might write to as well. */
#ifndef PAIRBENCH_FILES_H
#define PAIRBENCH_FILES_H

#include "result.h"

/* Adds to the stats each file that the process has open for writing or has locked for itself,
 * unless it lies under `scratch`. Paths that no longer fit are left out. */
void note_written_files(pid_t pid, const char *scratch, struct task_stats *stats);

#endif
