/* Reads and writes messages of named fields. wire.py describes the format. */
#ifndef PAIRBENCH_MESSAGE_H
#define PAIRBENCH_MESSAGE_H

#include "common.h"

/* Exits with an error that says what the request has, and that the two ends do not match. */
_Noreturn void reject_request(const char *problem, const char *prefix, const char *name);

/* Waits for the next message on stdin. Returns false at the end of input. */
bool read_message(void);

/* Each returns the field whose name is `prefix` followed by `name`, valid until the next message
 * is read. Each rejects the request if the field is missing, or is of another type. */
char **take_list(const char *prefix, const char *name); /* The list ends with NULL. */
const char *take_text(const char *prefix, const char *name);
int64_t take_number(const char *prefix, const char *name);

/* Rejects the request if it has a field that was not taken. */
void check_all_taken(void);

/* Each adds to the outgoing message. An object with a NULL name is an item of the top-level list.
 * A negative number or time is written as null. */
void begin_object(const char *name);
void end_object(void);
void put_flag(const char *name, bool flag);
void put_number(const char *name, int64_t number);
void put_seconds(const char *name, int64_t nanoseconds);
void put_text(const char *name, const char *bytes, int64_t size);

/* Writes the outgoing message to stdout, and starts an empty one. */
void send_message(void);

#endif
