#include "ready.h"

#include <regex.h>
#include <string.h>

/* How much of an unfinished line is kept for the next chunk. */
#define LINE_BYTES 4096

static regex_t expected;
static bool compiled;
/* For each stream, its unfinished line followed by its newest chunk. */
static struct window {
  ssize_t kept;
  bool truncated; /* Whether the start of the kept line was dropped. */
  char text[LINE_BYTES + CHUNK_BYTES + 1];
} windows[2];

bool expect_line(const char *pattern) {
  if (compiled) regfree(&expected);
  compiled = regcomp(&expected, pattern, REG_EXTENDED | REG_NEWLINE) == 0;
  for (int i = 0; i < 2; i++) {
    windows[i].kept = 0;
    windows[i].truncated = false;
  }
  return compiled;
}

ssize_t find_line(enum stream stream, const char *chunk, ssize_t size) {
  struct window *window = &windows[stream == STDERR_STREAM];
  char *text = window->text, *fresh = text + window->kept, *end = fresh + size;
  for (ssize_t i = 0; i < size; i++) fresh[i] = chunk[i] == '\r' ? '\n' : chunk[i] ? chunk[i] : ' ';
  *end = '\0';

  regmatch_t match;
  int flags = REG_NOTEOL | (window->truncated ? REG_NOTBOL : 0);
  if (regexec(&expected, text, 1, &match, flags) == 0) {
    char *newline = strchr(text + match.rm_eo, '\n');
    return newline ? newline + 1 - fresh : size;
  }
  char *newline = strrchr(text, '\n');
  ssize_t unfinished = end - (newline ? newline + 1 : text);
  window->truncated = unfinished > LINE_BYTES || (window->truncated && !newline);
  window->kept = min(unfinished, LINE_BYTES);
  memmove(text, end - window->kept, (size_t)window->kept);
  return 0;
}
