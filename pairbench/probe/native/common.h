/* Feature macros and small helpers. Every file includes this before any system header. */
#ifndef PAIRBENCH_COMMON_H
#define PAIRBENCH_COMMON_H

#ifdef _WIN32
#error "pairbench needs Linux or macOS. On Windows, use WSL 2."
#endif

#define _GNU_SOURCE
#define _DARWIN_C_SOURCE

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* All times are in nanoseconds. */
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

static inline int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * SECOND + time.tv_nsec;
}

static inline int64_t min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max(int64_t a, int64_t b) { return a > b ? a : b; }

/* Returns whether `text` is `start` followed by `end`. It avoids strcmp, because each further
 * page of the C library that is used adds to the launcher's resident size. */
static inline bool is_joined(const char *text, const char *start, const char *end) {
  while (*start && *text == *start) text++, start++;
  while (!*start && *end && *text == *end) text++, end++;
  return !*start && !*end && !*text;
}

/* Prints `what` with the text of errno, and exits. That is safe at any point, because the
 * supervisor in main.c kills whatever is still running. */
_Noreturn static inline void die(const char *what) {
  perror(what);
  _exit(1);
}

/* Opens a pipe that no started program inherits. */
static inline void open_pipe(int ends[2]) {
  if (pipe(ends) != 0) die("pipe");
  fcntl(ends[0], F_SETFD, FD_CLOEXEC);
  fcntl(ends[1], F_SETFD, FD_CLOEXEC);
}

#endif
