/* The two ways to serve a request. Each adds a reply for every run that it made. */
#ifndef PAIRBENCH_RUNS_H
#define PAIRBENCH_RUNS_H

#include "wire.h"

/* One after another, up to and including the first that does not exit with 0. */
void run_whole(const struct request *request);

/* Two at once, taking turns. A side's elapsed time is the sum of its own turns. */
void run_sliced(const struct request *request);

#endif
