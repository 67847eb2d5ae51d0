/* The fields of requests and replies, by name. wire.py is the other end. */
#ifndef PAIRBENCH_WIRE_H
#define PAIRBENCH_WIRE_H

#include "request.h"
#include "result.h"

/* Waits for the next request, which stays valid until the next call. Returns false at the end of
 * input. */
bool read_request(struct request *request);

/* Adds one run's result to the reply. Nothing is sent before `send_message`, so the client sleeps
 * while a batch runs. */
void add_to_reply(const struct result *result);

#endif
