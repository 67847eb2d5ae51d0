#include "tree.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "await.h"
#include "cpus.h"
#include "files.h"
#include "procfs.h"

#define MAX_MISSES 32
#define FIRST_REUSED_ID 300

/* The states of a tree's tasks, from one pass over them. */
struct snapshot {
  int runnable;
  bool never_slept; /* Some task has been runnable ever since the last snapshot. */
  bool blocked;     /* Some task is held up by a disk, or in the kernel. */
  int64_t sleeps, resident;
};

static struct task_stats *stats_of(struct tree *tree) {
  return &tree->child->result.task_stats;
}

void watch_tree(struct tree *tree, struct child *child) {
  tree->child = child;
  stats_of(tree)->written = tree->written;
  tree->newest = child->pid;
  tree->tasks[0] = (struct task){.id = child->pid, .member = true, .runnable = true};
  tree->count = 1;
  tree->cpu = 0;
  bool shown = number_after(read_proc(proc_path(child->pid, "status")), "\nNSpgid:") == child->pid;
  stats_of(tree)->watched = shown ? 0 : ABSENT;
}

/* Adds every task id that the system has handed out since the last call. Returns false if it
 * cannot. Ids go in order, and /proc/loadavg ends with the latest. So this lists no processes, and
 * works on kernels that have no /proc/PID/task/TID/children. */
static bool add_candidates(struct tree *tree) {
  const char *last_word = strrchr(read_proc("/proc/loadavg"), ' ');
  pid_t newest = last_word ? (pid_t)leading_number(last_word + 1) : -1;
  if (newest <= 0) return false;
  pid_t wrap = 0;
  if (newest < tree->newest) wrap = (pid_t)leading_number(read_proc("/proc/sys/kernel/pid_max"));
  while (tree->newest != newest) {
    if (tree->count == MAX_TASKS) return false;
    if (++tree->newest == wrap) tree->newest = FIRST_REUSED_ID;
    tree->tasks[tree->count++] = (struct task){.id = tree->newest};
  }
  return true;
}

static bool descends_from_tree(const struct tree *tree, pid_t parent) {
  if (parent == getpid()) return true;
  for (int i = 0; i < tree->count; i++) {
    if (tree->tasks[i].id == parent) return tree->tasks[i].member;
  }
  return false;
}

static bool ignores_sigchld(const char *status) {
  const char *mask = text_after(status, "\nSigIgn:");
  return *mask && (strtoull(mask, NULL, 16) >> (SIGCHLD - 1) & 1);
}

/* Adds one task's state to the snapshot, and returns whether to go on watching the task. */
static bool count_task(struct tree *tree, struct task *task, struct snapshot *snapshot) {
  struct task_stats *stats = stats_of(tree);
  const char *status = read_proc(proc_path(task->id, "status"));
  pid_t group = (pid_t)number_after(status, "\nNSpgid:");
  if (group <= 0) return !task->member && ++task->misses < MAX_MISSES;
  if (group != tree->child->pid) {
    pid_t parent = (pid_t)number_after(status, "\nPPid:");
    if (!task->member && !descends_from_tree(tree, parent)) return false;
    stats->escaped = true;
  }

  char state = *text_after(status, "\nState:");
  int64_t sleeps = number_after(status, "\nvoluntary_ctxt_switches:");
  bool runnable = state == 'R';
  /* Exiting counts as one last sleep. */
  bool finished_run = state == 'Z' && task->id == tree->child->pid && tree->child->ended;
  if (task->runnable && (runnable || finished_run) && sleeps - finished_run <= task->sleeps) {
    snapshot->never_slept = true;
  }
  task->member = true;
  task->runnable = runnable;
  task->sleeps = sleeps;
  snapshot->runnable += runnable;
  snapshot->sleeps += sleeps;
  snapshot->blocked |= state == 'D';

  if (number_after(status, "\nTgid:") == task->id) { /* The main thread stands for its process. */
    snapshot->resident += max(number_after(status, "\nVmRSS:"), 0) * 1024;
    int64_t used = max(cpu_time_of(task->id) - task->cpu, 0);
    task->cpu += used;
    tree->cpu += used;
    if (ignores_sigchld(status)) stats->unreaped = true;
    note_written_files(task->id, tree->child->job->scratch, stats);
  }
  return true;
}

static struct snapshot take_snapshot(struct tree *tree) {
  struct snapshot snapshot = {0};
  if (!add_candidates(tree)) stats_of(tree)->watched = ABSENT;
  int kept = 0;
  for (int i = 0; i < tree->count; i++) {
    struct task task = tree->tasks[i];
    if (count_task(tree, &task, &snapshot)) tree->tasks[kept++] = task;
  }
  tree->count = kept;
  return snapshot;
}

/* Returns whether every task is asleep, and not for a full output pipe. Tasks are read one after
 * another, so one that hands over to the next can make all look asleep. A second snapshot, in which
 * none has woken, rules that out. */
static bool is_waiting(struct tree *tree, struct snapshot first) {
  if (first.runnable > 0 || tree->child->ended || drain_output(&tree->child->output)) return false;
  struct snapshot second = take_snapshot(tree);
  return second.runnable == 0 && second.sleeps == first.sleeps && !await_child(tree->child, 0);
}

void sample_tree(struct tree *tree, int64_t span, bool late) {
  struct task_stats *stats = stats_of(tree);
  if (stats->watched == ABSENT) return;
  struct snapshot snapshot = take_snapshot(tree);
  bool waiting = late ? !snapshot.never_slept : is_waiting(tree, snapshot);
  if (stats->watched == ABSENT) return;
  stats->watched += span;
  if (waiting) stats->waiting += span;
  if (waiting && !late && !snapshot.blocked) stats->sleeping += span;
  if (snapshot.runnable > 1) stats->parallel += span;
  stats->resident = max(stats->resident, snapshot.resident);
}

/* SA_NOCLDWAIT discards children's usage as an ignored SIGCHLD does, and /proc does not show it. */
void check_usage(struct tree *tree) {
  const struct result *result = &tree->child->result;
  int64_t counted = result->user_cpu + result->system_cpu;
  if (tree->cpu > counted + counted / 100 + MILLISECOND) stats_of(tree)->unreaped = true;
}
