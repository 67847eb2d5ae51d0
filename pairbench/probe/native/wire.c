#include "wire.h"

#include <string.h>
#include <sys/wait.h>

#include "message.h"

static const char *const ENDING_NAMES[] = {
    [EXITED] = "EXITED", [TIMED_OUT] = "TIMED_OUT",     [OUT_OF_BUDGET] = "OUT_OF_BUDGET",
    [READY] = "READY",   [NOT_STARTED] = "NOT_STARTED",
};

static void take_job(const char *prefix, struct job *job) {
  job->path = take_text(prefix, "path");
  job->argv = take_list(prefix, "argv");
  job->envp = take_list(prefix, "environment");
  job->directory = take_text(prefix, "directory");
  job->input = take_text(prefix, "stdin");
  job->capture = take_text(prefix, "capture");
  job->capture_limit = take_number(prefix, "capture_limit");
  job->scratch = take_text(prefix, "scratch");
  job->until = take_text(prefix, "until");
  job->keep_tail = take_number(prefix, "keep_tail");
}

bool read_request(struct request *request) {
  if (!read_message()) return false;
  request->mode = take_text("", "mode");
  request->order = take_text("", "order");
  request->timeout = take_number("", "timeout_ns");
  request->deadline = now() + take_number("", "budget_ns");
  request->cold = take_number("", "cold");
  request->cpu = (int)take_number("", "cpu");
  int64_t jobs = take_number("", "jobs");
  if (jobs > 0) take_job("job0.", &request->jobs[0]);
  if (jobs > 1) take_job("job1.", &request->jobs[1]);
  check_all_taken();
  return true;
}

static void put_task_stats(const char *name, const struct task_stats *stats) {
  begin_object(name);
  put_seconds("watched", stats->watched);
  put_seconds("waiting", stats->waiting);
  put_seconds("sleeping", stats->sleeping);
  put_seconds("parallel", stats->parallel);
  put_number("resident", stats->resident);
  put_flag("escaped", stats->escaped);
  put_flag("unreaped", stats->unreaped);
  put_text("written", stats->written, stats->written_size);
  end_object();
}

void add_to_reply(const struct result *result) {
  const char *ending = ENDING_NAMES[result->ending];
  int status = result->status;
  bool has_status = result->ending != READY && result->ending != NOT_STARTED;
  begin_object(NULL);
  put_text("ending", ending, (int64_t)strlen(ending));
  put_number("errno", result->error);
  put_number("exit_code", has_status && WIFEXITED(status) ? WEXITSTATUS(status) : ABSENT);
  put_number("signal", has_status && WIFSIGNALED(status) ? WTERMSIG(status) : ABSENT);
  put_seconds("elapsed", result->elapsed);
  put_seconds("first_stdout", result->first_stdout);
  put_seconds("user_cpu", result->user_cpu);
  put_seconds("system_cpu", result->system_cpu);
  put_number("peak_rss", result->peak_rss);
  put_number("stdout_bytes", result->stdout_bytes);
  put_text("stderr_tail", result->tail, result->tail_size);
  put_text("stderr_start", result->start, result->start_size);
  put_number("leftovers", result->leftovers);
  put_text("leftover_names", result->names, result->names_size);
  put_number("blocks_written", result->blocks_written);
  put_number("read_bytes", result->read_bytes);
  put_number("read_calls", result->read_calls);
  if (result->task_stats.watched == ABSENT) {
    put_number("task_stats", ABSENT);
  } else {
    put_task_stats("task_stats", &result->task_stats);
  }
  end_object();
}
