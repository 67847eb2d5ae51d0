/* Whether a task depends on anything outside its own process tree. */
#ifndef PAIRBENCH_OUTSIDE_H
#define PAIRBENCH_OUTSIDE_H

#include "common.h"

#include <sys/types.h>

/* Whether a process has a socket, or a file outside `scratch` open for writing. */
bool shares_files(pid_t pid, const char *scratch);

/* For a task that is not runnable: whether it is in any call but one that only another task of
 * the tree, or the launcher, can end. */
bool sleeps_on_outside(pid_t task, bool main_thread);

#endif
