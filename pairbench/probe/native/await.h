/* Waits for running children, and meanwhile drains their output and reaps their orphans. */
#ifndef PAIRBENCH_AWAIT_H
#define PAIRBENCH_AWAIT_H

#include "child.h"

/* Sets up the handling of SIGCHLD. Call it once, before any child starts. */
void prepare_to_await(void);

/* Returns true, and sets `child->ended`, once the child has exited or is ready. Returns false once
 * the clock reaches `until`. If the client goes away, it kills every descendant and exits. */
bool await_child(struct child *child, int64_t until);

/* Does the same for several children: returns the next one that ends, or NULL at `until`. */
struct child *await_any(struct child *children, int count, int64_t until);

/* Drains a child's output until the client sends a request or goes away. */
void await_request(struct child *child);

/* Waits for what is left of a reaped child's process group to exit, or until `until`. */
void await_group(struct child *child, int64_t until);

#endif
