/* Counts the primes below a limit. Its runfiles hold the first few, which seed the search. */
#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_PRIMES 1000000

static unsigned primes[MOST_PRIMES];
static size_t count;

static bool is_prime(unsigned number) {
  for (size_t i = 0; i < count && primes[i] <= number / primes[i]; i++) {
    if (number % primes[i] == 0) return false;
  }
  return true;
}

static void read_seeds(const char *program) {
  char pattern[4096];
  glob_t found;
  /* The workspace's folder has one name under Bzlmod, and another without it. */
  snprintf(pattern, sizeof pattern, "%s.runfiles/*/seeds.txt", program);
  FILE *file = glob(pattern, 0, NULL, &found) == 0 ? fopen(found.gl_pathv[0], "r") : NULL;
  globfree(&found);
  if (!file) {
    perror(pattern);
    exit(1);
  }
  while (count < MOST_PRIMES && fscanf(file, "%u", &primes[count]) == 1) count++;
  fclose(file);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: primes LIMIT\n", stderr);
    return 2;
  }
  unsigned limit = (unsigned)strtoul(argv[1], NULL, 10);
  read_seeds(argv[0]);
  for (unsigned n = count ? primes[count - 1] + 1 : 2; n < limit && count < MOST_PRIMES; n++) {
    if (is_prime(n)) primes[count++] = n;
  }
  printf("%zu primes below %u\n", count, limit);
  return 0;
}
