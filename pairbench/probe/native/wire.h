/* The messages between wire.py and the launcher. Times are nanoseconds; -1 means absent. */
#ifndef PAIRBENCH_WIRE_H
#define PAIRBENCH_WIRE_H

#include "common.h"

#define MAX_BATCH 64
#define TAIL_BYTES 4096
#define NAMES_BYTES 256

enum mode { MODE_WHOLE, MODE_INSPECTED, MODE_WATCHED, MODE_SLICED, MODE_LINGERING };

enum ending {
  EXITED,
  TIMED_OUT,
  OUT_OF_BUDGET,
  READY,
  NO_PROGRAM,
  NO_DIRECTORY,
  NO_STDIN,
  NO_CAPTURE,
  NO_PATTERN,
};

struct job {
  const char *path, *directory, *input;
  const char *capture; /* Where stdout is kept; empty to discard it. */
  const char *scratch; /* The folder in which this side alone writes. */
  const char *until;   /* The pattern that ends the run; empty for none. */
  int64_t capture_limit;
  bool keep_tail; /* Whether stderr is wanted after an exit with 0 too. */
  char **argv, **envp;
};

struct request {
  enum mode mode;
  int64_t timeout;   /* For each run. */
  int64_t deadline;  /* For the whole request, on this process's clock. */
  int64_t turn;      /* The length of a slice. */
  bool one_cpu;      /* Whether sliced sides share a CPU. */
  bool cold;         /* Whether the caches are emptied before each slice. */
  const char *order; /* A '0' or a '1' for each run: which job it is. */
  struct job jobs[2];
};

/* What looking at a run's tasks showed. */
struct sighting {
  int64_t watched;  /* How long; -1 where the system does not show tasks. */
  int64_t waiting;  /* With a task waiting for the outside, or none known to be runnable. */
  int64_t sleeping; /* With some task asleep on something outside the tree. */
  int64_t parallel; /* With more than one runnable. */
  int64_t resident; /* The greatest sum of the processes' resident bytes. */
  int64_t escaped;  /* Whether a task left the process group. */
  int64_t unreaped; /* Whether a process discards its children's usage by ignoring SIGCHLD. */
  int64_t writes;   /* Whether it had a socket, or wrote outside the scratch folder. */
};

struct figures {
  int64_t ending, error, status;
  int64_t elapsed, first_stdout, user, system, peak_rss, stdout_bytes;
  int64_t read_bytes, read_calls, blocks_written;
  int64_t leftovers;
  struct sighting sighting;
  int64_t names_size, tail_size;
};

struct result {
  struct figures figures;
  char names[NAMES_BYTES]; /* Of the leftovers, each ended by a newline. */
  char tail[TAIL_BYTES];
};

/* Blocks for the next request, which stays valid until the next call. False at end of input. */
bool read_request(struct request *request);

/* Replies are held until `send_replies`, so that the harness sleeps while a batch runs. */
void add_reply(const struct result *result);
void send_replies(void);

#endif
