/* Finds the line with which a server says that it is ready. */
#ifndef PAIRBENCH_READY_H
#define PAIRBENCH_READY_H

#include "common.h"

#define CHUNK_BYTES 16384

enum stream { NO_STREAM, STDOUT_STREAM, STDERR_STREAM };

/* Starts looking for a POSIX extended regular expression. Returns false if it is not one. */
bool expect_line(const char *pattern);

/* Takes a stream's next bytes, at most CHUNK_BYTES. Returns how many of them reach to the end of
 * the matching line, or 0 if none matches. A line can match before its newline has come. */
ssize_t find_line(enum stream stream, const char *chunk, ssize_t size);

#endif
