/* Reads files in /proc. It avoids stdio, whose pages would raise the floor of every peak_rss. */
#ifndef PAIRBENCH_PROCFS_H
#define PAIRBENCH_PROCFS_H

#include "common.h"

#include <sys/types.h>

/* Returns "/proc/PID/LEAF", in a buffer that the next call overwrites. */
const char *proc_path(pid_t pid, const char *leaf);
/* Returns a file's text, or "" if it is unreadable, in a buffer that the next call overwrites. */
const char *read_proc(const char *path);

/* Returns what follows `key` and its blanks, or the empty string. */
const char *text_after(const char *text, const char *key);
/* Returns the decimal number that follows `key`, or -1. */
int64_t number_after(const char *text, const char *key);
/* Returns the decimal number that `text` starts with, or -1. */
int64_t leading_number(const char *text);

struct reads {
  int64_t bytes, calls;
};
/* Returns the total reads of all reaped descendants, or -1 where the system does not count them. */
struct reads descendants_reads(void);

#endif
