/* A child's stdout and stderr: pipes that are drained in constant memory. */
#ifndef PAIRBENCH_OUTPUT_H
#define PAIRBENCH_OUTPUT_H

#include "ready.h"
#include "request.h"
#include "result.h"

struct output {
  const struct job *job;
  struct result *result; /* Receives the size of stdout and the tail of stderr. */
  int out[2], err[2];    /* The two pipes. */
  int sink;              /* The job's capture file, or the null device. */
  int64_t first_byte_at; /* When stdout first had a byte, if it has had one. */
  enum stream ready_on;  /* The stream on which the job's `until` matched. */
};

/* Opens the null device. Call it once, before `open_output`. */
void prepare_for_output(void);

/* Opens the capture file and the pipes. Returns false, with errno set, if the file cannot be. */
bool open_output(struct output *output, const struct job *job, struct result *result);

/* Each takes one chunk from its pipe, or from both pipes, and returns whether there was any. */
bool drain_stdout(struct output *output);
bool drain_stderr(struct output *output);
bool drain_output(struct output *output);

/* Looks for the job's `until` in what the pipes still hold, if it has not matched yet. */
void drain_until_ready(struct output *output);

/* Drains what the pipes still hold, and closes everything. */
void close_output(struct output *output);

#endif
