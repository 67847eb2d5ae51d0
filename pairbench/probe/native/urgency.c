#include "urgency.h"

#ifdef __linux__
#include <sched.h>
#include <sys/syscall.h>

/* The first version of the kernel's struct sched_attr, which older C libraries do not declare. */
struct scheduling {
  uint32_t size, policy;
  uint64_t flags;
  int32_t nice;
  uint32_t priority;
  uint64_t runtime, deadline, period;
};

/* Since Linux 6.12, a task that asks for a short slice preempts others when it wakes, and gets no
 * more CPU for it. Zero restores the default. Older kernels ignore the request. */
void be_urgent(bool urgent) {
  struct scheduling own;
  if (syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) != 0 || own.policy != SCHED_OTHER) return;
  own.runtime = urgent ? MILLISECOND / 10 : 0;
  syscall(SYS_sched_setattr, 0, &own, 0);
}

#else

void be_urgent(bool urgent) { (void)urgent; }

#endif
