/* Included first by every file: feature macros, the clock, and the way out on a fault. */
#ifndef PAIRBENCH_COMMON_H
#define PAIRBENCH_COMMON_H

#ifdef _WIN32
#error "pairbench needs Linux or macOS. On Windows, use WSL 2."
#endif

#define _GNU_SOURCE
#define _DARWIN_C_SOURCE

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

static inline int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * SECOND + time.tv_nsec;
}

static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }

/* Exiting is safe at any point: the guardian in main.c ends whatever is still running. */
_Noreturn static inline void die(const char *what) {
  perror(what);
  _exit(1);
}

#endif
