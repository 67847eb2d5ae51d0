#include "outside.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "procfs.h"

static bool is_below(const char *path, const char *folder) {
  size_t length = strlen(folder);
  return length > 0 && strncmp(path, folder, length) == 0 && path[length] == '/';
}

/* Returns whether an entry of /proc/PID/fd is a socket, or a file written outside `scratch`. */
static bool is_shared(int files, const char *name, const char *scratch) {
  struct stat link, file;
  char target[4096] = "";
  if (fstatat(files, name, &link, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISLNK(link.st_mode) ||
      fstatat(files, name, &file, 0) != 0) {
    return false;
  }
  return S_ISSOCK(file.st_mode) ||
         ((link.st_mode & S_IWUSR) && S_ISREG(file.st_mode) && file.st_nlink > 0 &&
          readlinkat(files, name, target, sizeof target - 1) > 0 && !is_below(target, scratch));
}

bool shares_files(pid_t pid, const char *scratch) {
  DIR *files = opendir(proc_path(pid, "fd"));
  if (!files) return false;
  bool found = false;
  for (struct dirent *entry; !found && (entry = readdir(files));) {
    found = is_shared(dirfd(files), entry->d_name, scratch);
  }
  closedir(files);
  return found;
}

#ifdef __linux__
#include <sys/syscall.h>

/* Returns whether a descriptor is an anonymous pipe, which only the tree or the launcher made. */
static bool is_anonymous_pipe(pid_t task, unsigned long descriptor) {
  char path[96], target[8] = "";
  snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)task, (int)descriptor);
  return readlink(path, target, sizeof target - 1) < 0 || strncmp(target, "pipe:", 5) == 0;
}

bool sleeps_on_outside(pid_t task, bool main_thread) {
  const char *text = read_proc(proc_path(task, "syscall"));
  /* If the file is unreadable, the task has gone, or what it waits for is unknown. */
  if (!*text) return *text_after(read_proc(proc_path(task, "status")), "\nState:") == 'S';
  if (*text == 'r' || *text == '-') return false; /* Running again, or in a page fault. */

  char *rest;
  long call = strtol(text, &rest, 10);
  unsigned long arguments[6];
  for (int i = 0; i < 6; i++) arguments[i] = strtoul(rest, &rest, 16);
  switch (call) {
    case SYS_read:
    case SYS_readv:
    case SYS_write:
    case SYS_writev:
    case SYS_splice:
    case SYS_vmsplice:
      return !is_anonymous_pipe(task, arguments[0]);
    case SYS_futex:
      /* A main thread often waits for its workers with a timeout that never comes. */
      return arguments[3] != 0 && !main_thread;
    case SYS_ppoll:
      return arguments[2] != 0;
    case SYS_pselect6:
      return arguments[4] != 0;
#ifdef SYS_poll
    case SYS_poll:
      return (int)arguments[2] >= 0;
    case SYS_vfork:
#endif
#ifdef SYS_clone3
    case SYS_clone3:
#endif
    case SYS_clone:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_rt_sigsuspend:
    /* These wait for the process's own memory map, or for a move to another CPU. */
    case SYS_execve:
    case SYS_exit:
    case SYS_exit_group:
    case SYS_brk:
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_madvise:
      return false;
    default:
      return true;
  }
}

#else

bool sleeps_on_outside(pid_t task, bool main_thread) {
  (void)task, (void)main_thread;
  return true;
}

#endif
