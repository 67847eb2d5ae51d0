#include "tree.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "outside.h"
#include "procfs.h"

#define MAX_MISSES 32
#define FIRST_REUSED_ID 300

struct census {
  int runnable;
  bool unbroken; /* Some task has been runnable ever since the last census. */
  bool sleeping; /* Some task sleeps on something outside the tree. */
  bool blocked;  /* Some task is held up by a disk, or in the kernel. */
  int64_t sleeps, resident;
};

static struct sighting *sighting_of(struct tree *tree) {
  return &tree->child->result.figures.sighting;
}

void watch_tree(struct tree *tree, struct child *child, const char *scratch) {
  tree->child = child;
  tree->peer = 0;
  tree->scratch = scratch;
  tree->newest = child->pid;
  tree->tasks[0] = (struct task){.id = child->pid, .member = true, .runnable = true};
  tree->count = 1;
  bool shown = number_after(read_proc(proc_path(child->pid, "status")), "\nNSpgid:") == child->pid;
  sighting_of(tree)->watched = shown ? 0 : -1;
}

/* Ids are handed out in order, and /proc/loadavg ends with the latest. So new tasks can be found
 * without listing every process, on kernels that have no /proc/PID/task/TID/children too. */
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

static bool descends_from_tree(const struct tree *tree, pid_t parent, pid_t group) {
  if (parent == getpid()) return group != tree->peer;
  for (int i = 0; i < tree->count; i++) {
    if (tree->tasks[i].id == parent) return tree->tasks[i].member;
  }
  return false;
}

static bool ignores_children(const char *status) {
  const char *mask = text_after(status, "\nSigIgn:");
  return *mask && (strtoull(mask, NULL, 16) >> (SIGCHLD - 1) & 1);
}

/* Returns whether the task is worth another look. */
static bool count_task(struct tree *tree, struct task *task, struct census *census) {
  struct sighting *sighting = sighting_of(tree);
  const char *status = read_proc(proc_path(task->id, "status"));
  pid_t group = (pid_t)number_after(status, "\nNSpgid:");
  if (group <= 0) return !task->member && ++task->misses < MAX_MISSES;
  if (group != tree->child->pid) {
    pid_t parent = (pid_t)number_after(status, "\nPPid:");
    if (task->member || descends_from_tree(tree, parent, group)) sighting->escaped = true;
    return false;
  }

  char state = *text_after(status, "\nState:");
  int64_t sleeps = number_after(status, "\nvoluntary_ctxt_switches:");
  bool runnable = state == 'R';
  /* Exiting counts as one last sleep. */
  bool finished_run = state == 'Z' && task->id == tree->child->pid && tree->child->ended;
  if (task->runnable && (runnable || finished_run) && sleeps - finished_run <= task->sleeps) {
    census->unbroken = true;
  }
  *task = (struct task){.id = task->id, .member = true, .runnable = runnable, .sleeps = sleeps};
  census->runnable += runnable;
  census->sleeps += sleeps;

  bool main_thread = number_after(status, "\nTgid:") == task->id;
  if (main_thread) {
    census->resident += most(number_after(status, "\nVmRSS:"), 0) * 1024;
    if (ignores_children(status)) sighting->unreaped = true;
    if (tree->scratch && shares_files(task->id, tree->scratch)) sighting->writes = true;
  }
  /* A wait goes on while its side is stopped, even if other tasks have work meanwhile. */
  if (tree->scratch && (state == 'S' || state == 'D') && sleeps_on_outside(task->id, main_thread)) {
    *(state == 'S' ? &census->sleeping : &census->blocked) = true;
  }
  return true;
}

static struct census take_census(struct tree *tree) {
  struct census census = {0};
  if (!add_candidates(tree)) sighting_of(tree)->watched = -1;
  int kept = 0;
  for (int i = 0; i < tree->count; i++) {
    struct task task = tree->tasks[i];
    if (count_task(tree, &task, &census)) tree->tasks[kept++] = task;
  }
  tree->count = kept;
  return census;
}

/* Tasks are read one after another, so one that hands over to the next can make all look asleep.
 * A second census, in which none has woken, rules that out. */
static bool is_waiting(struct tree *tree, struct census first) {
  if (first.runnable > 0 || tree->child->ended || drain_child(tree->child)) return false;
  struct census second = take_census(tree);
  return second.runnable == 0 && second.sleeps == first.sleeps && !await_child(tree->child, 0);
}

void look_at_tree(struct tree *tree, int64_t span, bool blind) {
  struct sighting *sighting = sighting_of(tree);
  if (sighting->watched < 0) return;
  struct census census = take_census(tree);
  bool waiting = blind ? !census.unbroken : is_waiting(tree, census);
  if (sighting->watched < 0) return;
  sighting->watched += span;
  if (waiting || census.sleeping || census.blocked) sighting->waiting += span;
  if (census.sleeping) sighting->sleeping += span;
  if (census.runnable > 1) sighting->parallel += span;
  sighting->resident = most(sighting->resident, census.resident);
}
