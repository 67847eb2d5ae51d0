/* What was measured in one run. See Observation and TaskStats in invocation.py for the fields. */
#ifndef PAIRBENCH_RESULT_H
#define PAIRBENCH_RESULT_H

#include "common.h"

#include <sys/resource.h>

#define ABSENT (-1) /* The value of a number that was not measured. */
#define TAIL_BYTES 4096
#define START_BYTES 256
#define NAMES_BYTES 256
#define WRITTEN_BYTES 8192

enum ending { EXITED, TIMED_OUT, OUT_OF_BUDGET, READY, NOT_STARTED };

struct task_stats {
  int64_t watched; /* ABSENT if the tasks were not watched. The other fields then mean nothing. */
  int64_t waiting, sleeping, parallel, resident;
  bool escaped, unreaped;
  int64_t written_size;
  char *written; /* Paths that each end in a NUL, in a buffer of WRITTEN_BYTES. */
};

struct result {
  enum ending ending;
  int status; /* As wait4 gives it. */
  int error;  /* The errno that kept the job from starting, or 0. */
  int64_t elapsed, first_stdout, user_cpu, system_cpu, peak_rss, stdout_bytes;
  int64_t read_bytes, read_calls, blocks_written, leftovers;
  struct task_stats task_stats;
  int64_t names_size, tail_size, start_size;
  char start[START_BYTES]; /* The start of stderr. */
  char names[NAMES_BYTES]; /* The leftovers' names, each ended by a newline. */
  char tail[TAIL_BYTES];   /* The end of stderr, or the step at which starting failed. */
};

/* Returns whether the program exited with 0 by itself. */
static inline bool succeeded(const struct result *result) {
  return result->ending == EXITED && result->status == 0;
}

/* Returns a process's peak resident size in bytes. */
static inline int64_t peak_rss_of(const struct rusage *usage) {
#ifdef __APPLE__
  return usage->ru_maxrss;
#else
  return usage->ru_maxrss * INT64_C(1024);
#endif
}

/* Adds one process's resource usage to a result. */
static inline void add_usage(struct result *result, const struct rusage *usage) {
  result->user_cpu += usage->ru_utime.tv_sec * SECOND + usage->ru_utime.tv_usec * 1000;
  result->system_cpu += usage->ru_stime.tv_sec * SECOND + usage->ru_stime.tv_usec * 1000;
  result->peak_rss = max(result->peak_rss, peak_rss_of(usage));
  result->blocks_written += usage->ru_oublock;
}

#endif
