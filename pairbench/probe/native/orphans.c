#include "orphans.h"

#include <dirent.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "procfs.h"

#ifdef __linux__
#include <sys/prctl.h>

void adopt_orphans(void) {
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) die("prctl");
}

/* The mark is a lower limit on file locks. Linux does not enforce that limit, every descendant
 * inherits it, and it can still be read from a zombie. */
void mark_new_children(bool mark) {
  static struct rlimit usual;
  if (mark) getrlimit(RLIMIT_LOCKS, &usual);
  setrlimit(RLIMIT_LOCKS, &(struct rlimit){usual.rlim_cur - mark, usual.rlim_max});
}

static bool is_marked(pid_t pid) {
  struct rlimit own, other;
  return getrlimit(RLIMIT_LOCKS, &own) == 0 && prlimit(pid, RLIMIT_LOCKS, NULL, &other) == 0 &&
         other.rlim_cur < own.rlim_cur;
}

/* Returns the result that an orphan belongs to. */
static struct result *result_for(pid_t pid, struct child *children, int count) {
  static struct result discarded;
  if (count == 0) return &discarded;
  return &children[count == 2 && (getpgid(pid) == children[1].pid || is_marked(pid))].result;
}

static void record_leftover(struct result *result, pid_t pid) {
  const char *name = read_proc(proc_path(pid, "comm"));
  int64_t size = (int64_t)strlen(name);
  result->leftovers++;
  if (result->names_size + size > NAMES_BYTES) return;
  memcpy(result->names + result->names_size, name, (size_t)size);
  result->names_size += size;
}

/* Reaps an orphan, and returns whether it could. Its usage counts, since it may have done the
 * program's work, as a fork server's children do. One that has to be killed is a leftover, unless
 * it is a worker of a server that was killed for being ready. */
static bool reap_orphan(struct result *result, pid_t pid, bool killed) {
  if (killed && result->ending != READY) record_leftover(result, pid);
  struct rusage usage;
  if ((killed && kill(pid, SIGKILL) != 0) || wait4(pid, NULL, 0, &usage) != pid) return false;
  add_usage(result, &usage);
  return true;
}

void reap_finished_orphans(struct child *child, bool alone) {
  for (;;) {
    siginfo_t info = {0};
    waitid(alone ? P_ALL : P_PGID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid == 0 || info.si_pid == child->pid) return;
    if (!reap_orphan(&child->result, info.si_pid, false)) die("wait4");
  }
}

/* Kills this process's children, and returns how many. Their own children then take their place. */
static int kill_orphans(struct child *children, int count) {
  int ended = 0;
  DIR *proc = opendir("/proc");
  if (!proc) return 0;
  for (struct dirent *entry; (entry = readdir(proc));) {
    pid_t pid = (pid_t)leading_number(entry->d_name);
    siginfo_t info;
    if (pid <= 0 || waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0) continue;
    ended += reap_orphan(result_for(pid, children, count), pid, true);
  }
  closedir(proc);
  return ended;
}

void clean_up_orphans(struct child *children, int count) {
  for (;;) {
    siginfo_t info = {0};
    if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return;
    if (info.si_pid == 0) break;
    struct result *result = result_for(info.si_pid, children, count);
    bool ended_with_group = info.si_code == CLD_KILLED && info.si_status == SIGKILL;
    if (!reap_orphan(result, info.si_pid, ended_with_group)) break;
  }
  for (int i = 0; i < count; i++) kill(-children[i].pid, SIGKILL);
  while (kill_orphans(children, count) > 0) continue;
}

#else

void adopt_orphans(void) {}
void mark_new_children(bool mark) { (void)mark; }
void reap_finished_orphans(struct child *child, bool alone) { (void)child, (void)alone; }

void clean_up_orphans(struct child *children, int count) {
  for (int i = 0; i < count; i++) {
    if (kill(-children[i].pid, SIGKILL) == 0) children[i].result.leftovers = 1;
  }
}

#endif
