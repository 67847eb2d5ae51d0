/* Counts the primes below a limit. Its runfiles hold the first few, which seed the search. */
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
  char path[4096];
  snprintf(path, sizeof path, "%s.runfiles/_main/seeds.txt", program);
  FILE *file = fopen(path, "r");
  if (!file) {
    perror(path);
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
