/* The ways to serve a request. Each adds a result to the reply for every run that it made.
 *
 * To add a mode, declare it here, and name it in the table in main.c and in `Mode` in wire.py. */
#ifndef PAIRBENCH_MODES_H
#define PAIRBENCH_MODES_H

#include "request.h"

/* Runs the jobs one after another, up to and including the first that does not exit with 0. */
void run_whole(const struct request *request);

/* Runs one job, and leaves its descendants alive. */
void run_lingering(const struct request *request);

/* Runs one job while sampling the states of its tasks. */
void run_watched(const struct request *request);

/* Runs one job, and counts the reads of its whole process tree. */
void run_inspected(const struct request *request);

/* Runs two jobs at once on one CPU. Only their CPU times can be compared. Neither may have an
 * `until`, since only one line can be looked for at a time. */
void run_shared(const struct request *request);

/* Starts a server, and replies once a line of its output matches `until`, or it has failed. */
void start_service(const struct request *request);

/* Drains that server's output until the next request comes. */
void tend_service(void);

/* Stops that server. Its result is READY, unless it had exited by itself. */
void stop_service(const struct request *request);

#endif
