/* Tells whether a task depends on anything outside its own process tree. */
#ifndef PAIRBENCH_OUTSIDE_H
#define PAIRBENCH_OUTSIDE_H

#include "common.h"

#include <sys/types.h>

/* Returns whether a process has a socket, or a file outside `scratch` open for writing. */
bool shares_files(pid_t pid, const char *scratch);

/* Returns whether a sleeping task may be waiting for something outside its tree, such as a timer.
 * It is not if only the launcher, or another task of the tree, can end its system call. */
bool sleeps_on_outside(pid_t task, bool main_thread);

#endif
