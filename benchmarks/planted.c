/* Programs whose speed is known by construction, and a noisy neighbour for them.
 *
 *   planted spin STEPS EXTRA   computes; the build with -DHEAD=1 makes EXTRA more steps
 *   planted chase KIB STEPS    follows pointers through a working set of that size
 *   planted threads N STEPS    divides the steps between one or two threads
 *   planted locks N STEPS      two threads take one or two locks, each its own if there are two
 *   planted sleep MS
 *   planted neighbour SEED     spins and sleeps in turn, 0.3 s each on average, until orphaned
 */
#define _GNU_SOURCE
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Volatile, so that both builds have the same code at the same addresses. */
static volatile long builds[2] = {HEAD, 1};
static volatile uint64_t result;

static uint64_t mix(uint64_t x) {
  x = (x ^ x >> 31) * UINT64_C(0x9e3779b97f4a7c15);
  return x ^ x >> 29;
}

/* Several independent chains keep the core full, so that a busy sibling thread slows it. */
static void spin(long steps) {
  uint64_t table[1024] = {0};
  uint64_t a = 1, b = 2, c = 3, d = 4;
  for (long step = 0; step < steps; step++) {
    a = mix(a + 1), b = mix(b + 2), c = mix(c + 3), d = mix(d + 4);
    table[a % 1024] += b ^ c;
    table[d % 1024] ^= a;
  }
  result = table[0];
}

static void chase(long kib, long steps) {
  enum { LINE = 16 };
  uint32_t lines = (uint32_t)kib * 16;
  static uint32_t next[4 << 20];
  for (uint32_t i = 0; i < lines; i++) next[i * LINE] = i;
  for (uint32_t i = lines - 1; i > 0; i--) { /* Swapping only with earlier lines makes one cycle. */
    uint32_t other = (uint32_t)(mix(mix(i)) % i), kept = next[i * LINE];
    next[i * LINE] = next[other * LINE];
    next[other * LINE] = kept;
  }
  uint32_t at = 0;
  while (steps-- > 0) at = next[at * LINE];
  result = at;
}

struct share {
  long steps;
  pthread_mutex_t *lock;
};

static void *work(void *argument) {
  const struct share *share = argument;
  if (!share->lock) spin(share->steps);
  for (long step = 0; share->lock && step < share->steps; step++) {
    pthread_mutex_lock(share->lock);
    pthread_mutex_unlock(share->lock);
  }
  return NULL;
}

static void in_threads(long threads, long locks, long steps) {
  static struct {
    _Alignas(128) pthread_mutex_t lock;
  } lines[2] = {{PTHREAD_MUTEX_INITIALIZER}, {PTHREAD_MUTEX_INITIALIZER}};
  struct share shares[2];
  pthread_t started[2];
  for (long i = 0; i < threads; i++) {
    shares[i] = (struct share){steps / threads, locks ? &lines[i % locks].lock : NULL};
    pthread_create(&started[i], NULL, work, &shares[i]);
  }
  for (long i = 0; i < threads; i++) pthread_join(started[i], NULL);
}

static double seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void doze(double length) {
  struct timespec left = {(time_t)length, (long)(fmod(length, 1) * 1e9)};
  while (nanosleep(&left, &left) != 0) continue;
}

static void neighbour(long seed) {
  srand48(seed);
  int busy = drand48() < 0.5;
  for (pid_t parent = getppid(); getppid() == parent; busy = !busy) {
    double length = -0.3 * log(1 - drand48());
    if (!busy) doze(length);
    for (double until = seconds() + length; busy && seconds() < until;) spin(10000);
  }
}

int main(int argc, char **argv) {
  if (argc < 3) return 2;
  long first = atol(argv[2]), second = argc > 3 ? atol(argv[3]) : 0;
  if (!strcmp(argv[1], "spin")) spin(first + builds[0] * second);
  if (!strcmp(argv[1], "chase")) chase(first, second);
  if (!strcmp(argv[1], "threads")) in_threads(first > 1 ? 2 : 1, 0, second);
  if (!strcmp(argv[1], "locks")) in_threads(2, first > 1 ? 2 : 1, second);
  if (!strcmp(argv[1], "sleep")) doze((double)first / 1000);
  if (!strcmp(argv[1], "neighbour")) neighbour(first);
  puts("done");
  return 0;
}
