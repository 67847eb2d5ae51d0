/* The modes that start a server, and stop it at a later request. */
#include "modes.h"

#include <signal.h>

#include "await.h"
#include "cpus.h"
#include "orphans.h"
#include "wire.h"

/* How long a server gets to remove its lock files, between SIGTERM and SIGKILL. */
#define GRACE (SECOND / 2)

static struct child service;
static struct job job; /* A copy, since the next request replaces the one that holds it. */
static bool is_serving;

/* Ends a service. If it has exited, the rest of its process group has until `grace` to follow. */
static void end_service(enum ending ending, int64_t grace) {
  bool lingers = now() < grace && has_exited(&service);
  reap_child(&service, lingers ? EXITED : ending);
  service.result.ending = ending;
  if (lingers) await_group(&service, grace);
  clean_up_orphans(&service, 1);
  release_child(&service);
  is_serving = false;
}

void start_service(const struct request *request) {
  job = request->jobs[0];
  if (request->cpu) pin_to_cpu(request->cpu);
  bool started = start_child(&service, &job, 0);
  if (request->cpu) unpin();
  if (started) {
    int64_t timeout = service.started + request->timeout;
    int64_t until = min(timeout, request->deadline);
    bool exited = await_child(&service, until);
    is_serving = service.output.ready_on;
    if (is_serving) {
      service.result.ending = READY;
      job.until = "";
      service.output.ready_on = 0;
      service.ended = 0;
    } else {
      end_service(exited ? EXITED : until == timeout ? TIMED_OUT : OUT_OF_BUDGET, 0);
    }
  }
  add_to_reply(&service.result);
}

void tend_service(void) {
  if (is_serving) await_request(&service);
}

void stop_service(const struct request *request) {
  (void)request;
  if (is_serving && has_exited(&service)) {
    end_service(EXITED, 0);
  } else if (is_serving) {
    kill(-service.pid, SIGTERM);
    int64_t grace = now() + GRACE;
    await_child(&service, grace); /* A shell that started the server exits at once. */
    end_service(READY, grace);
  }
  add_to_reply(&service.result);
}
