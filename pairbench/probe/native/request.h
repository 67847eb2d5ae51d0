/* What the client asks for. See Job and Limits in invocation.py for the fields. */
#ifndef PAIRBENCH_REQUEST_H
#define PAIRBENCH_REQUEST_H

#include "common.h"

struct job {
  const char *path, *directory, *input;
  const char *capture, *scratch, *until; /* Each is empty if the job has none. */
  int64_t capture_limit;
  bool keep_tail;
  char **argv, **envp;
};

struct request {
  const char *mode;  /* One of the names in main.c. */
  const char *order; /* A '0' or a '1' for each run: the index of its job. */
  int64_t timeout;   /* The longest that one run may take. */
  int64_t deadline;  /* When the whole request must end, on the clock of `now`. */
  bool cold;         /* Whether to keep emptying the caches of a shared CPU. */
  int cpu;           /* The CPU to share, counted from 1, or 0 to leave the choice open. */
  struct job jobs[2];
};

#endif
