#include "files.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "procfs.h"

static bool is_below(const char *path, const char *folder) {
  size_t length = strlen(folder);
  return length > 0 && strncmp(path, folder, length) == 0 && path[length] == '/';
}

/* Returns whether an entry of /proc/PID/fd is a file that is open for writing, or is locked. */
static bool is_written(pid_t pid, int files, const char *name) {
  struct stat link, file;
  if (fstatat(files, name, &link, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISLNK(link.st_mode) ||
      fstatat(files, name, &file, 0) != 0 || !S_ISREG(file.st_mode) || file.st_nlink == 0) {
    return false;
  }
  if (link.st_mode & S_IWUSR) return true;
  char leaf[32];
  snprintf(leaf, sizeof leaf, "fdinfo/%d", (int)leading_number(name));
  return strstr(text_after(read_proc(proc_path(pid, leaf)), "\nlock:"), " WRITE ") != NULL;
}

static void add_path(struct task_stats *stats, const char *path, int64_t size) {
  for (int64_t at = 0; at < stats->written_size; at += (int64_t)strlen(stats->written + at) + 1) {
    if (is_joined(stats->written + at, "", path)) return;
  }
  if (stats->written_size + size + 1 > WRITTEN_BYTES) return;
  memcpy(stats->written + stats->written_size, path, (size_t)size + 1);
  stats->written_size += size + 1;
}

void note_written_files(pid_t pid, const char *scratch, struct task_stats *stats) {
  DIR *files = opendir(proc_path(pid, "fd"));
  if (!files) return;
  for (struct dirent *entry; (entry = readdir(files));) {
    if (!is_written(pid, dirfd(files), entry->d_name)) continue;
    char path[4096];
    ssize_t size = readlinkat(dirfd(files), entry->d_name, path, sizeof path - 1);
    if (size <= 0) continue;
    path[size] = '\0';
    if (!is_below(path, scratch)) add_path(stats, path, size);
  }
  closedir(files);
}
