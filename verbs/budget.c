#include "budget.h"
#include "errors.h"
#include "frame.h"
#include "hello.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MEMLOCK_REMEDY                                                                          \
    "raise 'ulimit -l' on the compute nodes (memlock in limits.conf, LimitMEMLOCK for slurmd, " \
    "--ulimit memlock=-1 for a container)"

/* Real adapters keep a connection's queues in locked memory too. */
enum { QUEUE_BYTES = 32 * KIB };

/* Without a shared queue, receive buffers are set aside for this many peers. */
enum { PEERS_PLANNED = 256 };

static const struct pool_sizes tiers[] = {
    {PACKET_MAX, .receives = 256, .stages = 64, .greetings = 256, RINGS_MAX, RING_BYTES_MAX},
    {PACKET_MAX, .receives = 128, .stages = 32, .greetings = 128, 16, 32 * KIB},
    {4 * KIB + 64, .receives = 64, .stages = 16, .greetings = 64, 8, 16 * KIB},
    {2 * KIB + 64, .receives = 32, .stages = 8, .greetings = 32, 4, 8 * KIB},
    {1 * KIB + 64, .receives = 16, .stages = 8, .greetings = 32, 2, 4 * KIB},
    {512 + 64, .receives = 12, .stages = 6, .greetings = 32, 0, 0},
};

size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* The capability counts only in the first user namespace, whose inode number is fixed. */
static bool may_lock_freely(void)
{
    const ino_t first_namespace = 0xeffffffd;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    struct stat users;

    return syscall(SYS_capget, &header, sets) == 0 && sets[0].effective & 1U << CAP_IPC_LOCK &&
           stat("/proc/self/ns/user", &users) == 0 && users.st_ino == first_namespace;
}

size_t memlock_raise(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    const struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    if (setrlimit(RLIMIT_MEMLOCK, &raised) == 0)
        limit = raised;
    return limit.rlim_cur == RLIM_INFINITY || may_lock_freely() ? SIZE_MAX : limit.rlim_cur;
}

adv_result adapter_refused(const char *action)
{
    const int cause = errno;
    const size_t limit = memlock_raise();

    if ((cause == ENOMEM || cause == EPERM) && limit != SIZE_MAX)
        return error_set(ADV_ERR_MEMORY,
                         "cannot %s: locked memory is capped at %zu KiB; " MEMLOCK_REMEDY, action,
                         limit / KIB);
    errno = cause;
    error_format_errno(action);
    return cause == ENOMEM ? ADV_ERR_MEMORY : ADV_ERR_DEVICE;
}

size_t budget_buffer_bytes(const struct pool_sizes *pools)
{
    return (size_t)frame_units(pools->packet_max) * RING_UNIT;
}

/* A frame that starts near a ring's end runs on past it. */
size_t budget_ring_bytes(const struct pool_sizes *pools)
{
    return pools->ring_bytes + budget_buffer_bytes(pools);
}

static struct budget cost_of(const struct demand *demand, const struct pool_sizes *pools)
{
    const size_t page = page_bytes();
    const size_t buffer = budget_buffer_bytes(pools);
    const size_t own_receives = max_size(pools->receives / 16, 2);
    const size_t own =
        min_size(demand->ranks, PEERS_PLANNED) * round_up(own_receives * buffer, page);
    const size_t shared = round_up(pools->receives * buffer, page);
    const size_t rail = round_up(pools->stages * buffer, page) +
                        round_up(pools->greetings * sizeof(struct greeting), page) +
                        (demand->rails > 1 ? page : 0);
    const size_t receives =
        demand->shares_receives ? demand->rails * shared : (demand->rails - 1) * shared + own;

    return (struct budget){
        .pools = *pools,
        .own_receives = (uint32_t)own_receives,
        .pool_bytes = demand->rails * rail + receives +
                      pools->rings * round_up(budget_ring_bytes(pools), page),
    };
}

adv_result budget_plan(const struct demand *demand, struct budget *budget)
{
    for (size_t i = 0; i < count_of(tiers); i++) {
        *budget = cost_of(demand, &tiers[i]);
        if (budget->pool_bytes <= demand->limit / 3)
            break;
    }
    if (budget->pool_bytes > demand->limit)
        return error_set(ADV_ERR_MEMORY,
                         "verbs needs at least %zu KiB of locked memory, and %zu MiB for full "
                         "speed, but the limit is %zu KiB; " MEMLOCK_REMEDY,
                         budget->pool_bytes / KIB,
                         3 * cost_of(demand, &tiers[0]).pool_bytes / MIB + 1, demand->limit / KIB);

    const size_t left = demand->limit - budget->pool_bytes;
    budget->pin_bytes = left - min_size(demand->ranks * demand->rails * QUEUE_BYTES, left / 2);
    return ADV_OK;
}
