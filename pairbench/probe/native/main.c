/* pairbench's launcher. It reads requests on stdin, runs their jobs, and replies on stdout.
 *
 * It is a small native program because no child can measure smaller than the process that starts
 * it: at exec, Linux folds the old image's peak resident size into the new program's. */
#include "common.h"

#include <signal.h>
#include <sys/wait.h>

#include "await.h"
#include "message.h"
#include "modes.h"
#include "orphans.h"
#include "wire.h"

/* The resident size above which the worker is replaced. The smallest dynamically linked program
 * is a little larger. */
#define MAX_WORKER_BYTES (850 * 1024)
#define EXIT_TOO_LARGE 3

static const struct mode {
  const char *name;
  void (*run)(const struct request *request);
  bool keeps_worker; /* Replacing the worker would kill the processes that this mode leaves. */
  void (*after_reply)(void);
} MODES[] = {
    {.name = "whole", .run = run_whole},
    {.name = "lingering", .run = run_lingering, .keeps_worker = true},
    {.name = "watched", .run = run_watched},
    {.name = "inspected", .run = run_inspected},
    {.name = "shared", .run = run_shared},
    {.name = "start", .run = start_service, .keeps_worker = true, .after_reply = tend_service},
    {.name = "stop", .run = stop_service},
};

static const struct mode *find_mode(const char *name) {
  for (size_t i = 0; i < sizeof MODES / sizeof *MODES; i++) {
    if (is_joined(name, "", MODES[i].name)) return &MODES[i];
  }
  reject_request("an unknown mode", "", name);
}

static bool is_too_large(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return peak_rss_of(&usage) > MAX_WORKER_BYTES;
}

/* Serves requests until the input ends, or this process has grown too large. */
_Noreturn static void run_worker(void) {
  adopt_orphans();
  prepare_for_children();
  prepare_to_await();
  for (struct request request; read_request(&request);) {
    const struct mode *mode = find_mode(request.mode);
    mode->run(&request);
    send_message();
    if (mode->after_reply) mode->after_reply();
    if (!mode->keeps_worker && is_too_large()) _exit(EXIT_TOO_LARGE);
  }
  _exit(0);
}

/* Supervises a worker process, and kills whatever that leaves, however it ends. A worker that has
 * grown is replaced, since a fresh fork has none of the C library's pages mapped. */
int main(void) {
  signal(SIGCHLD, SIG_DFL);
  adopt_orphans();
  int status = 0;
  do {
    pid_t worker = fork();
    if (worker < 0) die("fork");
    if (worker == 0) run_worker();
    waitpid(worker, &status, 0);
    clean_up_orphans(NULL, 0);
  } while (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_TOO_LARGE);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
