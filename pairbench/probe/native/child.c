#include "child.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

/* For each slot, a pipe that kills the child's group if the launcher dies. Only the launcher holds
 * it. The kernel closes one end first, and sends the other end's owner its I/O signal: SIGKILL. */
static int kill_pipes[2][2];
static sigset_t no_signals;

static void open_kill_pipe(int ends[2]) {
  open_pipe(ends);
#ifdef __linux__
  for (int end = 0; end < 2; end++) {
    fcntl(ends[end], F_SETSIG, SIGKILL);
    fcntl(ends[end], F_SETFL, O_ASYNC);
  }
#endif
}

/* Sets the process group that a slot's pipe kills: 0 for none. */
static void set_kill_target(int slot, pid_t group) {
  fcntl(kill_pipes[slot][0], F_SETOWN, -group);
  fcntl(kill_pipes[slot][1], F_SETOWN, -group);
}

void prepare_for_children(void) {
  prepare_for_output();
  open_kill_pipe(kill_pipes[0]);
  open_kill_pipe(kill_pipes[1]);
  sigemptyset(&no_signals);
}

/* Records the step that failed, with errno, and returns false. */
static bool fail_to_start(struct child *child, const char *step) {
  child->result.ending = NOT_STARTED;
  child->result.error = errno;
  child->result.tail_size = stpcpy(child->result.tail, step) - child->result.tail;
  return false;
}

/* Forks and executes the job, and returns its pid. It is not inlined, so that the vfork child
 * changes no local variable of its caller. */
__attribute__((noinline)) static pid_t spawn(struct child *child, const struct job *job,
                                             int input) {
  pid_t pid = vfork();
  if (pid != 0) return pid;
  setpgid(0, 0);
  set_kill_target(child->slot, getpid());
  dup2(input, STDIN_FILENO);
  dup2(child->output.out[1], STDOUT_FILENO);
  dup2(child->output.err[1], STDERR_FILENO);
  sigprocmask(SIG_SETMASK, &no_signals, NULL);
  execve(job->path, job->argv, job->envp);
  fail_to_start(child, "cannot start the program");
  _exit(127);
}

bool start_child(struct child *child, const struct job *job, int slot) {
  struct result *result = &child->result;
  *result = (struct result){0};
  result->first_stdout = result->read_bytes = result->read_calls = ABSENT;
  result->task_stats.watched = ABSENT;
  child->ended = 0;
  child->slot = slot;
  child->job = job;

  if (*job->until && !expect_line(job->until)) {
    errno = EINVAL;
    return fail_to_start(child, "`until` is not a POSIX extended regular expression");
  }
  if (chdir(job->directory) != 0) return fail_to_start(child, "cannot enter the working directory");
  /* The file is opened for each run, so that each reads it from the first byte. */
  int input = open(job->input, O_RDONLY | O_CLOEXEC);
  if (input < 0) return fail_to_start(child, "cannot open the stdin file");
  if (!open_output(&child->output, job, result)) {
    fail_to_start(child, "cannot keep the program's output");
    close(input);
    return false;
  }

  child->started = now();
  child->pid = spawn(child, job, input);
  if (child->pid < 0) fail_to_start(child, "cannot start the program");
  close(input);
  if (result->ending != NOT_STARTED) return true;
  if (child->pid > 0) waitpid(child->pid, NULL, 0);
  release_child(child);
  return false;
}

bool has_exited(const struct child *child) {
  siginfo_t info = {0};
  return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         info.si_pid == child->pid;
}

void reap_child(struct child *child, enum ending ending) {
  if (!child->ended) child->ended = now();
  if (ending != EXITED) {
    kill(-child->pid, SIGKILL);
    /* A child that became another user, as sudo does, would be waited for without end. */
    if (kill(child->pid, SIGKILL) != 0 && errno == EPERM && !has_exited(child)) {
      die("cannot end the program, which runs as another user");
    }
  }
  struct result *result = &child->result;
  struct rusage usage;
  if (wait4(child->pid, &result->status, 0, &usage) < 0) die("wait4");
  result->ending = ending;
  result->elapsed = child->ended - child->started;
  add_usage(result, &usage);
}

void release_child(struct child *child) {
  struct result *result = &child->result;
  close_output(&child->output);
  set_kill_target(child->slot, 0);
  if (succeeded(result) && !child->job->keep_tail) result->tail_size = result->start_size = 0;
  if (result->stdout_bytes > 0) {
    result->first_stdout = min(child->output.first_byte_at, child->ended) - child->started;
  }
}
