#include "bell.h"
#include "clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

void bell_arm(struct bell *bell)
{
    /* An exchange, so that the look for work that follows cannot come before it. */
    atomic_exchange_explicit(&bell->armed, 1, memory_order_seq_cst);
}

void bell_disarm(struct bell *bell)
{
    bell_ring(bell); /* Another thread of this rank may be asleep on it, and must arm it anew. */
}

bool bell_sleep(struct bell *bell, uint64_t timeout_ns)
{
    const struct timespec timeout = clock_span(timeout_ns);

    syscall(SYS_futex, &bell->armed, FUTEX_WAIT, 1, &timeout, NULL, 0);
    return !atomic_load_explicit(&bell->armed, memory_order_acquire);
}

void bell_wake(struct bell *bell)
{
    atomic_store_explicit(&bell->ringer_cpu, sched_getcpu(), memory_order_relaxed);
    /* Releases the ringer's work to the acquire in bell_sleep(). */
    if (atomic_exchange_explicit(&bell->armed, 0, memory_order_acq_rel))
        syscall(SYS_futex, &bell->armed, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
