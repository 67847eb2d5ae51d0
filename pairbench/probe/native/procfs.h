/* Reads /proc without stdio, whose pages would raise the floor of every peak_rss. */
#ifndef PAIRBENCH_PROCFS_H
#define PAIRBENCH_PROCFS_H

#include "common.h"

#include <sys/types.h>

/* Each returns a buffer that its next call overwrites. */
const char *proc_path(pid_t pid, const char *leaf);
const char *read_proc(const char *path); /* Empty if it cannot be read. */

/* What follows `key` and its blanks, or the empty string. */
const char *text_after(const char *text, const char *key);
/* The decimal number that follows `key`, or -1. */
int64_t number_after(const char *text, const char *key);
int64_t leading_number(const char *text);

/* Totals over all the descendants that have been reaped; -1 where there are none to read. */
struct reads {
  int64_t bytes, calls;
};
struct reads descendants_reads(void);

#endif
