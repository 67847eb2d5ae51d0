/* Where and how promptly the launcher runs, which children inherit, and what the caches hold. */
#ifndef PAIRBENCH_CPUS_H
#define PAIRBENCH_CPUS_H

#include "common.h"

/* Lets the launcher wake on time while every CPU is busy. It must be off when a child starts. */
void be_urgent(bool urgent);

/* Keeps the launcher on the CPU that it is on, or frees it again. */
void stay_on_this_cpu(bool stay);

/* Pushes other data out of the caches. It makes the launcher too large to start another child. */
void empty_caches(void);

#endif
