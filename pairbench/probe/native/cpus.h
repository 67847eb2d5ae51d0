/* Controls how the launcher is scheduled, and what the CPU caches hold. */
#ifndef PAIRBENCH_CPUS_H
#define PAIRBENCH_CPUS_H

#include "common.h"

/* Lets the launcher wake on time while every CPU is busy. It must be off when a child starts,
 * which would inherit it. */
void set_prompt_wakeups(bool prompt);

/* Pins the launcher to a CPU, counted from 1, or for 0 to the one that it is on. Children inherit
 * the pinning. */
void pin_to_cpu(int number);

/* Undoes `pin_to_cpu`. */
void unpin(void);

/* Pushes other data out of the caches. The launcher is then too large to start another child. */
void evict_caches(void);

/* Returns the CPU time that a live process has used, without its children, or 0 if unknown. */
int64_t cpu_time_of(pid_t process);

#endif
