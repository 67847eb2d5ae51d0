#include "cpus.h"

#include <stddef.h>

/* How much memory evicts the caches: more than a program's usual share of the last level. */
#define SWEEP_BYTES (32 << 20)
#define CACHE_LINE 64

void evict_caches(void) {
  static volatile char sweep[SWEEP_BYTES];
  for (size_t i = 0; i < SWEEP_BYTES; i += CACHE_LINE) {
    if (!sweep[i]) sweep[i] = 1; /* Pages that were never written are all the same page. */
  }
}

#ifdef __linux__
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>

/* The first version of the kernel's struct sched_attr, which older C libraries do not declare. */
struct scheduling {
  uint32_t size, policy;
  uint64_t flags;
  int32_t nice;
  uint32_t priority;
  uint64_t runtime, deadline, period;
};

/* Asks for a short scheduler slice, or for the default one. Since Linux 6.12, a task with a short
 * slice preempts others when it wakes, and gets no more CPU for it. Older kernels ignore this. */
void set_prompt_wakeups(bool prompt) {
  struct scheduling own;
  if (syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) != 0 || own.policy != SCHED_OTHER) return;
  own.runtime = prompt ? MILLISECOND / 10 : 0;
  syscall(SYS_sched_setattr, 0, &own, 0);
}

int64_t cpu_time_of(pid_t process) {
  clockid_t clock;
  struct timespec time;
  if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0) return 0;
  return (int64_t)time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static cpu_set_t allowed;

void pin_to_cpu(int number) {
  cpu_set_t one;
  int cpu = number ? number - 1 : sched_getcpu();
  if (cpu >= 0 && sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    CPU_ZERO(&one);
    CPU_SET((size_t)cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
  }
}

void unpin(void) { sched_setaffinity(0, sizeof allowed, &allowed); }

#else

int64_t cpu_time_of(pid_t process) { return (void)process, 0; }
void pin_to_cpu(int number) { (void)number; }
void unpin(void) {}
void set_prompt_wakeups(bool prompt) { (void)prompt; }

#endif
