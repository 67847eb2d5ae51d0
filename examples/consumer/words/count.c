/* Counts the lines of its arguments that hold the word. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_or_exit(const char *path) {
  FILE *file = fopen(path, "r");
  if (!file) {
    perror(path);
    exit(1);
  }
  return file;
}

int main(int argc, char **argv) {
  char word[100], line[4096];
  if (fscanf(open_or_exit("words/word.txt"), "%99s", word) != 1) return 1;
  long count = 0;
  for (int i = 1; i < argc; i++) {
    FILE *file = open_or_exit(argv[i]);
    while (fgets(line, sizeof line, file)) count += strstr(line, word) != NULL;
    fclose(file);
  }
  printf("%ld\n", count);
  return 0;
}
