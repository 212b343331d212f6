#include "gate.h"
#include "cpu.h"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SPINS_BEFORE_YIELD = 64 };

static bool membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0) == 0;
}

void gate_init(struct gate *gate, bool threads)
{
    *gate =
        (struct gate){.shared = threads || !membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)};
}

static bool try_lock(struct gate *gate)
{
    return !atomic_load_explicit(&gate->locked, memory_order_relaxed) &&
           !atomic_exchange_explicit(&gate->locked, true, memory_order_acquire);
}

static void unlock(struct gate *gate)
{
    atomic_store_explicit(&gate->locked, false, memory_order_release);
}

static void back_off(unsigned attempts)
{
    if (attempts < SPINS_BEFORE_YIELD)
        cpu_relax();
    else
        sched_yield();
}

static ADV_NOINLINE void lock_contended(struct gate *gate)
{
    atomic_fetch_add_explicit(&gate->queued, 1, memory_order_relaxed);
    for (unsigned attempts = 0; !try_lock(gate); attempts++)
        back_off(attempts);
    atomic_fetch_sub_explicit(&gate->queued, 1, memory_order_relaxed);
}

void gate_enter_guarded(struct gate *gate, const char *call)
{
    if (gate->shared) {
        if (unlikely(!try_lock(gate)))
            lock_contended(gate);
        atomic_store_explicit(&gate->call, call, memory_order_relaxed);
        return;
    }
    /* Our name is up, so once the service thread has left it cannot come back. */
    for (unsigned attempts = 0; atomic_load_explicit(&gate->locked, memory_order_acquire);)
        back_off(attempts++);
}

bool gate_try_borrow(struct gate *gate)
{
    if (atomic_load_explicit(&gate->call, memory_order_relaxed) || !try_lock(gate))
        return false;
    if (gate->shared)
        return true;

    /* After this, either we see the application's name or it sees the lock. */
    membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
    if (!atomic_load_explicit(&gate->call, memory_order_acquire))
        return true;
    unlock(gate);
    return false;
}

void gate_return(struct gate *gate)
{
    unlock(gate);
}
