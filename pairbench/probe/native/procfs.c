#include "procfs.h"

#include <string.h>

const char *proc_path(pid_t pid, const char *leaf) {
  static char path[64];
  char digits[16] = "", *first = digits + sizeof digits - 1;
  do *--first = (char)('0' + pid % 10);
  while ((pid /= 10) > 0);
  strcpy(stpcpy(stpcpy(stpcpy(path, "/proc/"), first), "/"), leaf);
  return path;
}

const char *read_proc(const char *path) {
  static char text[16384];
  int file = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t size = file < 0 ? 0 : read(file, text, sizeof text - 1);
  if (file >= 0) close(file);
  text[max(size, 0)] = '\0';
  return text;
}

const char *text_after(const char *text, const char *key) {
  const char *found = strstr(text, key);
  if (!found) return "";
  for (found += strlen(key); *found == ' ' || *found == '\t';) found++;
  return found;
}

int64_t leading_number(const char *text) {
  int64_t number = -1;
  for (; *text >= '0' && *text <= '9'; text++) number = max(number, 0) * 10 + (*text - '0');
  return number;
}

int64_t number_after(const char *text, const char *key) {
  return leading_number(text_after(text, key));
}

struct reads descendants_reads(void) {
  /* Only root may open a zombie's own io file. But reaping adds a child's totals to its parent's
   * process and not to its thread, so the difference between those two is the descendants'. */
  const char *text = read_proc("/proc/thread-self/io");
  if (!*text) return (struct reads){-1, -1};
  int64_t own_bytes = number_after(text, "rchar:") + (int64_t)strlen(text);
  int64_t own_calls = number_after(text, "syscr:") + 1;
  text = read_proc("/proc/self/io");
  return (struct reads){number_after(text, "rchar:") - own_bytes,
                        number_after(text, "syscr:") - own_calls};
}
